import asyncio
import json
import threading

import pytest

import agents
from agents.analysis.review import Verdict
from scopa_env import GAMES, Move, Rules, parse_cards
from scopa_table.bots.adviser import review as find_better_moves
from scopa_table.bots.roster import Bots
from scopa_table.play.display import scene, shown_to
from scopa_table.play.limits import Limits
from scopa_table.play.party import Party
from scopa_table.play.room import Room
from scopa_table.play.table import Match, Seat, Table
from tests import reference
from tests.scopa_table.servers import PATIENCE, TWO_WAYS, stored
from tests.scopa_table.visitors import play_deal, seat_friends


@pytest.fixture
def pair(server, visit):
    server.stack(TWO_WAYS)
    return seat_friends([visit(server), visit(server)], "scopa")


@pytest.mark.parametrize("game", GAMES)
def test_a_match_against_bots_ends_with_a_record_that_replays(server, visit, game):
    visitor = visit(server)
    visitor.ask("solo", game=game, bot="easy", name="Ada")
    table, record = visitor.finish_match(), visitor.record()
    *_, end = record.positions()
    assert list(end.score) == table["score"]
    assert table["score"][table["winner"]] == max(end.score) >= 11
    assert record.players[table["seat"]] == "human:Ada"
    assert record.players.count("easy") == Rules(game).seats - 1
    assert ("match_score" in table) == (game == "scopa")


@pytest.mark.parametrize(
    ("score", "expected"), [((12, 7), 260), ((9, 13), 90), ((12, 11), 220), ((0, 11), 0)]
)
def test_the_score_against_the_computer(score, expected):
    match = Match.start(Rules("scopa"), range(40))
    match.position._games["score"] = score
    assert match.score_against_computer(0) == expected


@pytest.mark.parametrize(
    ("table", "ways"),
    [("1D 6C 3S 4B", [["1D", "6C"], ["3S", "4B"]]), ("3C 4C 1B 6B", [["1B", "6B"], ["3C", "4C"]])],
)
def test_every_way_is_listed_with_that_of_most_worth_first(server, visit, table, ways):
    server.stack(f"7C 8S 10D 9B 2C 8D {table}")
    first, second = seat_friends([visit(server), visit(server)], "scopa")
    assert first.table["ways"]["7C"] == ways
    assert second.table["ways"] == {}


@pytest.mark.parametrize(
    ("seat", "fields", "reason"),
    [
        (1, {"card": "9B", "taken": ["6C", "3S"]}, "not_your_turn"),
        (1, {"card": "7C", "taken": ["1D", "6C"]}, "not_your_turn"),
        (1, {"card": "7C", "taken": ["1D", "6C"], "seat": 0}, "malformed"),
        (0, {"card": "9B", "taken": ["6C", "3S"]}, "illegal"),
        (0, {"card": "7C", "taken": []}, "illegal"),
        (0, {"card": "7C", "taken": ["1D", "3S"]}, "illegal"),
        (0, {"card": "7C", "taken": ["1D", "6C", "6C"]}, "illegal"),
        (0, {"card": "11X", "taken": []}, "illegal"),
        (0, {"card": "7C", "taken": ["1D", "6C"], "turn": 1}, "stale"),
        (0, {"card": 16, "taken": []}, "malformed"),
    ],
)
def test_a_bad_move_is_refused_and_changes_nothing(server, pair, seat, fields, reason):
    before = [len(player.traffic) for player in pair]
    assert pair[seat].refused("play", **{"turn": 0} | fields) == reason
    for player, count in zip(pair, before, strict=True):
        player.catch_up()
        assert {json.loads(text)["type"] for text in player.traffic[count:]} <= {"refused", "pong"}
    with stored(server.folder) as store:
        assert [table.match.turn for table in store.open_tables()] == [0]
    assert pair[0].ask("play", turn=0, card="7C", taken=["3S", "4B"])["table"] == ["1D", "6C"]


def test_a_repeated_move_is_refused(pair):
    first, second = pair
    move = first.move()
    first.ask("play", **move)
    assert first.refused("play", **move) == "not_your_turn"
    second.catch_up()
    second.play()
    assert first.refused("play", **move) == "stale"
    assert first.table["turn"] == 2


@pytest.mark.parametrize("kind", ["record", "review", "next", "again", "start"])
def test_what_belongs_to_another_stage_is_refused_in_mid_deal(pair, kind):
    assert pair[0].refused(kind) == "not_now"


def test_the_scoresheet_gives_each_deal_its_own_points_and_their_grounds(pair):
    before = [0, 0]
    for _ in range(2):
        table = play_deal(pair)
        sheets = table["scoresheet"]
        assert sum(sheet["cards"] for sheet in sheets) == 40
        assert sum(sheet["coins"] for sheet in sheets) == 10
        for side, (own, other) in enumerate([sheets, sheets[::-1]]):
            assert (
                sum(own["points"].values()) == own["total"] == table["score"][side] - before[side]
            )
            for key in ("cards", "coins", "primiera"):
                assert own["points"][key] == (own[key] > other[key])
            best = own["primiera_cards"]
            assert own["primiera"] == (sum(card["value"] for card in best) if all(best) else 0)
        before = table["score"]
        if table["stage"] == "over":
            break
        assert pair[0].ask("next")["stage"] == "scored"
        pair[1].send("next")
        for player in pair:
            player.wait(lambda table: table["stage"] == "playing")


def test_a_hint_is_legal_and_marks_the_record(server, visit):
    visitor = visit(server)
    visitor.ask("solo", game="scopa", bot="easy", name="Ada")
    visitor.wait_for_turn()
    visitor.send("hint")
    hint = visitor.receive("hint")
    visitor.ask("play", turn=hint["turn"], card=hint["card"], taken=hint["taken"])
    visitor.wait_for_turn()
    visitor.send("hint")
    hint = visitor.receive("hint")
    assert hint["taken"] in visitor.table["ways"][hint["card"]]
    seat = visitor.finish_match()["seat"]
    assert visitor.record().players[seat] == "assisted:human:Ada"


def test_there_are_no_hints_against_people(pair):
    assert pair[0].refused("hint") == "no_hints"


@pytest.mark.slow
def test_the_review_finds_a_scopa_that_was_passed_up(server, visit):
    visitor = visit(server)
    visitor.ask("private", game="scopa", bot="easy", name="Ada")
    server.stack("10S 5C 4C 9B 9C 9S 7D 1C 1S 1B")
    visitor.ask("start")
    visitor.ask("play", turn=0, card="4C", taken=[])
    visitor.finish_match()
    visitor.send("review")
    review = visitor.receive("review")
    first = review["moves"][0]
    assert (first["deal"], first["play"], first["played"]["card"]) == (1, 1, "4C")
    assert (first["better"]["card"], first["better"]["taken"]) == ("10S", ["7D", "1C", "1S", "1B"])
    assert first["hand"] == ["4C", "5C", "10S"]
    assert review["mistake"] == {"chance": 0.05, "decided": 0.85, "points": 0.5}
    for move in review["moves"]:
        key, least = ("chance", 0.05) if move["played"]["margin"] is None else ("margin", 0.5)
        assert move["better"][key] >= move["played"][key] + least
    assert len(review["moves"]) < review["choices"]


def test_a_thinking_bot_stalls_no_other_table(serve, visit, opened):
    thinking, done = threading.Event(), threading.Event()

    class Ponderer(agents.Player):
        def choose(self, view):
            thinking.set()
            done.wait(PATIENCE)
            return view.legal_moves[0]

    bots = opened(Bots())
    bots._players["scopone", "medium"] = Ponderer()
    server = serve(bots=bots)
    waiting, other = visit(server), visit(server)
    try:
        waiting.ask("private", game="scopone", bot="medium", name="Ada")
        waiting.ask("start")
        waiting.play()
        assert thinking.wait(PATIENCE)
        other.ask("solo", game="scopa", bot="easy")
        other.finish_match()
        assert waiting.catch_up()["turn"] == 1
    finally:
        done.set()
    assert waiting.wait_for_turn()["turn"] == 4


def test_the_scene_counts_the_cards_and_shows_what_the_last_taker_is_left():
    rules = Rules("scopa")
    for seed in range(4):
        deck = reference.deck(seed)
        match, deal = Match.start(rules, deck), reference.Deal(rules, deck)
        while not deal.over:
            shown = scene(match, 1)
            assert (shown["dealer"], shown["pack"]) == (1, len(deal.pack))
            assert shown["piles"] == list(map(len, deal.piles))
            card, taken = deal.moves()[0]
            left = set(deal.table) ^ set(taken or [card])
            deal.play(card, taken)
            match = match.play(Move(card, taken))
        leftover = scene(match, 1)["leftover"]
        assert (leftover["seat"], set(parse_cards(leftover["cards"]))) == (deal.last_taker, left)


def test_whoever_deals_is_shown_their_own_score_against_the_computer():
    match = Match.start(Rules("scopa"), range(40))
    match.position._games["score"], match.position._games["over"] = (7, 12), True
    table = Table("solo", "scopa", "easy", (Seat("easy"), Seat("Ada", "browser")), match=match)
    assert shown_to(Room(table, Limits()), 1, Party())["match_score"] == 260


def test_the_review_leaves_out_the_moves_of_a_stand_in():
    class Indifferent:
        name = "master"

        async def judge(self, turn):
            return Verdict(**vars(turn), best=turn.move, value=0.5, best_value=0.5)

    match = Match.start(Rules("scopa", target=1), reference.deck(0))
    while not match.position.done:
        match = match.play(match.position.legal_moves[0])

    def choices(covered):
        seats = Seat("Ada", "browser", covered=covered), Seat("easy")
        table = Table("solo", "scopa", "easy", seats, match=match)
        return asyncio.run(find_better_moves(Indifferent(), table, "browser"))["choices"]

    assert choices((0, 2)) == choices(()) - 2
