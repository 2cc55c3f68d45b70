"""Writes values as an ONNX model. It needs the extra `onnx`."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from agents.export.onnx.values import FLOAT, INT32, OPSET, Value
from agents.players.onnx.format import INPUTS, Port
from scopa_env import __version__
from scopa_env.errors import needs

with needs("onnx"):
    from onnx import GraphProto, helper, numpy_helper

# That of the opset, so that older runtimes open the file too.
_IR_VERSION = 8


def _ancestry(values: Iterable[Value]) -> list[Value]:
    """These values and all that they are made from, each after its inputs."""
    found, waiting = set(), list(values)
    while waiting:
        if (value := waiting.pop()) not in found:
            found.add(value)
            waiting += value.inputs
    return sorted(found, key=lambda value: value.serial)


def _as_key(attribute: Any) -> Hashable:
    if isinstance(attribute, np.ndarray):
        return attribute.dtype.str, attribute.shape, attribute.tobytes()
    return id(attribute) if isinstance(attribute, GraphProto) else repr(attribute)


class _Writer:
    """Collects the nodes. Equal operations on equal inputs become one node."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._names: dict[Hashable, str] = {}

    def write(self, value: Value, inputs: list[str]) -> str:
        """Add a value's node, and return its name in the graph."""
        if value.operator == "Input":
            return value.name
        key = value.operator, value.name, *inputs, *map(_as_key, value.attributes.values())
        if key not in self._names:
            name = self._names[key] = f"v{len(self._names)}"
            if value.operator == "Constant":
                self.constants.append(numpy_helper.from_array(value.attributes["value"], name))
            elif value.operator == "Graph":
                self._embed(inputs, name, **value.attributes)
            else:
                # Older runtimes fail on nodes without a name, when they fuse several.
                node = value.operator, inputs, [name], value.name or name
                self.nodes.append(helper.make_node(*node, **value.attributes))
        return self._names[key]

    def rename(self, old: str, new: str) -> None:
        self.nodes.append(helper.make_node("Identity", [old], [new], new))

    def _embed(self, inputs: list[str], output: str, graph: Any) -> None:
        """PyTorch names its values after operators and weights, so none is named as ours are."""
        for ours, theirs in zip(inputs, graph.input, strict=True):
            self.rename(ours, theirs.name)
        self.nodes += graph.node
        self.constants += graph.initializer
        self.rename(graph.output[0].name, output)


def _declared(ports: Mapping[str, Port], kind: int) -> list[Any]:
    return [
        helper.make_tensor_value_info(name, kind, port.shape, port.meaning)
        for name, port in ports.items()
    ]


def serialised(
    outputs: Mapping[str, Value], ports: Mapping[str, Port], metadata: Mapping[str, str]
) -> bytes:
    """A model from INPUTS to these outputs, which `ports` describes."""
    writer, names = _Writer(), dict[Value, str]()
    for value in _ancestry(outputs.values()):
        names[value] = writer.write(value, [names[source] for source in value.inputs])
    for name, value in outputs.items():
        writer.rename(names[value], name)
    declared = _declared(INPUTS, INT32), _declared(ports, FLOAT)
    model = helper.make_model(
        helper.make_graph(writer.nodes, "player", *declared, writer.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=_IR_VERSION,
        producer_name="scopa-env",
        producer_version=__version__,
    )
    helper.set_model_props(model, dict(metadata))
    return bytes(model.SerializeToString())
