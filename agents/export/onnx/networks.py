"""Each kind of network's forward pass, from what a seat knows to a column of logits.

The dense layers come from `networks.dense`, which describes them for PyTorch and NumPy too.
"""

from typing import Protocol, runtime_checkable

import numpy as np

from agents.export.onnx.features import encode, encode_plays
from agents.export.onnx.knowledge import Knowledge
from agents.export.onnx.sparse_features import picks
from agents.export.onnx.values import OPSET, Value, gather, stored
from agents.networks import dense
from agents.networks.agent import Agent
from agents.networks.architecture import QUERIES
from agents.networks.sparse import STEP
from agents.players.network import NetworkPlayer
from agents.search.model import POINTS_A_LOGIT
from scopa_env import CARDS


@runtime_checkable
class Traceable(Protocol):
    """The model of an agent whose network is a class of the user's own."""

    def traced(self, opset: int) -> tuple[bytes, list[str]]:
        """An ONNX model from one decision's inputs to its logits, and the names of those inputs."""


class _OnnxLayers(dense.Layers[Value]):
    """The dense policy's layers, for one decision."""

    def __init__(self, agent: Agent, known: Knowledge) -> None:
        self._weights, self._width, self._known = agent.weights, agent.architecture.history, known

    def linear(self, name: str, rows: Value) -> Value:
        weight, bias = (self._weights[f"policy.{name}.{part}"] for part in ("weight", "bias"))
        return rows @ weight.T + bias

    def relu(self, rows: Value) -> Value:
        return rows.rectified()

    def for_each_move(self, rows: Value) -> Value:
        return rows  # The one row is broadcast.

    def attend_to_history(self, summary: Value) -> Value:
        plays, mask = encode_plays(self._known)
        ages = self._weights["policy.age.weight"].T + self._weights["policy.age.bias"]
        rows = (self.linear("play", plays) + ages).rectified()
        queries = self.linear("query", summary).reshape(QUERIES, self._width)
        attention = (queries @ rows.transposed() * self._width**-0.5 + mask).softmax()
        return self.linear("recall", (attention @ rows).flat())


def _dense_logits(agent: Agent, known: Knowledge) -> Value:
    layers, shape = _OnnxLayers(agent, known), agent.architecture
    context, features = encode(known, agent.features, agent.sees_score)
    if shape.inputs == "plain":
        masks = dense.plain_masks(agent.features)
        context, features = context * masks["context"], features * masks["features"]
    return dense.score_moves(layers, shape, dense.summarise(layers, shape, context), features)


def _sparse_logits(agent: Agent, known: Knowledge) -> Value:
    """The policy of `networks/sparse.py`. Rows of zeros stay left out, as they are stored."""
    weights = {name.removeprefix("policy."): array for name, array in agent.weights.items()}
    rows = np.pad(weights["rows"], ((1, 0), (0, 0)))
    places = (np.cumsum(weights["stored"]) * weights["stored"]).astype(np.uint16)
    sums = gather(stored(rows), gather(stored(places), picks(known))).as_float().sum(1, keep=False)
    hidden = (sums.rectified() * STEP) @ weights["hidden"] + weights["hidden_bias"]
    return (hidden.rectified() @ weights["out"][:, None] + weights["out_bias"]) / POINTS_A_LOGIT


def _own_logits(agent: Agent, known: Knowledge, model: bytes, names: list[str]) -> Value:
    """A user's class, which PyTorch has traced into an ONNX model of its own."""
    context, features = encode(known, agent.features, agent.sees_score)
    given = {"context": context, "features": features}
    if names[2:]:
        plays, mask = encode_plays(known)
        given |= {"plays": plays.reshape(1, CARDS, -1), "play_mask": mask.reshape(1, 1, CARDS)}
    return Value("Model", *(given[name] for name in names), model=model, names=tuple(names))


def logits_of(player: NetworkPlayer, known: Knowledge) -> Value:
    """`[moves, 1]`: the logits of a dense, a sparse or a user's network."""
    agent = player.agent
    if isinstance(player.model, Traceable):
        return _own_logits(agent, known, *player.model.traced(OPSET))
    return (_sparse_logits if agent.architecture.sparse else _dense_logits)(agent, known)
