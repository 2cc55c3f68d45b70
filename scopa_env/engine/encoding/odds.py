"""What the next seat may hold, if its hand is drawn uniformly from the unseen cards."""

import numpy as np

from scopa_env.engine.compiling.arrays import Floats
from scopa_env.engine.compiling.decorators import inline
from scopa_env.engine.encoding.knowledge import cards_held
from scopa_env.engine.rules.bits import (
    CARDS,
    RANKS,
    count,
)
from scopa_env.engine.rules.record import Game
from scopa_env.engine.rules.sizes import cards_in_pack, never_dealt, seat_after


def _holding_chances() -> Floats:
    """[pool, hand, wanted]: the chance that a hand drawn from a pool holds a wanted card."""
    pool, drawn, wanted = np.ogrid[: CARDS + 1, :RANKS, : CARDS + 1]
    missed = np.clip((pool - drawn - wanted) / np.maximum(pool - drawn, 1), 0, 1)
    chances = np.zeros((CARDS + 1, RANKS + 1, CARDS + 1), np.float32)
    chances[:, 1:, 1:] = 1 - np.cumprod(missed, axis=1)[:, :, 1:]
    return chances


_CHANCE = _holding_chances()


@inline
def chance_of_any(pool: int, hand_size: int, wanted: int) -> float:
    """The chance that a hand drawn uniformly from a pool of cards holds a wanted one."""
    return float(_CHANCE[count(pool), hand_size, count(pool & wanted)])


@inline
def next_hand_size(game: Game) -> int:
    """How many cards the next seat will choose from."""
    held = cards_held(game, seat_after(game, game.seat, 1))
    return held if held or cards_in_pack(game) == never_dealt(game) else game.hand_size
