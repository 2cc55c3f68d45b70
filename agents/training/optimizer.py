"""The trainer's optimiser: Muon for the weight matrices, and Adam for the rest."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.adam import adam
from torch.optim.optimizer import register_optimizer_step_pre_hook

from agents.networks.custom import in_mode
from agents.runtime.formats import Tensors
from agents.runtime.processes import current_group
from agents.training.experience import Decisions, Encoder, Experience
from agents.training.hyperparameters import Descent

# Gives a mean over the decisions to minimise, and named means to log.
Loss = Callable[[Decisions], tuple[Tensor, Mapping[str, Tensor]]]
# In multiplications: what a matrix of any size costs in calls.
_CALL_COST = 300_000
# PyTorch's defaults.
_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0}
_ADAM |= {"amsgrad": False, "maximize": False}
# A NumPy array or a PyTorch tensor.
Matrix = Any
# A step maps each singular value x to ax + bx^3 + cx^5. Each has the coefficients that suit the
# range left by the one before (Amsel et al., 2025), so four do the work of Muon's usual five:
# they take every value from 0.0025 up into 0.66 to 1.18.
_STEPS = (
    (7.4667, -20.8158, 14.9559),
    (4.1170, -3.4893, 0.7622),
    (3.8135, -3.1340, 0.6781),
    (2.4386, -1.7821, 0.4001),
)


def _factor(gram: Matrix, a: float, b: float, c: float) -> Matrix:
    """a + b gram + c gram^2"""
    diagonal = slice(None, None, len(gram) + 1)
    factor = gram * c
    factor.reshape(-1)[diagonal] += b
    factor = factor @ gram
    factor.reshape(-1)[diagonal] += a
    return factor


def orthogonalised(matrix: Matrix) -> Matrix:
    """The matrix with its singular values moved close to 1, by a Newton-Schulz iteration."""
    rows, columns = matrix.shape
    if rows > columns:
        return orthogonalised(matrix.T).T
    gram = matrix @ matrix.T
    # No singular value's square is larger.
    bound = (gram.reshape(-1) @ gram.reshape(-1)) ** 0.5 + 1e-14
    gram /= bound
    factor = _factor(gram, *_STEPS[0])
    # The factors of a wide matrix are cheaper to gather in a square one, and to apply once.
    # That squares the rounding errors, and a GPU's TF32 products are too rough for it.
    wide = columns > 1.5 * rows and getattr(matrix, "is_cpu", True)
    result = factor / bound**0.5 if wide else factor @ matrix / bound**0.5
    for step in _STEPS[1:]:
        gram = factor @ gram @ factor if wide else result @ result.T
        factor = _factor(gram, *step)
        result = factor @ result
    return result @ matrix if wide else result


class Muon(torch.optim.Optimizer):
    """Momentum whose direction is orthogonalised (Jordan et al., 2024), for 2-D weights.

    PyTorch's own works in bfloat16, which most processors emulate slowly.

    Args:
        params: The matrices.
        lr: A step is scaled to about the size of Adam's, so that one rate serves both.
        momentum: Nesterov's.
        weight_decay: As in AdamW.
        workers: So many of the run's processes, which all have the same gradients, share the work.
    """

    def __init__(
        self,
        params: Iterable[Tensor],
        lr: float = 6e-3,
        momentum: float = 0.9,
        weight_decay: float = 0.0,
        workers: int = 1,
    ) -> None:
        super().__init__(params, {"lr": lr, "momentum": momentum, "weight_decay": weight_decay})
        self.workers = workers
        for group in self.param_groups:
            for weight in group["params"]:
                self.state[weight]["momentum"] = torch.zeros_like(weight)

    def step(self) -> None:  # type: ignore[override]
        """Change the weights by their gradients."""
        self.update()

    @torch.no_grad()
    def update(self) -> None:
        """`step` without PyTorch's hooks, which cost a small network more than its update."""
        for group in self.param_groups:
            weights = [weight for weight in group["params"] if weight.grad is not None]
            lr, decay = group["lr"], group["weight_decay"]
            directions = self._directions(weights, group["momentum"])
            for weight, direction in zip(weights, directions, strict=True):
                if decay:
                    weight.mul_(1 - lr * decay)
                weight.sub_(direction, alpha=lr * 0.2 * max(weight.shape) ** 0.5 * self.workers)

    def _directions(self, weights: list[Any], momentum: float) -> list[Tensor]:
        """Each is divided by `workers`."""
        processes = current_group()
        flat = weights[0].new_zeros(sum(weight.numel() for weight in weights))
        directions = _parts(flat, weights)
        workers = _shared_out(tuple(weight.shape for weight in weights), self.workers)
        for weight, direction, worker in zip(weights, directions, workers, strict=True):
            mean = self.state[weight]["momentum"].lerp_(weight.grad, 1 - momentum)
            if worker == processes.index % self.workers:
                torch.lerp(weight.grad, mean, momentum, out=direction)
                # On a CPU, NumPy's calls cost less.
                ahead: Matrix = direction.numpy() if direction.is_cpu else direction
                ahead[:] = orthogonalised(ahead)
        if self.workers > 1:
            processes.average([flat])
        return directions


def _parts(flat: Tensor, weights: list[Tensor]) -> list[Tensor]:
    """Each weight's part of a vector, in the weight's shape."""
    parts = flat.split_with_sizes([weight.numel() for weight in weights])
    return [part.view_as(weight) for weight, part in zip(weights, parts, strict=True)]


@cache
def _shared_out(shapes: tuple[torch.Size, ...], workers: int) -> list[int]:
    """A worker for each matrix, so that all take about equally long."""
    costs = [shape.numel() * min(shape) + _CALL_COST for shape in shapes]
    loads, chosen = [0] * workers, [0] * len(costs)
    for index in sorted(range(len(costs)), key=costs.__getitem__, reverse=True):
        chosen[index] = loads.index(min(loads))
        loads[chosen[index]] += costs[index]
    return chosen


@contextmanager
def averaging_gradients() -> Iterator[None]:
    """Make every PyTorch optimiser average its gradients over the processes before it steps."""

    def average(optimizer: torch.optim.Optimizer, *_: object) -> None:
        weights = (weight for group in optimizer.param_groups for weight in group["params"])
        gradients = [weight.grad for weight in weights if weight.grad is not None]
        # Sparse gradients are left as they are. The run then finds that the weights differ.
        gradients = [gradient.detach() for gradient in gradients if not gradient.is_sparse]
        group = current_group()
        group.gather(None, ("step", *map(Tensor.numel, gradients)))
        if gradients and group.size > 1:
            flat = torch.cat([gradient.reshape(-1) for gradient in gradients]).float()
            group.average([flat])
            for gradient, mean in zip(gradients, _parts(flat, gradients), strict=True):
                gradient.copy_(mean)

    with register_optimizer_step_pre_hook(average):
        yield


class Optimizer:
    """Trains a module by gradient descent, together with the run's other processes.

    Make one with `Setup.optimizer`. By default it uses Muon (Jordan et al., 2024) for the weight
    matrices, and Adam for biases, single-output layers and the rows of a sparse network. Before
    each step it clips the norm of the whole gradient.
    """

    def __init__(self, model: nn.Module, settings: Descent, encoder: Encoder) -> None:
        self._model = model
        self._max_norm, self._encoder = settings.max_grad_norm, encoder
        # A table's rows are looked up and not multiplied, so Muon does not suit them.
        tables = {
            module.weight for module in model.modules() if isinstance(module, nn.EmbeddingBag)
        }
        self._matrices: list[Tensor] = []
        self._others: list[Tensor] = []
        trained: list[Tensor] = [weight for weight in model.parameters() if weight.requires_grad]
        for weight in trained:
            is_matrix = weight.ndim == 2 and min(weight.shape) > 1 and weight not in tables
            (self._matrices if is_matrix and settings.optimizer == "muon" else self._others).append(
                weight
            )
        self._weights = self._matrices + self._others
        # One vector holds all the gradients, so that averaging and clipping are one call each.
        self._gradient = torch.zeros(sum(map(Tensor.numel, self._weights)), device=encoder.device)
        self._gradients = _parts(self._gradient, self._weights)

        self._muon = (
            Muon(self._matrices, weight_decay=settings.weight_decay) if self._matrices else None
        )
        self._fused = encoder.device.type in ("cpu", "cuda")
        # Adam's state, for each of the other weights.
        self._means = [torch.zeros_like(weight) for weight in self._others]
        self._squares = [torch.zeros_like(weight) for weight in self._others]
        self._steps = [
            torch.zeros((), device=encoder.device if self._fused else "cpu") for _ in self._others
        ]

    def descend(
        self, loss: Loss, minibatches: Iterable[Experience], lr: float, *, train_mode: bool = False
    ) -> dict[str, float]:
        """Make one gradient step for each minibatch.

        The gradients are averaged over the run's processes. Every process must call it equally
        often, with equally many minibatches.

        Args:
            loss: A function that takes `Decisions`. It returns the mean loss to minimise, and a
                dict of other means to log. All are scalar tensors.
            minibatches: The rows of each step, as `Iteration.minibatches` yields them.
            lr: The learning rate of these steps, for both Muon and Adam.
            train_mode: True turns on dropout and lets batch norm learn, for these steps. Leave it
                off if the loss compares probabilities with those that were stored in play, which
                come from evaluation mode.

        Returns:
            Each number that the loss logs, averaged over the steps and the processes.
        """
        group, totals, steps = current_group(), Counter[str](), 0
        on_cpus = all(group.gather(self._gradient.is_cpu, "descend"))
        if self._muon is not None:
            self._muon.workers = group.size if on_cpus else 1
            self._muon.param_groups[0]["lr"] = lr
        for data in minibatches:
            with in_mode([self._model] * train_mode, training=True):
                mean, logged = loss(self._encoder.decisions(data))
            gradients = torch.autograd.grad(mean, self._weights, materialize_grads=True)
            torch.cat(
                [gradient.to_dense().reshape(-1) for gradient in gradients], out=self._gradient
            )
            group.average([self._gradient])
            self._step(lr)
            totals.update({name: value.detach() for name, value in logged.items()})
            steps += 1
        everyone = group.gather(
            {name: float(total) / steps for name, total in totals.items()}, "descended"
        )
        return {name: sum(means[name] for means in everyone) / group.size for name in totals}

    @torch.no_grad()
    def _step(self, lr: float) -> None:
        """Clip the gradient, and change the weights."""
        self._gradient *= (self._max_norm / (self._gradient.norm() + 1e-6)).clamp(max=1)
        if self._muon is not None:
            for weight, gradient in zip(self._matrices, self._gradients, strict=False):
                weight.grad = gradient
            self._muon.update()
            for weight in self._matrices:
                weight.grad = None
        gradients = self._gradients[len(self._matrices) :]
        adam(
            self._others,
            gradients,
            self._means,
            self._squares,
            [],
            self._steps,
            foreach=False,
            fused=self._fused,
            lr=lr,
            **_ADAM,
        )

    def _moments(self) -> dict[str, Tensor]:
        muon = self._muon.state if self._muon else {}
        moments = {f"muon.{n}": muon[weight]["momentum"] for n, weight in enumerate(self._matrices)}
        for number, (mean, square) in enumerate(zip(self._means, self._squares, strict=True)):
            moments |= {f"adam.{number}.exp_avg": mean, f"adam.{number}.exp_avg_sq": square}
        return moments

    def arrays(self) -> Tensors:
        """Return the moments and the step count as NumPy arrays, for a checkpoint."""
        moments = {name: tensor.cpu().numpy() for name, tensor in self._moments().items()}
        return moments | {"adam.0.step": np.array(int(self._steps[0]) if self._steps else 0)}

    def load_arrays(self, arrays: Tensors) -> None:
        """Load the state that `arrays` returned."""
        for steps in self._steps:
            steps.fill_(int(arrays.get("adam.0.step", 0)))
        for name, tensor in self._moments().items():
            # Format 1 has no moments for a weight that had not yet been changed.
            if name in arrays or not name.startswith("adam."):
                tensor.copy_(torch.tensor(arrays[name]))
