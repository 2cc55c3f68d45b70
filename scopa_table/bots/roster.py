"""The computer's players. They think elsewhere, so the event loop never waits for them."""

import asyncio
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from agents.neural.agent import AGENT_FILE
from agents.neural.player import NetworkPlayer, read_standard_agent
from scopa_env import GAMES, InputError, Move, Player, Rules, View
from scopa_env.internal import house_rules, load
from scopa_table.bots import adviser
from scopa_table.bots.adviser import Adviser
from scopa_table.play.dealer import random_deck
from scopa_table.play.match import Match
from scopa_table.play.scene import scene

_QUICK = ("easy", "medium", "hard")
LEVELS = (*_QUICK, adviser.NAME)
# Plays the daily deals, sits with strangers, and replaces an agent that is no longer offered.
HOUSE_BOT = "medium"


def _exported(path: str) -> tuple[str, str, Player]:
    """An agent's game, a name that gives away no path, and its player."""
    agent = read_standard_agent(path)
    if house_rules(agent.rules):
        raise InputError(
            f"{path} was trained for {agent.rules}, and the table plays without house rules. "
            "Name an agent trained without them."
        )
    file = Path(path).resolve()
    label = file.parent.name if file.name == AGENT_FILE else file.name.removesuffix(".safetensors")
    label = "".join(filter(str.isprintable, label))[:24]
    return agent.rules.game, f"agent:{label}:{agent.digest()[:8]}", NetworkPlayer(agent)


class Bots:
    def __init__(self, agent_files: Iterable[str] = ()) -> None:
        self._players = {(game, name): load(name, game) for game in GAMES for name in _QUICK}
        for game, name, player in map(_exported, agent_files):
            self._players[game, name] = player
        # Each bot has a thread of its own, so a slow one keeps no other waiting.
        self._threads = {name: ThreadPoolExecutor(1) for _, name in self._players}
        self.adviser = Adviser()
        # A review takes seconds, so it yields to the matches in play.
        self.reviewer = Adviser(niceness=5)

    def offered(self, game: str) -> list[str]:
        agents = [name for own, name in self._players if own == game and name not in LEVELS]
        return [*LEVELS, *agents]

    async def choose(self, name: str, view: View, seed: int) -> Move:
        def think() -> Move:
            player = self._players[view.rules.game, name]
            player.reseed(seed)
            return player.choose(view)

        if len(view.legal_moves) == 1:
            return view.legal_moves[0]
        if name == adviser.NAME:
            return await self.adviser.choose(view, seed)
        return await asyncio.wrap_future(self._threads[name].submit(think))

    def warm_up(self) -> None:
        """Compile every kernel now: later, compiling would hold up all tables."""
        rules = Rules("scopa")
        match = Match.start(rules, random_deck(rules))
        adviser_ready = self.adviser.warm_up(match.position.view(0))
        while (seat := match.position.to_move) is not None:
            match = match.play(self._players[rules.game, "hard"].choose(match.position.view(seat)))
        scene(match, 0)
        wait([adviser_ready])

    def close(self) -> None:
        for threads in self._threads.values():
            threads.shutdown(cancel_futures=True)
        self.adviser.close()
        self.reviewer.close()
