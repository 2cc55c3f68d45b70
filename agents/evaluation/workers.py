"""Share tasks among threads and processes. Kernels and programs run free of the GIL.

Each task seeds its players afresh, so it does not matter who does it.
"""

import itertools
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, wait
from contextlib import closing
from queue import SimpleQueue
from threading import Event, Thread
from typing import TypeVar

from agents.evaluation.entrants import Entrant
from agents.players.outside.watched import Failure
from agents.runtime.processes import current_group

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
    waiting: deque[Future[T]] = deque()
    queue: SimpleQueue[tuple[int, Future[T]] | None] = SimpleQueue()

    def serve() -> None:
        for task, future in iter(queue.get, None):
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(work(task, stop))
                except BaseException as error:
                    future.set_exception(error)

    # Unlike an executor's, these threads are daemons: a player that hangs cannot block the exit.
    for _ in range(workers):
        Thread(target=serve, daemon=True).start()
    try:
        while True:
            for task in itertools.islice(unqueued, 4 * workers - len(waiting)):
                waiting.append(Future())
                queue.put((task, waiting[-1]))
            if not waiting:
                return
            while not wait([waiting[0]], _POLL_SECONDS).done:
                for entrant in entrants:
                    entrant.check_clocks()
            yield waiting.popleft().result()
    finally:
        stop.set()
        running = [future for future in waiting if not future.cancel()]
        for _ in range(workers):
            queue.put(None)
        # Let the workers hand their players back, unless they are stuck.
        wait(running, 1)
