"""The best play to the end of a deal in which every card is known."""

import numpy as np

from scopa_env.engine.compiling.arrays import Doubles, Ints
from scopa_env.engine.compiling.decorators import allocating_kernel, inline, inner
from scopa_env.engine.policies import greedy_move
from scopa_env.engine.rules.bits import CARDS, NO_MOVE
from scopa_env.engine.rules.deal import deal_is_over, play
from scopa_env.engine.rules.moves import first_move, next_move
from scopa_env.engine.rules.record import Game, Games
from scopa_env.engine.rules.scoring import side_points
from scopa_env.engine.rules.sizes import side_of


@inline
def _payoff(game: Game, side: int, payoffs: Doubles) -> float:
    """What a finished deal is worth to the side that would move next."""
    value = payoffs[side_points(game, side), side_points(game, 1 - side)]
    return float(value if side_of(game.seat) == side else -value)


@inline
def _first_try(game: Game, casual_side: int) -> int:
    return greedy_move(game) if side_of(game.seat) == casual_side else first_move(game)


@inline
def _next_try(game: Game, move: int, casual_side: int) -> int:
    return NO_MOVE if side_of(game.seat) == casual_side else next_move(game, move)


@inner
def _negamax(
    stack: Games, moves: Ints, windows: Doubles, side: int, payoffs: Doubles, casual_side: int
) -> float:
    """The value of `stack[0]` for its side to move, by alpha-beta.

    numba cannot cache a recursive function, so the stack is explicit.
    """
    if deal_is_over(stack[0]):
        return _payoff(stack[0], side, payoffs)
    depth = 0
    moves[0], windows[0, 0], windows[0, 1] = _first_try(stack[0], casual_side), -np.inf, np.inf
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
                moves[depth] = _first_try(child, casual_side)
                windows[depth, 0] = -windows[depth - 1, 1]
                windows[depth, 1] = -windows[depth - 1, 0]
                continue
            value = _payoff(child, side, payoffs)
        windows[depth, 0] = max(windows[depth, 0], -value)
        moves[depth] = _next_try(stack[depth], moves[depth], casual_side)


@allocating_kernel
def solve(worlds: Games, side: int, payoffs: Doubles, casual: bool) -> Doubles:
    """Each world's value for a side. `payoffs[own points, other's points]` values an ending.

    The other side plays perfectly, or if it is `casual` makes the greedy move.
    """
    values = np.empty(len(worlds))
    stack = np.empty(CARDS + 1, worlds.dtype)
    moves, windows = np.empty(CARDS + 1, np.int64), np.empty((CARDS + 1, 2))
    for index in range(len(worlds)):
        stack[0] = worlds[index]
        value = _negamax(stack, moves, windows, side, payoffs, 1 - side if casual else -1)
        values[index] = value if side_of(stack[0].seat) == side else -value
    return values
