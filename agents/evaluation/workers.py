"""Share tasks among threads and processes. Kernels and programs run free of the GIL.

Each task seeds its players afresh, so it does not matter who does it.
"""

import itertools
from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from multiprocessing.pool import AsyncResult, ThreadPool
from threading import Event
from typing import TypeVar

from agents.evaluation.entrants import Entrant
from agents.jobs.processes import current_group
from agents.outside.watched import Failure

T = TypeVar("T")
_POLL_SECONDS = 0.1


def in_order(
    work: Callable[[int, Event], T], tasks: range, entrants: Sequence[Entrant], workers: int | None
) -> Generator[T]:
    """Each task's result, in every process. `work` is given an event that says to stop."""
    group = current_group()
    workers = (workers or group.cores()) if all(one.copyable for one in entrants) else 1
    with closing(_here(work, tasks[group.index :: group.size], entrants, workers)) as done:
        for _ in range(0, len(tasks), group.size):
            result, fault, failure = None, None, None
            try:
                result = next(done, None)
            except Failure as caught:
                owner = [one.fields(caught.culprit) for one in entrants].index(True)
                failure, fault = caught, (owner, caught.details)
            for index, (theirs, their_fault) in enumerate(group.gather((result, fault))):
                if failure is not None and index == group.index:
                    raise failure
                if their_fault is not None:
                    owner, details = their_fault
                    raise entrants[owner].failure(**details)
                if theirs is not None:
                    yield theirs


def _here(
    work: Callable[[int, Event], T], tasks: range, entrants: Sequence[Entrant], workers: int
) -> Generator[T]:
    """This process's results in order, while the workers go ahead."""
    stop, unqueued = Event(), iter(tasks)
    waiting: deque[AsyncResult[T]] = deque()
    # This pool's threads are daemons, so a player that never returns cannot block the exit.
    with ThreadPool(workers) as pool:
        try:
            while True:
                for task in itertools.islice(unqueued, 4 * workers - len(waiting)):
                    waiting.append(pool.apply_async(work, (task, stop)))
                if not waiting:
                    return
                while not waiting[0].ready():
                    waiting[0].wait(_POLL_SECONDS)
                    for entrant in entrants:
                        entrant.check_clocks()
                yield waiting.popleft().get()
        finally:
            stop.set()
            # Let the workers hand their players back, unless they are stuck.
            for result in list(waiting)[:workers]:
                result.wait(1 / workers)
