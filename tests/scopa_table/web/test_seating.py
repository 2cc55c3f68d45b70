import pytest

from scopa_env import Record
from tests.scopa_table.visitors import play_deal, play_match, seat_friends


def names(table):
    return [seat and seat["name"] for seat in table["seats"]]


def test_play_online_matches_those_who_wait_for_the_same_game(server, visit):
    ada, bruno, carla = (visit(server) for _ in range(3))
    assert ada.ask("online", game="scopa", name="Ada")["stage"] == "waiting"
    assert bruno.ask("online", game="scopone", name="Bruno")["stage"] == "waiting"
    assert bruno.refused("sit", seat=2) == "not_now"
    assert names(ada.ask("online", game="scopa", name="Ada")) == ["Ada", None]
    assert names(carla.ask("online", game="scopa", name="Carla")) == ["Ada", "Carla"]
    assert ada.catch_up()["stage"] == "playing"
    assert names(bruno.ask("start")) == ["Bruno", "medium", "medium", "medium"]


def test_nobody_is_matched_with_a_browser_that_has_gone(serve, visit):
    server = serve(reload=0)
    gone, watcher = visit(server), visit(server)
    gone.ask("online", game="scopone", name="Gone")
    watcher.ask("online", game="scopone", name="Ada")
    gone.close()
    watcher.wait(lambda table: table["seats"][0]["away"])
    table = visit(server).ask("online", game="scopone", name="Bruno")
    assert names(table) == ["Bruno", "Ada", None, None]


def test_friends_choose_their_sides_and_bots_fill_the_rest(server, visit):
    ada, bruno = visit(server), visit(server)
    invite = ada.ask("private", game="scopone", bot="easy", name="Ada")["invite"]
    assert len(invite) >= 32
    bruno.ask("join", invite=invite, name="Bruno")
    assert bruno.refused("sit", seat=4) == bruno.refused("sit", seat=-1) == "not_now"
    assert bruno.ask("sit", seat=2)["seat"] == 2
    assert names(ada.ask("start")) == ["Ada", "easy", "Bruno", "easy"]
    assert visit(server).refused("join", invite=invite, name="Late") == "full"


@pytest.mark.parametrize("invite", ["", "x" * 32, "è"])
def test_only_its_invite_opens_a_private_table(server, visit, invite):
    table = visit(server).ask("private", game="scopa", bot="easy", name="Ada")
    stranger = visit(server)
    assert stranger.refused("join", invite=invite, name="X") == "no_invite"
    assert stranger.refused("join", invite=table["id"], name="X") == "no_invite"
    assert stranger.ask("online", game="scopa", name="X")["id"] != table["id"]


def test_a_refused_request_keeps_the_old_seat(server, visit):
    visitor = visit(server)
    before = visitor.ask("daily", name="Ada")
    assert visitor.refused("solo", game="scopa", bot="cmd:true") == "no_bot"
    assert visitor.refused("solo", game="briscola", bot="easy") == "malformed"
    assert visit(server, visitor.token).table == before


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
    ada.send("record")
    players = Record.from_json(ada.receive("record")["line"]).players
    assert players == ("human:P0", "assisted:human:P1")


def test_the_invite_brings_back_someone_who_left(server, visit):
    ada, bruno = seat_friends([visit(server), visit(server)], "scopa")
    hand = bruno.table["hand"]
    bruno.ask("leave")
    assert bruno.ask("join", invite=ada.table["invite"], name="P1")["hand"] == hand


def test_a_slow_reader_of_the_points_holds_nobody_up(serve, visit):
    server = serve(reading=0)
    friends = seat_friends([visit(server), visit(server)], "scopa")
    play_deal(friends)
    friends[0].send("next")
    assert friends[1].wait(lambda table: table["deal"] == 2)["stage"] == "playing"


def test_friends_play_again_in_the_same_seats(server, visit):
    friends = ada, bruno = seat_friends([visit(server), visit(server)], "scopa")
    play_match(friends)
    assert names(bruno.ask("again")) == [None, "P1"]
    assert ada.catch_up()["stage"] == "over"
    assert names(ada.ask("again")) == ["P0", "P1"]


def test_the_seat_against_the_computer_is_drawn(server, visit, monkeypatch):
    monkeypatch.setattr("secrets.randbelow", lambda seats: seats - 1)
    assert visit(server).ask("solo", game="scopone", bot="easy")["seat"] == 3
