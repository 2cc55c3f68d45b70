"""The legal moves of many games in flat arrays, and checks of the actions that users choose."""

from collections.abc import Sized
from dataclasses import dataclass
from typing import Any

import numpy as np

from scopa_env.arrays import Floats, Ints
from scopa_env.engine import kernels
from scopa_env.engine.encoding.layout import Layout
from scopa_env.engine.encoding.versions import DEFAULT_FEATURES, ENCODERS
from scopa_env.engine.rules.bits import ALL, CARDS
from scopa_env.engine.rules.record import Games
from scopa_env.errors import InputError, is_integer, whole_number
from scopa_env.game.cards import Card, cards_in, format_cards
from scopa_env.pickling import Pickled
from scopa_env.threads import in_parallel


def list_moves(games: Games) -> tuple[Ints, Ints]:
    """Each game's offset into a list of all their moves, and that list."""
    offsets = kernels.move_offsets(games)
    moves = np.empty(offsets[-1], np.int64)
    kernels.list_moves(games, offsets, moves)
    return offsets, moves


@dataclass(frozen=True, eq=False)
class MoveList(Pickled):
    """The legal moves of a batch in one flat list, without the cost of their features.

    Attributes:
        offsets: `[games + 1]`. Game `i` has the moves from `offsets[i]` up to `offsets[i + 1]`.
        codes: `[moves]`. Each move as one integer, which is its `Move.code`.
    """

    public_name = "scopa_env.MoveList"
    CODE_BITS = CARDS + CARDS.bit_length()
    """The most bits in a move's code: the card's id, above a bit for each card that it takes."""

    offsets: Ints
    codes: Ints

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def counts(self) -> Ints:
        """`[games]`: how many moves each game has."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def owner(self) -> Ints:
        """`[moves]`: the game that each move belongs to."""
        return np.arange(len(self.offsets) - 1).repeat(self.counts)

    @property
    def card(self) -> Ints:
        """`[moves]`: the card played."""
        return self.codes >> CARDS

    @property
    def taken(self) -> Ints:
        """`[moves]`, in which bit n is set if card n is taken."""
        return self.codes & ALL


@dataclass(frozen=True, eq=False)
class Moves(Pickled):
    """The legal moves of many games in one flat list, with their features.

    Game `i` has the moves from `offsets[i]` up to `offsets[i + 1]`, however many they are.

    Attributes:
        offsets: `[games + 1]`.
        card: `[moves]`, the card played.
        taken: `[moves]`, in which bit n is set if card n is taken.
        features: `[moves, MOVE_FEATURES.size]`.
        context: `[games, CONTEXT.size]`.
    """

    public_name = "scopa_env.Moves"

    offsets: Ints
    card: Ints
    taken: Ints
    features: Floats
    context: Floats

    @property
    def counts(self) -> Ints:
        """`[games]`: how many moves each game has."""
        return np.diff(self.offsets)

    @classmethod
    def of(cls, games: Games, threads: int = 1, features: int = DEFAULT_FEATURES) -> "Moves":
        """The moves of the engine's records. Use `moves()` of a view or a batch instead."""
        return _encode_moves(games, _checked(features), threads)


def _checked(features: int) -> int:
    return whole_number("features", features, min(ENCODERS), max(ENCODERS))


def feature_layouts(features: int) -> tuple[Layout, Layout]:
    """The layouts of a feature version's context and of its move features.

    Raises:
        InputError: If there is no such version.
    """
    encoder = ENCODERS[_checked(features)]
    return encoder.context, encoder.move


def _encode_moves(games: Games, version: int, threads: int = 1) -> Moves:
    """The legal moves, with their features of one version."""
    encoder, offsets = ENCODERS[version], kernels.move_offsets(games)
    moves = np.empty(offsets[-1], np.int64)
    features = np.empty((len(moves), encoder.move.size), np.float32)
    context = np.empty((len(games), encoder.context.size), np.float32)

    def fill(part: slice) -> None:
        starts = offsets[part.start :]
        kernels.list_moves(games[part], starts, moves)
        encoder.fill(games[part], starts, context[part], features)

    in_parallel(fill, len(games), threads, least=256)
    return Moves(offsets, moves >> CARDS, moves & ALL, features, context)


def not_an_action(action: object) -> InputError:
    """The error for an action that is no integer."""
    return InputError(f"An action is a card's id, an integer from 0 to 39, not {action!r}.")


def as_cards(action: Any) -> Ints:
    """One integer of any size as an array. One that does not fit stays illegal."""
    return np.array([min(max(int(action), -(2**63)), 2**63 - 1)])


def describe_illegal(game: Games, action: int) -> str:
    """Why an action is refused in one game, with the legal ones."""
    legal = cards_in(kernels.touchable_cards(game))
    what = f"{Card(action)} (action {action})" if 0 <= action < CARDS else f"action {action}"
    return (
        f"seat {game['seat'][0]} cannot touch {what}. "
        f"The legal cards are {format_cards(legal)} (actions {[int(card) for card in legal]})."
    )


def check_integers(values: Any, what: str, size: int) -> Ints:
    """One integer for each game, as an array for a kernel. `what` names them in errors."""
    try:
        array = np.asarray(values)
    except ValueError:
        array = np.empty(0)
    if array.shape != (size,):
        raise InputError(
            f"Give one {what} for each of the {size} games, not an array of shape {array.shape}."
        )
    if array.dtype.kind not in "iu":
        for index, value in enumerate(values):
            if not is_integer(value) or abs(int(value)) >= 2**63:
                raise InputError(
                    f"Game {index}: the {what} must be a small integer, not {value!r}. "
                    "No game was advanced."
                )
    return array if array.dtype == np.int64 and array.flags.carray else array.astype(np.int64)


def check_seats(seat: Any, size: int, seats: int) -> Ints:
    """A new array with a seat for each game, from one seat for all or one for each."""
    if is_integer(seat) or not isinstance(seat, Sized):
        return np.full(size, whole_number("seat", seat, 0, seats - 1), np.int64)
    each = check_integers(seat, "seat", size)
    if len(wrong := np.flatnonzero((each < 0) | (each >= seats))):
        whole_number(f"Game {wrong[0]}: the seat", int(each[wrong[0]]), 0, seats - 1)
    return each.copy()
