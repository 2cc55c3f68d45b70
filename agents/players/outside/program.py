"""A program that speaks the protocol as a player, and the name `cmd:`."""

import contextlib
import json
import math
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
import warnings
import weakref
from collections.abc import Sequence
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import IO, Any, Self, cast

import numpy as np

from agents.players.outside.protocol import (
    MAX_LINE,
    decode_line,
    decode_move,
    decode_numbers,
    encode_view,
)
from agents.players.outside.watched import RAISE_LIMIT, too_slow
from scopa_env import CARDS, InputError, Move, Player, Rules, View, Views, require_turn
from scopa_env.arrays import Doubles, Ints
from scopa_env.errors import PlayerError
from scopa_env.pickling import Data
from scopa_env.players import PickledPlayer, not_offered

TIME_LIMIT = 10.0
START_LIMIT = 30.0
# After its input has ended, a program has so many seconds to save its data and exit.
EXIT_LIMIT = 5.0
_POLL_SECONDS = 0.1
_Lines = SimpleQueue[bytes | None]


class _Running:
    """A program's process. A thread does the writing and reading, which can block for ever."""

    def __init__(self, command: list[str], environment: dict[str, str] | None) -> None:
        try:
            # In a group of its own, the program is spared the user's Ctrl-C, and can end in order.
            self.process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environment,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError as error:
            raise PlayerError(f"It cannot be started ({error.strerror}).") from None
        self.requests, self.replies = _Lines(), _Lines()
        self._name, self._deadline, self.hung = " ".join(command), math.inf, False
        self.inherited = False
        _RUNNING.add(self)
        Thread(target=self._converse, daemon=True).start()

    def disown(self) -> None:
        """In a forked child, let go of the pipes, so that the parent alone can close them."""
        self.inherited = True
        with Path(os.devnull).open("r+b") as nothing:
            for pipe in (self.process.stdin, self.process.stdout):
                if pipe is not None and not pipe.closed:
                    os.dup2(nothing.fileno(), pipe.fileno())

    def reply(self, limit: float) -> bytes | None:
        """The next line, or None if the program has ended. Raises Empty after `limit` seconds.

        A child of the program may keep the pipe open. After a launcher's clean exit, such a child
        may also be the one that answers.
        """
        deadline = time.monotonic() + limit
        while True:
            status, left = self.process.poll(), deadline - time.monotonic()
            try:
                return self.replies.get(timeout=min(max(left, 0), _POLL_SECONDS))
            except Empty:
                if status or (status == 0 and left <= 0):
                    return None
                if left <= 0:
                    raise

    def _converse(self) -> None:
        to_it, from_it = cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)
        with contextlib.suppress(OSError), from_it:
            with to_it:
                while (request := self.requests.get()) is not None:
                    to_it.write(request)
                    to_it.flush()
                    while (line := from_it.readline(MAX_LINE + 1)) and not line.strip():
                        pass
                    self.replies.put(line)
            # A farewell written to a closed pipe would kill the program before it had saved.
            while from_it.read(MAX_LINE):
                pass
        self.replies.put(None)

    def end_input(self) -> None:
        seconds = 0 if self.hung else EXIT_LIMIT  # A program that hangs would not notice the end.
        self._deadline = min(self._deadline, time.monotonic() + seconds)
        self.requests.put(None)

    def stop(self) -> None:
        """End the program's input, give it its time, and then end it and what it started."""
        if self.inherited:
            return
        self.end_input()
        try:
            self.process.wait(max(self._deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            if not self.hung:
                warnings.warn(
                    f"{self._name} was still running {EXIT_LIMIT:g} s after its input ended, and "
                    "was killed. If it saves data on exit, let it save sooner.",
                    stacklevel=1,
                )
        finally:
            with contextlib.suppress(OSError):
                if sys.platform == "win32":
                    self.process.kill()
                else:
                    os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


_RUNNING = weakref.WeakSet[_Running]()


def _disown_all() -> None:
    for running in _RUNNING:
        running.disown()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown_all)


class Program(PickledPlayer):
    """A player that asks a program for its moves, in JSON lines on its standard input and output.

    The program starts with the first request, and again after a failure, `close` or a fork. A
    copy of this player starts a process of its own.

    Args:
        command: The program and its arguments.
        environment: Its environment variables. By default, those of this process.

    Attributes:
        time_limit: The seconds for one answer.
        start_limit: Further seconds for the first.
    """

    public_name = "agents.players.outside.Program"
    batch_size = 1
    if_too_slow = RAISE_LIMIT
    _running: _Running
    _states_probabilities = True  # until an answer lacks them

    def __init__(self, command: Sequence[str], environment: dict[str, str] | None = None) -> None:
        self.command = list(command)
        self.time_limit, self.start_limit = TIME_LIMIT, START_LIMIT
        self._environment = environment
        self._stop: weakref.finalize[..., Any] | None = None

    def keywords(self) -> Data:
        return {"command": self.command, "environment": self._environment}

    def to_data(self) -> Data:
        return super().to_data() | {"limits": (self.time_limit, self.start_limit)}

    @classmethod
    def from_data(cls, data: Data, version: int) -> Self:
        program = super().from_data(data, version)
        program.time_limit, program.start_limit = data["limits"]
        return program

    def _ask(self, request: dict[str, Any]) -> Any:
        limit = self.time_limit
        if self._stop is None or self._running.inherited:
            self._running = _Running(self.command, self._environment)
            self._stop = weakref.finalize(self, self._running.stop)
            limit += self.start_limit
        self._running.requests.put(json.dumps(request).encode() + b"\n")
        try:
            line = self._running.reply(limit)
        except Empty:
            self._running.hung = True
            raise PlayerError(too_slow(limit, self.if_too_slow)) from None
        if not line:
            self.close()
            raise PlayerError(f"It ended with exit status {self._running.process.returncode}.")
        reply = decode_line(line)
        if isinstance(reply, dict) and "error" in reply:
            raise PlayerError(str(reply["error"]))
        return reply

    def end_input(self) -> None:
        """Close the program's input without waiting, so that several can exit at the same time."""
        if self._stop is not None and not self._running.inherited:
            self._running.end_input()

    def _consult(self, view: View, want: str | None = None) -> tuple[int, dict[str, Any]]:
        """The index of the program's move, and its whole answer."""
        require_turn(view)
        # 32 bits fit the numbers of every language.
        request = encode_view(view, self.roll() >> 32) | ({"want": [want]} if want else {})
        try:
            answer = self._ask(request)
            return view.index_of(decode_move(answer)), answer
        except BaseException:
            # A late answer must not be taken for the next request's.
            self.close()
            raise

    def choose(self, view: View) -> Move:
        return view.legal_moves[self._consult(view)[0]]

    def choose_batch(self, views: Views) -> Ints:
        return Player.choose_batch(self, views)

    def probabilities(self, views: Views) -> Doubles:
        parts = [np.empty(0)]
        for view in Views.of(views):
            choice, answer = self._consult(view, "probabilities")
            stated = decode_numbers(answer, "probabilities", (len(view.legal_moves),))
            if stated is None or answer.get("sampled"):
                self._states_probabilities = False
            parts.append(
                1.0 * (np.arange(len(view.legal_moves)) == choice) if stated is None else stated
            )
        return np.concatenate(parts)

    def probabilities_are_exact(self) -> bool:
        return self._states_probabilities

    def values_batch(self, views: Views) -> Doubles:
        each = (self._wanted(view, "values", (len(view.legal_moves),)) for view in views)
        return np.concatenate([np.empty(0), *each])

    def belief_batch(self, views: Views) -> Doubles:
        shape = CARDS, views.rules.seats + 1
        return np.reshape([self._wanted(view, "belief", shape) for view in views], (-1, *shape))

    def _wanted(self, view: View, key: str, shape: tuple[int, ...]) -> Doubles:
        if (numbers := decode_numbers(self._consult(view, key)[1], key, shape)) is None:
            raise not_offered("This program", key)
        return numbers

    def close(self) -> None:
        if self._stop is not None:
            try:
                # Not through the finaliser: a second thread that closes must wait for the end too.
                self._running.stop()
            finally:
                if stop := self._stop:
                    stop.detach()
                self._stop = None


class Hosted(Program):
    """A named player in a Python process of its own, where its crash or hang harms nothing."""

    public_name = Program.public_name

    def __init__(self, name: str, rules: Rules) -> None:
        path = os.pathsep.join(folder or str(Path.cwd()) for folder in sys.path)
        command = [sys.executable, "-P", "-m", "agents.cli.bot", name, "--game", rules.game]
        super().__init__(command, {**os.environ, "PYTHONPATH": path})


def split_command(text: str, *, windows: bool) -> list[str]:
    """A command line as its words, by the quoting rules of a POSIX shell or of Windows."""
    lexer = shlex.shlex(text, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if windows:
        # A backslash parts folders there, and an apostrophe inside a word is part of a name.
        lexer.escape = ""
        lexer.quotes = "\"'" if re.search(r"(^|\s)'", text) else '"'
    return list(lexer)


def load_program(argument: str | None, rules: Rules) -> Program:
    """The entry point of `cmd:COMMAND`. Raises `InputError` if there is no such program."""
    try:
        command = split_command(argument or "", windows=os.name == "nt")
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
