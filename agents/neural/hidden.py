"""Where the hidden cards are: what the critic is shown, and what the belief head predicts."""

import numpy as np

from agents.search.beliefs import PACK, PLACES
from scopa_env import STATE
from scopa_env.engine.compiling.arrays import Floats
from scopa_env.engine.compiling.decorators import allocating_kernel, inline
from scopa_env.engine.rules.bits import CARDS, RANKS, rank_of

# Hidden cards are told apart by rank, and by whether they are coins.
CLASSES = 2 * RANKS
_NEXT_HAND = STATE["hands"].start + CARDS
_PACK = STATE["pack"].start


@inline
def class_of(card: int) -> int:
    return rank_of(card) - 1 + (RANKS if card >= RANKS else 0)


CLASS_OF = np.array([class_of(card) for card in range(CARDS)])


@allocating_kernel
def hidden_cards(states: Floats) -> Floats:
    """[game, place, class]: how many such cards lie there."""
    hidden = np.zeros((len(states), PLACES, CLASSES), np.float32)
    for game in range(len(states)):
        for card in range(CARDS):
            for place in range(PACK):
                hidden[game, place, class_of(card)] += states[
                    game, _NEXT_HAND + place * CARDS + card
                ]
            hidden[game, PACK, class_of(card)] += states[game, _PACK + card] > 0
    return hidden
