"""Games seen from one seat each, with players in the other seats."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from scopa_env.engine import kernels, seating
from scopa_env.engine.bits import Flags, Floats, Ints
from scopa_env.engine.state import GAME
from scopa_env.errors import InputError, whole_number
from scopa_env.names import load
from scopa_env.options import INFO_KEYS, Options, not_reset, screen_touches, start_episodes
from scopa_env.players import Player
from scopa_env.seeds import sub_seed
from scopa_env.view import Position, Views, observe

PlayerLike = str | os.PathLike[str] | Player
Pool = PlayerLike | Sequence[PlayerLike]


class Seated:
    """Between calls, every game waits for the learner or is over."""

    def __init__(
        self, options: Options, size: int, opponent: Pool, partner: Pool | None, seat: int | None
    ) -> None:
        self.options, rules = options, options.rules
        if partner is not None and rules.seats == 2:
            raise InputError(f"{rules} has no partners. Drop partner=.")
        self._seat = seating.ANY_SEAT
        if seat is not None:
            self._seat = whole_number("seat", seat, 0, rules.seats - 1)
        self._loaded: list[Player] = []
        self._opponents = self._pool("opponent", opponent)
        self._partners = []
        if rules.seats == 4:
            self._partners = self._pool("partner", "greedy" if partner is None else partner)
        self.games = options.new_games(size)
        self.seats = np.zeros(size, np.int64)
        self.illegal = np.zeros(size, np.bool_)
        self._chairs = np.zeros((size, rules.seats), np.int64)
        self._leads = np.zeros(size, np.int64)
        self._ready = self._warned = self._seeded = False

    def _pool(self, role: str, given: Pool) -> list[Player]:
        members = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
        if not members or not all(isinstance(m, str | os.PathLike | Player) for m in members):
            raise InputError(
                f"{role} must be a player's name, a scopa_env.Player or a list of these, "
                f"not {given!r}."
            )
        rules = self.options.rules
        pool = []
        for member in members:
            if not isinstance(member, Player):
                self._loaded.append(member := load(member, rules.game, rules=rules))
            pool.append(member)
        return pool

    def require_reset(self) -> None:
        if not self._ready:
            raise not_reset()

    def reset(self, key: int | None, dice: np.random.Generator, decks: Any = None) -> None:
        """Start episode 0 of a key, or the next one. The first reset without a key draws one."""
        if key is None and not self._seeded:
            key = int(dice.integers(2**63))
        if key is not None:
            seed = int(dice.integers(2**63))
            for number, player in enumerate(self._opponents + self._partners):
                player.reseed(sub_seed(seed, number))
        self._seeded = True
        start_episodes(self.games, key, decks)
        self.illegal[:] = False
        self._begin(np.arange(len(self.games)))

    def restart(self, ended: Ints) -> None:
        seating.restart(self.games, ended)
        self._begin(ended)

    def _begin(self, fresh: Ints) -> None:
        pools = len(self._opponents), len(self._partners)
        seating.take_seats(self.games, fresh, self._seat, *pools, self.seats, self._chairs)
        # What happens before the learner's first turn stays in `_leads` until its first step.
        self._leads[fresh] = 0
        self._let_others_play()

    def step(self, cards: Ints) -> Floats:
        """Touch a card in each running game, and give the learner's rewards since its last."""
        self.require_reset()
        self._warned = self._warned or screen_touches(self.options, self.games, cards)
        seating.touch_all(self.games, cards, self._leads, self.illegal)
        self._let_others_play()
        rewards = np.where(self.seats & 1, -self._leads, self._leads).astype(np.float32)
        self._leads[:] = 0
        return rewards

    def _let_others_play(self) -> None:
        # If a player raises, a game is left in another seat's turn, and only a reset mends that.
        self._ready, size = False, len(self.games)
        players, places = self._opponents + self._partners, np.empty(size, np.int64)
        number = idle = 0
        while idle < len(players):
            known = np.empty(size, GAME)
            found = seating.waiting_for(self.games, self._chairs, number, places, known)
            if found:
                self._ask(players[number], Views(known[:found], self.options.rules), places)
            number, idle = (number + 1) % len(players), 0 if found else idle + 1
        self._ready = True

    def _ask(self, player: Player, views: Views, places: Ints) -> None:
        choices = np.asarray(player.choose_batch(views))
        if not (
            choices.shape == (len(views),)
            and choices.dtype.kind in "iu"
            and seating.answer(self.games, places, choices.astype(np.int64), self._leads)
        ):
            raise InputError(
                f"{type(player).__name__}.choose_batch must give the index of a legal move for "
                "each view. Mend it, and call reset()."
            )

    def observe(self, which: Ints | slice = slice(None)) -> tuple[Floats, Flags]:
        """Fresh observations and masks."""
        return observe(self.games[which], self.seats[which], self.options.history)

    def info_rows(self) -> kernels.Points:
        """[games, INFO_KEYS]"""
        rows = np.empty((len(self.games), len(INFO_KEYS)), np.int32)
        seating.write_infos(self.games, self.seats, self.illegal, rows)
        return rows

    def position(self, index: int) -> Position:
        self.require_reset()
        return Position(self.games[index : index + 1].copy(), self.options.rules)

    def close(self) -> None:
        """Players that were given as objects stay their owner's to close."""
        for player in self._loaded:
            player.close()
