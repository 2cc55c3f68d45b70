from collections import Counter
from functools import partial

import pytest

import scopa_env
from scopa_env import InputError, Move, Player, Position, Rules
from scopa_env.players.built_in import Pair
from scopa_env.players.names import load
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
