"""Small training runs, and a way to watch an iteration's play."""

import signal
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest

import agents
from agents.networks.agent import read_agent
from agents.training.config import ALGORITHMS, TrainConfig
from agents.training.interface import Iteration
from agents.training.learner import Learner

QUICK = {"threads": 1, "evaluations": 0, "evaluation_deals": 20, "progress": False}
OWN = "examples.reinforce.Reinforce"


def sized(settings, games):
    name = settings.get("algorithm", "ppo")
    own = {name: {"games": games} | settings.get(name, {})} if name in ALGORITHMS else {}
    return QUICK | settings | own


def train(**settings):
    return agents.train(**sized(settings, 32))


def stopped_after(iterations, **settings):
    """As by Ctrl-C."""
    iterate = Learner.iterate

    def interrupted(learner):
        if learner.progress.iterations + 1 >= iterations:
            signal.raise_signal(signal.SIGINT)
        return iterate(learner)

    with patch.object(Learner, "iterate", interrupted), pytest.raises(KeyboardInterrupt):
        train(**settings)


def learner(**settings):
    return Learner(TrainConfig.parse(sized(settings | {"device": "cpu"}, 8)))


def digest(folder):
    return read_agent(Path(folder)).digest()


def iteration_of(trainee, deals=8):
    generator = np.random.default_rng(0)
    return Iteration(
        0.0, deals, generator, trainee.config, trainee.encoder, trainee.seats, trainee.player, 0
    )


def played(trainee, deals=8):
    return iteration_of(trainee, deals).play(trainee.algorithm.act)
