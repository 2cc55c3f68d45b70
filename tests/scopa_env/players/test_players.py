from collections import Counter
from functools import partial

import numpy as np
import pytest

import scopa_env
from scopa_env import InputError, Move, Player, Position, Positions, Rules, Views
from scopa_env.players import BatchPlayer, Pair, load
from tests.helpers import deck_with, random_positions

THREE_WAYS = deck_with("6S 9B 10B 8S 9S 10S 3C 2S 3D 3B")


class Fixed(Player):
    def __init__(self, move):
        self.move, self.calls = move, 0

    def choose(self, view):
        self.calls += 1
        return self.move


@pytest.mark.parametrize("taken", ["3D 3C", "3D 3B", "3C 3B"])
def test_act_chooses_once_and_enters_the_move(taken):
    env, player = scopa_env.env(), Fixed(Move("6S", taken))
    env.reset(options={"deck": THREE_WAYS})
    while env.agent_selection == "player_0":
        env.step(player.act(env.view("player_0")))
    assert (env.position().history[0].move, player.calls) == (player.move, 1)


def test_act_refuses_an_illegal_move_and_a_view_out_of_turn():
    position = Position.from_deck(THREE_WAYS, Rules())
    with pytest.raises(InputError, match="6S is not a legal move"):
        Fixed(Move("6S")).act(position.view(0))
    with pytest.raises(InputError, match="seat 0's turn"):
        load("greedy").act(position.view(1))


def test_random_is_uniform_over_whole_moves_and_seeded():
    view = Position.from_deck(deck_with("6S 1B 7B 8S 9S 10S 3C 10D 3D 3B"), Rules()).view(0)

    def choices(seed):
        player = load("random", seed=seed)
        return [player.choose(view) for _ in range(2000)]

    counts = Counter(choices(0))
    assert len(counts) == 5
    assert all(340 < count < 460 for count in counts.values())
    assert choices(0) == choices(0) != choices(1)


def test_a_pair_seats_its_second_player_across_the_table():
    pair, greedy = load("random+Greedy", "scopone"), load("greedy")
    agree = [True] * 4
    for position in random_positions(Rules("scopone"), 0):
        view = position.view(position.to_move)
        agree[view.seat] &= pair.choose(view) == greedy.choose(view)
    assert agree == [False, False, True, True]


def test_a_pair_seeds_its_players_apart_and_closes_both():
    pair, closed = Pair(Fixed(None), Fixed(None)), []
    assert pair.members[0].roll() != pair.members[1].roll()
    for member in pair.members:
        member.close = partial(closed.append, member)
    pair.close()
    assert set(closed) == set(pair.members)


class OneAtATime(Player):
    """Its values are the ranks played, and it believes that all unseen cards are in the pack."""

    def choose(self, view):
        return view.legal_moves[-1]

    def values(self, view):
        return {move: float(move.card.rank) for move in view.legal_moves}

    def belief(self, view):
        assert view.legal_moves
        belief = np.zeros((40, view.rules.seats + 1))
        belief[list(view.hand), view.seat] = belief[list(view.unseen), -1] = 1
        return belief


class AllAtOnce(BatchPlayer):
    """The same player, written for batches."""

    def choose_batch(self, views):
        assert views.move_counts.all()
        return views.move_counts - 1

    def values_batch(self, views):
        return views.move_list.card % 10 + 1.0

    def belief_batch(self, views):
        return np.array([OneAtATime().belief(view) for view in views])


def views_with_idle_ones():
    """Seat 2's views through a deal of scopone, and the views of the seats to move."""
    *positions, last = random_positions(Rules("scopone"), 0)
    games = Positions.of([*positions[:7], last.play(last.legal_moves[0])])
    return Views.join([games.views(2), games.views()])


@pytest.mark.parametrize("player", [OneAtATime(), AllAtOnce(), Pair(OneAtATime(), AllAtOnce())])
def test_a_player_answers_a_batch_as_it_answers_each_view(player):
    views, reference = views_with_idle_ones(), OneAtATime()
    live = views.move_counts > 0
    assert 0 < live.sum() < len(views)
    values = [reference.values(view) for view in views[live]]
    assert [player.values(view) for view in views[live]] == values
    assert player.values(views).tolist() == [value for each in values for value in each.values()]
    beliefs = [reference.belief(view) for view in views[live]]
    assert np.array_equal([player.belief(view) for view in views[live]], beliefs)
    assert np.array_equal(player.belief(views)[live], beliefs)
    assert not player.belief(views)[~live].any()
    assert np.array_equal(player.choose_batch(views), np.maximum(views.move_counts - 1, 0))
    chosen = views.move_list.offsets[1:][live] - 1
    assert np.array_equal(player.probabilities(views).nonzero()[0], chosen)


@pytest.mark.parametrize("method", ["values", "belief"])
def test_a_player_without_values_or_a_belief_says_so(method):
    views = views_with_idle_ones()
    for asked in (views, views[2]):
        with pytest.raises(NotImplementedError, match=f"GreedyPlayer has no {method}"):
            getattr(load("greedy"), method)(asked)


def test_a_networks_belief_weights_the_worlds_of_a_batch():
    views, player = views_with_idle_ones()[8:15], load("hard_net", "scopone")
    beliefs = player.belief(views)
    assert np.allclose(beliefs, [player.belief(view) for view in views], atol=1e-5)
    alone = [value for view in views for value in player.values(view).values()]
    assert np.allclose(player.values(views), alone, atol=1e-4)
    hands = views[-1:].sample(2000, seed=0, belief=beliefs[-1]).hands
    held = (hands[:, None] >> np.arange(40)[:, None] & 1).mean(axis=0)
    assert np.abs(held - beliefs[-1, :, :4]).max() < 0.06
