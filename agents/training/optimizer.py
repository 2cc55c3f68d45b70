"""Muon for the hidden layers and Adam for the rest.

PyTorch's own Muon works in bfloat16, which most processors emulate slowly.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from agents.jobs.formats import Tensors
from agents.jobs.processes import current_group
from agents.training.decisions import Decisions, Feeder
from agents.training.experience import Experience
from agents.training.hyperparameters import Descent
from agents.training.orthogonal import orthogonalised

# Gives a mean over the decisions to minimise, and named means to log.
Loss = Callable[[Decisions], tuple[Tensor, Mapping[str, Tensor]]]
# In multiplications: what a matrix of any size costs in calls.
_CALL_COST = 300_000
_MOMENTUM, _BETA1, _BETA2 = 0.9, 0.9, 0.999


class Optimizer:
    """Gradients and moments are flat vectors, with Muon's matrices first: a step is a few calls."""

    def __init__(self, model: nn.Module, settings: Descent, feeder: Feeder) -> None:
        self._settings, self._feeder = settings, feeder
        self._matrices: list[Tensor] = []
        self._others: list[Tensor] = []
        for weight in (one for one in model.parameters() if one.requires_grad):
            matrix = settings.optimizer == "muon" and weight.ndim == 2 and min(weight.shape) > 1
            (self._matrices if matrix else self._others).append(weight)
        self._sizes = [sum(map(Tensor.numel, some)) for some in (self._matrices, self._others)]
        self._momentum, self._mean, self._square = (
            torch.zeros(self._sizes[part], device=feeder.device) for part in (0, 1, 1)
        )
        self._steps = 0
        # A step turns the gradient into each weight's direction, in place.
        self._gradient = torch.zeros(sum(self._sizes), device=feeder.device)
        self._directions = _parts(self._gradient, self._matrices + self._others)

    def descend(self, loss: Loss, minibatches: Iterable[Experience], lr: float) -> dict[str, float]:
        """Make a step for each minibatch. Gives the means of what the loss logs."""
        group, totals, steps = current_group(), Counter[str](), 0
        # On processors, each process works out the directions of some matrices for all.
        workers = group.size if all(group.gather(self._gradient.is_cpu)) else 1
        for data in minibatches:
            mean, logged = loss(self._feeder.decisions(data.games, data.columns))
            slopes = torch.autograd.grad(
                mean, self._matrices + self._others, materialize_grads=True
            )
            for direction, slope in zip(self._directions, slopes, strict=True):
                direction.copy_(slope)
            group.average([self._gradient])
            self._step(lr, workers)
            totals.update({name: one.detach() for name, one in logged.items()})
            steps += 1
        everyone = group.gather({name: float(total) / steps for name, total in totals.items()})
        return {name: sum(one[name] for one in everyone) / group.size for name in totals}

    @torch.no_grad()
    def _step(self, lr: float, workers: int) -> None:
        gradient = self._gradient
        gradient *= (self._settings.max_grad_norm / (gradient.norm() + 1e-6)).clamp(max=1)
        of_matrices, of_others = gradient.split(self._sizes)
        self._steps += 1
        if self._matrices:
            self._step_by_muon(of_matrices, lr, workers)
        self._mean.lerp_(of_others, 1 - _BETA1)
        self._square.lerp_(of_others.square_(), 1 - _BETA2)
        spread = (self._square / (1 - _BETA2**self._steps)).sqrt_().add_(1e-8)
        torch.div(self._mean, spread, out=of_others).mul_(lr / (1 - _BETA1**self._steps))
        for weight, part in zip(self._others, self._directions[len(self._matrices) :], strict=True):
            weight.sub_(part)

    def _step_by_muon(self, gradient: Tensor, lr: float, workers: int) -> None:
        group = current_group()
        self._momentum.lerp_(gradient, 1 - _MOMENTUM)
        gradient.lerp_(self._momentum, _MOMENTUM)
        directions = self._directions[: len(self._matrices)]
        for direction, worker in zip(directions, _shared_out(self._matrices, workers), strict=True):
            if worker == group.index % workers:
                # NumPy's calls cost less.
                matrix: Any = direction.numpy() if direction.is_cpu else direction
                matrix[:] = orthogonalised(matrix)
            else:
                direction.zero_()
        if workers > 1:
            group.average([gradient])
        for weight, direction in zip(self._matrices, directions, strict=True):
            if self._settings.weight_decay:
                weight.mul_(1 - lr * self._settings.weight_decay)
            # This scale makes a step about as large as Adam's, so one rate serves both.
            weight.sub_(direction, alpha=lr * 0.2 * max(weight.shape) ** 0.5 * workers)

    def _moments(self) -> dict[str, Tensor]:
        named = {
            "muon.{}": _parts(self._momentum, self._matrices),
            "adam.{}.exp_avg": _parts(self._mean, self._others),
            "adam.{}.exp_avg_sq": _parts(self._square, self._others),
        }
        return {key.format(n): one for key in named for n, one in enumerate(named[key])}

    def arrays(self) -> Tensors:
        moments = {name: tensor.cpu().numpy() for name, tensor in self._moments().items()}
        return moments | {"adam.0.step": np.array(self._steps)}

    def load_arrays(self, arrays: Tensors) -> None:
        self._steps = int(arrays.get("adam.0.step", 0))
        for name, tensor in self._moments().items():
            # Format 1 has no moments for a weight that had not yet been changed.
            if name in arrays or not name.startswith("adam."):
                tensor.copy_(torch.tensor(arrays[name]))


def _parts(flat: Tensor, weights: list[Tensor]) -> list[Tensor]:
    """Each weight's part of a vector, in the weight's shape."""
    parts = flat.split([weight.numel() for weight in weights])
    return [part.view_as(weight) for weight, part in zip(weights, parts, strict=True)]


def _shared_out(matrices: list[Tensor], workers: int) -> list[int]:
    """A worker for each matrix, so that all take about equally long."""
    costs = [matrix.numel() * min(matrix.shape) + _CALL_COST for matrix in matrices]
    loads, chosen = [0] * workers, [0] * len(costs)
    for index in sorted(range(len(costs)), key=costs.__getitem__, reverse=True):
        chosen[index] = loads.index(min(loads))
        loads[chosen[index]] += costs[index]
    return chosen
