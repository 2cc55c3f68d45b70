"""The processes that work on one job: this one, its helpers, or all that torchrun started.

Only the commands join torchrun. A function that is called inside someone else's distributed job
therefore never waits for processes that do not call it.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

from scopa_env import InputError
from scopa_env.internal import cores

T = TypeVar("T")


class LostProcess(InputError):
    def __init__(self, *_: object) -> None:
        super().__init__(
            "Another process has stopped; its own message, if it left one, says why. "
            "A job that had started goes on with resume= and its folder."
        )


class ProcessGroup:
    """A group of one. Process 0 alone reads and writes the job's folder, and prints."""

    index, size = 0, 1

    def __init__(self, local_index: int = 0, local_size: int = 1) -> None:
        """The process's place among those that share its machine, for any job."""
        self.local_index, self.local_size = local_index, local_size

    def gather(self, value: T) -> list[T]:
        """Every process's value, in every process."""
        return [value]

    def share(self, value: T | None) -> T:
        """Process 0's value."""
        shared = self.gather(None if self.index else value)[0]
        assert shared is not None
        return shared

    def average(self, tensors: Sequence[Any]) -> None:
        """Replace each tensor by its mean over the processes."""

    def align(self, tensors: Sequence[Any]) -> None:
        """Replace each tensor by process 0's."""

    @contextmanager
    def kept_waiting(self) -> Iterator[None]:
        """Around long work of process 0 alone, which the others must not take for silence."""
        yield

    def leave(self) -> None:
        """Part from the other processes."""

    def cores(self) -> int:
        """This process's share of its machine."""
        return max(cores() // self.local_size, 1)


_ALONE = ProcessGroup()
_group = ContextVar("group", default=_ALONE)


def current_group() -> ProcessGroup:
    return _group.get()


@contextmanager
def working_in(group: ProcessGroup) -> Iterator[None]:
    token = _group.set(group)
    try:
        yield
    finally:
        _group.reset(token)
        group.leave()
