from dataclasses import replace
from functools import cache

import agents
from agents.search.search import Search
from agents.search.solver import Budget, solve
from agents.search.utility import FOR_POINTS
from scopa_env import Positions, Rules
from tests.helpers import random_positions


@cache
def second_level(level, game):
    return agents.load(level if level == "hard" else "master:16", game)


def search_of(view, models, preset):
    return Search(view, models, replace(preset, steps=10**9), FOR_POINTS, 0)


def solved(positions, side, payoffs=FOR_POINTS.payoffs, greedy_replies=False):
    return solve(Positions.of(positions), side, payoffs, Budget(10**9), greedy_replies).tolist()


def well_played(game, plays, seed=2):
    """A deal's positions up to a ply. A random player's plays would say nothing about its hand."""
    player, positions = agents.load("medium", game), [next(random_positions(Rules(game), seed))]
    for _ in range(plays):
        last = positions[-1]
        positions.append(last.play(player.choose(last.view(last.to_move))))
    return positions
