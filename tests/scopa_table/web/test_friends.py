"""Lobbies, late arrivals, and coming from another browser."""

import pytest

from tests.scopa_table.visitors import names, play_match, seat_friends


@pytest.fixture
def lobby(server, visit):
    """Ada and Bruno at a table of Scopa that has not started, and its invite."""
    ada, bruno = visit(server), visit(server)
    invite = ada.ask("private", game="scopa", bot="easy", name="Ada")["invite"]
    bruno.ask("join", invite=invite, name="Bruno")
    return ada, bruno, invite


def test_a_seat_can_be_freed_only_while_its_owner_is_offline(server, visit, lobby):
    ada, bruno, _ = lobby
    assert ada.refused("free", seat=1) == ada.refused("free", seat=2) == "not_now"
    server.cut_off(bruno)
    assert names(ada.ask("free", seat=1)) == ["Ada", None]
    bruno = visit(server, bruno.token)
    assert bruno.told("unseated") == ["seat_taken"]
    [way_back] = bruno.menu["unfinished"]
    assert names(bruno.ask("resume", id=way_back["id"], name="Bruno")) == ["Ada", "Bruno"]


@pytest.mark.parametrize("game", ["scopa", "scopone"])
@pytest.mark.parametrize("stage", ["waiting", "playing", "over"])
def test_a_nickname_in_any_letter_case_finds_its_seat_from_another_browser(
    server, visit, game, stage
):
    ada, bruno, other_browser = (visit(server) for _ in range(3))
    invite = ada.ask("private", game=game, bot="easy", name="Ada")["invite"]
    bruno.ask("join", invite=invite, name="Niccolò")
    if stage != "waiting":
        ada.ask("start")
    if stage == "over":
        server.play_out(ada)
        ada.ask("again")
    assert other_browser.refused("join", invite=invite, name="NICCOLÒ") == "name_taken"
    server.cut_off(bruno)
    table = other_browser.ask("join", invite=invite, name="NICCOLÒ")
    people = [seat["name"].casefold() for seat in table["seats"] if seat and not seat["bot"]]
    assert (table["seat"], people, table.get("held_for", {})) == (1, ["ada", "niccolò"], {})


def test_a_stranger_with_the_same_nickname_is_another_person(server, visit):
    first, second = visit(server), visit(server)
    for visitor in first, second:
        visitor.ask("online", game="scopa", name="Ada")
    server.play_out(first, second)
    assert first.ask("again")["held_for"] == {"1": "Ada"}
    assert visit(server).ask("online", game="scopa", name="Ada")["id"] != first.table["id"]
    assert second.ask("again")["id"] == first.table["id"]


def test_a_newcomer_gets_the_seat_of_someone_gone_but_not_of_someone_reloading(serve, visit):
    server = serve(reload=60)
    ada, bruno, carla = (visit(server) for _ in range(3))
    invite = ada.ask("private", game="scopa", bot="easy", name="Ada")["invite"]
    bruno.ask("join", invite=invite, name="Bruno")
    server.cut_off(bruno)
    assert carla.refused("join", invite=invite, name="Carla") == "full"
    server.pass_time(60)
    assert names(carla.ask("join", invite=invite, name="Carla")) == ["Ada", "Carla"]


@pytest.mark.parametrize(("moves", "player"), [(0, "human:Late"), (1, "assisted:human:Late")])
def test_a_latecomer_takes_a_bots_seat(server, visit, moves, player):
    [ada], late = seat_friends([visit(server)], "scopa"), visit(server)
    for _ in range(moves):
        ada.play()
        ada.wait_for_turn()
    table = late.ask("join", invite=ada.table["invite"], name="Late")
    assert (names(table), len(table["hand"])) == (["P0", "Late"], 3 - moves)
    assert not ada.catch_up()["hints"]
    assert visit(server).refused("join", invite=table["invite"], name="Later") == "full"
    play_match([ada, late])
    assert ada.record().players == ("human:P0", player)


def test_in_mid_match_only_its_nickname_gets_the_seat_of_someone_offline(server, visit):
    ada, bruno = seat_friends([visit(server), visit(server)], "scopa")
    invite, other_browser = ada.table["invite"], visit(server)
    server.cut_off(bruno)
    server.pass_time(60)
    assert other_browser.refused("join", invite=invite, name="Carla") == "full"
    assert other_browser.ask("join", invite=invite, name="P1")["hand"] == bruno.table["hand"]
    assert visit(server, bruno.token).told("unseated") == ["seat_moved"]
    server.play_out(ada)
    assert ada.record().players == ("human:P0", "human:P1")


def test_each_is_told_what_their_leaving_really_does(lobby):
    ada, bruno, invite = lobby
    assert ada.catch_up()["leaving"] is None
    bruno.ask("leave")
    assert ada.catch_up()["leaving"] == "link_ends"
    bruno.ask("join", invite=invite, name="Bruno")
    assert ada.ask("start")["leaving"] == "bot_takes_over"
    bruno.ask("leave")
    assert ada.catch_up()["leaving"] is None
