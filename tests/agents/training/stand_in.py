"""A device that computes on the CPU and refuses what a GPU refuses. It is called `gpu`.

Importing this changes PyTorch for good, so only a process of its own may do it.
"""

from types import SimpleNamespace

import torch
from torch.utils import backend_registration
from torch.utils._python_dispatch import TorchDispatchMode, return_and_correct_aliasing
from torch.utils._pytree import tree_leaves, tree_map

aten = torch.ops.aten
PRODUCTS = {aten.mm, aten.addmm, aten.bmm, aten.baddbmm}
# A GPU's tensor can be copied to and from the CPU's, and indexed by one.
MAY_MIX = {aten.copy_, aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
state = SimpleNamespace(operations=0, out_of_memory_in=None)


class Backend(backend_registration._DummyBackendModule):
    def get_rng_state(self, device):
        return torch.get_rng_state()

    def set_rng_state(self, new, device):
        torch.set_rng_state(new)


backend_registration._setup_privateuseone_for_python_backend("gpu", Backend())
GPU = torch.device("gpu:0")


class OnGPU(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, values):
        if values.dtype == torch.float64:
            raise TypeError("This device has no float64.")
        layout = values.shape, values.stride(), values.storage_offset()
        tensor = cls._make_wrapper_subclass(cls, *layout, dtype=values.dtype, device=GPU)
        tensor.values_on_cpu = values
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return run(operation, args, kwargs or {})

    def __deepcopy__(self, memo):
        twin = self.detach().clone()
        twin = torch.nn.Parameter(twin) if isinstance(self, torch.nn.Parameter) else twin
        return memo.setdefault(id(self), twin.requires_grad_(self.requires_grad))

    def __repr__(self):
        return f"OnGPU({self.values_on_cpu})"


def in_tf32(values):
    """With 10 bits after the point, as a GPU's fast products have."""
    return (values.contiguous().view(torch.int32) + 0x1000 & ~0x1FFF).view(torch.float32)


def run(operation, args, kwargs):
    kind, target = operation.overloadpacket, kwargs.get("device")
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    from_gpu = any(isinstance(tensor, OnGPU) for tensor in tensors)
    to_gpu = from_gpu if target is None else target.type == GPU.type
    if not from_gpu and not to_gpu:
        return operation(*args, **kwargs)
    state.operations += 1
    if kind == state.out_of_memory_in:
        raise torch.OutOfMemoryError("Out of memory. Tried to allocate 1 TiB")
    mixed = from_gpu and any(tensor.is_cpu and tensor.ndim for tensor in tensors)
    if mixed and not (kind in MAY_MIX and (kind == aten.copy_ or not args[0].is_cpu)):
        raise RuntimeError(f"Expected all tensors of {operation} to be on the same device.")

    plain, keywords = tree_map(lambda leaf: getattr(leaf, "values_on_cpu", leaf), (args, kwargs))
    if kind in PRODUCTS:
        plain = [*plain[:-2], *map(in_tf32, plain[-2:])]
    result = operation(*plain, **keywords | ({"device": "cpu"} if target else {}))
    if not to_gpu or (kind == aten.copy_ and args[0].is_cpu):
        return result
    result = tree_map(lambda leaf: OnGPU(leaf) if torch.is_tensor(leaf) else leaf, result)
    return return_and_correct_aliasing(operation, args, kwargs, result) if from_gpu else result


class MakingTensorsOnGPU(TorchDispatchMode):
    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        return run(operation, args, kwargs or {})


class Generator(torch.Generator):
    def __new__(cls, device=None):
        return super().__new__(cls)


def _by_way_of_the_cpu(make):
    """These two reach a device past the dispatcher."""

    def made(*args, device=None, **keywords):
        return make(*args, **keywords).to(device or "cpu")

    return made


MakingTensorsOnGPU().__enter__()
torch.autograd.set_multithreading_enabled(False)
torch.tensor = _by_way_of_the_cpu(torch.tensor)
OnGPU.new_tensor = lambda self, data: torch.tensor(data, dtype=self.dtype, device=GPU)
torch.Generator = Generator
