import re
from dataclasses import astuple

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from scopa_table.play import limits
from scopa_table.play.limits import FORMER_PEOPLE, MESSAGE_BYTES, NICKNAME_LETTERS, Limits
from scopa_table.play.table import new_token
from scopa_table.web.app import COOKIE
from scopa_table.web.client import Client
from tests.helpers import ROOT
from tests.scopa_table.servers import HOUR, PATIENCE, stored, until
from tests.scopa_table.visitors import open_socket

# As a reverse proxy on this machine names a visitor. The address is reserved for examples.
FROM_AFAR = {"X-Forwarded-For": "192.0.2.1"}


def closing_frame(socket):
    try:
        while True:
            socket.recv(PATIENCE)
    except ConnectionClosed as closed:
        return closed.rcvd


def get(url, **headers):
    return httpx.get(url, headers=headers, trust_env=False, timeout=PATIENCE)


def test_the_page_gives_each_browser_its_own_token_once(server):
    first, second = get(server.url), get(server.url)
    token = first.cookies[COOKIE]
    assert len(token) == 32
    assert token != second.cookies[COOKIE]
    assert "HttpOnly" in first.headers["set-cookie"]
    again = get(server.url, Cookie=f"{COOKIE}={token}", **{"X-Forwarded-Proto": "https"})
    assert f"{COOKIE}={token};" in again.headers["set-cookie"]
    assert "Secure" in again.headers["set-cookie"]


def test_only_the_pages_files_are_served(server):
    page = get(server.url)
    assert "default-src 'none'" in page.headers["content-security-policy"]
    names = re.findall(r'(?:href|src)="(.*?)"', page.text)
    assert names
    for name in names:
        assert get(server.url + name).status_code == 200
    card = get(f"{server.url}cards/7D.svg")
    assert get(str(card.url), **{"If-None-Match": card.headers["etag"]}).status_code == 304
    for name in ("app.py", "..%2Fapp.py", "table.sqlite", "cards/11D.svg"):
        assert get(server.url + name).status_code == 404


@pytest.mark.parametrize("origin", ["http://example.org", "http://127.0.0.1:1", "null"])
def test_a_socket_from_another_origin_is_refused(server, origin):
    with pytest.raises(InvalidStatus, match="403"):
        open_socket(server.url, new_token(), origin)


def test_a_browser_without_the_cookie_is_told_so(server, opened):
    assert closing_frame(opened(open_socket(server.url, "short"))).reason == "cookies"


@pytest.mark.parametrize("text", ["", "{", "[]", '{"type": "win"}', "[" * 1000, b"\xff"])
def test_a_malformed_message_is_refused(server, visit, text):
    visitor = visit(server)
    visitor.socket.send(text)
    assert visitor.receive("refused")["reason"] == "malformed"
    assert visitor.catch_up() is None


def test_a_message_over_the_limit_closes_the_connection(server, visit):
    visitor = visit(server)
    visitor.socket.send('{"type": "ping"}'.ljust(MESSAGE_BYTES))
    visitor.receive("pong")
    visitor.socket.send('{"type": "ping"}'.ljust(MESSAGE_BYTES + 1))
    assert closing_frame(visitor.socket).code == 1009


def test_too_many_messages_close_the_connection(serve, visit):
    visitor = visit(serve(messages_a_second=0.001, message_burst=3))
    for _ in range(3):
        visitor.catch_up()
    visitor.send("ping")
    assert closing_frame(visitor.socket).reason == "too_fast"


def test_a_browser_that_reads_nothing_is_given_up():
    client = Client("browser", None, unread=1)
    client.send("pong")
    assert not client.overflowed.is_set()
    client.send("pong")
    assert client.overflowed.is_set()


def test_open_tables_are_limited_in_all_and_by_address(serve, visit):
    server, game = serve(tables=2, tables_an_address=1), {"game": "scopa", "bot": "easy"}
    first = visit(server, **FROM_AFAR)
    first.ask("solo", **game)
    assert visit(server, **FROM_AFAR).refused("solo", **game) == "crowded"
    visit(server).ask("solo", **game)
    late = visit(server)
    assert late.refused("solo", **game) == "crowded"
    assert first.table["id"] != first.ask("solo", **game)["id"]
    first.ask("leave")
    assert late.ask("solo", **game)


def test_an_address_opens_only_so_many_tables_an_hour(serve, visit):
    server = serve(tables_an_hour=2)
    for _ in range(2):
        visitor = visit(server, **FROM_AFAR)
        visitor.ask("daily", name="Ada")
        visitor.ask("leave")
    assert visitor.refused("solo", game="scopa", bot="easy") == "too_many_tables"
    assert visit(server).ask("daily", name="Ada")
    server.pass_time(HOUR + 1)
    assert visitor.ask("solo", game="scopa", bot="easy")


def test_connections_are_limited_in_all_and_by_address(serve, visit, opened):
    server = serve(connections=2, connections_an_address=1)

    def turned_away(**headers):
        return closing_frame(opened(open_socket(server.url, new_token(), **headers))).reason

    visit(server, **FROM_AFAR)
    assert turned_away(**FROM_AFAR) == "crowded"
    visit(server)
    assert turned_away() == "crowded"


def test_an_idle_lobby_is_closed_and_says_so(serve, visit):
    server = serve(idle=0.2)
    visitor = visit(server)
    visitor.send("private", game="scopa", bot="easy", name="Ada")
    invite = visitor.receive("table")["table"]["invite"]
    visitor.wait(lambda table: table is None)
    assert visitor.told("unseated") == ["table_closed"]
    assert visitor.refused("join", invite=invite, name="Ada") == "no_invite"
    with stored(server.folder) as store:
        assert store.open_tables() == []


@pytest.mark.parametrize(
    ("typed", "shown"),
    [("<b>'; --", "<b>'; --"), ("  Zoe\u0308\n B. ", "Zoë B."), ("\u202eAda\x00", "Ada")],
)
def test_a_nickname_is_one_line_of_text(server, visit, typed, shown):
    assert visit(server).ask("daily", name=typed)["seats"][0]["name"] == shown


@pytest.mark.parametrize("name", ["", " \u200b ", "x" * (NICKNAME_LETTERS + 1)])
def test_an_empty_or_long_nickname_is_refused(server, visit, name):
    assert visit(server).refused("daily", name=name) == "nickname"


def test_the_documented_limits_are_those_of_the_code():
    page = (ROOT / "docs/reference/table.md").read_text(encoding="utf-8")
    text = page.partition("## Limits")[2].partition("\n## ")[0]
    numbers = {int(word.replace(",", "")) for word in re.findall(r"\d[\d,]*", text)}
    assert {FORMER_PEOPLE, MESSAGE_BYTES, NICKNAME_LETTERS, *astuple(Limits())} <= numbers


def test_a_connection_that_ends_makes_room_for_another(serve, visit):
    server = serve(connections=1)
    visit(server).close()
    until(lambda: not server.hall.audience.clients)
    assert visit(server).offer["bots"]


def test_the_allowance_refills_with_time_up_to_its_burst(clock):
    allowance = limits.Allowance(rate=0.1, burst=2)
    assert [allowance.spend() for _ in range(2)] == [True, True]
    clock.ahead = 100
    assert [allowance.spend() for _ in range(3)] == [True, True, False]
