"""What a dense network reads, for its feature version."""

from agents.export.onnx.features import v1, v2
from agents.export.onnx.features.common import laid_out
from agents.export.onnx.graph.cards import some
from agents.export.onnx.graph.knowledge import AGES, Knowledge
from agents.export.onnx.graph.values import Value
from scopa_env.engine.encoding.history import PLAY
from scopa_env.engine.encoding.versions import ENCODERS

VERSIONS = {1: (v1.context_parts, v1.move_parts), 2: (v2.context_parts, v2.move_parts)}


def encode(known: Knowledge, version: int, sees_score: bool) -> tuple[Value, Value]:
    """The context as one row, and a row for each move."""
    context, move = (parts(known) for parts in VERSIONS[version])
    if "match" in context and not sees_score:
        context["match"] *= 0
    return laid_out(ENCODERS[version].context, context), laid_out(ENCODERS[version].move, move)


def read_history(known: Knowledge) -> tuple[Value, Value]:
    """As `neural/history.py` gives them for one position: [age, PLAY.size] and [1, age]."""
    shown = some(known.history.card) | (AGES == 0)
    return laid_out(PLAY, v2.play_parts(known)), (shown.flat() - 1) * 1e9
