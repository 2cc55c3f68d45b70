"""Real servers on loopback: on a thread, where tests set limits and decks, or as the command."""

import asyncio
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from scopa_env import parse_cards
from scopa_table.play import clock
from scopa_table.play.limits import Limits
from scopa_table.storage import database
from scopa_table.storage.store import Store
from scopa_table.web.caretaker import Caretaker
from scopa_table.web.hall import Hall
from scopa_table.web.server import listen, make_server
from tests.helpers import deck_with

# Only ever spent by a test that fails. It covers compiling on a slow machine.
PATIENCE = 180
# Tests play faster than any person.
UNHURRIED = {"messages_a_second": 1e6, "message_burst": 10**6}
# Seat 0 holds 7C 5S 10D and seat 1 holds 9B 2C 8D, with 1D 6C 3S 4B on the table.
TWO_WAYS = "7C 5S 10D 9B 2C 8D 1D 6C 3S 4B"
DAY = "2030-05-17"
HOUR, A_DAY = 3600, 24 * 3600


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Clock:
    """The server's. It starts at noon of DAY, so that no test meets midnight unasked."""

    def __init__(self):
        self.ahead, self._start = 0, time.monotonic()

    def monotonic(self):
        return time.monotonic() - self._start + self.ahead

    def time(self):
        return datetime.fromisoformat(f"{DAY}T12:00Z").timestamp() + self.monotonic()


class Server:
    def __init__(self, folder, bots, **limits):
        self.folder = Path(folder)
        self._listener = listen("127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}/"
        ready = Future()
        arguments = (bots, Limits(**UNHURRIED | limits), ready)
        self._thread = threading.Thread(target=self._run, args=arguments, daemon=True)
        self._thread.start()
        self.hall, self._server = ready.result(PATIENCE)
        until(lambda: self._server.started)

    def _run(self, bots, limits, ready):
        try:
            with self._listener, database.writing(self.folder) as connection:
                hall = Hall(Store(connection), bots, limits)
                server = make_server(hall)
                ready.set_result((hall, server))
                asyncio.run(self._serve(server))
        except Exception as error:
            ready.set_exception(error)

    async def _serve(self, server):
        self._loop = asyncio.get_running_loop()
        await server.serve([self._listener])

    def _do(self, deed):
        async def on_the_loop():
            deed()

        asyncio.run_coroutine_threadsafe(on_the_loop(), self._loop).result(PATIENCE)

    def pass_time(self, seconds):
        """Move the clock, and let the server notice."""

        def move():
            caretaker = Caretaker(self.hall)
            clock.time.ahead += seconds
            caretaker.do_round()
            for room in self.hall.rooms.values():
                self.hall.refresh(room)

        self._do(move)

    def play_out(self, *visitors):
        """Finish the match at their table in one step."""

        def finish():
            table = self.hall.rooms[identity].table
            while table.stage != "over":
                if table.stage == "scored":
                    table = self.hall.dealer.dealt(table)
                match = table.match
                table = replace(table, match=match.play(match.position.legal_moves[0]))
            self.hall.commit(table)

        identity = visitors[0].catch_up()["id"]
        self._do(finish)
        for visitor in visitors:
            visitor.catch_up()

    def cut_off(self, *visitors):
        """Close their connections, and wait until the server knows."""
        left = len(self.hall.audience.clients) - len(visitors)
        for visitor in visitors:
            visitor.close()
        until(lambda: len(self.hall.audience.clients) == left)
        self.pass_time(0)

    def stack(self, front):
        """Deal these cards first in the next deal, and shuffle again after it."""

        def deck(*_):
            del self.hall.dealer.deck
            return parse_cards(deck_with(front))

        self.hall.dealer.deck = deck

    def close(self):
        self._server.should_exit = True
        self._thread.join(PATIENCE)


@contextmanager
def command(*arguments):
    """The process of scopa-table, and its address."""
    words = [sys.executable, "-m", "scopa_table", "--port", "0", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(words, **pipes) as process:
        try:
            found = next(filter(None, (re.search(r"http://\S+", s) for s in process.stdout)), None)
            assert found, process.stderr.read()
            yield process, found[0]
        finally:
            process.kill()


@contextmanager
def stored(folder):
    """What a server has written, read as another program would."""
    with database.reading(Path(folder)) as connection:
        yield Store(connection)
