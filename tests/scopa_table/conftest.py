from contextlib import ExitStack, closing

import pytest

from scopa_table.bots.roster import Bots
from tests.scopa_table.servers import Clock, Server
from tests.scopa_table.visitors import Visitor


@pytest.fixture(scope="session")
def bots():
    with closing(Bots()) as bots:
        yield bots


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr("scopa_table.play.clock.time", clock)
    return clock


@pytest.fixture
def opened():
    """Keeps something open until the test ends."""
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def serve(bots, opened):
    return lambda folder="data", bots=bots, **limits: opened(Server(folder, bots, **limits))


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture
def visit(opened):
    return lambda server, token=None, **headers: opened(Visitor(server.url, token, **headers))
