"""Orders a tournament's players: by Elo ratings, and by Nash averages.

A Nash average (Balduzzi et al., 2018) is a player's margin against the hardest mixture of
opponents. Unlike a rating, it does not depend on how many players of each kind were entered.
"""

from collections.abc import Mapping

import numpy as np
from scipy import linalg, optimize, special
from scipy.sparse import coo_array, csgraph

from agents.evaluation.statistics.intervals import Z95, Interval, Numbers, widening

_ELO = 400 / np.log(10)
# The covariance takes so many samples at a time, which bounds its memory.
_SLICE = 2**13


def elo_ratings(
    wins: Mapping[tuple[int, int], Numbers], players: int, anchor: int, sequential: bool = False
) -> dict[int, tuple[float, Interval]]:
    """Bradley-Terry ratings on the Elo scale, with sandwich intervals.

    Each pairing also counts one imaginary tie, which keeps an unbeaten player's rating finite.

    Args:
        wins: `wins[a, b][i]` is how many of sample i's two episodes `a` won. A tie counts a half.
        players: How many players there are.
        anchor: The player whose rating is 0.
        sequential: Whether a sequential test chose when to stop.

    Returns:
        The rating and the 95% interval of each player whom the pairings connect with the anchor.
    """
    if not wins:
        return {}
    links = coo_array((np.ones(len(wins)), tuple(np.transpose(list(wins)))), (players, players))
    groups = csgraph.connected_components(links, directed=False)[1]
    free = [p for p in range(players) if groups[p] == groups[anchor] and p != anchor]
    if not free:
        return {}
    design = np.array([[(p == a) - (p == b) for p in free] for a, b in wins], float)
    won = np.array([samples.sum(dtype=float) + 0.5 for samples in wins.values()])
    played = np.array([2 * len(samples) + 1 for samples in wins.values()])

    def gradient(strengths: Numbers) -> Numbers:
        return np.asarray(design.T @ (played * special.expit(design @ strengths) - won))

    def hessian(strengths: Numbers) -> Numbers:
        probabilities = special.expit(design @ strengths)
        return np.asarray(design.T * (played * probabilities * (1 - probabilities)) @ design)

    strengths = optimize.root(gradient, np.zeros(len(free)), jac=hessian, method="lm").x
    inverse = np.linalg.inv(hessian(strengths))
    covariance = inverse @ design.T @ _covariance(list(wins.values())) @ design @ inverse
    reach = Z95 * widening(min(map(len, wins.values())), sequential)
    radii = reach * _ELO * np.sqrt(np.diag(covariance))
    ratings = {anchor: (0.0, [0.0, 0.0])}
    for player, elo, radius in zip(free, (_ELO * strengths).tolist(), radii.tolist(), strict=True):
        ratings[player] = (elo, [elo - radius, elo + radius])
    return ratings


def _covariance(wins: list[Numbers]) -> Numbers:
    """The covariance of the pairings' total wins, which play the same decks."""
    covariance = np.eye(len(wins)) / 4  # the imaginary tie, with a coin toss's variance
    means = [samples.mean(dtype=float) for samples in wins]
    longest = max(map(len, wins))
    for start in range(0, longest, _SLICE):
        centred = np.zeros((len(wins), min(_SLICE, longest - start)))
        for row, samples, mean in zip(centred, wins, means, strict=True):
            part = samples[start : start + _SLICE]
            row[: len(part)] = part - mean
        covariance += centred @ centred.T
    return covariance


def hardest_mixture(margins: Numbers) -> Numbers:
    """The columns' maximum-entropy equilibrium strategy in a zero-sum matrix game.

    Equal columns count once and split their share, since more copies would pull it their way.

    Args:
        margins: `[rows, columns]`, what the row wins.

    Returns:
        `[columns]`: of the mixtures that hold the best row lowest, the most even.
    """
    distinct, kind, copies = np.unique(
        np.unique(margins, axis=0), axis=1, return_inverse=True, return_counts=True
    )
    return np.asarray((_most_even(distinct) / copies)[kind.ravel()])


def against_the_hardest(margins: Numbers) -> Numbers:
    """`[rows]`: each row's margin against any hardest mixture of the columns.

    This is quicker than `hardest_mixture`, and enough for resampled margins, which have only one.
    """
    best = margins.max(axis=0)
    if best.min() <= margins.min(axis=1).max():  # One column is as hard as any mixture.
        return np.asarray(margins[:, best.argmin()])
    rows, columns = margins.shape
    # The unknowns are the columns' shares and the best row's margin.
    found = optimize.milp(
        np.eye(columns + 1)[-1],
        bounds=optimize.Bounds(np.append(np.zeros(columns), -np.inf)),
        constraints=[
            optimize.LinearConstraint(np.hstack([margins, -np.ones((rows, 1))]), ub=0),
            optimize.LinearConstraint(np.append(np.ones(columns), 0), 1, 1),
        ],
    ).x
    assert found is not None
    return np.asarray(margins @ found[:-1])


def _inner_equilibrium(margins: Numbers) -> tuple[Numbers, Numbers, float]:
    """Both sides' shares and the value, with a share for all that have one in any equilibrium.

    Each row and column has either a share or a shortfall, and the least of those is made largest.
    """
    rows, columns = margins.shape
    # The unknowns are the rows' shares, the columns' shares, the value and that least.
    shortfalls = np.block(
        [
            [np.zeros((rows, rows)), -margins, np.ones((rows, 1)), np.zeros((rows, 1))],
            [
                margins.T,
                np.zeros((columns, columns)),
                -np.ones((columns, 1)),
                np.zeros((columns, 1)),
            ],
        ]
    )
    shares, least = np.eye(rows + columns, rows + columns + 2), np.eye(rows + columns + 2)[-1]
    found = optimize.linprog(
        -least,
        A_ub=np.vstack([-shortfalls, least - shares - shortfalls]),
        b_ub=np.zeros(2 * (rows + columns)),
        A_eq=[shares[:rows].sum(axis=0), shares[rows:].sum(axis=0)],
        b_eq=[1, 1],
        bounds=[(0, None)] * (rows + columns) + [(None, None)] * 2,
    ).x
    assert found is not None  # Every such game has an equilibrium.
    return found[:rows], found[rows:-2], float(found[-2])


def _most_even(margins: Numbers) -> Numbers:
    """The columns' equilibrium strategy of the highest entropy."""
    answers, mixture, value = _inner_equilibrium(margins)
    used = mixture > answers @ margins - value
    tight = answers > value - margins @ mixture
    start, margins = mixture[used], margins[:, used]
    # The ways in which the mixture can move and stay an equilibrium. Mostly there are none.
    ways = linalg.null_space(np.vstack([margins[tight], np.ones(len(start))]), rcond=1e-9)
    if ways.size:
        limits = np.vstack([margins[~tight], -np.eye(len(start))])
        room = np.concatenate([value - margins[~tight] @ start, start])

        def unevenness(steps: Numbers) -> float:
            return -float(special.entr(np.maximum(start + ways @ steps, 0)).sum())

        steps = optimize.minimize(
            unevenness,
            np.zeros(ways.shape[1]),
            method="SLSQP",
            constraints=optimize.LinearConstraint(limits @ ways, ub=room),
            tol=1e-12,
        ).x
        start = np.maximum(start + ways @ steps, 0)
    mixture = np.zeros(len(used))
    mixture[used] = start / start.sum()
    return mixture


def shortest_circle(beats: Numbers) -> list[int]:
    """The fewest players of whom each beats the next, and the last the first.

    Args:
        beats: `[players, players]`, whether the row beats the column.

    Returns:
        Their indices, or an empty list if there is no such cycle.
    """
    steps, came_from = csgraph.shortest_path(beats, unweighted=True, return_predecessors=True)
    around = np.where(beats.T, steps, np.inf)
    if not np.isfinite(around).any():
        return []
    first, last = divmod(int(around.argmin()), len(beats))
    circle = [last]
    while circle[0] != first:
        circle.insert(0, int(came_from[first, circle[0]]))
    return circle
