"""How soon scopa-table acknowledges moves, with many tables played at a brisk human pace.

python -m benchmarks.table --tables 200 --seconds 300

It starts a server of its own on loopback, and the players share the machine with it.
"""

import argparse
import asyncio
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack
from itertools import cycle, islice
from typing import Any

import numpy as np
from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Origin

from scopa_table.play.table import LEVELS, new_token
from scopa_table.web.app import COOKIE

# The game, the bots' level and the number of people, for each ten tables.
MIX = [
    *((game, level, 1) for game in ("scopa", "scopone") for level in LEVELS),
    ("scopa", "medium", 2),
    ("scopone", "medium", 4),
]
THINKING_SECONDS = (1, 3)
HINTED_MOVES = 0.05
PROMISED_MS = 100

Times = dict[str, list[float]]
MOVES = "move acknowledged"


class Person:
    def __init__(self, name: str, socket: ClientConnection, times: Times) -> None:
        self._name, self._socket, self._times = name, socket, times
        self.table: Any = None

    async def receive(self) -> Any:
        message = json.loads(await self._socket.recv())
        if message["type"] == "refused":
            raise RuntimeError(f"The server refused a message: {message['reason']}.")
        self.table = message.get("table", self.table)
        return message

    async def send(self, kind: str, **fields: object) -> None:
        await self._socket.send(json.dumps({"type": kind, **fields}))

    async def take_seat(self, kind: str, **fields: object) -> None:
        old = self.table and self.table["id"]
        await self.send(kind, name=self._name, **fields)
        while not self.table or self.table["id"] == old:
            await self.receive()

    async def _ask(self, kind: str) -> None:
        started = time.perf_counter()
        await self.send(kind)
        while (await self.receive())["type"] != kind:
            pass
        self._times[kind].append(time.perf_counter() - started)

    async def _move(self) -> None:
        await asyncio.sleep(random.uniform(*THINKING_SECONDS))
        if self.table["hints"] and random.random() < HINTED_MOVES:
            await self._ask("hint")
        turn, (card, ways) = self.table["turn"], random.choice(list(self.table["ways"].items()))
        started = time.perf_counter()
        await self.send("play", turn=turn, card=card, taken=ways[0])
        while self.table["turn"] == turn:
            await self.receive()
        self._times[MOVES].append(time.perf_counter() - started)
        next_seat = self.table["to_move"]
        if next_seat is not None and self.table["seats"][next_seat]["bot"]:
            await self.receive()
            self._times[f"answer of {self.table['bot']}"].append(time.perf_counter() - started)

    async def play_match(self) -> None:
        while (table := self.table)["stage"] != "over":
            if table.get("ways"):
                await self._move()
            elif table["stage"] == "scored":
                await asyncio.sleep(random.uniform(*THINKING_SECONDS))
                await self.send("next")
                while self.table["stage"] == "scored":
                    await self.receive()
            else:
                await self.receive()
        # It is not waited for, so that the table stays in play while the reviewer works.
        await self.send("review")
        await asyncio.sleep(random.uniform(*THINKING_SECONDS))


async def keep_table(address: str, game: str, bot: str, size: int, times: Times) -> None:
    await asyncio.sleep(random.uniform(0, max(THINKING_SECONDS)))
    async with AsyncExitStack() as stack:
        sockets = [
            await stack.enter_async_context(
                connect(
                    f"ws://{address}/socket",
                    origin=Origin(f"http://{address}"),
                    additional_headers={"Cookie": f"{COOKIE}={new_token()}"},
                    proxy=None,
                )
            )
            for _ in range(size)
        ]
        people = [Person(f"Guest {n}", socket, times) for n, socket in enumerate(sockets)]
        while True:
            await people[0].take_seat("private", game=game, bot=bot)
            for guest in people[1:]:
                await guest.take_seat("join", invite=people[0].table["invite"])
            await people[0].send("start")
            await asyncio.gather(*(person.play_match() for person in people))


async def measure(address: str, tables: int, seconds: float) -> Times:
    times: Times = defaultdict(list)
    kinds = islice(cycle(MIX), tables)
    tasks = [asyncio.create_task(keep_table(address, *kind, times)) for kind in kinds]
    failed, _ = await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_EXCEPTION)
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    for task in failed:
        task.result()
    return times


def report(times: Times) -> None:
    print(f"{'milliseconds':20}" + "".join(f"{t:>10}" for t in ("count", "median", "99%", "most")))
    for name, seconds in sorted(times.items(), reverse=True):
        figures = 1000 * np.percentile(seconds, [50, 99, 100])
        print(f"{name:20}{len(seconds):10,}" + "".join(f"{value:10,.1f}" for value in figures))
    if times[MOVES]:
        share = np.mean(1000 * np.array(times[MOVES]) <= PROMISED_MS)
        print(f"{share:.2%} of moves were acknowledged within {PROMISED_MS} ms.")


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure scopa-table under load, on loopback.")
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--seconds", type=float, default=300)
    arguments = parser.parse_args()
    if arguments.tables < 1 or arguments.seconds <= 0:
        parser.error("--tables and --seconds must be above 0")
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "scopa_table", "--port", "0", "--data", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                lines = (re.search(r"http://(\S+)/", line) for line in server.stdout or ())
                found = next(filter(None, lines), None) or sys.exit("The server did not start.")
                report(asyncio.run(measure(found[1], arguments.tables, arguments.seconds)))
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
