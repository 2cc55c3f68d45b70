"""Matches that were put away, and a browser's finished ones."""

import pytest

from scopa_table.play.limits import Limits
from tests.scopa_table.servers import A_DAY, HOUR
from tests.scopa_table.visitors import names, play_match, seat_friends

KEPT = Limits().kept_days * A_DAY


def begin(visitor):
    visitor.ask("solo", game="scopa", bot="easy")
    return visitor.wait_for_turn()


def waiting(visitor):
    return [match["id"] for match in visitor.ways_back()]


def _alone_online(visitor):
    visitor.ask("online", game="scopa", name="Ada")
    visitor.ask("start")


def _practice(visitor, server):
    visitor.ask("daily", name="Ada")
    server.play_out(visitor)
    visitor.ask("daily", name="Ada")


def _friend_has_left(visitor, friend):
    seat_friends([visitor, friend], "scopa")
    friend.ask("leave")


AGAINST_THE_COMPUTER = {
    "solo": lambda visitor, *_: begin(visitor),
    "daily": lambda visitor, *_: visitor.ask("daily", name="Ada"),
    "practice": lambda visitor, server, _: _practice(visitor, server),
    "invited nobody": lambda visitor, *_: seat_friends([visitor], "scopone"),
    "met nobody": lambda visitor, *_: _alone_online(visitor),
    "friend has left": lambda visitor, _, friend: _friend_has_left(visitor, friend),
}


@pytest.mark.parametrize("by", ["menu", "invite"])
@pytest.mark.parametrize("start", AGAINST_THE_COMPUTER.values(), ids=AGAINST_THE_COMPUTER)
def test_a_match_against_the_computer_waits_on_the_menu(server, visit, start, by):
    visitor, friend = visit(server), visit(server)
    start(visitor, server, friend)
    visitor.catch_up()
    before = visitor.wait_for_turn()
    assert before["leaving"] is None
    if by == "invite":
        invite = friend.ask("private", game="scopa", bot="easy", name="Bruno")["invite"]
        visitor.ask("join", invite=invite, name="Ada")
    visitor.ask("leave")
    assert before["id"] in waiting(visitor)
    assert visitor.told("unseated") == []
    after = visitor.ask("resume", id=before["id"])
    assert [after[key] for key in ("turn", "hand", "seat")] == [
        before[key] for key in ("turn", "hand", "seat")
    ]


def test_a_match_is_lost_only_to_a_new_game_or_by_giving_it_up(server, visit):
    visitor = visit(server)
    replaced, kept = begin(visitor)["id"], begin(visitor)["id"]
    assert visitor.refused("give_up", id=kept) == "not_now"
    daily = visitor.ask("daily", name="Ada")["id"]
    visitor.ask("leave")
    assert waiting(visitor) == [daily, kept]
    assert visitor.refused("give_up", id=daily) == "not_now"
    assert visit(server).refused("give_up", id=kept) == "not_now"
    visitor.ask("give_up", id=kept)
    assert waiting(visitor) == [daily]
    assert visitor.refused("resume", id=kept) == visitor.refused("resume", id=replaced) == "gone"


def test_an_idle_match_leaves_the_open_tables_and_goes_on_weeks_later(serve, visit):
    server = serve()
    visitor = visit(server)
    before = begin(visitor)
    server.pass_time(3 * HOUR)
    assert visitor.told("unseated") == ["put_away"]
    server.close()
    server = serve()
    server.pass_time(KEPT - HOUR)
    assert server.hall.rooms == {}
    assert visit(server).refused("resume", id=before["id"]) == "gone"
    visitor = visit(server, visitor.token)
    [match] = visitor.menu["unfinished"]
    assert match["until"] - match["time"] == KEPT
    assert visitor.ask("resume", id=match["id"]) == before


def test_a_match_is_kept_no_longer_than_stated(server, visit):
    visitor = visit(server)
    identity = begin(visitor)["id"]
    server.pass_time(3 * HOUR)
    server.pass_time(KEPT + HOUR)
    assert visitor.refused("resume", id=identity) == "gone"
    assert waiting(visitor) == []


def test_past_the_limit_the_oldest_goes_but_never_an_attempt_of_today(serve, visit):
    server = serve(kept_matches=1)
    visitor = visit(server)
    daily = visitor.ask("daily", name="Ada")["id"]
    for _ in range(2):
        newest = begin(visitor)["id"]
        server.pass_time(3 * HOUR)
    visitor.ask("daily", name="Ada")
    visitor.ask("leave")
    server.pass_time(HOUR)
    assert waiting(visit(server, visitor.token)) == [daily, newest]


def test_a_full_server_does_not_lose_a_match_that_it_cannot_open(serve, visit):
    server = serve(tables=1)
    visitor, other = visit(server), visit(server)
    identity = begin(visitor)["id"]
    server.pass_time(3 * HOUR)
    begin(other)
    assert visitor.refused("resume", id=identity) == "crowded"
    other.ask("leave")
    assert visitor.ask("resume", id=identity)["id"] == identity


def test_the_link_reopens_a_match_and_the_others_are_waited_for_but_not_fetched(server, visit):
    ada, bruno, carla, dario = seat_friends([visit(server) for _ in range(4)], "scopone")
    before = bruno.table
    server.pass_time(A_DAY)
    elsewhere = begin(ada)
    table = bruno.ask("join", invite=before["invite"], name="P1")
    assert (table["hand"], names(table)) == (before["hand"], names(before))
    assert [seat["away"] for seat in table["seats"]] == [True, False, True, True]
    assert table["patience"] == pytest.approx(Limits().absence, abs=4)
    assert ada.catch_up()["id"] == elsewhere["id"]
    assert waiting(carla) == waiting(dario) == [before["id"]]
    assert carla.ask("resume", id=before["id"])["seat"] == 2
    server.pass_time(Limits().absence)
    assert bruno.wait_for_turn()["turn"] == 1


def test_a_match_of_friends_is_deleted_only_when_each_has_given_it_up(server, visit):
    ada, bruno = seat_friends([visit(server), visit(server)], "scopa")
    identity = ada.table["id"]
    server.pass_time(A_DAY)
    ada.ask("give_up", id=identity)
    assert (waiting(ada), waiting(bruno)) == ([], [identity])
    table = bruno.ask("resume", id=identity)
    assert table["seats"][0]["left"]
    assert waiting(ada) == []
    bruno.ask("leave")
    assert waiting(ada) == []
    bruno.ask("give_up", id=identity)
    assert waiting(ada) == waiting(bruno) == []
    assert ada.refused("join", invite=table["invite"], name="P0") == "no_invite"


def test_nobody_gives_a_match_up_for_a_friend_who_merely_left_it(server, visit):
    ada, bruno = seat_friends([visit(server), visit(server)], "scopa")
    before = ada.table
    ada.ask("leave")
    bruno.ask("leave")
    bruno.ask("give_up", id=before["id"])
    assert ada.ask("resume", id=before["id"])["seat"] == 0
    assert waiting(bruno) == []
    bruno.ask("join", invite=before["invite"], name="P1")
    bruno.ask("leave")
    assert waiting(bruno) == [before["id"]]


def test_a_browser_lists_its_own_finished_matches_with_their_records(server, visit, monkeypatch):
    ada, bruno = friends = seat_friends([visit(server), visit(server)], "scopa")
    play_match(friends)
    together, record = bruno.table, bruno.record()
    begin(bruno)
    alone = bruno.finish_match()
    running = begin(bruno)

    newer, older = bruno.matches()["rows"]
    assert (newer["id"], newer["others"], newer["bot"]) == (alone["id"], [], "easy")
    assert (older["others"], older["score"]) == (["P0"], together["score"][::-1])
    assert bruno.record(id=older["id"]) == record
    assert [row["score"] for row in ada.matches()["rows"]] == [together["score"]]
    for kind in ("record", "review"):
        assert ada.refused(kind, id=alone["id"]) == "not_now"
        assert bruno.refused(kind, id=running["id"]) == "not_now"

    for module in ("storage.store", "web.answers"):
        monkeypatch.setattr(f"scopa_table.{module}.SHELF_ROWS", 1)
    pages = [bruno.matches(skip=skip) for skip in (0, 1)]
    assert [(page["rows"], page["more"]) for page in pages] == [([newer], True), ([older], False)]


def test_the_decks_of_a_match_that_was_put_away_stay_secret(server, visit):
    visitor = visit(server)
    identity = begin(visitor)["id"]
    server.pass_time(3 * HOUR)
    assert visitor.refused("record", id=identity) == "not_now"
    assert visitor.matches()["rows"] == []
