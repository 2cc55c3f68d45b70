"""The inputs that every file has, and the checks that stop a run on facts that do not fit."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.export.onnx.graph.cards import Moves, count, some
from agents.export.onnx.graph.knowledge import Knowledge
from agents.export.onnx.graph.values import Value, constant, first_of, gather, stack
from scopa_env import Card, Move, Play, Rules, View
from scopa_env.engine.rules.bits import CARDS
from scopa_env.engine.rules.sizes import deal_length, side_of


class Port(NamedTuple):
    """An input or an output of the graph."""

    shape: tuple[int | str, ...]
    meaning: str


INPUTS = {
    "hand": Port((CARDS,), "1 for each card in the hand"),
    "table": Port((CARDS,), "1 for each card on the table"),
    "piles": Port((2, CARDS), "1 for each card taken in this deal: own side, then other"),
    "last_taker": Port((2,), "1 for the side that took last, if any: own, then other"),
    "scope": Port((2,), "the scope of this deal: own side, then other"),
    "score": Port((2,), "the points of the match's finished deals: own side, then other"),
    "match": Port((1,), "1 in a match to the rules' target, and 0 in a single deal"),
    "history": Port(
        ("plays", 2, CARDS),
        "this deal's plays by every seat, the oldest first: 1 for the card played, "
        "then 1 for each card that it took",
    ),
    "legal_moves": Port(("moves", 2, CARDS), "the moves to choose from, written as in `history`"),
}
_NUMBERS = ("scope", "score")
# Messages, each with what is above 0 where it applies.
Faults = Iterator[tuple[str, Value]]


def inputs_of(view: View) -> dict[str, NDArray[np.int32]]:
    """What a program gives the graph for a view."""

    def cards(listed: tuple[Card, ...]) -> list[bool]:
        return [card in listed for card in range(CARDS)]

    def moves(listed: tuple[Move | Play, ...]) -> NDArray[np.bool_]:
        rows = [(cards((move.card,)), cards(move.taken)) for move in listed]
        return np.array(rows, bool).reshape(-1, 2, CARDS)

    sides, taker = (side_of(view.seat), side_of(view.seat + 1)), view.last_taker
    facts = {
        "hand": cards(view.hand),
        "table": cards(view.table),
        "piles": [cards(view.piles[side]) for side in sides],
        "last_taker": [taker is not None and side_of(taker) == side for side in sides],
        "scope": [view.scope[side] for side in sides],
        "score": [view.score[side] for side in sides],
        "match": [view.episode == "match"],
        "history": moves(view.history),
        "legal_moves": moves(view.legal_moves),
    }
    return {name: np.array(fact, np.int32) for name, fact in facts.items()}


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
        (known.plays < 0) | (known.plays >= deal_length(known.rules)),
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
    """The inputs again, but only to be had once there is no fault.

    ONNX has no assertion. But an index out of range is an error, and a runtime's message names
    the node that failed. So each check is a node that is named after its message.
    """
    zero = constant(0)
    for message, fault in faults:
        zero = gather(np.zeros(1), zero + _sum_of(fault), name=message)
    return {name: given + zero for name, given in inputs.items()}


def _read(name: str) -> Value:
    """With one row, or one for each pile or move."""
    shape = INPUTS[name].shape
    given = Value("Input", name=name).as_float()
    return given.flat() if len(shape) == 1 else Value("Flatten", given)


def checked_knowledge(rules: Rules) -> Knowledge:
    """Each stage of checks relies on those before it."""
    inputs = {name: _read(name) for name in INPUTS}
    inputs = _after(_faults_of_form(inputs), inputs)
    for faults in (_faults_of_cards, _faults_of_play):
        inputs = _after(faults(Knowledge(rules, inputs)), inputs)
    return Knowledge(rules, inputs)
