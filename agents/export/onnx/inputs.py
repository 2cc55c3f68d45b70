"""A network's inputs for one decision, by name: `networks.inputs` in ONNX operators.

Tests hold the two equal, number by number.
"""

from collections.abc import Mapping

import numpy as np

from agents.export.onnx.features import encode, encode_plays, laid_out
from agents.export.onnx.knowledge import AGES, Knowledge
from agents.export.onnx.rules import (
    COINS,
    RANK_OF,
    SETTEBELLO,
    Moves,
    copies,
    count,
    is_scopa,
    ranks_in,
    some,
    sweepers,
)
from agents.export.onnx.sparse_features import picks
from agents.export.onnx.values import INT64, Value, constant, join, stack, where
from scopa_env import CARD_FACTS, CARDS, HISTORY, OBSERVATION, PRIMIERA_VALUES, RANKS, SUITS
from scopa_env.arrays import Ints

_LATEST_PLAYS = 3
_WORTH: Ints = PRIMIERA_VALUES[RANK_OF - 1] + 10 * COINS + 100 * SETTEBELLO
_FLAGGED_RULES = (
    *("napola", "re_bello", "asso_piglia_tutto", "asso_scopa", "quindici", "fewest_cards"),
    *("last_card_scopa", "partial_primiera", "redeal_kings"),
)


def _played(known: Knowledge) -> Value:
    """`[step, card]`: the cards that each seat has played."""
    return known.players.T @ known.history.card


def _cards(known: Knowledge) -> Value:
    places = stack(known.hand, known.table, known.own, known.other, known.unseen)
    parts = {
        "place": places.transposed(),
        "played_by": _played(known).transposed(),
        "played_at": known.history.card.transposed() @ (known.plays - AGES) / CARDS,
    }
    return laid_out(CARD_FACTS, parts)


def _history(known: Knowledge) -> Value:
    plays, (found, _), number = known.history, known.tables, known.plays - 1 - AGES
    by_age = {
        "card": plays.card,
        "taken": plays.taken,
        "seat": known.players & some(plays.card),
        "scopa": is_scopa(known.rules, found, plays, number),
    }
    oldest_first = number.flat().equals(np.arange(CARDS)[:, None])
    return oldest_first @ laid_out(HISTORY, by_age)


def _worth(moves: Moves) -> Value:
    return ((moves.card | moves.taken) * _WORTH).sum()


def _best_moves(moves: Moves) -> Moves:
    """A row for each card: its move of most worth, or zeros if it has none.

    Of equal ones the engine takes the first, which has the lowest card that only one of them
    takes. So the order in which a program lists the moves changes nothing.
    """
    half = CARDS // 2  # A float32 does not hold 40 bits.
    bits = 2 ** np.arange(half)[::-1, None]
    low, high = (moves.taken.at(part) @ bits for part in (slice(half), slice(half, None)))
    best = moves.card
    for key in (_worth(moves), low, high):
        best &= (best * key).max(axis=0).equals(key)
    return Moves(*(best.transposed() @ cards > 0 for cards in (moves.card, moves.taken)))


def _by_touch(known: Knowledge) -> dict[str, Value]:
    """What would follow from touching each card of the hand."""
    rules, best = known.rules, _best_moves(known.moves)
    feared = count(sweepers(rules, known.table + best.change) & known.unseen)
    columns = {
        "worth": where(best.captures, 1, -1) * _worth(best).at_most(100) / 50,
        "wins_cards": count(best.won).at_most(8) / 4,
        "wins_scopa": is_scopa(rules, known.table, best, known.plays),
        "opens": (4 + feared) / 8 & (feared > 0) & some(best.card),
    }
    return {name: column.flat() for name, column in columns.items()}


def _standing(known: Knowledge) -> dict[str, Value]:
    rules, piles = known.rules, stack(known.own, known.other)
    in_pack = known.by_ply(known.cards_in_pack)

    def row(*numbers: float) -> Value:
        return constant(np.array([numbers]))

    return {
        "order": known.order,
        "last_taker": known.last_taker,
        "scope": known.scope / 20,
        "pile_cards": count(piles).flat() / CARDS,
        "pile_coins": count(piles & COINS).flat() / RANKS,
        "progress": join(rules.deal_length - known.plays, in_pack) / CARDS,
        "score": (known.score / rules.target).at_most(2),
        "episode": join(known.match, row(rules.target / 100)),
        "game": row(rules.seats == 4, rules.hand_size / 10, rules.table_size / 4),
        "rules": row(*(getattr(rules, name) for name in _FLAGGED_RULES)),
    }


def _observation(known: Knowledge) -> Value:
    """A file chooses whole moves, so no card has been touched."""
    plays = known.history
    suit = plays.card.reshape(CARDS, SUITS, RANKS).sum(keep=False)
    latest = join(copies(plays.card), suit, ranks_in(plays.taken)).row(slice(_LATEST_PLAYS))
    parts = {
        "hand": known.hand,
        "table": known.table,
        "unseen": known.unseen,
        "piles": join(known.own, known.other),
        "played": _played(known).flat(),
        "touched": constant(np.zeros((1, CARDS))),
        "latest": latest.flat(),
        "to_move": constant(np.ones((1, 1))),
    }
    return laid_out(OBSERVATION, parts | _by_touch(known) | _standing(known))


def network_inputs(known: Knowledge, features: int, sees_score: bool) -> Mapping[str, Value]:
    """Every input, in the shape that PyTorch is given. A file keeps those in use.

    Args:
        known: What the seat to move knows.
        features: The feature version.
        sees_score: False blanks the match score in the context.
    """
    context, by_move = encode(known, features, sees_score)
    plays, mask = encode_plays(known)
    card = (known.moves.card * np.arange(CARDS)).sum(keep=False)
    return {
        "context": context,
        "features": by_move,
        "owner": (card * 0).as_type(INT64),
        "observation": _observation(known),
        "cards": _cards(known).reshape(1, CARDS, -1),
        "history": _history(known).reshape(1, CARDS, -1),
        "move_card": card.as_type(INT64),
        "move_taken": known.moves.taken,
        "plays": plays.reshape(1, CARDS, -1),
        "play_mask": mask.reshape(1, 1, CARDS),
        "picks": picks(known).as_type(INT64),
    }
