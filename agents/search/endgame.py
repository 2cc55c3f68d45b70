"""The best play to the end of a deal in which every card is known."""

import numpy as np

from scopa_env.engine.compiling.arrays import Doubles, Ints
from scopa_env.engine.compiling.decorators import allocating_kernel, inline, inner
from scopa_env.engine.policies import greedy_move
from scopa_env.engine.rules.bits import CARDS, NO_MOVE, holds, only
from scopa_env.engine.rules.deal import deal_is_over, play
from scopa_env.engine.rules.moves import first_move, next_move
from scopa_env.engine.rules.record import Game, Games
from scopa_env.engine.rules.scoring import side_points
from scopa_env.engine.rules.sizes import side_of

# The sides that make only the greedy move, as bits.
_NEITHER, _BOTH = 0, 3
# Limits on the steps of a search: for a call, more for each of its worlds, and for one chunk of
# worlds, between which Ctrl-C is heard. Only a table crowded with small cards meets them.
_STEPS, _STEPS_A_WORLD, _STEPS_A_CHUNK = 300_000_000, 5000, 40_000_000
_CHUNK = 64


@inline
def _payoff(game: Game, side: int, payoffs: Doubles) -> float:
    """What a finished deal is worth to the side that would move next."""
    value = payoffs[side_points(game, side), side_points(game, 1 - side)]
    return float(value if side_of(game.seat) == side else -value)


@inline
def _first_try(game: Game, casual_sides: int) -> int:
    return greedy_move(game) if holds(casual_sides, side_of(game.seat)) else first_move(game)


@inline
def _next_try(game: Game, move: int, casual_sides: int) -> int:
    return NO_MOVE if holds(casual_sides, side_of(game.seat)) else next_move(game, move)


@inner
def _negamax(
    stack: Games,
    moves: Ints,
    windows: Doubles,
    side: int,
    payoffs: Doubles,
    casual_sides: int,
    steps: Ints,
) -> float:
    """The value of `stack[0]` for its side to move, by alpha-beta. NaN once `steps[0]` runs out.

    numba cannot cache a recursive function, so the stack is explicit.
    """
    if deal_is_over(stack[0]):
        return _payoff(stack[0], side, payoffs)
    depth = 0
    moves[0], windows[0, 0], windows[0, 1] = _first_try(stack[0], casual_sides), -np.inf, np.inf
    while steps[0] > 0:
        steps[0] -= 1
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
                moves[depth] = _first_try(child, casual_sides)
                windows[depth, 0] = -windows[depth - 1, 1]
                windows[depth, 1] = -windows[depth - 1, 0]
                continue
            value = _payoff(child, side, payoffs)
        windows[depth, 0] = max(windows[depth, 0], -value)
        moves[depth] = _next_try(stack[depth], moves[depth], casual_sides)
    return np.nan


def solve(worlds: Games, side: int, payoffs: Doubles, casual: bool) -> Doubles:
    """Each world's value for a side. `payoffs[own points, other's points]` values an ending.

    The other side plays perfectly, or if it is `casual` makes the greedy move. If the worlds are
    too large to solve, both sides play greedily in all of them.
    """
    values = np.empty(len(worlds))
    for casual_sides in (only(1 - side) if casual else _NEITHER, _BOTH):
        left = _STEPS + _STEPS_A_WORLD * len(worlds)
        for start in range(0, len(worlds), _CHUNK):
            part, allowed = slice(start, start + _CHUNK), min(left, _STEPS_A_CHUNK)
            steps = np.array([allowed])
            _solve_chunk(worlds[part], side, payoffs, casual_sides, steps, values[part])
            if not steps[0]:
                break
            left -= allowed - int(steps[0])
        else:
            break
    return values


@allocating_kernel
def _solve_chunk(
    worlds: Games, side: int, payoffs: Doubles, casual_sides: int, steps: Ints, values: Doubles
) -> None:
    stack = np.empty(CARDS + 1, worlds.dtype)
    moves, windows = np.empty(CARDS + 1, np.int64), np.empty((CARDS + 1, 2))
    for index in range(len(worlds)):
        stack[0] = worlds[index]
        value = _negamax(stack, moves, windows, side, payoffs, casual_sides, steps)
        values[index] = value if side_of(stack[0].seat) == side else -value
