"""Each kind of network's forward pass, from what a seat knows to a column of logits."""

from typing import Protocol, runtime_checkable

import numpy as np

from agents.neural.agent import Agent
from agents.neural.architecture import QUERIES, plain_inputs
from agents.neural.scoring import ScoringPlayer
from agents.neural.sparse.layers import STEP
from agents.onnx.features.dense import encode, read_history
from agents.onnx.features.sparse import picks
from agents.onnx.graph.knowledge import Knowledge
from agents.onnx.graph.values import OPSET, Value, gather, stored
from agents.search.model import LOGIT
from scopa_env.engine.rules.bits import CARDS


@runtime_checkable
class Traceable(Protocol):
    """A player whose network is a class of the user's own."""

    def traced(self, opset: int) -> bytes:
        """An ONNX model from one position's `context`, `features` and any history to logits."""


class _Dense:
    """The policy of `neural/network.py`."""

    def __init__(self, agent: Agent) -> None:
        self._shape, self._weights = agent.architecture, agent.weights

    def _linear(self, name: str, rows: Value) -> Value:
        weight, bias = (self._weights[f"policy.{name}.{part}"] for part in ("weight", "bias"))
        return rows @ weight.T + bias

    def _recall(self, known: Knowledge, summary: Value) -> Value:
        """Attention over the deal's plays, with queries from the summary."""
        (plays, hiding), width = read_history(known), self._shape.history
        ages = self._weights["policy.age.weight"].T + self._weights["policy.age.bias"]
        rows = (self._linear("play", plays) + ages).rectified()
        queries = self._linear("query", summary).reshape(QUERIES, width)
        attention = (queries @ rows.transposed() * width**-0.5 + hiding).softmax()
        return self._linear("recall", (attention @ rows).flat())

    def summarise(self, known: Knowledge, context: Value) -> Value:
        summary = self._linear("context", context).rectified()
        if self._shape.history:
            summary += self._recall(known, summary)
        for block in range(self._shape.blocks):
            inside = self._linear(f"block{block}_in", summary).rectified()
            summary += self._linear(f"block{block}_out", inside)
        return summary

    def score(self, features: Value, summary: Value) -> Value:
        if self._shape.gate:
            features *= 1 + self._linear("gate", summary)
        rows = self._linear("scorer0", features) + self._linear("situation", summary)
        for layer in range(1, len(self._shape.scorer) + 1):
            rows = self._linear(f"scorer{layer}", rows.rectified())
        return rows


def _dense_logits(agent: Agent, known: Knowledge) -> Value:
    network, (context, features) = _Dense(agent), encode(known, agent.features, agent.sees_score)
    if agent.architecture.inputs == "plain":
        kept_context, kept_features = plain_inputs(agent.features)
        context, features = context * kept_context, features * kept_features
    return network.score(features, network.summarise(known, context))


def _sparse_logits(agent: Agent, known: Knowledge) -> Value:
    """The policy of `neural/sparse/layers.py`. Rows of zeros stay left out, as they are stored."""
    weights = {name.removeprefix("policy."): one for name, one in agent.weights.items()}
    rows = np.pad(weights["rows"], ((1, 0), (0, 0)))
    places = (np.cumsum(weights["stored"]) * weights["stored"]).astype(np.uint16)
    sums = gather(stored(rows), gather(stored(places), picks(known))).as_float().sum(1, keep=False)
    hidden = (sums.rectified() * STEP) @ weights["hidden"] + weights["hidden_bias"]
    return (hidden.rectified() @ weights["out"][:, None] + weights["out_bias"]) / LOGIT


def _own_logits(agent: Agent, known: Knowledge, model: bytes) -> Value:
    context, features = encode(known, agent.features, agent.sees_score)
    given = {"context": context, "features": features}
    if agent.architecture.history:
        plays, hiding = read_history(known)
        given |= {"plays": plays.reshape(1, CARDS, -1), "hiding": hiding.reshape(1, 1, CARDS)}
    return Value("Model", *given.values(), model=model, names=tuple(given))


def logits_of(player: ScoringPlayer, known: Knowledge) -> Value:
    agent = player.agent
    if isinstance(player, Traceable):
        return _own_logits(agent, known, player.traced(OPSET))
    return (_sparse_logits if agent.architecture.sparse else _dense_logits)(agent, known)
