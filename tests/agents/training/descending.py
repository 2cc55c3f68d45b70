"""Steps that a group of any size should take alike."""

from types import SimpleNamespace

import torch

from agents.runtime.processes import current_group
from agents.training.batches import Experience
from agents.training.hyperparameters import Descent
from agents.training.optimizer import Optimizer


def descended():
    """A small network's weights, after steps on this process's share of some rows."""
    group, cpu = current_group(), torch.device("cpu")
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(6, 5), torch.nn.Tanh(), torch.nn.Linear(5, 4))
    rows = torch.randn(3, 12, 6)[:, group.index :: group.size]
    optimizer = Optimizer(model, Descent(), SimpleNamespace(device=cpu, decisions=lambda x, _: x))
    minibatches = [Experience(one, {}) for one in rows]
    optimizer.descend(lambda batch: (model(batch).square().mean(), {}), minibatches, 0.1)
    return model.state_dict()
