"""Opens an ONNX file that may have come from anyone, and runs it. This needs the extra `onnx`."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from agents.players.onnx.format import FORMAT, INPUTS, OUTPUTS
from agents.runtime.formats import METADATA_KEY
from scopa_env.errors import needs

# Unless this is set before it loads, onnxruntime reports its use to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
with needs("onnx"):
    import onnx
    import onnxruntime
    from google.protobuf.message import DecodeError, Message

_FATAL_ONLY = 4


def session_of(content: bytes) -> Any:
    """A model in onnxruntime, on one thread. Its errors are raised, and not logged as well."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, _FATAL_ONLY
    # The bytes choose neither a format that was not checked, nor any option.
    options.add_session_config_entry("session.load_model_format", "ONNX")
    return onnxruntime.InferenceSession(
        content, options, ["CPUExecutionProvider"], read_config_from_model=False, enable_fallback=0
    )


def parts_of(message: Any) -> Iterator[Any]:
    """A model, or a part of one, and every part within it: graphs, nodes, tensors and so on."""
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if isinstance(value, Message) else value:
                yield from parts_of(part)


def _refuse_outside_needs(path: Path, model: Any) -> None:
    """Data may lie in other files, and some operators of other domains load libraries."""
    for part in parts_of(model):
        if isinstance(part, onnx.TensorProto) and (part.data_location or part.external_data):
            raise FORMAT.refuse(path, "has external data, and a player may read no other file")
        if isinstance(part, onnx.NodeProto) and part.domain:
            operator = f"{part.domain}.{part.op_type}"
            raise FORMAT.refuse(path, f"has the operator {operator!r:.80}, which is not standard")


def open_model(path: Path, content: bytes) -> tuple[dict[str, Any], Any]:
    """A file's metadata, and its model in onnxruntime. `path` only names it in errors.

    Raises:
        InputError: If it is damaged, too new or not ours, or needs anything outside itself.
    """
    try:
        model = onnx.load_from_string(content)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.opset_import:
        raise FORMAT.refuse(path, "is truncated, damaged or not an ONNX file")
    metadata = {entry.key: entry.value for entry in model.metadata_props}
    about = FORMAT.header(path, metadata.get(METADATA_KEY))
    _refuse_outside_needs(path, model)
    for ports, wanted in (model.graph.input, INPUTS), (model.graph.output, OUTPUTS):
        if {port.name for port in ports} != wanted.keys():
            raise FORMAT.refuse(path, "has other inputs or outputs than an exported player")
    try:
        return about, session_of(content)
    except Exception as error:  # onnxruntime's errors have no common class.
        raise FORMAT.refuse(path, f"cannot be opened by onnxruntime ({cause_of(error)})") from None


def cause_of(error: Exception) -> str:
    """The message of one of onnxruntime's errors, as one line."""
    return " ".join(str(error).split())[:400]
