"""A PyTorch network as an ONNX model of one decision, by PyTorch's exporter."""

import builtins
import io
import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from copy import deepcopy
from typing import Any
from unittest.mock import patch

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from agents.export.onnx.values import OPSET
from agents.networks.inputs import BY_MOVE, PLAY_SIZE, Inputs
from agents.networks.torch_agents import TorchModel
from agents.players.onnx.runtime import parts_of
from scopa_env import CARDS, InputError, Positions
from scopa_env.errors import needs

with needs("onnx"):
    import onnxscript  # noqa: F401 (PyTorch imports it only when it exports)

# In Python these are as long as the batch's longest history.
_PADDED = {"plays": (1, CARDS, PLAY_SIZE), "play_mask": (1, 1, CARDS)}
_EXAMPLE_MOVES = 7


def _attention(query: Tensor, key: Tensor, value: Tensor, *more: Any, **options: Any) -> Tensor:
    """The exporter knows attention only with four axes, so this lends it those that it lacks."""
    query_axes = query.dim()
    query, key, value = (tensor[(None,) * (4 - tensor.dim())] for tensor in (query, key, value))
    result = nn.functional.scaled_dot_product_attention(query, key, value, *more, **options)
    return result[(0,) * (4 - query_axes)]


class _AnyAttention(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        is_attention = func is nn.functional.scaled_dot_product_attention
        return (_attention if is_attention else func)(*args, **kwargs or {})


def _length(sized: Any, length: Callable[[Any], int] = len) -> int:
    """`len` must give an int, which would fix the number of moves. A shape may stay a symbol."""
    return sized.shape[0] if isinstance(sized, Tensor) and sized.dim() else length(sized)


class _Policy(nn.Module):
    """The logits alone, from the inputs in order."""

    def __init__(self, model: TorchModel) -> None:
        super().__init__()
        # Tracing swaps a module's weights, and its `forward` may store what it computes.
        self.model, self.names = deepcopy(model.module), model.module.policy_inputs

    def forward(self, tensors: list[Tensor]) -> Tensor:
        given = {name: tensors[index] for index, name in enumerate(self.names)}
        with _AnyAttention():
            # The exporter's second attempt reads the bytecode, and so follows `len` by itself.
            if torch.compiler.is_dynamo_compiling():
                return self._logits(given)
            with patch.object(builtins, "len", _length):
                return self._logits(given)

    def _logits(self, given: dict[str, Tensor]) -> Tensor:
        return self.model.run_policy(lambda name: given[name])[0]


def _example(name: str, inputs: Inputs) -> Tensor:
    """Zeros in the type and the shape of an input. The exporter does not look at the numbers."""
    real = inputs[name]
    shape = (_EXAMPLE_MOVES, *real.shape[1:]) if name in BY_MOVE else real.shape
    kind = torch.float32 if real.dtype.kind == "f" else torch.int64
    return torch.zeros(_PADDED.get(name, shape), dtype=kind)


@contextmanager
def _silence() -> Iterator[None]:
    """The exporter warns, logs and prints. Running its result finds what matters of that."""
    disabled, sink = logging.root.manager.disable, io.StringIO()
    logging.disable()
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stdout(sink), redirect_stderr(sink):
            yield
    finally:
        logging.disable(disabled)


def _first_cause(error: BaseException) -> str:
    while error.__cause__:
        error = error.__cause__
    line = str(error).strip().partition("\n")[0].rstrip(".:")
    return line[:300] or type(error).__name__


def traced(model: TorchModel) -> tuple[Any, tuple[str, ...]]:
    """The policy as an ONNX graph for any number of moves, and the names of the inputs it takes.

    Raises:
        InputError: If the exporter fails. Its own report is the error's `__cause__`.
    """
    agent, policy = model.agent, _Policy(model).eval()
    inputs = Inputs(Positions.deal(agent.rules, 1, 0), agent.features)
    axes = [{0: torch.export.Dim.DYNAMIC} if name in BY_MOVE else {} for name in policy.names]
    try:
        with _silence():
            program = torch.onnx.export(
                policy,
                ([_example(name, inputs) for name in policy.names],),
                dynamic_shapes=(axes,),
                opset_version=OPSET,
                dynamo=True,
                verbose=False,
            )
            assert program is not None
            graph = program.model_proto.graph
    except Exception as error:  # A user's class may fail in any way.
        raise InputError(
            f"PyTorch cannot write {type(policy.model.policy).__name__} in ONNX "
            f"({_first_cause(error)}). Use tensor operations, and neither branch nor loop on the "
            "inputs or on the number of moves. Or serve the player from Python with scopa-bot."
        ) from error
    # The exporter notes each node's source: lines of the user's code, and the paths of its files.
    for part in list(parts_of(graph)):
        for note in {"metadata_props", "doc_string"} & {*part.DESCRIPTOR.fields_by_name}:
            part.ClearField(note)
    return graph, policy.names
