import asyncio
from collections import defaultdict

from benchmarks import table as benchmark
from tests.scopa_table.servers import until


def test_the_benchmarks_people_can_sit_down_together_and_play(server, monkeypatch):
    monkeypatch.setattr(benchmark, "THINKING_SECONDS", (0, 0))
    address, times = server.url.removeprefix("http://").rstrip("/"), defaultdict(list)

    async def play():
        table = asyncio.create_task(benchmark.keep_table(address, "scopone", "easy", 4, times))
        await asyncio.to_thread(until, lambda: table.done() or len(times[benchmark.MOVES]) > 8)
        assert not table.done(), table.exception()
        table.cancel()

    asyncio.run(play())
