"""Perfect play to the end of a deal in which every card is known."""

import numpy as np
from numpy.typing import NDArray

from scopa_env.engine.bits import CARDS, NO_MOVE, Ints
from scopa_env.engine.deal import deal_is_over, play, side_of
from scopa_env.engine.jit import allocating_kernel, inline, inner
from scopa_env.engine.moves import first_move, next_move
from scopa_env.engine.scoring import side_points
from scopa_env.engine.state import Game, Games

Values = NDArray[np.float64]


@inline
def _payoff(game: Game, side: int, payoffs: Values) -> float:
    """What a finished deal is worth to the side that would move next."""
    value = payoffs[side_points(game, side), side_points(game, 1 - side)]
    return float(value if side_of(game.seat) == side else -value)


@inner
def _negamax(stack: Games, moves: Ints, windows: Values, side: int, payoffs: Values) -> float:
    """The value of `stack[0]` for its side to move, by alpha-beta.

    numba cannot cache a recursive function, so the stack is explicit.
    """
    if deal_is_over(stack[0]):
        return _payoff(stack[0], side, payoffs)
    depth = 0
    moves[0], windows[0, 0], windows[0, 1] = first_move(stack[0]), -np.inf, np.inf
    while True:
        if moves[depth] == NO_MOVE or windows[depth, 0] >= windows[depth, 1]:
            value = windows[depth, 0]
            if depth == 0:
                return float(value)
            depth -= 1
        else:
            stack[depth + 1] = stack[depth]
            child = stack[depth + 1]
            play(child, moves[depth])
            if not deal_is_over(child):
                depth += 1
                moves[depth] = first_move(child)
                windows[depth, 0] = -windows[depth - 1, 1]
                windows[depth, 1] = -windows[depth - 1, 0]
                continue
            value = _payoff(child, side, payoffs)
        windows[depth, 0] = max(windows[depth, 0], -value)
        moves[depth] = next_move(stack[depth], moves[depth])


@allocating_kernel
def solve(worlds: Games, side: int, payoffs: Values) -> Values:
    """Each world's value for a side. `payoffs[own points, other's points]` values an ending."""
    values = np.empty(len(worlds))
    stack = np.empty(CARDS + 1, worlds.dtype)
    moves, windows = np.empty(CARDS + 1, np.int64), np.empty((CARDS + 1, 2))
    for index in range(len(worlds)):
        stack[0] = worlds[index]
        value = _negamax(stack, moves, windows, side, payoffs)
        values[index] = value if side_of(stack[0].seat) == side else -value
    return values
