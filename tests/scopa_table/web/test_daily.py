import pytest

from scopa_env import Record, Rules
from scopa_table.play.dealer import Dealer, random_deck
from scopa_table.storage import store
from tests.scopa_table.servers import A_DAY, DAY, HOUR


def attempt(visitor, name, pick=0):
    visitor.ask("daily", name=name)
    table = visitor.finish_match(pick)
    visitor.send("record")
    return table, visitor.receive("record")["line"]


def test_the_same_play_meets_the_same_deals_and_answers(server, visit):
    (first, line), (_, other) = (attempt(visit(server), "Ada") for _ in range(2))
    assert line == other
    decks = [deal.deck for deal in Record.from_json(line).deals]
    assert decks == [server.hall.dealer.deck(Rules(), DAY, deal) for deal in range(len(decks))]
    own, computer = first["score"]
    assert first["match_score"] == 10 * own + 10 * max(11 - computer, 0) + 100 * (own > computer)


def test_the_deals_depend_on_the_day_and_on_the_servers_secret(serve, visit):
    def opening(server):
        table = visit(server).ask("daily", name="Ada")
        return table["hand"], table["table"]

    original, other = serve("one"), serve("other")
    today = opening(original)
    assert opening(other) != today
    original.close()
    original = serve("one")
    assert opening(original) == today
    original.pass_time(A_DAY)
    assert opening(original) != today


def test_each_deal_of_a_day_has_its_own_deck():
    dealer = Dealer(b"secret")
    assert len({dealer.deck(Rules(), DAY, deal) for deal in range(5)}) == 5


def test_only_the_first_attempt_is_on_the_board(server, visit):
    visitor = visit(server)
    first, _ = attempt(visitor, "Ada")
    second, record = attempt(visitor, "Ada again", pick=-1)
    assert (first["counted"], second["counted"]) == (True, False)
    assert "assisted:human:Ada again" in record
    own, other = first["score"]
    row = {"rank": 1, "name": "Ada", "score": first["match_score"], "own": own, "other": other}
    assert visitor.board()[0] == {"day": DAY, "rows": [row | {"you": True}]}
    server.pass_time(A_DAY)
    assert [day["rows"] for day in visit(server).board()] == [[], [row | {"you": False}]]


def test_the_board_is_ranked_and_always_holds_ones_own_row(server, visit, monkeypatch):
    visitors = [visit(server) for _ in range(3)]
    scores = [
        attempt(v, "P", pick)[0]["match_score"]
        for v, pick in zip(visitors, (0, -1, 0), strict=True)
    ]
    rows = visitors[0].board()[0]["rows"]
    assert [row["score"] for row in rows] == sorted(scores, reverse=True)
    assert [row["rank"] for row in rows] == [
        1 + sum(s > row["score"] for s in scores) for row in rows
    ]
    monkeypatch.setattr(store, "BOARD_ROWS", 1)
    assert [row["you"] for row in visitors[2].board()[0]["rows"]] == [False, True]


def test_a_first_attempt_cannot_be_started_afresh(server, visit):
    visitor = visit(server)
    visitor.ask("daily", name="Ada")
    visitor.play()
    before = visitor.wait_for_turn()
    visitor.ask("solo", game="scopa", bot="easy")
    assert visitor.board()[0]["rows"] == []
    assert visitor.ask("daily", name="Ada") == before


def test_hints_are_off(server, visit):
    visitor = visit(server)
    assert not visitor.ask("daily", name="Ada")["hints"]
    assert visitor.refused("hint") == "no_hints"


def test_a_shuffled_deck_of_scopone_classico_never_shows_three_kings():
    decks = [random_deck(Rules("scopone_classico")) for _ in range(3000)]
    assert {sum(card.rank == 10 for card in deck[36:]) for deck in decks} == {0, 1, 2}
    assert len(set(decks)) == len(decks)


def test_the_menu_says_how_the_days_match_stands_and_a_new_day_is_announced(server, visit):
    visitor = visit(server)
    assert visitor.menu["daily"] == {"day": DAY, "state": "new", "score": None}
    visitor.ask("daily", name="Ada")
    visitor.ask("leave")
    assert visitor.menu["daily"]["state"] == "waiting"
    score = attempt(visitor, "Ada")[0]["match_score"]
    visitor.ask("leave")
    assert visitor.menu["daily"] == {"day": DAY, "state": "done", "score": score}
    server.pass_time(12 * HOUR)
    visitor.catch_up()
    assert visitor.menu["daily"] == {"day": "2030-05-18", "state": "new", "score": None}


@pytest.mark.parametrize("days_away", [0, 5])
def test_a_match_begun_before_midnight_is_finished_for_its_own_day(server, visit, days_away):
    visitor = visit(server)
    server.pass_time(11.5 * HOUR)
    before = visitor.ask("daily", name="Ada")
    server.pass_time(HOUR)
    assert visitor.catch_up()["leaving"] is None
    visitor.ask("leave")
    server.pass_time(days_away * A_DAY + HOUR)
    visitor.catch_up()
    [waiting] = visitor.menu["unfinished"]
    assert (waiting["day"], visitor.menu["daily"]["state"]) == (DAY, "new")
    assert visitor.ask("resume", id=waiting["id"]) == before
    score = visitor.finish_match()["match_score"]
    scores = [(day["day"], row["score"]) for day in visitor.board() for row in day["rows"]]
    assert scores == [(DAY, score)]
