"""The computer's players. They think on other threads, so the event loop never waits for them."""

import asyncio
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import cast

from agents.neural.export import AGENT_FILE
from agents.neural.player import NetworkPlayer, read_standard_agent
from agents.search.players import Master
from scopa_env import GAMES, InputError, Move, Player, Position, Rules, View
from scopa_env.names import load
from scopa_env.rules import house_rules
from scopa_table.dealer import random_deck

LEVELS = ("easy", "medium", "hard", "master")
# Plays the daily deals, sits with strangers, and replaces an agent that is no longer offered.
HOUSE_BOT = "medium"
ADVISER = "master"


def _exported(path: str) -> tuple[str, str, Callable[[], Player]]:
    """An agent's game, a name that gives away no path, and its maker."""
    agent = read_standard_agent(path)
    if house_rules(agent.rules):
        raise InputError(
            f"{path} was trained for {agent.rules}, and the table plays without house rules. "
            "Name an agent trained without them."
        )
    file = Path(path).resolve()
    label = file.parent.name if file.name == AGENT_FILE else file.name.removesuffix(".safetensors")
    label = "".join(filter(str.isprintable, label))[:24]
    return agent.rules.game, f"agent:{label}:{agent.digest()[:8]}", partial(NetworkPlayer, agent)


class Bots:
    def __init__(self, agent_files: Iterable[str] = ()) -> None:
        self._makers: dict[str, dict[str, Callable[[], Player]]] = {
            game: {level: partial(load, level, game) for level in LEVELS} for game in GAMES
        }
        for game, name, maker in map(_exported, agent_files):
            self._makers[game][name] = maker
        # Each bot has threads of its own, so a slow one keeps no other waiting.
        self._threads = {
            name: ThreadPoolExecutor(2) for makers in self._makers.values() for name in makers
        }
        self._reviewer = ThreadPoolExecutor(1)
        self._own = threading.local()

    def offered(self, game: str) -> list[str]:
        return list(self._makers[game])

    def _player(self, name: str, game: str, seed: int) -> Player:
        """This thread's own copy of a player, with fresh dice."""
        players: dict[tuple[str, str], Player] = vars(self._own).setdefault("players", {})
        if (name, game) not in players:
            players[name, game] = self._makers[game][name]()
        players[name, game].reseed(seed)
        return players[name, game]

    async def choose(self, name: str, view: View, seed: int) -> Move:
        def think() -> Move:
            return self._player(name, view.rules.game, seed).choose(view)

        if len(view.legal_moves) == 1:
            return view.legal_moves[0]
        return await asyncio.wrap_future(self._threads[name].submit(think))

    async def chances(self, view: View, seed: int) -> dict[Move, float]:
        """The adviser's estimate of each legal move's chance to win the match."""

        def think() -> dict[Move, float]:
            return cast(Master, self._player(ADVISER, view.rules.game, seed)).values(view)

        return await asyncio.wrap_future(self._reviewer.submit(think))

    def warm_up(self) -> None:
        """Compile every kernel now: later, compiling would hold up all tables."""
        rules = Rules("scopa")
        adviser = self._player(ADVISER, rules.game, 0)
        position = Position.from_deck(random_deck(rules), rules, "match")
        while position.to_move is not None:
            view = position.view(position.to_move)
            cast(Master, adviser).values(view)
            position = position.play(adviser.choose(view))

    def close(self) -> None:
        for threads in (*self._threads.values(), self._reviewer):
            threads.shutdown(cancel_futures=True)
