"""An algorithm's attributes as arrays for a checkpoint, and back."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from agents.networks.actor_critic import load_weights
from agents.runtime.formats import Tensors, prefixed, under

_WHOLE, _RATES = "value", "rates"
# A tensor goes back to the run's device, unless it was kept on the CPU in a run on another.
_TENSOR, _CPU_TENSOR = "tensor", "cpu_tensor"
_CPU = torch.device("cpu")


def _arrays(tensors: Mapping[str, Any]) -> Tensors:
    return {name: torch.as_tensor(value).detach().cpu().numpy() for name, value in tensors.items()}


def _is_numeric(thing: Any) -> bool:
    return np.asarray(thing).dtype.kind in "biuf"


def arrays_of(thing: Any, device: torch.device = _CPU) -> Tensors:
    """An attribute's state as arrays, which may share its memory. Empty if it cannot be stored."""
    if hasattr(thing, "load_arrays"):
        return dict(thing.arrays())
    if isinstance(thing, nn.Module):
        return _arrays(thing.state_dict())
    if isinstance(thing, torch.optim.Optimizer):
        state = thing.state_dict()["state"]
        rates = {_RATES: np.array([float(group["lr"]) for group in thing.param_groups])}
        return rates | prefixed({str(number): _arrays(own) for number, own in state.items()})
    if isinstance(thing, Tensor):
        return _arrays({_CPU_TENSOR if thing.is_cpu and device != _CPU else _TENSOR: thing})
    if isinstance(thing, np.ndarray | np.number | int | float) and _is_numeric(thing):
        # An infinite number is a start value or a limit, which the constructor sets again.
        return {} if isinstance(thing, float) and math.isinf(thing) else {_WHOLE: np.asarray(thing)}
    return {}


def restored(thing: Any, arrays: Tensors, device: torch.device = _CPU) -> Any:
    """The thing with the state that `arrays_of` gave: changed in place, or a new one."""
    if hasattr(thing, "load_arrays"):
        thing.load_arrays(arrays)
    elif isinstance(thing, nn.Module):
        load_weights(thing, arrays)
    elif isinstance(thing, torch.optim.Optimizer):
        state = {
            int(number): {key: torch.tensor(array) for key, array in under(number, arrays).items()}
            for number in {key.partition("/")[0] for key in arrays} - {_RATES}
        }
        thing.load_state_dict({**thing.state_dict(), "state": state})
        for group, rate in zip(thing.param_groups, arrays[_RATES].tolist(), strict=True):
            group["lr"] = rate
    elif _TENSOR in arrays or _CPU_TENSOR in arrays:
        [(kind, array)] = arrays.items()
        if not isinstance(thing, Tensor):
            return torch.tensor(array).to(device if kind == _TENSOR else _CPU)
        thing.data = torch.tensor(array).to(thing.device)
    elif _WHOLE in arrays:
        value = arrays[_WHOLE]
        return value.copy() if value.ndim or isinstance(thing, np.ndarray) else value.item()
    else:
        raise ValueError("it holds a network or an optimiser that __init__ did not make")
    return thing
