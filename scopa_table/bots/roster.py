"""The computer's players. They think elsewhere, so the event loop never waits for them."""

from collections.abc import Iterable
from concurrent.futures import Future, wait
from contextlib import ExitStack
from functools import cache, partial

from agents.players.outside.watched import Watched, close_or_warn
from agents.runtime.imports import describe
from scopa_env import GAMES, Move, Rules, View
from scopa_env.errors import PlayerError
from scopa_env.players import load, numbered_levels
from scopa_table.bots.adviser import Adviser
from scopa_table.bots.guests import invite
from scopa_table.bots.worker import Worker, twice
from scopa_table.play.dealer import random_deck
from scopa_table.play.display import scene
from scopa_table.play.limits import Limits, log
from scopa_table.play.table import LEVELS, Match, Table

_SEARCHING = ("hard", "master")
_QUICK = [level for level in LEVELS if level not in _SEARCHING]
# Plays the daily deals, sits with strangers, and replaces a bot that fails or is not offered.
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
        self._workers = {name: Worker(name) for _, name in self._players}
        # A search yields the processor to the server, and a review to the matches in play.
        self._searchers = {name: Adviser(niceness=10, name=name) for name in _SEARCHING}
        self.adviser, self.reviewer = self._searchers["master"], Adviser(niceness=15)

    def offered(self, game: str) -> list[str]:
        agents = [name for own, name in self._players if own == game and name not in LEVELS]
        return [*LEVELS, *agents]

    async def move(self, table: Table, view: View, seed: int, limits: Limits) -> tuple[Move, bool]:
        """A move, whatever goes wrong, and whether the table's own bot made it."""
        if len(view.legal_moves) == 1:
            return view.legal_moves[0], True
        for name in dict.fromkeys([table.bot, HOUSE_BOT]):
            if name in self.offered(table.game):
                level = self._older_level(table) if name == table.bot else None
                ask = partial(self._choose, name, level, view, seed, limits.thinking)
                try:
                    return await twice(name, ask, limits.answer), name == table.bot
                except PlayerError as error:
                    other = "The simplest rule" if name == HOUSE_BOT else HOUSE_BOT
                    log.error("%s %s makes this move instead.", error, other)
        return view.moves_by_worth[0], False

    async def hint(self, view: View, seed: int, limits: Limits) -> Move:
        """Raises PlayerError if there is none."""
        ask = partial(self.adviser.hint, view, seed, limits.thinking)
        return await twice(self.adviser.name, ask, limits.answer)

    def _older_level(self, table: Table) -> str | None:
        """A match that began with an older level keeps it."""
        return None if table.level in self._newest else table.level

    async def _choose(
        self, name: str, level: str | None, view: View, seed: int, seconds: float
    ) -> Move:
        if name in self._searchers:
            return await self._searchers[name].choose(view, seed, seconds, level)

        def think() -> Move:
            game = view.rules.game
            try:
                player = self._older(level, game) if level else self._players[game, name]
                player.reseed(seed)
            except (Exception, SystemExit) as error:
                raise PlayerError(f"The player {name} failed. {describe(error)}") from error
            return Watched(name, player).choose(view)

        return await self._workers[name].ask(think, seconds)

    def warm_up(self, tables: Iterable[Table] = ()) -> None:
        """Compile every kernel now, and those of the tables' older levels. Later it is too slow."""
        levels = {(name, None) for name in self._searchers} | {
            (table.bot, self._older_level(table)) for table in tables if table.bot in _SEARCHING
        }
        ready: list[Future[object]] = []
        for rules in Rules("scopa"), Rules("scopone"):
            match = Match.start(rules, random_deck(rules))
            while (seat := match.position.to_move) is not None:
                view = match.position.view(seat)
                if view.plays in _SAMPLED_PLAYS:
                    ready += (self._searchers[name].warm_up(view, level) for name, level in levels)
                match = match.play(self._players[rules.game, HOUSE_BOT].choose(view))
            scene(match, 0)
        wait(ready)

    def close(self) -> None:
        for worker in self._workers.values():
            worker.close()
        # A thread may be waiting for a guest's program.
        self._guests.close()
        for worker in self._workers.values():
            worker.join()
        for adviser in (*self._searchers.values(), self.reviewer):
            adviser.close()
