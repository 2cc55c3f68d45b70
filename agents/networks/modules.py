"""The networks in PyTorch: the dense one, the sparse one, and how any is made."""

import warnings
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from agents.networks import dense, sparse
from agents.networks.architecture import QUERIES, Architecture, LayerSizes
from agents.networks.custom import custom_network
from agents.networks.inputs import DEFAULT_INPUTS, HISTORY_INPUTS
from agents.networks.sparse_inputs import AT
from agents.networks.tokens import CardTransformer
from agents.runtime.formats import Tensors
from agents.search.model import POINTS_A_LOGIT
from scopa_env import CARDS, Rules


def linear_layers(sizes: LayerSizes) -> dict[str, nn.Linear]:
    with warnings.catch_warnings():  # The heads of a module with an empty summary have no weights.
        warnings.filterwarnings("ignore", "Initializing zero-element tensors")
        return {name: nn.Linear(*size) for name, size in sizes.items()}


class TorchLayers(dense.Layers[Tensor]):
    """The layers of a `ModuleDict`, for the functions in `dense`."""

    def __init__(self, layers: nn.ModuleDict, owner: Tensor, *history: Tensor) -> None:
        self._layers, self._owner, self._history = layers, owner, history

    def linear(self, name: str, rows: Tensor) -> Tensor:
        result: Tensor = self._layers[name](rows)
        return result

    def relu(self, rows: Tensor) -> Tensor:
        return rows.relu_()

    def for_each_move(self, rows: Tensor) -> Tensor:
        return rows.index_select(0, self._owner)

    def hidden_with(self, name: str, moves: Tensor, decisions: Tensor) -> Tensor:
        layer: Any = self._layers[name]
        return self.for_each_move(decisions + layer.bias).addmm_(moves, layer.weight.T).relu_()

    def hidden_beside(self, name: str, rows: Tensor, constants: Tensor) -> Tensor:
        layer: Any = self._layers[name]
        first, second = layer.weight.split_with_sizes([rows.shape[1], constants.shape[1]], 1)
        return nn.functional.linear(rows, first, layer.bias).addmm_(constants, second.T).relu_()

    def gated(self, moves: Tensor, gates: Tensor) -> Tensor:
        return self.for_each_move(gates.add_(1)).mul_(moves)

    def attend_to_history(self, summary: Tensor) -> Tensor:
        plays, mask = self._history
        ages = self.linear("age", torch.eye(CARDS, device=plays.device)[: plays.shape[1]])
        rows = self.relu(self.linear("play", plays) + ages)
        queries = self.linear("query", summary).view(len(plays), QUERIES, -1)
        logits = torch.baddbmm(mask, queries, rows.mT, alpha=rows.shape[2] ** -0.5)
        return self.linear("recall", (logits.softmax(2) @ rows).flatten(1))


class MoveScorer(nn.ModuleDict):
    """The dense network: a trunk sums up the position, and a scorer reads that beside each move."""

    def __init__(self, shape: Architecture, features: int) -> None:
        super().__init__(linear_layers(shape.policy_layers(features)))
        self.shape, self.summary_size = shape, shape.trunk
        self.inputs = DEFAULT_INPUTS + HISTORY_INPUTS * bool(shape.history)

    def forward(
        self, context: Tensor, features: Tensor, owner: Tensor, *history: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each move's logit, and each decision's summary."""
        layers = TorchLayers(self, owner, *history)
        summary = dense.summarise(layers, self.shape, context)
        return dense.score_moves(layers, self.shape, summary, features).squeeze(1), summary


class _SumOfRows(torch.autograd.Function):
    """`EmbeddingBag` on a CPU, where PyTorch's own gradient first sorts all the indices."""

    @staticmethod
    def forward(context: Any, table: Tensor, picks: Tensor) -> Tensor:
        context.picks, context.shape = picks, table.shape
        return nn.functional.embedding_bag(picks, table.detach(), mode="sum")

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        by_row = torch.zeros(context.shape)
        sparse.add_to_rows(by_row.numpy(), context.picks.numpy(), gradients[0].contiguous().numpy())
        return by_row, None


class SparseLayers(nn.Module):
    """A sum of rows, a small dense layer and one output: `sparse.SparseLayers` in floats."""

    def __init__(self, rows: int, width: int) -> None:
        super().__init__()
        # Rows that no position picks stay zero, and a file leaves them out. Every position picks
        # one row of the table `turn`, so those rows start as the layer's bias.
        table, (first, sizes) = torch.zeros(rows, width), AT.turn
        table[first : first + np.prod(sizes)] = 0.03 + 0.05 * torch.randn(width)
        self.table = nn.EmbeddingBag.from_pretrained(table, freeze=False, mode="sum")
        self.hidden = nn.Parameter(torch.randn(width, sparse.HIDDEN) * (2 / width) ** 0.5)
        self.hidden_bias = nn.Parameter(torch.zeros(sparse.HIDDEN))
        self.out = nn.Parameter(torch.randn(sparse.HIDDEN) * 0.5 / sparse.HIDDEN**0.5)
        self.out_bias = nn.Parameter(torch.zeros(1))

    def run(self, picks: Tensor) -> tuple[Tensor, Tensor]:
        """The last hidden layer, and the output in points."""
        on_cpu: Any = _SumOfRows.apply
        sums = on_cpu(self.table.weight, picks) if picks.is_cpu else self.table(picks)
        last_layer = torch.addmm(self.hidden_bias, sums.relu(), self.hidden).relu_()
        return last_layer, last_layer @ self.out + self.out_bias

    def exported(self, part: str) -> Tensors:
        """The weights as an agent's file holds them, with the rows rounded to 16 bits."""
        limit = np.iinfo(np.int16).max
        rows = (self.table.weight.detach() / sparse.STEP).round().clamp(-limit, limit).short().cpu()
        stored = rows.numpy().any(axis=1)
        arrays = {
            name: getattr(self, name).detach().cpu().numpy().copy() for name in sparse.DENSE_ARRAYS
        }
        arrays |= {"stored": stored, "rows": rows.numpy()[stored]}
        return {f"{part}.{name}": array for name, array in arrays.items()}


class SparseScorer(SparseLayers):
    """The sparse policy. Its critic has layers of its own, so its summary is empty."""

    inputs = ("picks", "owner")
    summary_size = 0

    def forward(self, picks: Tensor, owner: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.run(picks)[1] / POINTS_A_LOGIT
        decisions: Any = owner[-1].item() + 1  # An export can follow `item`, and not `int`.
        return logits, logits.new_empty(decisions, 0)


def make_network(shape: Architecture, features: int, rules: Rules) -> nn.Module:
    """A new network of any kind, for a feature version. A user's is tried out under the rules."""
    if shape.sparse:
        return SparseScorer(sparse.PARTS["policy"], shape.sparse)
    if shape.custom:
        return custom_network(shape, features, rules)
    return (
        CardTransformer(shape.tokens, shape.layers) if shape.tokens else MoveScorer(shape, features)
    )
