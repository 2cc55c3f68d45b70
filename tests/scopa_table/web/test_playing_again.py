"""The next match, among friends and among strangers."""

import pytest

from scopa_env import Rules
from scopa_table.play.limits import Limits
from tests.scopa_table.visitors import meet_online, names, seat_friends

LIMITS = Limits()
GAMES = ["scopa", "scopone"]


@pytest.fixture
def finished(server, visit):
    friends = seat_friends([visit(server), visit(server)], "scopa")
    server.play_out(*friends)
    return *friends, friends[0].table["invite"]


@pytest.fixture
def strangers(server, visit):
    """A full table of them at the final score."""

    def strangers(game):
        people = meet_online([visit(server) for _ in range(Rules(game).seats)], game)
        server.play_out(*people)
        return people

    return strangers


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
    server.pass_time(LIMITS.reading)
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


def test_a_friend_who_closed_the_page_is_shown_as_away_and_holds_nobody_up(server, finished):
    ada, bruno, _ = finished
    assert ada.ask("again")["held_away"] == []
    server.cut_off(bruno)
    table = ada.catch_up()
    assert (table["held_for"], table["held_away"], table["patience"]) == ({"1": "P1"}, [1], None)
    assert names(ada.ask("start")) == ["P0", "easy"]


@pytest.mark.parametrize("offline", [False, True])
def test_whoever_was_left_behind_is_not_waited_for_again(serve, visit, offline):
    server = serve()
    ada, bruno = seat_friends([visit(server), visit(server)], "scopa")
    server.play_out(ada, bruno)
    if offline:
        server.cut_off(bruno)
    ada.ask("again")
    server.pass_time(LIMITS.reading)
    ada.ask("start")
    server.play_out(ada)
    server.close()
    server = serve()
    ada, bruno = visit(server, ada.token), visit(server, bruno.token)
    assert ada.ask("again")["held_for"] == {}
    assert names(bruno.ask("again")) == ["P0", "P1"]


def test_the_held_seat_of_someone_away_can_be_freed_and_he_keeps_his_final_score(
    server, visit, finished
):
    ada, bruno, _ = finished
    ada.ask("again")
    assert ada.refused("free", seat=1) == "not_now"
    server.cut_off(bruno)
    assert ada.ask("free", seat=1)["held_for"] == {}
    bruno = visit(server, bruno.token)
    assert bruno.table["stage"] == "over"
    assert names(bruno.ask("again")) == ["P0", "P1"]


def test_the_held_seat_of_someone_gone_keeps_no_new_friend_out(server, visit, finished):
    ada, bruno, invite = finished
    ada.ask("again")
    server.cut_off(bruno)
    server.pass_time(LIMITS.reload + 1)
    assert names(visit(server).ask("join", invite=invite, name="Carla")) == ["P0", "Carla"]


def test_the_final_score_tells_of_a_next_match_that_was_put_away(server, finished):
    ada, bruno, _ = finished
    ada.ask("again")
    server.pass_time(LIMITS.reading)
    identity = ada.ask("start")["id"]
    ada.ask("leave")
    table = bruno.catch_up()
    assert (table["rematch"], table["away"]) == ({"names": ["P0"], "started": True}, ["P0"])
    ada.ask("give_up", id=identity)
    assert ("rematch" in bruno.catch_up(), bruno.table["left"]) == (False, ["P0"])


@pytest.mark.parametrize("seat", [seat_friends, meet_online])
def test_the_final_score_says_where_each_of_the_others_is(server, visit, seat):
    ada, bruno, carla, dario = people = seat([visit(server) for _ in range(4)], "scopone")
    server.play_out(*people)
    bruno.ask("again")
    carla.ask("leave")
    server.cut_off(dario)
    table = ada.catch_up()
    assert (table["rematch"]["names"], table["left"], table["away"]) == (["P1"], ["P2"], ["P3"])
    server.cut_off(bruno)
    table = ada.catch_up()
    assert ("rematch" in table, sorted(table["away"])) == (False, ["P1", "P3"])


@pytest.mark.parametrize("game", GAMES)
def test_strangers_play_again_although_another_waits(server, visit, strangers, game):
    people, third = strangers(game), visit(server)
    queue = third.ask("online", game=game, name="Third")["id"]
    for _ in range(2):
        before = names(people[0].table)
        table = people[-1].ask("again")
        assert list(table["held_for"].values()) == before[:-1]
        assert people[-1].refused("start") == "friends_expected"
        assert people[0].catch_up()["rematch"] == {"names": before[-1:], "started": False}
        server.pass_time(LIMITS.reading - 10)
        for stranger in people[:-1]:
            table = stranger.ask("again")
        assert (table["stage"], names(table), table["invite"]) == ("playing", before, None)
        server.play_out(*people)
    assert third.catch_up()["id"] == queue
    tokens = [room.table.invite for room in server.hall.rooms.values() if room.table.invite]
    assert tokens[0] not in "".join(text for stranger in people for text in stranger.traffic)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("the_last", ["leaves", "goes offline", "lingers"])
def test_the_seat_of_a_stranger_who_does_not_come_goes_to_whoever_waits(
    server, visit, strangers, game, the_last
):
    *keen, last = strangers(game)
    third = visit(server)
    third.ask("online", game=game, name="Third")
    for stranger in keen:
        stranger.ask("again")
    if the_last == "leaves":
        last.ask("leave")
    elif the_last == "goes offline":
        server.cut_off(last)
    server.pass_time(LIMITS.reading if the_last == "lingers" else LIMITS.reload + 1)
    table = third.catch_up()
    assert (table["stage"], names(table)[-1]) == ("playing", "Third")
    assert keen[0].catch_up()["id"] == table["id"]
    assert third.told("unseated") == []
    if the_last == "lingers":
        assert names(last.ask("again")).count(None) == len(keen)
    elif the_last == "leaves":
        assert last.ways_back() == []
        keen[0].ask("leave")
        assert last.ways_back() == []


def test_a_stranger_is_told_who_will_not_come_and_can_still_be_joined_by_him(strangers):
    ada, bruno = strangers("scopa")
    bruno.ask("leave")
    assert ada.ask("again")["declined"] == ["P1"]
    [way_back] = bruno.ways_back()
    assert bruno.ask("resume", id=way_back["id"])["stage"] == "playing"


@pytest.mark.parametrize(("staying", "tables"), [((1, 1), 1), ((2, 2), 1), ((3, 2), 2)])
def test_two_groups_that_want_to_play_again_are_joined_only_whole(
    server, strangers, staying, tables
):
    groups = [strangers("scopone") for _ in staying]
    for group, count in zip(groups, staying, strict=True):
        for number, stranger in enumerate(group):
            stranger.ask("again" if number < count else "leave")
    server.pass_time(0)
    at = [{s.catch_up()["id"] for s in g[:n]} for g, n in zip(groups, staying, strict=True)]
    assert (len(at[0]), len(at[1]), len(at[0] | at[1])) == (1, 1, tables)


def test_a_stranger_who_comes_late_takes_a_bots_seat_but_reopens_no_match(server, strangers):
    ada, bruno, carla, _ = strangers("scopone")
    ada.ask("again")
    server.pass_time(LIMITS.reading)
    identity = ada.ask("start")["id"]
    assert bruno.ask("again")["id"] == identity
    bruno.ask("leave")
    ada.ask("leave")
    assert names(carla.ask("again")) == ["P2", None, None, None]
    assert ada.ways_back()[0]["until"]
