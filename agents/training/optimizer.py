"""Muon for the hidden layers and Adam for the rest.

PyTorch's own Muon works in bfloat16, which most processors emulate slowly.
"""

import torch
from torch import Tensor, nn

from agents.jobs.formats import Tensors
from agents.training.config import PPO

_MOMENTUM = 0.9
# The coefficients of Keller Jordan's Newton-Schulz iteration.
_A, _B, _C = 3.4445, -4.7750, 2.0315


def _orthogonalised(matrix: Tensor) -> Tensor:
    """The matrix with its singular values moved close to 1."""
    tall = matrix.shape[0] > matrix.shape[1]
    wide = matrix.T if tall else matrix
    wide = wide / (wide.norm() + 1e-7)
    for _ in range(5):
        gram = wide @ wide.T
        wide = torch.addmm(wide, torch.addmm(gram, gram, gram, beta=_B, alpha=_C), wide, beta=_A)
    result: Tensor = wide.T if tall else wide
    return result


class Optimizer:
    def __init__(self, model: nn.Module, ppo: PPO) -> None:
        learned = [weight for weight in model.parameters() if weight.requires_grad]
        self._momentum = {
            weight: torch.zeros_like(weight)
            for weight in learned
            if ppo.optimizer == "muon" and weight.ndim == 2 and min(weight.shape) > 1
        }
        self._adam = torch.optim.Adam([w for w in learned if w not in self._momentum], fused=True)
        self._decay = ppo.weight_decay

    @torch.no_grad()
    def step(self, lr: float) -> None:
        self._adam.param_groups[0]["lr"] = lr
        self._adam.step()
        for weight, momentum in self._momentum.items():
            if weight.grad is not None:
                momentum.lerp_(weight.grad, 1 - _MOMENTUM)
                direction = _orthogonalised(weight.grad.lerp(momentum, _MOMENTUM))
                # This scale makes a step about as large as Adam's, so one rate serves both.
                scale = 0.2 * max(weight.shape) ** 0.5
                weight.mul_(1 - lr * self._decay).sub_(direction, alpha=lr * scale)

    def arrays(self) -> Tensors:
        state = {f"muon.{n}": momentum for n, momentum in enumerate(self._momentum.values())}
        for number, moments in self._adam.state_dict()["state"].items():
            state |= {f"adam.{number}.{name}": tensor for name, tensor in moments.items()}
        return {name: tensor.cpu().numpy() for name, tensor in state.items()}

    def load_arrays(self, arrays: Tensors) -> None:
        for number, momentum in enumerate(self._momentum.values()):
            momentum.copy_(torch.tensor(arrays[f"muon.{number}"]))
        state: dict[int, dict[str, Tensor]] = {}
        for key, array in arrays.items():
            if key.startswith("adam."):
                _, place, name = key.split(".")
                state.setdefault(int(place), {})[name] = torch.tensor(array)
        self._adam.load_state_dict({**self._adam.state_dict(), "state": state})
