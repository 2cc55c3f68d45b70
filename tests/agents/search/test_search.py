from collections import Counter

import numpy as np
import pytest

import agents
from agents.search.determinization import sample_worlds
from agents.search.utility import POINTS, MatchOdds
from scopa_env import GAMES, Rules
from tests.agents.search.helpers import solved
from tests.helpers import HOUSE, STANDARD, minimax, random_positions


def against_greedy(position, side):
    """A side's final margin at best if the other plays greedily, by brute force."""
    if position.done:
        return position.score[side] - position.score[1 - side]
    moves = position.legal_moves
    if position.to_move % 2 != side:
        moves = [agents.load("greedy").choose(position.view(position.to_move))]
    return max(against_greedy(position.play(move), side) for move in moves)


@pytest.mark.parametrize("name", ["hard@1", "hard"])
def test_among_perfect_moves_hard_sets_the_best_trap(name):
    hard, mattered = agents.load(name, "scopa"), 0
    for seed in range(30):
        position = list(random_positions(Rules(), seed))[-6 + seed % 2]
        side = position.to_move
        assert solved(position, side, greedy_replies=True) == [against_greedy(position, side)]
        values = {
            move: (minimax(position.play(move), side), against_greedy(position.play(move), side))
            for move in position.legal_moves
        }
        best = max(values.values())
        assert values[hard.choose(position.view(side))] == best
        mattered += any(value[0] == best[0] and value != best for value in values.values())
    assert mattered > 0


@pytest.mark.parametrize("name", ["hard@1", "master@1", "hard", "master"])
def test_play_is_perfect_where_nothing_is_hidden(name):
    player = agents.load(name, "scopa")
    for seed in range(20):
        position = list(random_positions(Rules(), seed))[-6 + seed % 3]
        side = position.to_move
        move = player.choose(position.view(side))
        assert minimax(position.play(move), side) == minimax(position, side)


@pytest.mark.parametrize("rules", STANDARD + HOUSE[:1], ids=str)
def test_sampled_worlds_fit_the_view_whatever_the_belief(rules):
    generator = np.random.default_rng(0)
    for number, position in enumerate(random_positions(rules, 0)):
        view = position.view(position.to_move)
        belief = generator.dirichlet([0.05] * (rules.seats + 1), 40).astype(np.float32)
        for sample in sample_worlds(view, belief, 1.0, 4, number):
            assert sample.view(view.seat) == view
            assert list(map(len, sample.hands)) == list(map(len, position.hands))
            dealt = [card for cards in (*sample.hands, sample.pack) for card in cards]
            assert sorted(dealt) == sorted(view.hand + view.unseen)


@pytest.mark.parametrize(("trust", "share"), [(0.0, 1 / 3), (1.0, 0.9)])
def test_sampled_worlds_follow_the_belief_as_far_as_it_is_trusted(trust, share):
    view = next(random_positions(Rules("scopone"), 0)).view(0)
    card, belief = view.unseen[0], np.tile(np.float32([0, 1, 1, 1, 0]) / 3, (40, 1))
    belief[card] = 0, 0.05, 0.9, 0.05, 0
    hands = sample_worlds(view, belief, trust, 3000, 0).hands
    assert (hands[:, 2] >> card & 1).mean() == pytest.approx(share, abs=0.04)


def test_match_odds_agree_with_simulated_matches():
    endings, generator = (
        np.array([[3, 1], [2, 2], [0, 4], [1, 3], [6, 0]]),
        np.random.default_rng(0),
    )
    winners = Counter()
    for _ in range(8000):
        score, leader = np.array([4, 5]), 0
        while score.max() < 11 or score[0] == score[1]:
            score += endings[generator.integers(len(endings))][:: -1 if leader else 1]
            leader = 1 - leader
        winners[score.argmax()] += 1
    odds = MatchOdds(endings, 11).winning(np.array(4), np.array(5), leads=True)
    assert odds == pytest.approx(winners[0] / 8000, abs=0.015)


@pytest.mark.parametrize("level", ["@1", "@2"])
def test_master_plays_to_win_the_match(level):
    """In these rare endings, moves of the same margin differ in whether they reach 11."""
    master, hard, missed = agents.load(f"master{level}"), agents.load(f"hard{level}"), 0
    points = np.arange(POINTS)
    for seed, score in {75: 9, 418: 9, 437: 8, 469: 9, 561: 10, 657: 8}.items():
        position = list(random_positions(Rules(), seed))[-6]
        position.raw["match"], position.raw["score"] = True, (score, 5)
        own, other = score + points[:, None], 5 + points
        wins = ((own >= 11) & (own > other)) - 0.5
        won = [
            solved(position.play(player.choose(position.view(0))), 0, wins)[0] > 0
            for player in (master, hard)
        ]
        assert won[0]
        missed += not won[1]
    assert missed > 0


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("name", ["master@1:8", "master:8"])
def test_master_values_every_legal_move(name, game):
    master = agents.load(name, game)
    for position in list(random_positions(Rules(game), 1))[::5]:
        view = position.view(position.to_move)
        values = master.values(view)
        assert tuple(values) == view.legal_moves
        assert all(abs(value) < 25 for value in values.values())
    last = list(random_positions(Rules(game), 1))[-1]
    side = last.to_move % 2
    expected = {move: minimax(last.play(move), side) for move in last.legal_moves}
    assert master.values(last.view(last.to_move)) == expected
