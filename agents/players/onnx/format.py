"""The inputs and outputs of an exported ONNX file, which the exporter and the player share."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from agents.runtime.formats import Format
from scopa_env import CARDS, Card, Move, Play, View

FORMAT = Format("onnx", 1, "Give the file that scopa-export --onnx wrote, or copy it again.")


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
OUTPUTS = {
    "probabilities": Port(("moves",), "the chance that the player makes each of `legal_moves`"),
    "logits": Port(("moves",), "the network's score for each. Their softmax is its distribution"),
}


def _flags(sets: Iterable[Iterable[Card]]) -> NDArray[np.int64]:
    """A row of 40 for each set of cards."""
    bits = np.array([sum(1 << int(card) for card in cards) for cards in sets], np.int64)
    return bits[:, None] >> np.arange(CARDS) & 1


def _moves(moves: Iterable[Move | Play]) -> NDArray[np.int64]:
    rows = _flags(cards for move in moves for cards in ([move.card], move.taken))
    return rows.reshape(-1, 2, CARDS)


def inputs_of(view: View) -> dict[str, NDArray[np.int32]]:
    """A file's inputs for a view, as a program would give them."""
    sides, taker = (view.seat % 2, 1 - view.seat % 2), view.last_taker
    facts = {
        "hand": _flags([view.hand])[0],
        "table": _flags([view.table])[0],
        "piles": _flags(view.piles[side] for side in sides),
        "last_taker": [taker is not None and taker % 2 == side for side in sides],
        "scope": [view.scope[side] for side in sides],
        "score": [view.score[side] for side in sides],
        "match": [view.episode == "match"],
        "history": _moves(view.history),
        "legal_moves": _moves(view.legal_moves),
    }
    return {name: np.array(fact, np.int32) for name, fact in facts.items()}
