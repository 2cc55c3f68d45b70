"""The computer's players. They think elsewhere, so the event loop never waits for them."""

import asyncio
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import cache

from agents.outside.faults import close_or_warn
from agents.outside.watched import Watched
from scopa_env import GAMES, Move, Rules, View
from scopa_env.internal import load, numbered_levels, plays_of
from scopa_table.bots.adviser import Adviser
from scopa_table.bots.guests import invite
from scopa_table.play.dealer import random_deck
from scopa_table.play.match import Match
from scopa_table.play.scene import scene
from scopa_table.play.table import LEVELS

_SEARCHING = ("hard", "master")
_QUICK = [level for level in LEVELS if level not in _SEARCHING]
# Plays the daily deals, sits with strangers, and replaces an agent that is no longer offered.
HOUSE_BOT = "medium"
# An opening and an endgame, which need different kernels.
_SAMPLED_PLAYS = (0, 28)


class Bots:
    def __init__(self, guests: Iterable[str] = ()) -> None:
        self._players = {(game, name): load(name, game) for game in GAMES for name in _QUICK}
        self._newest, self._older = {*numbered_levels(LEVELS).values()}, cache(load)
        with ExitStack() as stack:
            for name in dict.fromkeys(guests):
                for guest in invite(name):
                    stack.callback(close_or_warn, name, guest.player)
                    self._players[guest.game, guest.label] = guest.player
            self._guests = stack.pop_all()
        # Each bot has a thread of its own, so a slow one keeps no other waiting.
        self._threads = {name: ThreadPoolExecutor(1) for _, name in self._players}
        # A search yields the processor to the server, and a review to the matches in play.
        self._searchers = {name: Adviser(niceness=10, name=name) for name in _SEARCHING}
        self.adviser, self.reviewer = self._searchers["master"], Adviser(niceness=15)

    def offered(self, game: str) -> list[str]:
        agents = [name for own, name in self._players if own == game and name not in LEVELS]
        return [*LEVELS, *agents]

    async def choose(self, name: str, view: View, seed: int, level: str | None = None) -> Move:
        """A match that began with an older `level` keeps it. Raises PlayerError if a bot fails."""
        game, older = view.rules.game, level if level not in self._newest else None

        def think() -> Move:
            player = Watched(name, self._older(older, game) if older else self._players[game, name])
            player.reseed(seed)
            return player.choose(view)

        if len(view.legal_moves) == 1:
            return view.legal_moves[0]
        if name in self._searchers:
            return await self._searchers[name].choose(view, seed, older)
        return await asyncio.wrap_future(self._threads[name].submit(think))

    def warm_up(self) -> None:
        """Compile every kernel now: later, compiling would hold up all tables."""
        ready: list[Future[object]] = []
        for rules in Rules("scopa"), Rules("scopone"):
            match = Match.start(rules, random_deck(rules))
            while (seat := match.position.to_move) is not None:
                view = match.position.view(seat)
                if plays_of(view) in _SAMPLED_PLAYS:
                    ready += (searcher.warm_up(view) for searcher in self._searchers.values())
                match = match.play(self._players[rules.game, HOUSE_BOT].choose(view))
            scene(match, 0)
        wait(ready)

    def close(self) -> None:
        # A thread may be waiting for a guest's program.
        self._guests.close()
        for threads in self._threads.values():
            threads.shutdown(cancel_futures=True)
        for adviser in (*self._searchers.values(), self.reviewer):
            adviser.close()
