import pickle
import random

import numpy as np
import pytest

from scopa_env import CONTEXT, HISTORY, OBSERVATION, InputError, Move, Position, Rules, View, Views
from tests.helpers import HOUSE, SAMPLES, SMALL, STANDARD, from_its_cards, random_positions, typed

OPENING = {"hands": ["7D 1C 3S", "2B 5C 9D"], "table": "4D 3B 9S 10C"}


def match_positions(rules, seed):
    """Two deals of a match, their ends included."""
    generator = random.Random(seed)
    position = Position.from_deck(generator.sample(rules.pack, len(rules.pack)), rules, "match")
    for _ in range(2):
        yield position
        while position.to_move is not None:
            position = position.play(generator.choice(position.legal_moves))
            yield position
        if position.done:
            return
        position = position.next_deal(generator.sample(rules.pack, len(rules.pack)))


def face(position):
    names = "hands table piles pack scope score to_move last_taker primiera legal_moves done"
    return [getattr(position, name) for name in names.split()]


@pytest.mark.parametrize("rules", STANDARD + HOUSE + SMALL, ids=str)
def test_a_position_from_its_cards_plays_on_and_scores_as_the_original(rules):
    generator = random.Random(0)
    for original in generator.sample(list(match_positions(rules, 1)), 8):
        twin, moves = from_its_cards(original), []
        assert twin.history == ()
        while original.to_move is not None:
            assert face(twin) == face(original)
            moves.append(generator.choice(original.legal_moves))
            original, twin = original.play(moves[-1]), twin.play(moves[-1])
        assert face(twin) == face(original) == face(from_its_cards(original))
        assert twin.history == original.history[len(original.history) - len(moves) :]
        assert Position.parse(str(twin)) == twin
        if not original.done:
            assert face(twin.next_deal(rules.pack)) == face(original.next_deal(rules.pack))


@pytest.mark.parametrize("rules", STANDARD + HOUSE + SMALL, ids=str)
def test_positions_and_views_survive_their_notation_and_pickling(rules):
    for number, original in enumerate(match_positions(rules, 2)):
        if number % 3 == 0 or original.to_move is None:
            for position in (original, from_its_cards(original)):
                view = position.view(number % rules.seats)
                assert "\n" not in str(position)
                assert Position.parse(str(position)) == position
                assert View.parse(str(view).lower()) == view
                assert pickle.loads(pickle.dumps(position)) == position
                seen = [item.observation(history=True) for item in (view, View.parse(str(view)))]
                assert (seen[0]["observation"] == seen[1]["observation"]).all()


def test_a_single_deal_from_its_cards_has_the_originals_points_by_category():
    deals = (list(random_positions(Rules("scopone"), seed)) for seed in range(99))
    for position in next(deal for deal in deals if any(deal[-1].scope))[::-8]:
        twin = from_its_cards(position)
        while not position.done:
            assert twin.points == position.points
            position, twin = position.play(position.legal_moves[0]), twin.play(twin.legal_moves[0])
        assert twin.points == position.points == from_its_cards(position).points


@pytest.mark.parametrize("rules", STANDARD + HOUSE[:1], ids=str)
def test_only_what_tells_who_played_what_is_missing_from_the_encodings(rules):
    for original in list(random_positions(rules, 4))[1::3]:
        known = original.view(original.to_move)
        facts = {name: getattr(known, name) for name in ("scope", "last_taker", "leader")}
        view = View.from_cards(rules, known.hand, known.table, known.piles, **facts)
        assert view == from_its_cards(original).view(known.seat)
        row, context = known.observation(history=True)["observation"], known.moves().context
        row[OBSERVATION["played"]] = row[OBSERVATION["latest"]] = row[OBSERVATION.size :] = 0
        context[:, CONTEXT["evidence"]] = context[:, CONTEXT["latest"]] = 0
        assert (view.observation(history=True)["observation"] == row).all()
        assert (view.moves().context == context).all()
        assert list(map(len, view.sample(0).hands)) == list(map(len, original.hands))

        move, plays = view.legal_moves[0], len(original.history)
        slots = [
            item.play(move).view(0).observation(history=True)["observation"][OBSERVATION.size :]
            for item in (original, from_its_cards(original))
        ]
        slots[0][: plays * HISTORY.size] = 0
        assert (slots[0] == slots[1]).all()


def test_the_stored_lines_read_as_ever():
    first, second, third = (SAMPLES / "notation_v1.txt").read_text().splitlines()
    assert Position.parse(first) == Position.from_cards("scopa", **OPENING)
    played = Position.from_cards(
        Rules(target=21, napola=True), **OPENING, score=(3, 5), episode="match"
    ).play(Move("7D", "4D 3B"))
    assert View.parse(second) == played.play(Move("9D", "9S")).view(0)
    assert View.parse(third).legal_moves == (Move("6S", "3D 3C"), Move("6S", "3D 3B"))
    assert [str(Position.parse(first)), *map(str, map(View.parse, (second, third)))] == [
        first, second, third
    ]  # fmt: skip


@pytest.mark.parametrize(
    "line",
    ["hands 7d,1c,3s/2b, 5c, qd; table 4d 3b 9s kc",
     "\ufeff SCOPA ;\r\nTable: 4♦ 3♣ 9♠ 10♥\r\n\r\nHands = 7D AC 3S / 2B 5C 9D;;",
     "scopa (napola = False); deal; version 1; piles /; score 0 0; scope 0/0; history -; "
     "hands 7D 1C 3S / 2B 5C 9D; table 4D 3B 9S 10C"],
)  # fmt: skip
def test_a_line_as_people_type_it(line):
    assert Position.parse(line) == Position.from_cards(Rules(), **OPENING)


LATE = {"hands": ["7D", "2B"], "table": "4D 3B 9S 10C", "piles": ["1D 1C", "2D 2C"]}


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"table": "4D 3B 9S 7d"}, "7D is in two places at once: seat 0's hand and the table"),
     ({"table": "4D 4D 9S 9S"}, "4D is in two places.* So is 9S"),
     ({"table": "4D 3B 9S 11C"}, "In the table: '11C' is not a card"),
     ({"pack": "3D 5D"}, "6D 8D .* 10B are missing"),
     ({"hands": ["7D", "2B 5C"]}, r"4 have been played.* seat 1 holds 1 cards, not 2 \(2B 5C\)"),
     ({"piles": ["1D 1C", "2D"]}, "seat 1 holds 2 cards, not 1.* In no place: 3D 5D .* 2C"),
     ({"piles": ["", ""], "table": "4D"}, "begins with 4 cards on the table"),
     ({"hands": ["7D"]}, "each of the 2 seats, not of 1"), ({"piles": None}, "not of None"),
     ({"score": (-1, 0)}, "Side 0's score must be .* not -1"), ({"scope": 1}, "each of the two"),
     ({"score": (0, 1.5)}, "not 1.5"), ({"scope": (0, 2)}, "Side 1 cannot have 2 scope with 2"),
     ({"score": (3, 11), "episode": "match"}, "At 3-11 a match to 11 is over"),
     ({"last_taker": 2}, "last_taker must be .* 0 to 1, not 2"), ({"leader": -1}, "not -1"),
     ({"last_taker": 0, "piles": ["", "1D 1C 2D 2C"]}, "side 0's pile is empty"),
     ({"episode": "game"}, "Unknown episode")],
)  # fmt: skip
def test_cards_that_do_not_fit_are_refused_with_what_is_at_fault(changes, message):
    assert Position.from_cards("scopa", **LATE).to_move == 0
    with pytest.raises(InputError, match=message):
        Position.from_cards("scopa", **LATE | changes)


def test_a_card_that_is_missing_from_scopone_is_named():
    hands = [range(10), range(10, 20), range(20, 30), range(30, 39)]
    with pytest.raises(InputError, match=r"^10B is missing"):
        Position.from_cards("scopone", hands)


@pytest.mark.parametrize(
    ("line", "message"),
    [("table 4D", "no part 'hand'"), ("hnd 7D", "Did you mean 'hand'"), (None, "line of text"),
     ("scopa napoli; hand 7D", "Did you mean 'napola'"), ("x" * 4001, "limit of 4,000"),
     ("scopa napola napola=false", "napola is given twice"), ("hand 7D; hand 1C", "hand twice"),
     ("match 9-10", "stands alone"), ("score 9", "a number for each side"),
     ("hand 7D; score -1 3", "not -1"), ("version 2", "Upgrade"), ("hand 7D; leader me", "'me'"),
     ("{}; history 3S", r"Play 2 \(3S\) does not fit"),
     ("{}; history 1D takes 1C", "not in side 1's pile"),
     ("{}; history 4D / 4D / 4D", "has 3 plays"),
     ("{}; history 1D takes 1C / 9S", r"Play 2 \(9S\) breaks the rules"),
     ("{}; history 1D takes 1C / 10C; last_taker 1", "in the history seat 0 took last"),
     ("{}; touched 7D", "Touching 7D"),
     ("hand 7D 1C 3S; table -; piles 10D 1D 2D 3D 4D / -; scope 0-0; history 10D takes 1D 2D 3D 4D",
      "0 scope, but 1 in the history")],
    ids=lambda value: str(value)[:30],
)  # fmt: skip
def test_a_bad_line_is_refused_with_the_cause(line, message):
    with pytest.raises(InputError, match=message):
        View.parse(line and line.format("hand 7D 3S; table 4D 5B 9S 10C; piles 1D 1C / -"))


def test_the_score_of_a_finished_deal_must_include_it():
    with pytest.raises(InputError, match="scores 1-3, which the score 5-2 must include"):
        typed("match; hands /; piles 7D 7C / ...; score 5-2")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("leader", "hands"), [(0, "8B / 9B"), (1, "9B / 8B")])
def test_an_unknown_last_taker_is_only_warned_of_where_it_can_matter(leader, hands):
    line = f"leader {leader}; hands {hands}; table 7D; piles 1D 1C / ..."
    assert typed(line.replace("8B", "9S")).last_taker is typed(line.replace("8B", "7S")).last_taker
    with pytest.warns(UserWarning, match="the dealer's side would get"):
        position = typed(line)
    assert position.play(Move("8B")).play(Move("9B")).points[1 - leader]["settebello"] == 1


def test_views_of_several_games_are_one_batch():
    views = [item.view(item.to_move) for item in random_positions(Rules("scopone"), 0)]
    batch = Views.of(iter(views))
    assert list(batch) == views
    assert (batch.moves().features == np.vstack([item.moves().features for item in views])).all()
    assert batch.moves().counts.tolist() == [len(item.legal_moves) for item in views]


def test_only_views_of_one_game_and_of_the_seat_to_move_are_batched():
    position, other = (Position.from_deck(range(40), rules) for rules in STANDARD[:2])
    for views, message in [
        ([], "no view"),
        ([position], "Item 0 is a Position"),
        ([position.view(0), other.view(0)], "View 1 is of scopone"),
        ([position.view(1)], "it is seat 0's turn"),
    ]:
        with pytest.raises(InputError, match=message):
            Views.of(views)
    with pytest.raises(InputError, match="it is seat 0's turn"):
        position.view(1).moves()
