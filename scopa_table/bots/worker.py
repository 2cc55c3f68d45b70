"""Waiting for bots that may hang or fail: a thread with deadlines, and a second try."""

import asyncio
import math
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from itertools import count
from queue import PriorityQueue
from threading import Thread
from typing import Any, TypeVar

from scopa_env.errors import PlayerError
from scopa_table.play.clock import now
from scopa_table.play.limits import log

_LOOK_SECONDS = 0.25
_PARTING_SECONDS = 1
T = TypeVar("T")
_Job = tuple[Callable[[], Any], float, Future[Any]]


class Worker:
    """A thread that does one job at a time.

    `interrupt` ends a job that is over its time. Without one, every `ask` fails until it returns.
    """

    def __init__(self, name: str, interrupt: Callable[[], None] | None = None) -> None:
        self._name, self._interrupt = name, interrupt
        self._jobs: PriorityQueue[tuple[int, int, _Job | None]] = PriorityQueue()
        self._tickets = count()
        self.deadline = math.inf  # of the job in hand, which may put it off
        # An executor's thread would keep the server from ending while it hangs.
        self._thread = Thread(target=self._work, daemon=True)
        self._thread.start()

    def submit(self, job: Callable[[], T], seconds: float, *, urgent: bool = False) -> Future[T]:
        future: Future[T] = Future()
        self._jobs.put((not urgent, next(self._tickets), (job, seconds, future)))
        return future

    async def ask(self, job: Callable[[], T], seconds: float, *, urgent: bool = False) -> T:
        """The seconds count from when the job starts."""
        answer = asyncio.wrap_future(self.submit(job, seconds, urgent=urgent))
        try:
            while not answer.done():
                if now() > self.deadline:
                    if not self._interrupt:
                        raise PlayerError(f"The player {self._name} hangs over a move.")
                    self._interrupt()
                await asyncio.wait([answer], timeout=_LOOK_SECONDS)
            return answer.result()
        finally:
            answer.cancel()

    def close(self) -> None:
        """No further job is started."""
        self._jobs.put((-1, next(self._tickets), None))

    def join(self) -> None:
        """After `close`, give the job in hand a moment to end."""
        self._thread.join(_PARTING_SECONDS)

    def _work(self) -> None:
        while entry := self._jobs.get()[-1]:
            job, seconds, future = entry
            if future.set_running_or_notify_cancel():
                self.deadline = now() + seconds
                try:
                    result = job()
                except Exception as error:
                    self.deadline = math.inf
                    future.set_exception(error)
                else:
                    self.deadline = math.inf
                    future.set_result(result)


async def twice(name: str, ask: Callable[[], Awaitable[T]], seconds: float | None) -> T:
    """Ask, and after a failure ask again. Raises `PlayerError` if both fail or time runs out."""
    try:
        async with asyncio.timeout(seconds):
            try:
                return await ask()
            except PlayerError as error:
                log.error("%s It is asked again.", error)
                return await ask()
    except TimeoutError:
        raise PlayerError(f"The player {name} gave no answer within {seconds:g} s.") from None
