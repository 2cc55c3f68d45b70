"""Moves, hints and reviews from a level that searches, in a process of its own.

A search runs so much Python that on a thread it would hold the GIL against the event loop.
The process ends when its input closes, so it never outlives the server.
"""

import math
import os
import pickle
import subprocess
import sys
from concurrent.futures import Future
from contextlib import suppress
from functools import cache, partial
from typing import Any, cast

from threadpoolctl import threadpool_limits

from agents.analysis.asking import UNITS
from agents.analysis.review import DECIDED, Turn, Verdict, judge, turns
from scopa_env import Move, View
from scopa_env.errors import PlayerError
from scopa_env.players import load
from scopa_table.bots.worker import Worker, twice
from scopa_table.play.clock import now
from scopa_table.play.display import card_names, describe_move, hand_of
from scopa_table.play.table import Table

# More time for a process's first question about a level and a game, which may have to compile.
_START_SECONDS = 180
# A review is the last to get the processor.
_JUDGING_SECONDS = 60


class Adviser:
    """Answers one question at a time, or raises PlayerError.

    Its process starts at the first question, and again after it has died or was killed for hanging.
    """

    def __init__(self, niceness: int = 0, name: str = "master") -> None:
        self.name, self._niceness = name, niceness
        self._worker = Worker(name, interrupt=self._kill)
        self._process: subprocess.Popen[bytes] | None = None
        self._loaded: set[tuple[str, str]] = set()  # levels and games, in that process

    async def choose(self, view: View, seed: int, seconds: float, level: str | None = None) -> Move:
        job = partial(self._exchange, level or self.name, view.rules.game, "choose", view, seed)
        return cast(Move, await self._worker.ask(job, seconds))

    async def hint(self, view: View, seed: int, seconds: float) -> Move:
        """It overtakes the moves that wait."""
        job = partial(self._exchange, self.name, view.rules.game, "choose", view, seed)
        return cast(Move, await self._worker.ask(job, seconds, urgent=True))

    async def judge(self, turn: Turn) -> Verdict:
        job = partial(self._exchange, self.name, turn.position.rules.game, turn)
        return cast(Verdict, await self._worker.ask(job, _JUDGING_SECONDS))

    def warm_up(self, view: View, level: str | None = None) -> Future[object]:
        """Start the process. The future is done once that is ready for such a view."""
        job = partial(self._exchange, level or self.name, view.rules.game, "values", view, 0)
        return self._worker.submit(job, math.inf)

    def close(self) -> None:
        self._worker.close()
        self._kill()
        self._worker.join()
        self._stop()

    def _kill(self) -> None:
        if process := self._process:
            process.kill()

    def _exchange(self, level: str, game: str, *question: object) -> object:
        if (level, game) not in self._loaded:
            self._worker.deadline += _START_SECONDS
        try:
            process = self._process = self._process or self._start()
            assert process.stdin
            assert process.stdout
            pickle.dump((level, game, *question), process.stdin)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self._stop()
            fault = "hung and was killed" if now() > self._worker.deadline else f"failed ({error})"
            raise PlayerError(f"The process of {self.name} {fault}.") from None
        self._loaded.add((level, game))
        return answer

    def _start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(self._niceness)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
            # Ctrl-C is for the server alone. In a session of its own, Linux ignores its niceness.
            process_group=0,
        )

    def _stop(self) -> None:
        process, self._process, self._loaded = self._process, None, set()
        if process:
            with suppress(OSError), process:
                process.kill()


def _shown(verdict: Verdict) -> dict[str, Any]:
    return {
        "deal": verdict.deal,
        "play": verdict.play,
        "hand": hand_of(verdict.view),
        "table": card_names(verdict.view.table),
        "played": describe_move(verdict.move) | {"chance": verdict.value, "margin": verdict.margin},
        "better": describe_move(verdict.best)
        | {"chance": verdict.best_value, "margin": verdict.best_margin},
    }


async def review(adviser: Adviser, table: Table, browser: str) -> dict[str, Any]:
    """One person's mistakes in a match. Moves are sent one by one, so that reviews take turns."""
    own = table.turns_of(browser)
    verdicts = [
        await twice(adviser.name, partial(adviser.judge, turn), None)
        for number, turn in enumerate(turns(table.record()))
        if number in own and not turn.forced
    ]
    return {
        "choices": len(verdicts),
        "moves": [_shown(verdict) for verdict in verdicts if verdict.mistake],
        "mistake": {
            "chance": UNITS["match"].mistake,
            "decided": DECIDED,
            "points": UNITS["deal"].mistake,
        },
    }


def _answer_questions(niceness: int) -> None:
    if sys.platform != "win32":
        os.nice(niceness)
    player_of = cache(load)
    with suppress(EOFError, BrokenPipeError), open(1, "wb", buffering=0) as answers:
        while True:
            match pickle.load(sys.stdin.buffer):
                case [level, game, Turn() as turn]:
                    answer = judge(player_of(level, game), turn)
                case [level, game, method, view, seed]:
                    player = player_of(level, game)
                    player.reseed(seed)
                    answer = getattr(player, method)(view)
            answers.write(pickle.dumps(answer))


if __name__ == "__main__":
    with threadpool_limits(1):
        _answer_questions(int(sys.argv[1]))
