"""Bradley-Terry ratings on the Elo scale."""

from collections.abc import Mapping

import numpy as np
from scipy import optimize, special
from scipy.sparse import coo_array, csgraph

from agents.evaluation.statistics import Z95, Interval, Numbers, widening

_ELO = 400 / np.log(10)
_SLICE = 2**13


def rate(
    wins: Mapping[tuple[int, int], Numbers], players: int, anchor: int, sequential: bool = False
) -> dict[int, tuple[float, Interval]]:
    """The rating and 95% interval of each player whom results connect with the anchor.

    `wins[a, b][i]` is how many of sample i's two episodes `a` won, a tie counting a half. Each
    pairing also counts one imaginary tie, which keeps an unbeaten player's rating finite.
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

    def slope(strengths: Numbers) -> Numbers:
        return np.asarray(design.T @ (played * special.expit(design @ strengths) - won))

    def curvature(strengths: Numbers) -> Numbers:
        chances = special.expit(design @ strengths)
        return np.asarray(design.T * (played * chances * (1 - chances)) @ design)

    strengths = optimize.root(slope, np.zeros(len(free)), jac=curvature, method="lm").x
    inverse = np.linalg.inv(curvature(strengths))
    covariance = inverse @ design.T @ _covariance(list(wins.values())) @ design @ inverse
    reach = Z95 * widening(min(map(len, wins.values())), sequential)
    radii = reach * _ELO * np.sqrt(np.diag(covariance))
    ratings = {anchor: (0.0, [0.0, 0.0])}
    for player, elo, radius in zip(free, (_ELO * strengths).tolist(), radii.tolist(), strict=True):
        ratings[player] = (elo, [elo - radius, elo + radius])
    return ratings


def _covariance(wins: list[Numbers]) -> Numbers:
    """Of the pairings' win totals. They play the same decks, so they are not independent."""
    covariance = np.eye(len(wins)) / 4  # the imaginary tie, as doubtful as a coin's toss
    means = [samples.mean(dtype=float) for samples in wins]
    longest = max(map(len, wins))
    for start in range(0, longest, _SLICE):
        centred = np.zeros((len(wins), min(_SLICE, longest - start)))
        for row, samples, mean in zip(centred, wins, means, strict=True):
            part = samples[start : start + _SLICE]
            row[: len(part)] = part - mean
        covariance += centred @ centred.T
    return covariance
