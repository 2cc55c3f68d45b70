"""The checks of a file's inputs, and what the seat to move knows from them."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.export.onnx.rules import Moves, count, in_every_suit, ranks_in, some, sweepers, takers
from agents.export.onnx.values import (
    Value,
    constant,
    first_of,
    gather,
    look_up,
    one_hot,
    stack,
    where,
)
from agents.players.onnx.format import INPUTS
from scopa_env import CARDS, RANKS, Rules
from scopa_env.arrays import Bools, Floats

MAX_SEATS = 4
# The kinds of evidence about a seat's hand, each a set of cards.
LAID = 0  # those that it laid down
CAPTURED_WITH = 1  # those that it captured with
PASSED_CAPTURE = 2  # those that could have captured when it laid a card down
PASSED_SCOPA = 3  # those that could have cleared a table that it did not clear
OFFERED_SCOPA = 4  # those that could have cleared a table that it left
PASSED_RANK = 5  # those of a rank that lay on the table and that it left there
# A play's age is 0 for the newest.
AGES = np.arange(CARDS)[:, None]


def _holding_probabilities() -> Floats:
    """`[pool, hand, wanted]`: the probability that a hand drawn from a pool has a wanted card."""
    pool, drawn, wanted = np.ogrid[: CARDS + 1, :RANKS, : CARDS + 1]
    missed = np.clip((pool - drawn - wanted) / np.maximum(pool - drawn, 1), 0, 1)
    table = np.zeros((CARDS + 1, RANKS + 1, CARDS + 1), np.float32)
    table[:, 1:, 1:] = 1 - np.cumprod(missed, axis=1)[:, :, 1:]
    return table


HOLDING = _holding_probabilities()


class Knowledge:
    """What the seat to move knows, as values that follow from the graph's inputs.

    `own` is the pile of its side, and `other` the other side's. A step counts seats from this one,
    in the order of play.
    """

    def __init__(self, rules: Rules, inputs: Mapping[str, Value]) -> None:
        self.rules, self.pack = rules, np.isin(range(CARDS), rules.pack).astype(np.int64)
        self.hand, self.table = inputs["hand"], inputs["table"]
        self.own, self.other = inputs["piles"].row(0), inputs["piles"].row(1)
        self.last_taker, self.scope = inputs["last_taker"], inputs["scope"]
        self.score, self.match = inputs["score"], inputs["match"]
        self.moves = Moves.of(inputs["legal_moves"])
        # By age, and filled up with zeros, so that no later shape depends on its length.
        padded = stack(np.zeros((CARDS, 2 * CARDS), np.int64), inputs["history"])
        self.history = Moves.of(padded.row(slice(None, -CARDS - 1, -1)))

        self.untaken = self.pack & ~(self.own | self.other)
        self.unseen = self.untaken & ~(self.hand | self.table)
        self.plays = count(self.table + self.own + self.other) - rules.table_size
        # For each move, the hand and the table after it.
        self.kept, self.left = self.hand - self.moves.card, self.table + self.moves.change

    def by_ply(self, fact: Callable[[int], float]) -> Value:
        """Any function of the number of plays made, as a look-up table."""
        return look_up(np.array([*map(fact, range(self.rules.deal_length))]), self.plays)

    def _hand_size(self, plays: int, step: int) -> int:
        return self.rules.hand_after(plays, (plays + step) % self.rules.seats)

    def cards_in_pack(self, plays: int) -> int:
        return len(self.rules.pack) - self.rules.cards_dealt(plays)

    def held_by(self, step: int) -> Value:
        """The size of the hand so many seats on."""
        return self.by_ply(lambda plays: self._hand_size(plays, step))

    @cached_property
    def order(self) -> Value:
        """The seat's turn in each round, one-hot."""
        return one_hot(self.by_ply(lambda plays: plays % self.rules.seats), MAX_SEATS)

    @cached_property
    def is_heir(self) -> Value:
        """Whether this side would get the table: it took last, or it deals and nobody has taken."""
        deals = self.by_ply(lambda plays: plays % 2 == 1)
        return where(some(self.last_taker), self.last_taker.at(0), deals)

    @cached_property
    def _next_hand_size(self) -> Value:
        """How many cards the next seat will choose from, after any new hands are dealt."""

        def size(plays: int) -> int:
            deals_again = self.cards_in_pack(plays) > self.rules.never_dealt
            return self._hand_size(plays, 1) or deals_again * self.rules.hand_size

        return self.by_ply(size)

    def probability_of_any(
        self, pool: Value, wanted: Value, table: NDArray[Any] = HOLDING
    ) -> Value:
        """The probability that the next seat's hand, drawn from a pool, has a wanted card.

        `table` is `HOLDING`, or a table that is derived from it.
        """
        sizes = table[:, : self.rules.hand_size + 1]
        return look_up(sizes, count(pool), self._next_hand_size, count(pool & wanted))

    @cached_property
    def players(self) -> Bools:
        """[age, step]: the play was made by the seat so many steps after the one to move."""
        steps = [(-1 - age) % self.rules.seats for age in range(CARDS)]
        return np.eye(MAX_SEATS, dtype=bool)[steps]

    @cached_property
    def in_this_round(self) -> Value:
        """By age: whether a play was made from the hands now held."""
        return self.plays % self.rules.round_length > AGES

    @cached_property
    def tables(self) -> tuple[Value, Value]:
        """By age: the table that each play found, and the one that it left."""
        found = self.table - self.history.change.running_sum(axis=0)
        made = some(self.history.card)
        return found & made, (found + self.history.change) & made

    @cached_property
    def evidence(self) -> list[Value]:
        """For each kind of evidence, `[step, card]`, from the plays since the hands were dealt."""
        rules, plays, (found, left) = self.rules, self.history, self.tables
        shown = {
            LAID: plays.laid,
            CAPTURED_WITH: plays.card & plays.captures,
            PASSED_CAPTURE: takers(rules, found) & ~plays.captures,
            PASSED_SCOPA: sweepers(rules, found) & some(left),
            OFFERED_SCOPA: sweepers(rules, left),
            PASSED_RANK: in_every_suit(ranks_in(found & left)),
        }
        return [self.players.T @ (shown[kind] & self.in_this_round) > 0 for kind in sorted(shown)]

    @property
    def passed_sweepers(self) -> Value:
        """The cards with which the next seat could have swept, and did not."""
        return self.evidence[PASSED_SCOPA].row(1)


# The checks of the inputs


_NUMBERS = ("scope", "score")
# Error messages, each with a value that is above 0 if the error applies.
Faults = Iterator[tuple[str, Value]]


def _faults_of_form(inputs: Mapping[str, Value]) -> Faults:
    for name, given in inputs.items():
        if name in _NUMBERS:
            yield f"{name} may not be negative", given < 0
        else:
            yield f"{name} may hold only 0 and 1", (given < 0) | (given > 1)
    yield "legal_moves is empty", _sum_of(inputs["legal_moves"]).equals(0)
    yield (
        "Each play of history must have one card played",
        ~count(Moves.of(inputs["history"]).card).equals(1),
    )


def _faults_of_cards(known: Knowledge) -> Faults:
    places, moves = known.hand + known.table + known.own + known.other, known.moves
    yield "A card is in two of hand, table and piles, or is not in this game", places > known.pack
    yield (
        f"table and piles hold too few or too many cards for a running deal of {known.rules}",
        (known.plays < 0) | (known.plays >= known.rules.deal_length),
    )
    yield (
        "Each of legal_moves must play one card of hand, and take only cards of table",
        ~count(moves.card).equals(1) | (moves.card > known.hand) | (moves.taken > known.table),
    )


def _faults_of_play(known: Knowledge) -> Faults:
    yield (
        f"hand has the wrong size for {known.rules}, after the plays that table and piles show",
        ~count(known.hand).equals(known.held_by(0)),
    )
    plays, (found, _), piles = known.history, known.tables, stack(known.own, known.other)
    by_side = np.array([known.players[:, side::2].any(axis=1) for side in range(2)])
    yield (
        "history does not lead to table and piles. Give the plays of every seat in this deal, "
        "the oldest first, and the own pile first",
        (_sum_of(plays.card) > known.plays)
        + _sum_of((found < 0) | (found > 1))
        + _sum_of(by_side @ plays.won > piles),
    )
    taker, newest = known.last_taker, (by_side @ first_of(plays.captures, axis=0)).flat()
    yield (
        "last_taker must mark the one side that took last, the own side first",
        (count(taker) > 1) | (newest > taker) | (taker > some(piles).flat()),
    )


def _sum_of(numbers: Value) -> Value:
    return Value("ReduceSum", numbers, keepdims=0)


def _after(faults: Faults, inputs: Mapping[str, Value]) -> dict[str, Value]:
    """The same inputs, made to depend on checks that stop the run at any of these faults.

    ONNX has no assertion. But an index out of range is an error, and a runtime's message names
    the node that failed. So each check is a node that is named after its message.
    """
    zero = constant(0)
    for message, fault in faults:
        zero = gather(np.zeros(1), zero + _sum_of(fault), name=message)
    return {name: given + zero for name, given in inputs.items()}


def _read(name: str) -> Value:
    """An input as one row, or as a row for each pile or move."""
    shape = INPUTS[name].shape
    given = Value("Input", name=name).as_float()
    return given.flat() if len(shape) == 1 else Value("Flatten", given)


def checked_knowledge(rules: Rules) -> Knowledge:
    """What the inputs say, once they have passed three stages of checks."""
    inputs = {name: _read(name) for name in INPUTS}
    inputs = _after(_faults_of_form(inputs), inputs)
    for faults in (_faults_of_cards, _faults_of_play):
        inputs = _after(faults(Knowledge(rules, inputs)), inputs)
    return Knowledge(rules, inputs)
