import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import agents
from agents.cli import analyse
from scopa_env import (
    DealRecord,
    InputError,
    Move,
    PartialView,
    Position,
    Record,
    Rules,
    write_records,
)
from tests.agents.bots import First
from tests.helpers import deck_with, minimax


def careless(episode="deal", players=("<b>Ada</b>", "\x1b[2JBob")):
    """Both seats always make their first move, so seat 0 passes up a scopa at once."""
    rules, deck, deals = Rules(target=5), deck_with("10S 5C 4C 9B 9C 9S 7D 1C 1S 1B"), []
    position = Position.from_deck(deck, rules, episode)
    while not position.done:
        position = position.next_deal(deck) if deals else position
        while position.to_move is not None:
            position = position.play(position.legal_moves[0])
        deals.append(DealRecord(deck, [play.move for play in position.history]))
    return Record(rules, deals, episode, players)


@pytest.mark.filterwarnings("ignore:This agent was trained")
def test_a_review_finds_the_scopa_that_was_passed_up_and_is_exact_at_the_end():
    review = agents.review(careless(), "master:8:medium")
    first = review.seats[0].mistakes[0]
    assert (first.play, first.move, first.best) == (1, Move("4C"), Move("10S", "7D 1C 1S 1B"))
    assert [verdict.play for verdict in review.moves] == list(range(1, 37))
    for verdict in review.moves[-6:]:
        after = minimax(verdict.position.play(verdict.move), verdict.seat)
        assert (verdict.value, verdict.loss) == (
            after,
            minimax(verdict.position, verdict.seat) - after,
        )
    for seat in review.seats:
        losses = [
            verdict.loss
            for verdict in review.moves[seat.seat :: 2]
            if len(verdict.view.legal_moves) > 1
        ]
        assert (seat.choices, len(seat.mistakes)) == (len(losses), sum(x >= 0.5 for x in losses))
        assert seat.mean_loss == pytest.approx(np.mean(losses))


def passing_up_a_scopa(score):
    start = Position.parse(
        f"scopa; match; score {score}; hands 10S 5C 4C / 9B 9C 9S; table 7D 1C 1S 1B"
    )
    return Record.starting_at(start, [Move("4C")])


@pytest.mark.filterwarnings("ignore:This agent was trained")
@pytest.mark.parametrize("score", ["0-0", "10-0", "0-10"])
def test_a_scopa_that_was_passed_up_is_a_mistake_at_any_score(score):
    review = agents.review(passing_up_a_scopa(score), "master:8:medium")
    [verdict] = review.seats[0].mistakes
    assert verdict.best == Move("10S", "7D 1C 1S 1B")
    if score == "10-0":
        assert 0 <= verdict.loss < 0.05
        assert verdict.best_margin - verdict.margin >= 1
        lost = f"{verdict.best_margin - verdict.margin:.2f} points"
        assert lost in str(review)
        assert f"Loss: {lost}" in review.html()


class Stated(First):
    """It knows the values of 4C, of 5C and of the scopa, in a match and in a deal."""

    def __init__(self, **values):
        self.stated = values

    def values(self, view):
        return dict(zip(view.legal_moves, self.stated[view.episode], strict=True))


@pytest.mark.parametrize(
    ("match", "deal", "best", "margins"),
    [
        ((0.99, 0.99, 1.0), (0, 0, 1), "10S", (0, 1)),
        ((0.02, 0.02, 0.03), (0, 0, 1), "10S", (0, 1)),
        ((0.99, 0.99, 0.99), (0, 0, 0.4), None, None),
        ((0.60, 0.60, 0.63), (0, 0, 1), None, None),  # The match is open.
        ((0.99, 0.90, 0.95), (0, 0, 1), None, None),  # The point would risk the match.
        ((0.99, 0.99, 0.95), (0, 0.6, 1), "5C", (0, 0.6)),
        ((0.90, 0.99, 0.90), (0, 0, 1), "5C", (None, None)),
    ],
)
def test_points_count_once_a_match_is_all_but_decided_unless_they_risk_it(
    match, deal, best, margins
):
    review = agents.review(passing_up_a_scopa("0-0"), Stated(match=match, deal=deal))
    found = [(str(v.best.card), (v.margin, v.best_margin)) for v in review.seats[0].mistakes]
    assert found == ([(best, margins)] if best else [])


class Noisy(First):
    def values(self, view):
        noise = np.random.default_rng(self.roll()).normal(size=len(view.legal_moves))
        return dict(zip(view.legal_moves, noise, strict=True))


def test_noise_alone_is_not_charged_at_its_face_value():
    reviews = [agents.review(careless(), Noisy(), seed=seed) for seed in range(10)]
    # The best of three such estimates lies 0.85 above the others.
    assert 0 < np.mean([seat.mean_loss for result in reviews for seat in result.seats]) < 0.3


def test_a_match_is_reviewed_deal_by_deal_for_one_seat():
    record = careless("match")
    review = agents.review(record, Noisy(), seat=1)
    assert len(record.deals) > 1
    assert [verdict.move for verdict in review.moves if verdict.deal == 2] == record.deals[1].moves[
        ::2
    ]
    assert [seat.seat for seat in review.seats] == [1]
    assert "loses 5.0% or more, or 0.50 points once a side is 85% sure to win" in str(review)


@pytest.mark.filterwarnings("ignore:This agent was trained")
def test_the_command_prints_the_review_and_draws_each_position(run):
    write_records("games.jsonl", [careless("match"), careless()])
    out = run(analyse, "games.jsonl", "--record", "2", "--player", "easy", "--html", "r.html")
    assert re.search(r"1 +1 +0 +4C .* 10S takes 7D 1C 1S 1B +mistake", out)
    assert "\\x1b[2JBob" in out
    page = Path("r.html").read_text()
    assert "&lt;b&gt;Ada" in page
    sections = page.split("<section")[1:]
    assert len(sections) == 36
    assert re.findall(r'card( \w+)?" role="img" aria-label="(\w+)', sections[0])[3:7] == [
        (" better", "7D"), (" played", "4C"), ("", "5C"), (" better", "10S")
    ]  # fmt: skip


def test_the_command_advises(run):
    out = run(
        analyse, "match; hand 10s 5c 4c; table 7d 1c 1s 1b", "--player", "easy", "--looks", "2"
    )
    assert re.search(r"10S takes 7D 1C 1S 1B +\d\d\.\d% .* best", out)


@pytest.mark.parametrize(
    ("words", "message"),
    [(["games.json"], "is no file, and no position"), ([""], "is no file"),
     (["hand 7D", "--html", "new.html"], "--html is for a file"),
     (["games.jsonl", "--looks", "3"], "--looks is for a position"),
     (["games.jsonl", "--record", "2"], "holds 1 records"),
     (["games.jsonl", "--record", "0"], "from 1"),
     (["games.jsonl", "--seat", "2", "--html", "new.html"], "seat must be"),
     (["games.jsonl", "--html", "games.jsonl"], "exists already"),
     (["games.jsonl", "--html", "no/new.html"], "Cannot write"),
     (["games.jsonl", "--player", "expert", "--html", "new.html"], "expert has no values")],
)  # fmt: skip
def test_bad_input_gets_one_message_and_leaves_nothing(run, words, message):
    write_records("games.jsonl", [careless()])
    with pytest.raises(SystemExit, match=f"^Error: .*{message}"):
        run(analyse, *words)
    assert [path.name for path in Path().iterdir()] == ["games.jsonl"]


def test_a_record_that_breaks_off_is_refused_before_any_thinking():
    record = careless()
    short = Record(record.rules, [DealRecord(record.deals[0].deck, record.deals[0].moves[:5])])
    with pytest.raises(InputError, match="move 6: the record breaks off"):
        agents.review(short, "greedy")
    with pytest.raises(InputError, match="needs one Record, not a str"):
        agents.review("games.jsonl")


@pytest.mark.filterwarnings("ignore:This agent was trained")
def test_a_match_that_was_given_up_and_a_game_from_a_position_are_reviewed():
    match = careless("match")
    given_up = Record(match.rules, match.deals[:1], "match")
    assert len(agents.review(given_up, "easy").moves) == 36
    start = list(given_up.positions())[30]
    review = agents.review(Record.starting_at(start, match.deals[0].moves[30:34]), "easy")
    assert [verdict.play for verdict in review.moves] == [31, 32, 33, 34]


def test_results_pickle_under_their_public_names():
    start = Position.parse("scopa_tiny; hands 1D 3D 7C / 4D 7D 1C; table 3C")
    record = Record.starting_at(start, start.legal_moves[:1])
    line = "scopa_tiny; hand 1D 3D 7C; table 3C"
    reviewed, advice = agents.review(record), agents.advise(line, looks=2)
    things = reviewed, advice, PartialView.parse(line)
    stored = pickle.dumps(things)
    assert not re.search(rb"analysis\.(review|advice)|game\.(records|partial_view|facts)", stored)
    review_again, advice_again, partial = pickle.loads(stored)
    assert (review_again, partial) == (reviewed, things[2])
    assert (advice_again.moves, str(advice_again)) == (advice.moves, str(advice))
