"""Lobbies, late arrivals, the way back, and playing again."""

import pytest

from scopa_table.play.limits import Limits
from tests.scopa_table.visitors import names, play_match, seat_friends


@pytest.fixture
def lobby(server, visit):
    """Ada and Bruno at a table of Scopa that has not started, and its invite."""
    ada, bruno = visit(server), visit(server)
    invite = ada.ask("private", game="scopa", bot="easy", name="Ada")["invite"]
    bruno.ask("join", invite=invite, name="Bruno")
    return ada, bruno, invite


@pytest.fixture
def finished(server, visit):
    friends = seat_friends([visit(server), visit(server)], "scopa")
    play_match(friends)
    return *friends, friends[0].table["invite"]


def test_a_seat_can_be_freed_only_while_its_owner_is_offline(server, visit, lobby):
    ada, bruno, _ = lobby
    assert ada.refused("free", seat=1) == ada.refused("free", seat=2) == "not_now"
    server.cut_off(bruno)
    assert names(ada.ask("free", seat=1)) == ["Ada", None]
    bruno = visit(server, bruno.token)
    assert bruno.told("unseated") == ["seat_taken"]
    [way_back] = bruno.menu["unfinished"]
    assert names(bruno.ask("resume", id=way_back["id"], name="Bruno")) == ["Ada", "Bruno"]


def test_a_friend_gets_their_lobby_seat_from_another_browser(server, visit, lobby):
    _, bruno, invite = lobby
    assert visit(server).refused("join", invite=invite, name="Bruno") == "full"
    server.cut_off(bruno)
    assert visit(server).ask("join", invite=invite, name="Bruno")["seat"] == 1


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
    assert visit(server, bruno.token).table is None


@pytest.mark.parametrize("by", ["join", "resume"])
def test_someone_who_left_comes_back_by_the_link_or_the_menu(server, visit, by):
    ada, bruno = seat_friends([visit(server), visit(server)], "scopa")
    hand = bruno.table["hand"]
    bruno.ask("leave")
    [way_back] = bruno.menu["unfinished"]
    assert way_back["others"] == ["P0"]
    fields = {"invite": ada.table["invite"]} if by == "join" else {"id": way_back["id"]}
    assert bruno.ask(by, name="P1", **fields)["hand"] == hand


def test_no_way_back_is_offered_to_a_seat_that_a_newcomer_has_taken(server, visit):
    ada, bruno = seat_friends([visit(server), visit(server)], "scopa")
    bruno.ask("leave")
    assert visit(server).ask("join", invite=ada.table["invite"], name="Carla")["seat"] == 1
    bruno.catch_up()
    assert bruno.menu["unfinished"] == []


def test_a_table_of_strangers_has_a_way_back_for_its_own_people_only(server, visit):
    ada, bruno = visit(server), visit(server)
    ada.ask("online", game="scopa", name="Ada")
    identity = bruno.ask("online", game="scopa", name="Bruno")["id"]
    bruno.ask("leave")
    assert visit(server).refused("resume", id=identity, name="Bruno") == "gone"
    assert bruno.ask("resume", id=identity)["seat"] == 1


def test_each_is_told_what_their_leaving_really_does(lobby):
    ada, bruno, invite = lobby
    assert ada.catch_up()["leaving"] is None
    bruno.ask("leave")
    assert ada.catch_up()["leaving"] == "link_ends"
    bruno.ask("join", invite=invite, name="Bruno")
    assert ada.ask("start")["leaving"] == "bot_takes_over"
    bruno.ask("leave")
    assert ada.catch_up()["leaving"] == "last_to_leave"
    ada.ask("leave")
    bruno.catch_up()
    assert bruno.menu["unfinished"] == ada.menu["unfinished"] == []
    assert ada.ask("solo", game="scopa", bot="easy")["leaving"] == "match_is_lost"


def test_play_again_is_shown_to_the_others_and_keeps_their_seats(server, visit, finished):
    ada, bruno, invite = finished
    table = bruno.ask("again")
    assert (names(table), table["held_for"], table["leaving"]) == (
        [None, "P1"],
        {"0": "P0"},
        None,
    )
    assert ada.catch_up()["rematch"] == {"names": ["P1"], "started": False}
    assert bruno.refused("start") == "friends_expected"
    assert visit(server).refused("join", invite=invite, name="Carla") == "full"
    assert names(ada.ask("again")) == ["P0", "P1"]
    assert bruno.ask("start")["stage"] == "playing"


def test_a_friend_who_lingers_can_be_left_behind_and_follow_later(server, finished):
    ada, bruno, _ = finished
    bruno.ask("again")
    server.pass_time(Limits().reading)
    assert names(bruno.ask("start")) == ["easy", "P1"]
    assert ada.catch_up()["rematch"]["started"]
    assert names(ada.ask("again")) == ["P0", "P1"]


def test_a_friend_who_leaves_the_final_score_is_not_waited_for(finished):
    ada, bruno, _ = finished
    bruno.ask("again")
    ada.ask("leave")
    assert bruno.catch_up()["held_for"] == {}
    assert bruno.ask("start")["stage"] == "playing"


def test_the_link_leads_to_the_next_match_while_the_final_score_is_up(server, visit, finished):
    ada, bruno, invite = finished
    ada.ask("leave")
    table = visit(server).ask("join", invite=invite, name="Carla")
    assert (names(table), table["held_for"]) == (["Carla", None], {"1": "P1"})
    assert bruno.catch_up()["rematch"]["names"] == ["Carla"]
    assert names(bruno.ask("again")) == ["Carla", "P1"]
