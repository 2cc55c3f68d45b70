import asyncio
import threading
from contextlib import closing

from scopa_env import Position, Rules
from scopa_table.bots.adviser import Adviser
from tests.scopa_table.servers import PATIENCE


def test_a_hint_overtakes_the_moves_that_wait():
    thinking, all_asked, answered = threading.Event(), threading.Event(), []
    view = Position.from_deck(range(40), Rules()).view(0)

    class Recorder(Adviser):
        def _exchange(self, *question):
            thinking.set()
            all_asked.wait(PATIENCE)
            answered.append(question[-1])

    async def ask(adviser):
        moves = asyncio.gather(*(adviser.choose(view, f"move {n}", PATIENCE) for n in range(3)))
        await asyncio.to_thread(thinking.wait, PATIENCE)
        hint = asyncio.create_task(adviser.hint(view, "hint", PATIENCE))
        await asyncio.sleep(0)
        all_asked.set()
        await asyncio.gather(moves, hint)

    with closing(Recorder()) as adviser:
        asyncio.run(ask(adviser))
    assert answered == ["move 0", "hint", "move 1", "move 2"]
