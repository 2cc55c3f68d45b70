"""Each kind of network's forward pass, from what a seat knows to its moves' logits.

The dense layers come from `networks.dense`, which describes them for PyTorch and NumPy too.
"""

import numpy as np

from agents.export.onnx.features import encode, encode_plays
from agents.export.onnx.inputs import network_inputs
from agents.export.onnx.knowledge import Knowledge
from agents.export.onnx.sparse_features import picks
from agents.export.onnx.values import Value, gather, stored
from agents.networks import dense
from agents.networks.agent import Agent
from agents.networks.architecture import QUERIES
from agents.networks.inference import NetworkModel
from agents.networks.sparse import STEP
from agents.search.model import POINTS_A_LOGIT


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


def _traced_logits(model: NetworkModel, known: Knowledge) -> Value:
    """A network that plays through PyTorch, which writes it as an ONNX graph of its own."""
    from agents.export.onnx.tracing import traced
    from agents.networks.torch_agents import TorchModel

    assert isinstance(model, TorchModel)
    graph, names = traced(model)
    given = network_inputs(known, model.agent.features, model.agent.sees_score)
    return Value("Graph", *(given[name] for name in names), graph=graph).as_float()


def logits_of(model: NetworkModel, known: Knowledge) -> Value:
    """A logit for each move, as a column or flat, from any kind of network."""
    agent = model.agent
    if agent.architecture.needs_torch:
        return _traced_logits(model, known)
    return (_sparse_logits if agent.architecture.sparse else _dense_logits)(agent, known)
