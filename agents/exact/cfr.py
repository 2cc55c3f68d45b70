"""Predictive CFR+ (Farina, Kroer and Sandholm, 2021): alternating updates, quadratic averaging."""

import itertools
from collections.abc import Iterator

import numpy as np

from agents.exact.passes import in_proportion, moves_of, reach_of, write_outcomes, write_reach
from agents.exact.tree import NO_CHOICE, Tree
from scopa_env.arrays import Doubles
from scopa_env.engine.compiling.decorators import kernel


def average_reaches(tree: Tree) -> Iterator[Doubles]:
    """After each iteration, the weights that the average strategy is in proportion to."""
    regrets, average = np.zeros((2, tree.offsets[-1]))
    strategy = in_proportion(tree, regrets)
    reach = reach_of(tree, strategy)
    values = np.empty_like(reach)
    for iteration in itertools.count(1):
        for seat in range(tree.endings.shape[1]):
            write_outcomes(tree, reach, seat, values)
            _match_regrets(tree, seat, values, regrets, strategy)
            write_reach(tree, strategy, reach)
        average += iteration**2 * reach[:NO_CHOICE]
        yield average


@kernel
def _match_regrets(
    tree: Tree, seat: int, values: Doubles, regrets: Doubles, strategy: Doubles
) -> None:
    """Play by the regrets so far, and by the prediction that the latest ones will come again."""
    for state in range(len(tree.seats) - 1, -1, -1):
        if tree.seats[state] != seat:
            continue
        moves, mean, total = moves_of(tree, state), 0.0, 0.0
        for move in moves:
            mean += strategy[move] * values[move]
        values[tree.parents[state]] += mean
        for move in moves:
            latest = values[move] - mean
            regrets[move] = max(regrets[move] + latest, 0)
            strategy[move] = max(regrets[move] + latest, 0)
            total += strategy[move]
        for move in moves:
            strategy[move] = strategy[move] / total if total else 1 / len(moves)
