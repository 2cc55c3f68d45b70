"""The processes that work on one job: just this one, or all that torchrun started.

Only the commands join a team. A function that is called inside someone else's distributed job
therefore never waits for ranks that do not call it.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from scopa_env import InputError
from scopa_env.threads import cores

T = TypeVar("T")


class LostRank(InputError):
    def __init__(self) -> None:
        super().__init__(
            "Another rank has stopped; its own message, if it left one, says why. "
            "A job that had started goes on with resume= and its folder."
        )


class Team:
    """A team of one. Rank 0 alone reads and writes the job's folder, and prints."""

    rank, size = 0, 1
    local_rank, local_size = 0, 1

    def gather(self, value: T) -> list[T]:
        """Every rank's value, on every rank."""
        return [value]

    def share(self, value: T | None) -> T:
        """Rank 0's value."""
        shared = self.gather(None if self.rank else value)[0]
        assert shared is not None
        return shared

    def average(self, tensors: Sequence[Any]) -> None:
        """Replace each tensor by its mean over the ranks."""

    def align(self, tensors: Sequence[Any]) -> None:
        """Replace each tensor by rank 0's."""

    def cores(self) -> int:
        """This rank's share of its machine."""
        return max(cores() // self.local_size, 1)


_teams = [Team()]


def current_team() -> Team:
    return _teams[-1]


@contextmanager
def joined_team() -> Iterator[None]:
    """Work with the other ranks, if a launcher started any."""
    if os.environ.get("WORLD_SIZE", "1") == "1" or "RANK" not in os.environ:
        yield
        return
    from agents.distributed import TorchTeam

    _teams.append(team := TorchTeam())
    try:
        yield
    finally:
        _teams.pop()
        team.leave()
