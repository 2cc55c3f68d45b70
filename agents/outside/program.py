"""A program that speaks the protocol, as a player."""

import contextlib
import json
import os
import shlex
import shutil
import signal
import subprocess
import sys
import weakref
from collections.abc import Sequence
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Any, cast

from agents.outside.faults import PlayerError, too_slow
from agents.outside.protocol import MAX_LINE, decode_line, decode_move, encode_view
from scopa_env import InputError, Move, Player, Rules, View
from scopa_env.view import index_of

TIME_LIMIT = 10.0
START_LIMIT = 30.0
_Lines = SimpleQueue[bytes | None]


def _converse(process: subprocess.Popen[bytes], requests: _Lines, replies: _Lines) -> None:
    """Do the writing and reading, either of which a stuck program can block for ever."""
    to_it, from_it = cast(IO[bytes], process.stdin), cast(IO[bytes], process.stdout)
    with contextlib.suppress(OSError), from_it, to_it:
        while (request := requests.get()) is not None:
            to_it.write(request)
            to_it.flush()
            while (line := from_it.readline(MAX_LINE + 1)) and not line.strip():
                pass
            replies.put(line)
    replies.put(None)


def _stop(process: subprocess.Popen[bytes], requests: _Lines) -> None:
    """End the program's input, give it a moment, and then end it and what it started."""
    requests.put(None)
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(0.5)
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


class Program(Player):
    """The program starts with the first request, and again after a failure or `close`."""

    batch_size = 1

    def __init__(self, command: Sequence[str], environment: dict[str, str] | None = None) -> None:
        self.command = list(command)
        self.time_limit, self.start_limit = TIME_LIMIT, START_LIMIT
        self._environment = environment
        self._stop: weakref.finalize[..., Any] | None = None

    def _start(self) -> None:
        try:
            self._process = subprocess.Popen(
                self.command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=self._environment,
                start_new_session=True,
            )
        except OSError as error:
            raise PlayerError(f"It cannot be started ({error.strerror}).") from None
        self._requests, self._replies = _Lines(), _Lines()
        lines = (self._process, self._requests, self._replies)
        Thread(target=_converse, args=lines, daemon=True).start()
        self._stop = weakref.finalize(self, _stop, self._process, self._requests)

    def _ask(self, request: dict[str, Any]) -> Any:
        limit = self.time_limit
        if self._stop is None:
            self._start()
            limit += self.start_limit
        self._requests.put(json.dumps(request).encode() + b"\n")
        try:
            line = self._replies.get(timeout=limit)
        except Empty:
            raise PlayerError(too_slow(limit)) from None
        if not line:
            self.close()
            raise PlayerError(f"It ended with exit status {self._process.returncode}.")
        reply = decode_line(line)
        if isinstance(reply, dict) and "error" in reply:
            raise PlayerError(str(reply["error"]))
        return reply

    def choose(self, view: View) -> Move:
        try:
            # 32 bits fit the numbers of every language.
            move = decode_move(self._ask(encode_view(view, self.roll() >> 32)))
            return view.legal_moves[index_of(move, view.legal_moves)]
        except BaseException:
            # A late answer must not be taken for the next request's.
            self.close()
            raise

    def close(self) -> None:
        stop, self._stop = self._stop, None
        if stop is not None:
            stop()


class Hosted(Program):
    """A named player in a Python process of its own, where its crash or hang harms nothing."""

    def __init__(self, name: str, rules: Rules) -> None:
        path = os.pathsep.join(folder or str(Path.cwd()) for folder in sys.path)
        command = [sys.executable, "-P", "-m", "agents.cli.bot", name, "--game", rules.game]
        super().__init__(command, {**os.environ, "PYTHONPATH": path})


def load_program(argument: str | None, rules: Rules) -> Program:
    try:
        command = shlex.split(argument or "", posix=os.name != "nt")
    except ValueError as error:
        raise InputError(f"Cannot split the command {argument!r}: {error}.") from None
    if not command:
        raise InputError("Name the program, as in cmd:node bot.js.")
    command = [os.path.expanduser(word) for word in command]  # noqa: PTH111
    # A virtual environment's commands are found even if it is not activated.
    program = shutil.which(command[0]) or shutil.which(command[0], path=Path(sys.executable).parent)
    if program is None:
        raise InputError(
            f"There is no program {command[0]!r}. Check its path, and that it can run."
        )
    return Program([program, *command[1:]])
