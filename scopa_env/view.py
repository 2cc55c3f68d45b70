"""What one seat knows, and whole positions to search on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, overload

import numpy as np

from scopa_env.cards import Card, Move, Play, from_set, names, pack_move, parse_deck, unpack_move
from scopa_env.engine import kernels, seating
from scopa_env.engine.bits import ALL, CARDS, Flags, Floats, Ints
from scopa_env.engine.history import append_histories, observation_size
from scopa_env.engine.state import CATEGORIES, GAME, NOBODY, Games
from scopa_env.errors import InputError, one_of, whole_number
from scopa_env.moves import Moves, list_moves
from scopa_env.rules import Rules, new_games
from scopa_env.seeds import to_key

Cards = tuple[Card, ...]
EPISODES = ("deal", "match")


class _Snapshot:
    """What lies face up. Pairs are by side: even seats are side 0, odd seats side 1."""

    _games: Games
    rules: Rules

    def __init__(self, games: Games, rules: Rules) -> None:
        self.__dict__.update(_games=games, rules=rules)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A {type(self).__name__} cannot be changed.")

    def __delattr__(self, name: str) -> None:
        self.__setattr__(name, None)

    def _field(self, name: str) -> Any:
        return self._games[name][0].tolist()

    @cached_property
    def table(self) -> Cards:
        return from_set(self._field("table"))

    @cached_property
    def piles(self) -> tuple[Cards, ...]:
        return tuple(from_set(pile) for pile in self._field("piles"))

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
    def episode(self) -> str:
        """Either "deal" or "match"."""
        return "match" if self._field("match") else "deal"

    @property
    def leader(self) -> int:
        return int(self._field("leader"))

    @property
    def last_taker(self) -> int | None:
        seat: int = self._field("last_taker")
        return None if seat == NOBODY else seat

    @property
    def to_move(self) -> int | None:
        """The seat whose turn it is, or None after the deal's last card."""
        ended = self._field("plays") == CARDS - self.rules.table_size
        return None if ended else int(self._field("seat"))

    @cached_property
    def history(self) -> tuple[Play, ...]:
        """The plays of this deal, in order."""
        scope, leader = kernels.scopa_plays(self._games), self.leader
        moves = map(unpack_move, self._field("history")[: self._field("plays")])
        return tuple(
            Play((leader + n) % self.rules.seats, move.card, move.taken, bool(scope >> n & 1))
            for n, move in enumerate(moves)
        )

    @cached_property
    def legal_moves(self) -> tuple[Move, ...]:
        """By card, then by cards taken. Narrowed in mid-move, and empty out of turn."""
        return tuple(map(unpack_move, list_moves(self._games)[1].tolist()))


def index_of(move: object, legal: Sequence[Move]) -> int:
    """A move's place among the legal ones."""
    if move not in legal:
        shown = "; ".join(map(str, legal[:20])) + ("; ..." if len(legal) > 20 else "")
        what = f"{move} is not a legal move" if isinstance(move, Move) else f"{move!r} is no Move"
        raise InputError(f"{what}. The legal moves are: {shown or 'none'}.")
    return legal.index(move)


def known_to(games: Games, seat: int = -1) -> Games:
    """Copies of games without what a seat cannot know; by default the seat to move."""
    copies = np.empty(len(games), GAME)
    kernels.known_to(games, seat, copies)
    return copies


def observe(games: Games, seats: Ints, history: bool) -> tuple[Floats, Flags]:
    """A fresh observation and mask for one seat of each game."""
    rows = np.empty((len(games), observation_size(history)), np.float32)
    masks = np.empty((len(games), CARDS), np.int8)
    seating.observe_seats(games, seats, rows, masks)
    if history:
        append_histories(games, seats, rows)
    return rows, masks


class View(_Snapshot):
    """An immutable snapshot of one seat's knowledge. It holds no hidden card and no seed."""

    seat: int

    def __init__(self, games: Games, rules: Rules, seat: int) -> None:
        super().__init__(known_to(games, seat), rules)
        self.__dict__["seat"] = seat

    @cached_property
    def hand(self) -> Cards:
        return from_set(self._field("hands")[self.seat])

    @cached_property
    def unseen(self) -> Cards:
        """The cards in the other hands and in the pack."""
        seen = self._field("hands")[self.seat] | self._field("table") | sum(self._field("piles"))
        return from_set(ALL & ~seen)

    @property
    def pending(self) -> Card | None:
        """The card that this seat is playing, while it has still to say what that takes."""
        cards = from_set(self._field("touched") & ~self._field("table"))
        return cards[0] if cards else None

    @property
    def touched(self) -> Cards:
        """The table cards touched for the pending card."""
        return from_set(self._field("touched") & self._field("table"))

    def observation(self, *, history: bool = False) -> dict[str, Any]:
        """The same arrays as the environment's `observe` gives this seat."""
        [row], [mask] = observe(self._games, np.array([self.seat]), history)
        return {"observation": row, "action_mask": mask}

    def sample(self, seed: int | np.random.Generator | None = None) -> "Position":
        """A position that fits this view, with the unseen cards dealt uniformly."""
        if isinstance(seed, np.random.Generator):
            seed = int(seed.integers(2**63))
        games = self._games.copy()
        kernels.deal_unseen(games, self.seat, to_key(seed))
        return Position(games, self.rules)

    def _key(self) -> tuple[object, ...]:
        known = (self.hand, self.table, self.history, self.pending, self.touched)
        return (self.rules, self.episode, self.seat, self.leader, self.score, *known)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, View) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __repr__(self) -> str:
        return (
            f"<{self.rules}, seat {self.seat}, play {len(self.history) + 1}: "
            f"hand {names(self.hand)}, table {names(self.table)}>"
        )


class Position(_Snapshot):
    """An immutable deal with every card known. `play` gives the next position."""

    @classmethod
    def from_deck(cls, deck: Any, rules: Rules, episode: str = "deal") -> Self:
        """The start of an episode, dealt from the front of a deck of 40 cards."""
        games = new_games(rules, 1, match=one_of("episode", episode, EPISODES) == "match")
        return cls._dealt(games, rules, deck)

    @classmethod
    def _dealt(cls, games: Games, rules: Rules, deck: Any) -> Self:
        games["deck"] = parse_deck(deck)
        kernels.deal_given_decks(games)
        return cls(games, rules)

    @cached_property
    def hands(self) -> tuple[Cards, ...]:
        return tuple(from_set(hand) for hand in self._field("hands")[: self.rules.seats])

    @property
    def pack(self) -> Cards:
        """The cards still to be dealt, in order."""
        return tuple(map(Card, self._field("deck")[self._field("dealt") :]))

    @property
    def done(self) -> bool:
        """Whether the episode is over."""
        return bool(self._field("over"))

    def view(self, seat: int) -> View:
        return View(self._games, self.rules, whole_number("seat", seat, 0, self.rules.seats - 1))

    def play(self, move: Move) -> Self:
        index_of(move, self.legal_moves)
        games = self._games.copy()
        kernels.play_moves(games, np.array([pack_move(move)]))
        return type(self)(games, self.rules)

    def next_deal(self, deck: Any) -> Self:
        """The start of a match's next deal."""
        if self.done or self.to_move is not None:
            reason = "the episode is over" if self.done else "this deal is not finished"
            raise InputError(f"There is no next deal: {reason}.")
        games = self._games.copy()
        games["deal"] += 1
        return self._dealt(games, self.rules, deck)


@dataclass(frozen=True, eq=False)
class Views(Sequence[View]):
    """The views of the seats to move in many games, for players that decide in batches."""

    _games: Games
    rules: Rules

    def __len__(self) -> int:
        return len(self._games)

    @overload
    def __getitem__(self, index: int) -> View: ...
    @overload
    def __getitem__(self, index: slice | np.ndarray[Any, Any]) -> "Views": ...
    def __getitem__(self, index: Any) -> "View | Views":
        """One view, or by a slice, a mask or an array of indices, several."""
        if isinstance(index, slice) or np.ndim(index):
            return Views(np.ascontiguousarray(self._games[index]), self.rules)
        index = range(len(self))[index]
        games = self._games[index : index + 1]
        return View(games, self.rules, int(games["seat"][0]))

    def __iter__(self) -> Iterator[View]:
        return (self[index] for index in range(len(self)))

    @property
    def seat(self) -> np.ndarray[Any, np.dtype[np.int64]]:
        return np.array(self._games["seat"])

    def observation(self, *, history: bool = False) -> dict[str, Any]:
        """Every view's observation and mask, stacked."""
        rows, masks = observe(self._games, self.seat, history)
        return {"observation": rows, "action_mask": masks}

    def moves(self) -> Moves:
        """Every view's legal moves, with their features."""
        return Moves.of(self._games)
