from functools import cache

import numpy as np
from agents.search.planning.inquiry import Inquiry

import agents
from agents.search.solver import Effort
from agents.search.utility import FOR_POINTS
from scopa_env import Rules
from tests.helpers import random_positions


@cache
def planner(level, game):
    return agents.load(level if level == "hard" else "master:16", game)


def inquiry(view, models, plan):
    return Inquiry(view, models, plan, FOR_POINTS, np.random.default_rng(0), Effort(10**9))


def well_played(game, plays, seed=2):
    """A deal's positions up to a ply. A random player's plays would say nothing about its hand."""
    player, positions = agents.load("medium", game), [next(random_positions(Rules(game), seed))]
    for _ in range(plays):
        last = positions[-1]
        positions.append(last.play(player.choose(last.view(last.to_move))))
    return positions
