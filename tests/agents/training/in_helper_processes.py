"""What the helper processes of a test do."""

from types import SimpleNamespace

import numpy as np
import torch

from agents.runtime.processes import current_group
from agents.training.hyperparameters import Descent
from agents.training.optimizer import Optimizer
from scopa_env import InputError


def averaged():
    group, means = current_group(), []
    for turn in range(3):
        numbers = np.full(600_000, group.index + turn, np.float32)
        group.average([numbers])
        assert np.ptp(numbers) == 0
        means.append(round(float(numbers[-1]), 5))
    return means


def average_then_fail():
    averaged()
    raise InputError(f"Helper {current_group().index} gives up.")


def descended():
    """A small network's weights, after steps on this process's share of some rows."""
    group, cpu = current_group(), torch.device("cpu")
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(6, 5), torch.nn.Tanh(), torch.nn.Linear(5, 4))
    minibatches = torch.randn(3, 12, 6)[:, group.index :: group.size]
    encoder = SimpleNamespace(device=cpu, decisions=lambda rows: rows)
    optimizer = Optimizer(model, Descent(), encoder)
    optimizer.descend(lambda batch: (model(batch).square().mean(), {}), minibatches, 0.1)
    return model.state_dict()
