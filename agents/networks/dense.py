"""The dense network, described once for PyTorch, NumPy and ONNX, and its layers in NumPy."""

from abc import ABC, abstractmethod
from functools import cache
from typing import Any, Generic, TypeVar

import numpy as np

from agents.networks.architecture import QUERIES, Architecture
from agents.networks.inputs import Inputs
from agents.runtime.formats import Tensors
from scopa_env import feature_layouts
from scopa_env.arrays import Floats, Ints
from scopa_env.engine.compiling.decorators import allocating_kernel, kernel

# A tensor, a NumPy array or a value in an ONNX graph.
Rows = TypeVar("Rows", bound=Any)
# All that a player without memory is shown: its hand, the table, and what a move does.
_PLAIN = (("hand", "table"), ("rank", "wins", "left"))


class Layers(ABC, Generic[Rows]):
    """A dense network's named layers in one library, applied to one batch of decisions."""

    @abstractmethod
    def linear(self, name: str, rows: Rows) -> Rows: ...

    @abstractmethod
    def relu(self, rows: Rows) -> Rows: ...

    @abstractmethod
    def for_each_move(self, rows: Rows) -> Rows:
        """A decision's row, repeated for each of its moves."""

    @abstractmethod
    def attend_to_history(self, summary: Rows) -> Rows:
        """Attention over the deal's plays, with queries from the summary."""

    # A library may override the rest with quicker forms.

    def hidden(self, name: str, rows: Rows) -> Rows:
        return self.relu(self.linear(name, rows))

    def hidden_with(self, name: str, moves: Rows, decisions: Rows) -> Rows:
        """A hidden layer on the moves, to which each move's decision adds its row."""
        return self.relu(self.linear(name, moves) + self.for_each_move(decisions))

    def hidden_beside(self, name: str, rows: Rows, constants: Rows) -> Rows:
        """A hidden layer on two inputs side by side, of which the second needs no gradient."""
        joined: Any = np.hstack([rows, constants])
        return self.hidden(name, joined)

    def gated(self, moves: Rows, gates: Rows) -> Rows:
        gated: Rows = moves * self.for_each_move(gates + 1)
        return gated


def summarise(layers: Layers[Rows], shape: Architecture, context: Rows) -> Rows:
    """The trunk: `[decisions, trunk]`, a summary of what the seat to move knows."""
    summary = layers.hidden("context", context)
    if shape.history:
        summary = summary + layers.attend_to_history(summary)
    for block in range(shape.blocks):
        inside = layers.hidden(f"block{block}_in", summary)
        summary = summary + layers.linear(f"block{block}_out", inside)
    return summary


def score_moves(layers: Layers[Rows], shape: Architecture, summary: Rows, features: Rows) -> Rows:
    """The scorer: `[moves, 1]`, each move's logit, from its features and its decision's summary."""
    if shape.gate:
        features = layers.gated(features, layers.linear("gate", summary))
    rows = layers.hidden_with("scorer0", features, layers.linear("situation", summary))
    for depth in range(1, len(shape.scorer)):
        rows = layers.hidden(f"scorer{depth}", rows)
    return layers.linear(f"scorer{len(shape.scorer)}", rows)


def critic_features(heads: Layers[Rows], summary: Rows, facts: Rows) -> Rows:
    """The critic's last hidden layer. The `facts` are the likely move and the hidden cards."""
    return heads.hidden("critic1", heads.hidden_beside("critic0", summary, facts))


@cache
def plain_masks(features: int) -> dict[str, Floats]:
    """Ones at the `context` and the move `features` that `network.inputs=plain` shows."""
    masks = {}
    for name, layout, parts in zip(
        ("context", "features"), feature_layouts(features), _PLAIN, strict=True
    ):
        masks[name] = np.zeros(layout.size, np.float32)
        for part in parts:
            masks[name][layout[part]] = 1
    return masks


@kernel
def _add_and_rectify(rows: Floats, extra: Floats, offsets: Ints) -> None:
    """Add each game's row of `extra` to the rows of its moves, and zero what is negative."""
    for game in range(len(extra)):
        addend = extra[game]
        for move in range(offsets[game], offsets[game + 1]):
            row = rows[move]
            for place in range(len(addend)):
                row[place] = max(row[place] + addend[place], np.float32(0))


@allocating_kernel
def _gated(rows: Floats, gates: Floats, offsets: Ints) -> Floats:
    """The rows of each game's moves, times one plus that game's row of `gates`."""
    result = np.empty_like(rows)
    for game in range(len(gates)):
        gate = gates[game]
        for move in range(offsets[game], offsets[game + 1]):
            row, scaled = rows[move], result[move]
            for place in range(len(gate)):
                scaled[place] = row[place] * (np.float32(1) + gate[place])
    return result


def transposed_weights(weights: Tensors, part: str) -> Tensors:
    """The layers under "policy" or "heads", laid out as `NumpyLayers` multiplies them."""
    return {
        name.removeprefix(f"{part}."): np.array(array.T, np.float32, order="C")
        for name, array in weights.items()
        if name.startswith(f"{part}.")
    }


class NumpyLayers(Layers[Floats]):
    """The layers for playing, which needs no PyTorch."""

    def __init__(self, weights: Tensors, inputs: Inputs) -> None:
        self._weights, self._inputs = weights, inputs
        self._offsets = inputs.games.move_list.offsets

    def linear(self, name: str, rows: Floats) -> Floats:
        result: Floats = rows @ self._weights[f"{name}.weight"]
        result += self._weights[f"{name}.bias"]
        return result

    def relu(self, rows: Floats) -> Floats:
        return np.maximum(rows, 0)

    def for_each_move(self, rows: Floats) -> Floats:
        return rows.take(self._inputs["owner"], 0)

    def hidden(self, name: str, rows: Floats) -> Floats:
        result: Floats = rows @ self._weights[f"{name}.weight"]
        _add_and_rectify(result, self._weights[f"{name}.bias"][None], np.array([0, len(rows)]))
        return result

    def hidden_with(self, name: str, moves: Floats, decisions: Floats) -> Floats:
        result: Floats = moves @ self._weights[f"{name}.weight"]
        _add_and_rectify(result, decisions + self._weights[f"{name}.bias"], self._offsets)
        return result

    def gated(self, moves: Floats, gates: Floats) -> Floats:
        return _gated(moves, gates, self._offsets)

    def attend_to_history(self, summary: Floats) -> Floats:
        plays, mask = self._inputs["plays"], self._inputs["play_mask"]
        size, length = plays.shape[:2]
        ages = self._weights["age.weight"][:length] + self._weights["age.bias"]
        rows = self.linear("play", plays.reshape(-1, plays.shape[2]))
        rows = self.relu(rows.reshape(size, length, -1) + ages)
        queries = self.linear("query", summary).reshape(size, QUERIES, -1)
        logits = queries @ rows.transpose(0, 2, 1) * rows.shape[2] ** -0.5 + mask
        weights = np.exp(logits - logits.max(axis=2, keepdims=True))
        found = weights / weights.sum(axis=2, keepdims=True) @ rows
        return self.linear("recall", found.reshape(size, -1))
