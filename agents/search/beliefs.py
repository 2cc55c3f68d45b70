"""Beliefs about the unseen cards, by place as a search holds them, and by seat as users do."""

import numpy as np

from scopa_env import View
from scopa_env.engine.compiling.arrays import Doubles, Floats
from scopa_env.engine.rules.bits import CARDS
from scopa_env.engine.rules.sizes import cards_dealt, deck_size, hand_after, seat_after
from scopa_env.internal import plays_of

# A hidden card lies with one of the three later seats, in turn, or in the pack.
PLACES = 4
PACK = PLACES - 1
# No card is ruled out anywhere, so that the hands can always be filled.
LEAST_WEIGHT = 1e-4
_MOST_ROUNDS = 10_000


def _columns(view: View) -> dict[int, int]:
    """Each place's column in a belief by seat."""
    rules = view.rules
    later = {step - 1: seat_after(rules, view.seat, step) for step in range(1, rules.seats)}
    return later | {PACK: rules.seats}


def by_place(view: View, belief: Doubles) -> Floats:
    weights, columns = np.zeros((PLACES, CARDS), np.float32), _columns(view)
    weights[list(columns)] = belief.T[list(columns.values())]
    return weights


def by_seat(view: View, weights: Floats | None = None, trust: float = 1) -> Doubles:
    """[card, seat or pack], from weights by place that are mixed with the uniform deal.

    Iterative proportional fitting scales them until each card lies somewhere and each hand is full.
    """
    rules, unseen, columns = view.rules, list(view.unseen), _columns(view)
    belief = np.zeros((CARDS, rules.seats + 1))
    belief[list(view.hand), view.seat] = 1
    plays = plays_of(view)
    sizes = [
        hand_after(rules, plays, seat_after(rules, n, -view.leader)) for n in range(rules.seats)
    ]
    sizes.append(deck_size(rules) - cards_dealt(rules, plays))
    places = [place for place, column in columns.items() if sizes[column]]
    if not places:
        return belief
    room = np.array([sizes[columns[place]] for place in places])
    chances = np.tile(room / len(unseen), (len(unseen), 1))
    if weights is not None:
        chances = trust * weights[places][:, unseen].T + (1 - trust) * chances + LEAST_WEIGHT
    for _ in range(_MOST_ROUNDS):
        chances /= chances.sum(axis=1, keepdims=True)
        if np.abs((held := chances.sum(axis=0)) - room).max() < 1e-10:
            break
        chances *= room / held
    belief[np.ix_(unseen, [columns[place] for place in places])] = chances
    return belief
