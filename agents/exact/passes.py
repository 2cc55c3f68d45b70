"""Passes over a tree: reach probabilities, values, best responses and CFR.

A *strategy* is an array with a probability for each move of each information state, of all seats.
Values are sums over a subgame's deals, unless a function says that it gives a mean.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agents.exact.tree import NO_CHOICE, Subgame, Tree
from scopa_env.arrays import Doubles
from scopa_env.engine.compiling.decorators import inline, kernel
from scopa_env.engine.rules.sizes import side_of


@inline
def moves_of(tree: Tree, state: int) -> range:
    """The numbers of an information state's moves."""
    return range(tree.offsets[state], tree.offsets[state + 1])


@kernel
def write_reach(tree: Tree, strategy: Doubles, reach: Doubles) -> None:
    """Write `reach_of` into an array of `[moves + 1]`."""
    reach[NO_CHOICE] = 1
    for state in range(len(tree.seats)):
        before = reach[tree.parents[state]]
        for move in moves_of(tree, state):
            reach[move] = before * strategy[move]


@kernel
def write_outcomes(tree: Tree, reach: Doubles, seat: int, values: Doubles) -> None:
    """Write for each move of a seat the margins of the endings where it is the seat's last choice.

    Each margin is weighted by the probability that the other seats play towards it.
    """
    for move in range(len(values)):
        values[move] = 0
    sign = -1.0 if side_of(seat) else 1.0
    for ending in range(len(tree.margins)):
        value = sign * tree.margins[ending]
        for other in range(tree.endings.shape[1]):
            if other != seat:
                value *= reach[tree.endings[ending, other]]
        values[tree.endings[ending, seat]] += value


@kernel
def _add_best_play(tree: Tree, seat: int, values: Doubles) -> None:
    """Back the values up the seat's own states, taking its best move in each."""
    for state in range(len(tree.seats) - 1, -1, -1):
        if tree.seats[state] == seat:
            best = -np.inf
            for move in moves_of(tree, state):
                best = max(best, values[move])
            values[tree.parents[state]] += best


@kernel
def _add_usual_play(tree: Tree, seat: int, strategy: Doubles, values: Doubles) -> None:
    """Back the values up the seat's own states, taking the strategy's mean in each."""
    for state in range(len(tree.seats) - 1, -1, -1):
        if tree.seats[state] == seat:
            for move in moves_of(tree, state):
                values[tree.parents[state]] += strategy[move] * values[move]


def reach_of(tree: Tree, strategy: Doubles) -> Doubles:
    """`[moves + 1]`: the probability that a move's seat makes it and its own choices before it.

    This is the realization plan. Its last entry, for `NO_CHOICE`, is 1.
    """
    write_reach(tree, strategy, reach := np.empty(len(strategy) + 1))
    return reach


def respond(tree: Tree, strategy: Doubles) -> tuple[Doubles, Doubles]:
    """Each seat's best response, while the other seats keep to the strategy.

    Returns:
        `[seats]`, what each seat gains by it; and `[moves]`, each move's counterfactual value if
        its seat plays its best afterwards.
    """
    reach = reach_of(tree, strategy)
    gains, values, own = np.empty(tree.endings.shape[1]), np.zeros_like(reach), np.empty_like(reach)
    for seat in range(len(gains)):
        write_outcomes(tree, reach, seat, own)
        usual = own @ reach
        _add_best_play(tree, seat, own)
        gains[seat] = max(own[NO_CHOICE] - usual, 0)
        values += own
    return gains, values[:NO_CHOICE]


def values_in(tree: Tree, strategy: Doubles) -> Doubles:
    """`[moves]`: each move's action value, the mean margin that follows for the seat to move.

    It is 0 in a state that the other seats never play towards.
    """
    reach, counting = reach_of(tree, strategy), tree._replace(margins=np.ones_like(tree.margins))
    margins, deals, own = np.zeros((3, len(reach)))
    for seat in range(tree.endings.shape[1]):
        for total, endings in ((margins, tree), (deals, counting)):
            write_outcomes(endings, reach, seat, own)
            _add_usual_play(tree, seat, strategy, own)
            total += own
    return np.asarray(margins / np.where(deals == 0, 1, np.abs(deals)))[:NO_CHOICE]


def exploitability_in(subgame: Subgame, strategy: Doubles) -> float:
    """The points a deal that a seat gains by its best response, as a mean over the seats."""
    return float(respond(subgame.tree, strategy)[0].mean() / subgame.deals)


def leaders_margin(subgame: Subgame, strategy: Doubles) -> float:
    """Side 0's mean margin in points a deal, if all seats follow the strategy."""
    reach = reach_of(subgame.tree, strategy)
    write_outcomes(subgame.tree, reach, 0, values := np.empty_like(reach))
    return float(values @ reach / subgame.deals)


def for_each_move(tree: Tree, by_state: NDArray[Any]) -> NDArray[Any]:
    """`[moves]`: each state's entry of `by_state`, repeated for each of its moves."""
    return np.repeat(by_state, np.diff(tree.offsets))


def in_proportion(tree: Tree, weights: Doubles) -> Doubles:
    """The strategy in proportion to `[moves]` weights. It is uniform where a state has none."""
    weights = weights + for_each_move(tree, np.add.reduceat(weights, tree.offsets[:-1]) == 0)
    return np.asarray(weights / for_each_move(tree, np.add.reduceat(weights, tree.offsets[:-1])))


def average_reaches(tree: Tree) -> Iterator[Doubles]:
    """Run predictive CFR+ (Farina, Kroer and Sandholm, 2021), without end.

    The seats are updated in turn, and iteration t has the weight t squared in the average.

    Yields:
        After each iteration, `[moves]` weights from which `in_proportion` makes the average
        strategy. It is the same array each time.
    """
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
    """Update one seat by regret matching+, predicting that the latest regrets will come again."""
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
