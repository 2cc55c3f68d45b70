"""What a `View` and a `Position` have in common: all that lies face up."""

import pkgutil
from functools import cached_property
from typing import Any, Self

import numpy as np

from scopa_env.arrays import Ints
from scopa_env.engine import kernels
from scopa_env.engine.encoding.worth import move_worth
from scopa_env.engine.rules.record import BARRED_SIGNAL, CATEGORIES, GAME, NOBODY, Games
from scopa_env.engine.rules.sizes import deal_length, seat_after
from scopa_env.errors import InputError
from scopa_env.game.cards import Card, Move, Play, cards_in, unpack_move
from scopa_env.game.move_list import list_moves
from scopa_env.game.rules import Rules, new_games
from scopa_env.pickling import Data, Pickled

Cards = tuple[Card, ...]
EPISODES = ("deal", "match")


class Snapshot(Pickled):
    """What every seat knows of a game. Pairs are by side, and the even seats are side 0."""

    _games: Games
    rules: Rules

    def __init__(self, games: Games, rules: Rules) -> None:
        self.__dict__.update(_games=games, rules=rules)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A {type(self).__name__} cannot be changed.")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def _key(self) -> tuple[object, ...]:
        """What equal snapshots agree on. Seeds and signals are no part of it."""
        cards = (self.table, self.piles, self.history)
        seats = (self.leader, self.to_move, self.last_taker)
        return (self.rules, self.episode, self.score, self.scope, *seats, *cards)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Snapshot) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        """The picture that a notebook shows, and its width on the page."""
        # Found by its name, because `pictures` imports this package and need not load before now.
        draw = pkgutil.resolve_name("scopa_env.pictures.frame:as_png")
        return draw(self), {"width": 640}

    def to_data(self) -> Data:
        return {"rules": self.rules, "games": as_columns(self._games)}

    @classmethod
    def from_data(cls, data: Data, version: int) -> Self:
        return cls(**data | {"games": from_columns(data["games"], data["rules"])})

    @property
    def raw(self) -> Games:
        """The engine's record, for compiled kernels. Its layout may change between releases."""
        return self._games

    @property
    def plays(self) -> int:
        """How many cards of the deal have been played, which may be more than `history` holds."""
        return int(self._field("plays"))

    @property
    def hand_sizes(self) -> tuple[int, ...]:
        """The number of cards that each seat holds."""
        rules, plays, leader = self.rules, self.plays, self.leader
        orders = (seat_after(rules, seat, -leader) for seat in range(rules.seats))
        return tuple(rules.hand_after(plays, order) for order in orders)

    def _field(self, name: str) -> Any:
        return self._games[name][0].tolist()

    @cached_property
    def table(self) -> Cards:
        """The cards face up on the table, by id."""
        return cards_in(self._field("table"))

    @cached_property
    def piles(self) -> tuple[Cards, ...]:
        """The cards that each side has taken in this deal, by id."""
        return tuple(cards_in(pile) for pile in self._field("piles"))

    @property
    def scope(self) -> tuple[int, ...]:
        """Each side's scope in this deal."""
        return tuple(self._field("scope"))

    @property
    def score(self) -> tuple[int, ...]:
        """Each side's points from the episode's finished deals."""
        return tuple(self._field("score"))

    @property
    def points(self) -> tuple[dict[str, int], ...]:
        """Each side's points so far by category, with the scope of a running deal."""
        return tuple(dict(zip(CATEGORIES, side, strict=True)) for side in self._field("points"))

    @property
    def primiera(self) -> tuple[int, ...]:
        """Each pile's primiera total. It is 0 if a suit is missing, unless `partial_primiera`."""
        return kernels.primiera_totals(self._games)

    @property
    def episode(self) -> str:
        """Either "deal" or "match"."""
        return "match" if self._field("match") else "deal"

    @property
    def leader(self) -> int:
        """The seat that plays first in this deal."""
        return int(self._field("leader"))

    @property
    def last_taker(self) -> int | None:
        """The seat that captured last in this deal, or None."""
        seat: int = self._field("last_taker")
        return None if seat == NOBODY else seat

    @property
    def to_move(self) -> int | None:
        """The seat whose turn it is, or None after the deal's last card."""
        ended = self._field("plays") == deal_length(self.rules)
        return None if ended else int(self._field("seat"))

    @cached_property
    def history(self) -> tuple[Play, ...]:
        """This deal's plays, the oldest first. A game that was set up may lack the earliest."""
        scope, leader, plays = kernels.scopa_plays(self._games), self.leader, self._field("plays")
        first = plays - sum(cards.bit_count() for cards in self._field("played"))
        moves = map(unpack_move, self._field("history")[first:plays])
        return tuple(
            Play(seat_after(self.rules, leader, n), move.card, move.taken, bool(scope >> n & 1))
            for n, move in enumerate(moves, first)
        )

    @cached_property
    def legal_moves(self) -> tuple[Move, ...]:
        """The legal moves, ordered by the card played and then by the cards taken.

        In mid-move, only those that fit the cards touched. A seat that is not to move has none.
        """
        return tuple(map(unpack_move, list_moves(self._games)[1].tolist()))

    @cached_property
    def moves_by_worth(self) -> tuple[Move, ...]:
        """The legal moves, from the richest capture to the most costly card to lay down.

        A card is worth its primiera value, 10 more as a coin, and 100 more as the settebello.
        """
        return tuple(sorted(self.legal_moves, key=lambda move: -move_worth(move.code)))

    def index_of(self, move: object) -> int:
        """A move's place in `legal_moves`.

        Raises:
            InputError: If it is not a legal move.
        """
        legal = self.legal_moves
        if move not in legal:
            shown = "; ".join(map(str, legal[:20])) + ("; ..." if len(legal) > 20 else "")
            what = (
                f"{move} is not a legal move" if isinstance(move, Move) else f"{move!r} is no Move"
            )
            raise InputError(f"{what}. The legal moves are: {shown or 'none'}.")
        return legal.index(move)


def as_columns(games: Games) -> Data:
    """The engine's records as an array for each field, which no change of their layout affects."""
    return {name: games[name].copy() for name in GAME.names or () if not name.startswith("_")}


def from_columns(columns: Data, rules: Rules) -> Games:
    """Undo `as_columns`. A field that did not exist yet has the value of a new game."""
    games = new_games(rules, len(columns["plays"]))
    for name, column in columns.items():
        games[name] = column
    return games


def known_to(games: Games, seat: int = -1) -> Games:
    """Copies of games without what a seat cannot know; by default the seat to move."""
    copies = np.empty(len(games), GAME)
    kernels.known_to(games, seat, copies)
    return copies


def signals_of(games: Games, seats: Ints) -> Ints:
    """The signal of one seat's side in each game. A barred one raises an `InputError`."""
    signals: Ints = games["signals"][np.arange(len(games)), seats % 2].astype(np.int64)
    if (signals == BARRED_SIGNAL).any():
        raise InputError(
            "An exact computation asks about all episodes at once, so its views have no signal to "
            "draw by. A player that holds a mixture, or that reads view.signal, must list the "
            "plain players that it stands for in its method components()."
        )
    return signals
