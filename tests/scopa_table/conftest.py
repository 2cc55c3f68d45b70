from contextlib import ExitStack, closing

import pytest

from scopa_table.bots.roster import Bots
from scopa_table.web import dispatch, hall, seating
from tests.scopa_table.servers import DAY, Server
from tests.scopa_table.visitors import Visitor


@pytest.fixture(scope="session")
def bots():
    with closing(Bots()) as bots:
        yield bots


@pytest.fixture(autouse=True)
def calendar(monkeypatch):
    """Today and yesterday, so that no test meets midnight."""
    days = [DAY, "2030-05-16"]
    for module in (dispatch, hall, seating):
        monkeypatch.setattr(module, "utc_day", lambda ago=0: days[ago])
    return days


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
