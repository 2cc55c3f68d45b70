"""A group of processes, over torch.distributed. The networks are small, so Gloo serves GPUs too."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import timedelta
from threading import Event, Thread
from typing import Any

import torch
import torch.distributed as dist

# An optimiser imports this. Imported later, it would keep the group in its default arguments,
# and the group's threads would outlive `leave` and may abort the process as it ends.
import torch.distributed.nn

from agents.runtime.processes import LostProcess, ProcessGroup, T
from scopa_env import InputError

# A process that says nothing for so long is given up.
PATIENCE = timedelta(minutes=30)


class _StillWorking:
    """Process 0 says this in place of a value, and the others then ask again."""


@contextmanager
def _in_touch() -> Iterator[None]:
    """Turn the error of a broken connection into LostProcess."""
    try:
        yield
    except RuntimeError as error:
        raise LostProcess from error


class GlooGroup(ProcessGroup):
    """The processes that torchrun started.

    Raises:
        InputError: If they cannot connect.
    """

    def __init__(self) -> None:
        if os.environ.get("MASTER_ADDR") in ("127.0.0.1", "localhost") and sys.platform == "linux":
            # Gloo would listen on the machine's public address even so.
            os.environ.setdefault("GLOO_SOCKET_IFNAME", "lo")
        try:
            dist.init_process_group("gloo", timeout=PATIENCE)
        except (RuntimeError, ValueError) as error:
            raise InputError(
                f"WORLD_SIZE is set, but the processes cannot meet ({str(error).splitlines()[0]}). "
                "Start the job with torchrun, or unset WORLD_SIZE."
            ) from None
        self.index, self.size = dist.get_rank(), dist.get_world_size()
        self.local_index = int(os.environ.get("LOCAL_RANK", 0))
        self.local_size = int(os.environ.get("LOCAL_WORLD_SIZE", 1))

    def _gather(self, value: T) -> list[T]:
        while isinstance((values := self._gather_once(value))[0], _StillWorking):
            pass
        return values

    def _gather_once(self, value: object) -> list[Any]:
        values: list[Any] = [None] * self.size
        with _in_touch():
            dist.all_gather_object(values, value)
        return values

    @contextmanager
    def kept_waiting(self) -> Iterator[None]:
        done = Event()

        def reassure() -> None:
            with suppress(LostProcess):  # The next exchange will find that out too.
                while not done.wait(PATIENCE.total_seconds() / 10):
                    self._gather_once(_StillWorking())

        thread = Thread(target=reassure, daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def average(self, tensors: Sequence[Any]) -> None:
        self._exchange(tensors, lambda flat: dist.all_reduce(flat.div_(self.size)))

    def align(self, tensors: Sequence[Any]) -> None:
        self._exchange(tensors, lambda flat: dist.broadcast(flat, 0))

    @torch.no_grad()
    def _exchange(self, tensors: Sequence[Any], send: Callable[[torch.Tensor], object]) -> None:
        """One message for all the tensors."""
        flat = torch.cat([tensor.reshape(-1) for tensor in tensors]).cpu()
        with _in_touch():
            send(flat)
        parts = flat.to(tensors[0].device).split([tensor.numel() for tensor in tensors])
        for tensor, part in zip(tensors, parts, strict=True):
            tensor.copy_(part.view(tensor.shape))

    def leave(self) -> None:
        dist.destroy_process_group()
