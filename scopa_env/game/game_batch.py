"""What `Positions` and `Views` share: selecting games, the face-up facts and the legal moves."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scopa_env.arrays import Bools, Ints
from scopa_env.engine import batch_kernels, kernels
from scopa_env.engine.encoding.versions import DEFAULT_FEATURES
from scopa_env.engine.rules.bits import SUITS
from scopa_env.engine.rules.record import GAME, Games
from scopa_env.errors import InputError, whole_number
from scopa_env.game.move_list import MoveList, Moves, list_moves
from scopa_env.game.rules import Rules
from scopa_env.game.snapshot import as_columns, from_columns
from scopa_env.pickling import Data, Pickled
from scopa_env.seeds import to_key

# A game takes about 600 bytes.
MOST_GAMES = 2**24
Rows = slice | Sequence[int] | Sequence[bool] | NDArray[Any]
Seed = int | np.random.Generator | None


class _BadIndex(InputError, IndexError):
    """It is an `IndexError` too, so that a batch is a sequence like any other."""


def _no_such(what: str, index: int, size: int) -> _BadIndex:
    return _BadIndex(f"There is no {what} {index} among these {size}.")


def as_array(values: object) -> NDArray[Any]:
    """A user's array. Rows of unequal length give an empty one, which the caller then refuses."""
    try:
        return np.asarray(values)
    except ValueError:
        return np.empty((0, 0, 0))


def as_indices(index: object, size: int, what: str) -> Ints:
    """A slice, a mask or indices into a list of `size` items, as checked indices."""
    if isinstance(index, slice):
        with suppress(TypeError, ValueError):
            return np.arange(*index.indices(size))
    rows = as_array(index)
    if rows.ndim == 1 and rows.dtype == bool:
        if len(rows) != size:
            raise _BadIndex(f"The mask has {len(rows)} entries, for {size} {what}s.")
        return rows.nonzero()[0]
    if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "iu"):
        raise _BadIndex(f"Select {what}s by a slice, a mask or integers, not {index!r:.80}.")
    if len(rows) and not -size <= int(rows.min()) <= int(rows.max()) < size:
        wrong = next(row for row in rows.tolist() if not -size <= row < size)
        raise _no_such(what, wrong, size)
    return rows.astype(np.int64, copy=False)


def copy_records(games: Games) -> Games:
    """A copy, made as bytes: NumPy would copy the records field by field, which is slower."""
    return games.view(np.uint8).copy().view(GAME)


def key_of(seed: Seed) -> int:
    """The engine's key for a seed. A NumPy generator gives one draw."""
    return to_key(int(seed.integers(2**63)) if isinstance(seed, np.random.Generator) else seed)


class GameBatch(Pickled):
    """The base class of `Positions` and `Views`: many games under one set of rules.

    Except for `move_list`, its properties are new arrays with a row for each game. A set of cards
    is one integer, in which bit n is set for card n. Even seats are side 0, odd seats side 1.

    Attributes:
        rules: The rules of all the games.
        raw: The engine's records, for compiled kernels. Their layout may change between releases.
    """

    def __init__(self, games: Games, rules: Rules) -> None:
        if not isinstance(games, np.ndarray):
            raise InputError(
                "Make a batch with Positions.deal(game, size), Positions.of or Views.of."
            )
        self.raw, self.rules = games, rules

    def to_data(self) -> Data:
        return {"rules": self.rules, "games": as_columns(self.raw)}

    @classmethod
    def from_data(cls, data: Data, version: int) -> Self:
        return cls(**data | {"games": from_columns(data["games"], data["rules"])})

    def __len__(self) -> int:
        return len(self.raw)

    def __repr__(self) -> str:
        return f"<{len(self):,} {type(self).__name__} of {self.rules}>"

    def _take(self, rows: Ints) -> Self:
        return type(self)(self.raw.take(rows), self.rules)

    def _select(self, index: object) -> Self:
        return self._take(as_indices(index, len(self), "game"))

    def _row(self, index: Any) -> int:
        """An integer index, checked and counted from the front."""
        if not -len(self) <= (row := int(index)) < len(self):
            raise _no_such("game", row, len(self))
        return row % len(self)

    def copy(self) -> Self:
        """A batch that shares nothing with this one."""
        return self._take(np.arange(len(self)))

    def repeat(self, times: int) -> Self:
        """A batch in which each game comes `times` times in a row."""
        times = whole_number("times", times, 0, MOST_GAMES // max(len(self), 1))
        return self._take(np.arange(len(self)).repeat(times))

    @property
    def plays(self) -> Ints:
        """`[games]`: how many cards of the deal have been played."""
        return np.array(self.raw["plays"])

    @property
    def to_move(self) -> Ints:
        """`[games]`: the seat whose turn it is, or -1 after a deal's last card."""
        return np.where(self.raw["plays"] == self.rules.deal_length, -1, self.raw["seat"])

    @property
    def leader(self) -> Ints:
        """`[games]`: the seat that played first in this deal."""
        return np.array(self.raw["leader"])

    @property
    def last_taker(self) -> Ints:
        """`[games]`: the seat that captured last in this deal, or -1."""
        return np.array(self.raw["last_taker"])

    @property
    def table(self) -> Ints:
        """`[games]`, in which bit n is set if card n lies on the table."""
        return np.array(self.raw["table"])

    @property
    def piles(self) -> Ints:
        """`[games, 2]`, in which bit n is set if the side has taken card n."""
        return np.array(self.raw["piles"])

    @property
    def scope(self) -> Ints:
        """`[games, 2]`: each side's scope in this deal."""
        return np.array(self.raw["scope"])

    @property
    def score(self) -> Ints:
        """`[games, 2]`: each side's points from the episode's finished deals."""
        return np.array(self.raw["score"])

    @property
    def points(self) -> Ints:
        """`[games, 2, len(CATEGORIES)]`: the score by category, with a running deal's scope."""
        return np.array(self.raw["points"], np.int64)

    @property
    def margin(self) -> Ints:
        """`[games]`: side 0's points less side 1's in this deal, if it ended now."""
        return kernels.margins(self.raw)

    @property
    def history_codes(self) -> Ints:
        """`[games, rules.deal_length]`: each play's `Move.code`. Entries from `plays` on are 0."""
        return np.array(self.raw["history"][:, : self.rules.deal_length])

    @property
    def done(self) -> Bools:
        """`[games]`: whether the episode is over."""
        return np.array(self.raw["over"])

    @cached_property
    def move_list(self) -> MoveList:
        """The legal moves, in the order of `moves()`. It is quicker, as it has no features."""
        return MoveList(*list_moves(self.raw))

    @property
    def move_counts(self) -> Ints:
        """`[games]`: how many legal moves each game has. A finished one has 0."""
        if "move_list" in vars(self):
            return self.move_list.counts
        return batch_kernels.move_counts(self.raw)

    def moves(self, *, features: int = DEFAULT_FEATURES) -> Moves:
        """The legal moves with their features, as the seat to move sees them.

        Args:
            features: The feature version.
        """
        return Moves.of(self.raw, features=features)

    def permute_suits(self, order: ArrayLike) -> Self:
        """The same games with the three plain suits renamed. The coins score, so they stay.

        The moves of a game are the same afterwards, but they may come in another order.

        Args:
            order: What the suits 1, 2 and 3 become, such as `[2, 3, 1]`. A 0 for the coins may
                come first. With the shape `[games, 3]` or `[games, 4]`, each game has its own.

        Raises:
            InputError: If an order is no permutation, or would change the game's pack.
        """
        orders = as_array(order)
        if orders.dtype.kind in "iu" and orders.shape[-1:] == (SUITS - 1,):
            orders = np.insert(orders, 0, 0, axis=-1)
        if (
            orders.dtype.kind not in "iu"
            or orders.shape not in ((SUITS,), (len(self), SUITS))
            or (np.sort(orders) != np.arange(SUITS)).any()
            or orders[..., 0].any()
        ):
            raise InputError(
                f"{order!r:.80} is no order of the plain suits. Give 1, 2 and 3 in some order, "
                f"once or for each of the {len(self)} games. Suit 0, the coins, cannot move."
            )
        result = self.copy()
        each = np.broadcast_to(orders, (len(self), SUITS))
        batch_kernels.permute_suits(result.raw, np.array(each, np.int64, order="C"))
        if (result.raw["pack"] != self.raw["pack"]).any():
            raise InputError(
                f"{self.rules} does not have the same ranks in the suits that this order swaps. "
                "Swap only suits that are alike in its pack."
            )
        return result

    def _with_hands(self, hands: ArrayLike, key: int) -> Games:
        """The records with these hands, and with the remaining cards shuffled into the pack."""
        given, rules, games = as_array(hands), self.rules, copy_records(self.raw)
        if given.shape != (len(self), rules.seats) or given.dtype.kind not in "iu":
            raise InputError(f"Give the hands as integers of the shape {len(self), rules.seats}.")
        games["hands"][:, : rules.seats] = given
        if (wrong := batch_kernels.first_with_wrong_hands(games)) >= 0:
            raise InputError(
                f"Game {wrong}: these hands do not fit. Give each seat as many cards as it holds, "
                "of those that are not face up, and each card once."
            )
        kernels.shuffle_packs(games, key)
        return games


def checked_items(items: object, kind: type, hint: str) -> tuple[list[Any], Rules]:
    """The items as a list, and the rules that they must all share. One item stands for a list."""
    given: list[Any] = list(items) if isinstance(items, Iterable) else [items]
    name = kind.__name__
    if not given:
        raise InputError(f"There is no {name.lower()} in this list. Give at least one.")
    for index, item in enumerate(given):
        if not isinstance(item, kind):
            raise InputError(f"Item {index} is a {type(item).__name__}, not a {name}. {hint}")
        rules = given[index].rules
        if rules is not given[0].rules and rules != given[0].rules:
            raise InputError(
                f"{name} {index} is of {rules}, but {name.lower()} 0 is of "
                f"{given[0].rules}. Make a batch for each set of rules."
            )
    return given, given[0].rules


def join_records(items: Sequence[Any]) -> Games:
    """The records of several batches, or of single games, as one new array."""
    return np.concatenate([item.raw.view(np.uint8) for item in items]).view(GAME)
