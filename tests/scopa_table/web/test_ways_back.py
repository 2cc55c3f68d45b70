"""There is a way back whenever a seat is free or a bot's, and otherwise a reason."""

import json
import random

import pytest

from scopa_table.play.limits import FORMER_PEOPLE
from scopa_table.play.table import Table
from tests.scopa_table.servers import HOUR
from tests.scopa_table.visitors import names, seat_friends


@pytest.mark.parametrize("by", ["join", "resume"])
def test_someone_who_left_comes_back_by_the_link_or_the_menu(server, visit, by):
    ada, bruno = seat_friends([visit(server), visit(server)], "scopa")
    hand = bruno.table["hand"]
    bruno.ask("leave")
    [way_back] = bruno.menu["unfinished"]
    assert way_back["others"] == ["P0"]
    fields = {"invite": ada.table["invite"]} if by == "join" else {"id": way_back["id"]}
    assert bruno.ask(by, name="P1", **fields)["hand"] == hand


def test_a_table_of_strangers_has_a_way_back_for_its_own_people_only(server, visit):
    ada, bruno = visit(server), visit(server)
    ada.ask("online", game="scopa", name="Ada")
    identity = bruno.ask("online", game="scopa", name="Bruno")["id"]
    bruno.ask("leave")
    assert visit(server).refused("resume", id=identity, name="Bruno") == "gone"
    assert bruno.ask("resume", id=identity)["seat"] == 1


def _freed_while_offline(server, host, friend):
    server.cut_off(host)
    friend.ask("free", seat=0)


def _menu_in_the_lobby(server, host, friend):
    host.ask("leave")


def _menu_while_the_friend_waits(server, host, friend):
    host.ask("start")
    server.play_out(host, friend)
    friend.ask("again")
    host.ask("leave")


def _menu_before_the_friend_asks(server, host, friend):
    host.ask("start")
    server.play_out(host, friend)
    host.ask("leave")
    friend.ask("again")


@pytest.mark.parametrize("then", ["waits", "starts", "starts and leaves", "finishes"])
@pytest.mark.parametrize(
    "lose_the_seat",
    [
        _freed_while_offline,
        _menu_in_the_lobby,
        _menu_while_the_friend_waits,
        _menu_before_the_friend_asks,
    ],
)
def test_the_menu_leads_to_a_free_seat_or_a_bots_even_after_a_restart(
    serve, visit, lose_the_seat, then
):
    server = serve()
    host, friend = visit(server), visit(server)
    invite = host.ask("private", game="scopa", bot="easy", name="Ada")["invite"]
    friend.ask("join", invite=invite, name="Bruno")
    lose_the_seat(server, host, friend)
    if then != "waits":
        friend.ask("start")
    if then == "starts and leaves":
        friend.ask("leave")
    if then == "finishes":
        server.play_out(friend)
    server.close()
    server = serve()
    host = visit(server, host.token)
    [way_back] = host.menu["unfinished"]
    table = host.ask("resume", id=way_back["id"])
    assert names(table) == ["Ada", None if then == "finishes" else "Bruno"]


def test_the_menu_says_who_is_at_the_table_as_they_come_and_go(server, visit):
    ada, bruno, carla = seat_friends([visit(server) for _ in range(3)], "scopone")
    ada.ask("leave")
    assert ada.ways_back()[0]["present"] == ["P1", "P2"]
    server.cut_off(bruno, carla)
    assert ada.ways_back()[0]["present"] == []
    visit(server, carla.token)
    assert ada.ways_back()[0]["present"] == ["P2"]


def test_a_leaver_whose_seat_is_taken_is_told_so_and_keeps_his_part_of_the_match(server, visit):
    ada, bruno = seat_friends([visit(server), visit(server)], "scopa")
    ada.play()
    bruno.catch_up()
    bruno.play()
    bruno.ask("leave")
    carla = visit(server)
    identity = carla.ask("join", invite=ada.table["invite"], name="Carla")["id"]
    [line] = bruno.ways_back()
    assert (line["full"], line["present"]) == (True, ["P0", "Carla"])
    assert bruno.refused("resume", id=identity) == "full"

    server.play_out(ada, carla)
    assert bruno.told("unseated") == ["ended_without_you"]
    [line] = bruno.matches()["rows"]
    assert (line["others"], line["score"]) == (["P0"], carla.table["score"][::-1])
    assert bruno.record(id=identity).players == ("human:P0", "assisted:human:P1 then human:Carla")
    table = server.hall.rooms[identity].table
    his, hers = (table.turns_of(who) for who in (table.former[0].browser, table.seat(1).browser))
    assert (his, hers) == ({1}, {*table.match.turns_of(1)} - {1})


def test_a_full_table_that_is_put_away_still_says_that_it_is_full(server, visit):
    ada, bruno = seat_friends([visit(server), visit(server)], "scopa")
    bruno.ask("leave")
    visit(server).ask("join", invite=ada.table["invite"], name="Carla")
    server.pass_time(3 * HOUR)
    assert [visitor.ways_back()[0]["full"] for visitor in (ada, bruno)] == [False, True]


def test_the_way_back_opens_again_when_another_seat_is_given_up(server, visit):
    ada, bruno = seat_friends([visit(server), visit(server)], "scopa")
    bruno.ask("leave")
    visit(server).ask("join", invite=ada.table["invite"], name="Carla")
    ada.ask("leave")
    [line] = bruno.ways_back()
    assert not line["full"]
    assert names(bruno.ask("resume", id=line["id"])) == ["P1", "Carla"]


def test_someone_who_left_a_lobby_hears_that_it_has_closed(server, visit):
    ada, bruno = visit(server), visit(server)
    invite = ada.ask("private", game="scopa", bot="easy", name="Ada")["invite"]
    bruno.ask("join", invite=invite, name="Bruno")
    ada.ask("leave")
    bruno.ask("leave")
    assert (ada.told("unseated"), bruno.told("unseated")) == (["all_left"], [])


def test_a_table_remembers_only_so_many_people():
    table = Table.empty("private", "scopa", "easy")
    for number in range(FORMER_PEOPLE + 5):
        table = table.seating(0, f"browser {number}", "Ada").vacating(0)
    assert list(table.names) == [f"browser {n + 5}" for n in range(FORMER_PEOPLE)]


def _try(visitor, kind, **fields):
    """Gives the reason of a refusal, or None."""
    visitor.send(kind, **fields)
    try:
        visitor.catch_up()
    except AssertionError:
        reason = json.loads(visitor.traffic[-1])["reason"]
        visitor.receive("pong")
        assert reason not in ("fault", "storage", "malformed")
        return reason
    return None


@pytest.mark.parametrize(("game", "seed"), [("scopa", 0), ("scopa", 1), ("scopone", 2)])
@pytest.mark.parametrize("mode", ["private", "online"])
def test_however_people_come_and_go_every_menu_tells_the_truth(
    serve, visit, monkeypatch, mode, game, seed
):
    # Only `pass_time` may move people, or they could move while they are being counted.
    monkeypatch.setattr("scopa_table.web.caretaker._ROUND_SECONDS", HOUR)
    server, dice = serve(), random.Random(seed)
    people = {f"P{number}": visit(server) for number in range(5)}
    offline, invite, followed = {}, "", 0
    for _ in range(150):
        name = dice.choice([*people, *offline])
        if name in offline:
            people[name] = visit(server, offline.pop(name))
            continue
        visitor, luck = people[name], dice.random()
        table = visitor.catch_up()
        if luck < 0.08:
            offline[name] = visitor.token
            server.cut_off(people.pop(name))
        elif luck < 0.2:
            server.pass_time(dice.choice([4, 31]))
        elif table and luck < 0.45:
            visitor.ask("leave")
        elif table and table["stage"] == "waiting":
            kind = dice.choice(["start", "free"])
            _try(visitor, kind, **({"seat": dice.randrange(2)} if kind == "free" else {}))
        elif table and table["stage"] == "over":
            _try(visitor, "again")
        elif table:
            server.play_out(visitor)
        elif visitor.ways_back() and luck < 0.8:
            server.pass_time(31)  # A seat may be held for so long.
            if not visitor.ways_back():
                continue
            line = dice.choice(visitor.ways_back())
            if "until" in line and luck < 0.3:
                visitor.ask("give_up", id=line["id"])
                assert line["id"] not in [other["id"] for other in visitor.ways_back()]
            else:
                assert _try(visitor, "resume", id=line["id"]) == ("full" if line["full"] else None)
                followed += 1
        elif mode == "online":
            visitor.ask("online", game=game, name=name)
        elif _try(visitor, "join", invite=invite, name=name) == "no_invite":
            invite = visitor.ask("private", game=game, bot="easy", name=name)["invite"]

        tables = {name: visitor.catch_up() for name, visitor in people.items()}
        for name, table in tables.items():
            for line in [] if table else people[name].menu["unfinished"]:
                there = {who for who, at in tables.items() if at and at["id"] == line["id"]}
                assert set(line.get("present", [])) == there
    assert followed
