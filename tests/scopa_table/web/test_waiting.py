"""When a bot stands in, and when the next deal begins."""

import pytest

from scopa_table.play.limits import Limits
from tests.scopa_table.visitors import play_deal, seat_friends

LIMITS = Limits()


def about(seconds):
    """The clock also runs by itself."""
    return pytest.approx(seconds, abs=4)


def test_a_dropped_connection_returns_to_its_seat(server, visit):
    ada, bruno = seat_friends([visit(server), visit(server)], "scopa")
    hand = bruno.table["hand"]
    bruno.close()
    ada.wait(lambda table: table["seats"][1]["away"])
    ada.play()
    bruno = visit(server, bruno.token)
    assert (bruno.table["seat"], bruno.table["hand"]) == (1, hand)
    assert bruno.play()["turn"] == 2
    assert not ada.catch_up()["seats"][1]["away"]


def test_a_bot_stands_in_for_someone_offline_until_they_return(serve, visit):
    server = serve(absence=0)
    ada, bruno = seat_friends([visit(server), visit(server)], "scopa")
    bruno.close()
    ada.play()
    assert ada.wait_for_turn()["turn"] == 2
    bruno = visit(server, bruno.token)
    ada.play()
    assert bruno.wait_for_turn()["turn"] == 3
    assert bruno.play()["turn"] == 4


def test_a_bot_stands_in_for_someone_who_does_not_move(serve, visit):
    server = serve(turn=0)
    ada, bruno = seat_friends([visit(server), visit(server)], "scopa")
    table = bruno.wait_for_turn()
    assert (table["turn"], table["seats"][0]["away"], table["patience"]) == (1, True, None)
    ada.send("back")
    assert ada.wait(lambda table: table["turn"] == 2)["seats"][1]["away"]
    assert ada.play()["turn"] >= 3


def test_a_bot_finishes_the_match_of_someone_who_left(server, visit):
    ada, bruno = seat_friends([visit(server), visit(server)], "scopa")
    assert bruno.ask("leave") is None
    assert "match_score" not in ada.finish_match()
    assert ada.record().players == ("human:P0", "assisted:human:P1")


def test_the_others_are_told_whether_a_bot_plays_and_whether_its_person_has_left(server, visit):
    ada, bruno = seat_friends([visit(server), visit(server)], "scopa")

    def state():
        return {key for key, value in ada.catch_up()["seats"][1].items() if value is True}

    server.cut_off(bruno)
    ada.play()
    assert state() == {"away"}
    server.pass_time(LIMITS.absence)
    ada.wait_past(1)
    assert state() == {"away", "stand_in"}
    bruno = visit(server, bruno.token)
    assert state() == set()
    bruno.ask("leave")
    assert state() == {"away", "stand_in", "left"}


def test_a_restart_keeps_a_pressed_next_deal_for_that_deal_alone(serve, visit):
    server = serve()
    friends = seat_friends([visit(server), visit(server)], "scopa")
    play_deal(friends)
    friends[0].ask("next")
    server.close()
    server = serve()
    ada, bruno = (visit(server, friend.token) for friend in friends)
    assert [seat["ready"] for seat in bruno.table["seats"]] == [True, False]
    assert bruno.table["patience"] == about(LIMITS.reading)
    bruno.send("next")
    table = ada.wait(lambda table: table["stage"] == "playing")
    assert [seat["ready"] for seat in table["seats"]] == [False, False]


def test_a_slow_reader_of_the_points_holds_nobody_up(serve, visit):
    server = serve(reading=0)
    friends = seat_friends([visit(server), visit(server)], "scopa")
    play_deal(friends)
    friends[0].send("next")
    assert friends[1].wait(lambda table: table["deal"] == 2)["stage"] == "playing"


@pytest.mark.parametrize("away", [25, 200])
def test_the_wait_for_the_mover_begins_when_the_other_returns(server, visit, away):
    mover, other = seat_friends([visit(server), visit(server)], "scopa")
    server.cut_off(mover, other)
    server.pass_time(away)
    other = visit(server, other.token)
    assert other.table["patience"] == about(LIMITS.absence)
    server.pass_time(LIMITS.absence - 10)
    assert (other.catch_up()["turn"], other.table["patience"]) == (0, about(10))
    server.pass_time(10)
    assert other.wait_for_turn()["turn"] == 1


@pytest.mark.parametrize("away", [25, 200])
def test_a_mover_who_returns_first_is_not_hurried_until_the_other_is_back(server, visit, away):
    mover, other = seat_friends([visit(server), visit(server)], "scopa")
    server.cut_off(mover, other)
    server.pass_time(away)
    mover = visit(server, mover.token)
    assert mover.table["patience"] is None
    server.pass_time(away)
    other = visit(server, other.token)
    assert (other.table["turn"], other.table["patience"]) == (0, about(LIMITS.turn))


def test_the_wait_for_someone_offline_begins_with_their_turn(server, visit):
    mover, other = seat_friends([visit(server), visit(server)], "scopa")
    server.cut_off(other)
    server.pass_time(200)
    assert mover.play()["patience"] == about(LIMITS.absence)


def test_a_reload_buys_the_mover_no_time(server, visit):
    mover, _ = seat_friends([visit(server), visit(server)], "scopa")
    server.pass_time(LIMITS.turn - 10)
    server.cut_off(mover)
    assert visit(server, mover.token).table["patience"] == about(10)


def test_an_absence_in_the_lobby_does_not_count(server, visit):
    ada, bruno = visit(server), visit(server)
    invite = ada.ask("private", game="scopa", bot="easy", name="Ada")["invite"]
    bruno.ask("join", invite=invite, name="Bruno")
    server.cut_off(ada)
    server.pass_time(200)
    table = bruno.ask("start")
    assert (table["turn"], table["patience"]) == (0, about(LIMITS.absence))


def test_the_servers_own_start_does_not_count(serve, visit):
    server = serve()
    _, other = seat_friends([visit(server), visit(server)], "scopa")
    server.close()
    server = serve()
    server.pass_time(60)
    assert visit(server, other.token).table["patience"] == about(LIMITS.absence)


def test_a_reload_on_the_points_does_not_skip_them_but_staying_away_does(server, visit):
    ada, bruno = friends = seat_friends([visit(server), visit(server)], "scopa")
    assert play_deal(friends)["stage"] == "scored"
    server.pass_time(200)
    assert ada.ask("next")["patience"] == about(LIMITS.reading)
    server.cut_off(bruno)
    assert ada.catch_up()["patience"] == about(LIMITS.absence)
    bruno = visit(server, bruno.token)
    assert bruno.table["stage"] == "scored"
    server.cut_off(bruno)
    server.pass_time(LIMITS.absence)
    assert ada.wait(lambda table: table["stage"] == "playing")["deal"] == 2
