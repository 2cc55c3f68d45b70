"""A sparse network that learns: its gradients by hand, and steps that touch only the rows used."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from agents.jobs.formats import Tensors
from agents.neural.sparse.facts import AT
from agents.neural.sparse.layers import ARRAYS, HIDDEN, PARTS, STEP, Layers, aligned
from agents.neural.sparse.network import SparseNetwork
from agents.neural.sparse.tables import Picks
from scopa_env.engine.compiling.arrays import Bools, Floats
from scopa_env.engine.compiling.decorators import kernel, summing_kernel
from scopa_env.engine.compiling.rows import LANES, add_to_rows

# How fast a row's mean square forgets, and the dense layers' rate as a share of the rows'.
_FORGETTING, _DENSE_RATE = 0.005, 0.3
_WEIGHT_DECAY = 0.01
# The largest weight that a row's 16 bits can hold.
_LARGEST = np.float32(np.iinfo(np.int16).max * STEP)


@kernel
def _spread(slopes: Floats, first: Floats, picks: Picks, gradient: Floats, used: Bools) -> None:
    for index in range(len(picks)):
        line = slopes[index]
        for unit in range(len(line)):
            line[unit] = line[unit] if first[index, unit] > 0 else np.float32(0)
        for start in range(0, len(line), LANES):
            add_to_rows(gradient, picks[index], line, start)
        for pick in picks[index]:
            used[pick] = True


@summing_kernel
def _step_rows(
    exact: Floats,
    rounded: NDArray[np.int16],
    gradient: Floats,
    squares: Floats,
    used: Bools,
    lr: float,
    steps: int,
) -> None:
    """RMSProp with one mean square for each row. It clears the gradient."""
    kept, seen = np.float32(1 - lr * _WEIGHT_DECAY), 1 - (1 - _FORGETTING) ** steps
    for row in range(len(exact)):
        squares[row] *= 1 - _FORGETTING
        if used[row]:
            used[row], weights, slopes, square = False, exact[row], gradient[row], np.float32(0)
            for unit in range(len(slopes)):
                square += slopes[unit] * slopes[unit]
            squares[row] += _FORGETTING * square / len(slopes)
            rate = np.float32(lr / (np.sqrt(squares[row] / seen) + 1e-9))
            for unit in range(len(slopes)):
                stepped = kept * weights[unit] - rate * slopes[unit]
                weights[unit] = min(max(stepped, -_LARGEST), _LARGEST)
                rounded[row, unit] = np.int32(np.rint(weights[unit] * np.float32(1 / STEP)))
                slopes[unit] = 0


class Part(nn.Module):
    """The policy or the critic. Its tensors share their memory with `layers`."""

    exact: torch.Tensor
    squares: torch.Tensor
    steps: torch.Tensor

    def __init__(self, rows: int, width: int) -> None:
        super().__init__()
        # Rows that no position picks stay zero, and pack well. Every one picks a row of `turn`.
        exact = aligned(np.zeros((rows, width)), np.float32)
        first, sizes = AT.turn
        exact[first : first + np.prod(sizes)] = (0.03 + 0.05 * torch.randn(width)).numpy()
        self.register_buffer("exact", torch.from_numpy(exact))
        self.register_buffer("rows", torch.from_numpy(aligned(np.rint(exact / STEP), np.int16)))
        self.register_buffer("squares", torch.zeros(rows))
        self.register_buffer("steps", torch.zeros((), dtype=torch.int64))
        self.hidden = nn.Parameter(torch.randn(width, HIDDEN) * (2 / width) ** 0.5)
        self.hidden_bias = nn.Parameter(torch.zeros(HIDDEN))
        self.out = nn.Parameter(torch.randn(HIDDEN) * 0.5 / HIDDEN**0.5)
        self.out_bias = nn.Parameter(torch.zeros(1))
        state = self.state_dict()
        self.layers = Layers(*(state[name].numpy() for name in ARRAYS))
        self._gradient, self._used = aligned(np.zeros_like(exact), np.float32), np.zeros(rows, bool)
        self._slopes = [np.zeros(one.shape, np.float32) for one in self.parameters()]
        for weight, slopes in zip(self.parameters(), self._slopes, strict=True):
            weight.grad = torch.from_numpy(slopes)

    def backward(self, picks: Picks, slopes_of: Callable[[Floats], Floats]) -> None:
        """Add to the gradient. The function gives the loss's derivative by each output."""
        layers = self.layers
        first, second, outputs = layers.activations(picks)
        slopes = slopes_of(outputs)
        inner = slopes[:, None] * layers.out * (second > 0)
        ones = np.ones_like(slopes)
        found = first.T @ inner, ones @ inner, slopes @ second, slopes.sum()
        for total, more in zip(self._slopes, found, strict=True):
            total += more
        _spread(inner @ layers.hidden.T, first, picks, self._gradient, self._used)

    def step(self, dense: torch.optim.Optimizer, lr: float) -> None:
        self.steps += 1
        arrays = self.exact.numpy(), self.layers.rows, self._gradient, self.squares.numpy()
        _step_rows(*arrays, self._used, lr, int(self.steps))
        dense.param_groups[0]["lr"] = _DENSE_RATE * lr
        dense.step()
        for slopes in self._slopes:
            slopes.fill(0)

    def dense_optimizer(self) -> torch.optim.Optimizer:
        return torch.optim.Adam(self.parameters(), betas=(0.9, 1 - _FORGETTING), fused=True)


class SparseModel(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.policy, self.critic = (Part(rows, width) for rows in PARTS.values())
        self.network = SparseNetwork(self.policy.layers, self.critic.layers)

    def exported(self) -> Tensors:
        return self.policy.layers.exported("policy") | self.critic.layers.exported("critic")

    def start_from(self, weights: Tensors) -> None:
        for name, part in zip(PARTS, (self.policy, self.critic), strict=True):
            for key, given in vars(Layers.of(weights, name)).items():
                getattr(part.layers, key)[:] = given
            part.exact.numpy()[:] = part.layers.rows * STEP
