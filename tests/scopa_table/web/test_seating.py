import pytest

from tests.scopa_table.servers import HOUR
from tests.scopa_table.visitors import meet_online, names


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


def test_whoever_leaves_a_queue_gets_the_menu_and_no_way_back(server, visit):
    ada, _ = meet_online([visit(server), visit(server)], "scopone")
    assert ada.ask("leave") is None
    assert ada.ways_back() == []


def test_friends_choose_their_sides_and_bots_fill_the_rest(server, visit):
    ada, bruno = visit(server), visit(server)
    invite = ada.ask("private", game="scopone", bot="easy", name="Ada")["invite"]
    assert len(invite) >= 32
    bruno.ask("join", invite=invite, name="Bruno")
    assert bruno.refused("sit", seat=4) == bruno.refused("sit", seat=-1) == "not_now"
    assert bruno.ask("sit", seat=2)["seat"] == 2
    assert names(ada.ask("start")) == ["Ada", "easy", "Bruno", "easy"]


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


@pytest.mark.parametrize(("away", "told"), [(4, ["queue_missed"]), (3 * HOUR, [])])
def test_whoever_lost_their_place_in_the_queue_hears_of_it(server, visit, away, told):
    ada, bruno = visit(server), visit(server)
    ada.ask("online", game="scopa", name="Ada")
    server.cut_off(ada)
    server.pass_time(4)
    assert names(bruno.ask("online", game="scopa", name="Bruno")) == ["Bruno", None]
    server.pass_time(away)
    assert visit(server, ada.token).told("unseated") == told


def test_a_place_in_the_queue_is_also_lost_to_a_start_with_bots(server, visit):
    ada, bruno = meet_online([visit(server), visit(server)], "scopone")
    server.cut_off(ada)
    server.pass_time(4)
    assert names(bruno.ask("start")) == ["medium", "P1", "medium", "medium"]
    assert visit(server, ada.token).told("unseated") == ["queue_missed"]


def test_no_menu_flashes_by_between_two_tables(server, visit):
    visitor = visit(server)
    visitor.ask("solo", game="scopa", bot="easy")
    visitor.traffic.clear()
    visitor.ask("solo", game="scopa", bot="easy")
    assert not any('"menu"' in text for text in visitor.traffic)


def test_the_seat_against_the_computer_is_drawn(server, visit, monkeypatch):
    monkeypatch.setattr("secrets.randbelow", lambda seats: seats - 1)
    assert visit(server).ask("solo", game="scopone", bot="easy")["seat"] == 3
