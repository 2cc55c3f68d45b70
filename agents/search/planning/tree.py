"""Expectimax over what everyone sees, so that nobody acts on a card that they cannot see.

A *node* is a sequence of plays, and holds the worlds in which it can come about. Another seat
splits a node's worlds by the moves that it would make in each. We choose one move for all of a
node's worlds, because we cannot tell them apart. The tree is built and summed up a ply at a time.
"""

from collections.abc import Callable

import numpy as np

from agents.ragged import without_unlikely
from agents.search.planning.effort import Exhausted
from agents.search.planning.forecast import Forecast
from scopa_env.engine import kernels
from scopa_env.engine.compiling.arrays import Doubles, Ints
from scopa_env.engine.rules.bits import CARDS
from scopa_env.engine.rules.record import Games
from scopa_env.internal import list_moves

# A move is a card's id above a set of cards.
_MOVE_BITS = CARDS + CARDS.bit_length()


def expectimax(
    forecast: Forecast, moves: Ints, end: int, judge: Callable[[Games], Doubles], unlikely: float
) -> Doubles:
    """The value of each of our moves, if positions are judged at the ply `end`."""
    ours = forecast.worlds["seat"][0]
    games, origins = forecast.after(moves)
    weights, nodes = forecast.chances[origins], np.arange(len(moves)).repeat(len(forecast.worlds))
    levels: list[tuple[np.ufunc, Ints]] = []
    for ply in range(games["plays"][0], end):
        forecast.effort.read(games)
        offsets, options = list_moves(games)
        choosing, forced = games["seat"][0] == ours, len(options) == len(games)
        if not forced:
            chances = np.ones(len(options))
            if not choosing:
                replies = forecast.replies(games, origins, offsets)
                chances = without_unlikely(replies, offsets, unlikely)
            made = np.flatnonzero(chances)
            forecast.effort.hold(len(made))
            rows = np.arange(len(games)).repeat(np.diff(offsets))[made]
            games, origins, nodes = games.take(rows), origins[rows], nodes[rows]
            options, weights = options[made], weights[rows] * chances[made]
        # Nodes need only be told apart for a choice of ours, now or later.
        if (choosing and not forced) or (not choosing and ply + 1 < end):
            lines = nodes.astype(np.uint64) << _MOVE_BITS | options.astype(np.uint64)
            if nodes.max() >> (64 - _MOVE_BITS):
                raise Exhausted
            children, nodes = np.unique(lines, return_inverse=True)
            parents = (children >> _MOVE_BITS).astype(np.int64)
            first_children = np.flatnonzero(np.diff(parents, prepend=-1))
            levels.append((np.maximum if choosing else np.add, first_children))
        kernels.play_moves(games, options)

    values = np.bincount(nodes, weights * judge(games)).astype(float)
    for combine, first_children in reversed(levels):
        values = combine.reduceat(values, first_children)
    return values
