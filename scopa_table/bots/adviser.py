"""A level that searches, in a process of its own.

Its search runs so much Python that on a thread it would keep the interpreter from the event loop.
The process ends when its input closes, so it never outlives the server.
"""

import asyncio
import logging
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import cast

from threadpoolctl import threadpool_limits

from agents.analysis.review import Turn, Verdict, judge
from scopa_env import Move, View
from scopa_env.internal import load

_RETRY_SECONDS = 1
_log = logging.getLogger(__name__)


class Adviser:
    """Answers one question at a time. Its process starts at the first, and again if it dies."""

    def __init__(self, niceness: int = 0, name: str = "master") -> None:
        self._name, self._niceness = name, niceness
        # Bots' moves leave the lobby for the thread one at a time, so a hint overtakes them.
        self._lobby, self._thread = ThreadPoolExecutor(1), ThreadPoolExecutor(1)
        self._process: subprocess.Popen[bytes] | None = None

    async def choose(self, view: View, seed: int, level: str | None = None) -> Move:
        question = level or self._name, "choose", view, seed
        return cast(Move, await self._ask(self._lobby, self._in_turn, question))

    async def hint(self, view: View, seed: int) -> Move:
        question = self._name, "choose", view, seed
        return cast(Move, await self._ask(self._thread, self._exchange, question))

    async def judge(self, turn: Turn) -> Verdict:
        return cast(Verdict, await self._ask(self._thread, self._exchange, (self._name, turn)))

    def warm_up(self, view: View) -> Future[object]:
        """Start the process. The future is done once that is ready for such a view."""
        return self._thread.submit(self._exchange, (self._name, "values", view, 0))

    def close(self) -> None:
        for queue in self._lobby, self._thread:
            queue.shutdown(wait=False, cancel_futures=True)
        if process := self._process:
            process.kill()
        self._thread.shutdown()
        self._stop()

    async def _ask(self, queue: Executor, put: Callable[[object], object], what: object) -> object:
        while True:
            try:
                return await asyncio.wrap_future(queue.submit(put, what))
            except (OSError, EOFError, pickle.UnpicklingError) as error:
                _log.error("The process of %s failed (%s). It is started again.", self._name, error)
                await asyncio.sleep(_RETRY_SECONDS)

    def _in_turn(self, question: object) -> object:
        return self._thread.submit(self._exchange, question).result()

    def _exchange(self, question: object) -> object:
        process = self._process = self._process or subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(self._niceness)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            # Ctrl-C is for the server alone. In a session of its own, Linux ignores its niceness.
            process_group=0,
        )
        assert process.stdin
        assert process.stdout
        try:
            pickle.dump(question, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except Exception:
            self._stop()
            raise

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.kill()


def _answer_questions(niceness: int) -> None:
    if sys.platform != "win32":
        os.nice(niceness)
    player_of = cache(load)
    with suppress(EOFError, BrokenPipeError), open(1, "wb", buffering=0) as answers:
        while True:
            match pickle.load(sys.stdin.buffer):
                case [name, Turn() as turn]:
                    answer = judge(player_of(name, turn.position.rules.game), turn)
                case [name, method, view, seed]:
                    player = player_of(name, view.rules.game)
                    player.reseed(seed)
                    answer = getattr(player, method)(view)
            answers.write(pickle.dumps(answer))


if __name__ == "__main__":
    with threadpool_limits(1):
        _answer_questions(int(sys.argv[1]))
