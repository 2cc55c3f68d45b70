import numba
import numpy as np
import pytest

import agents
import scopa_env
from agents.evaluation.duplicate import Decks
from agents.evaluation.quick import measure
from scopa_env import GAMES, Rules
from scopa_env.engine.policies import random_move
from scopa_env.engine.rules.randomness import fold
from scopa_env.players import GreedyPlayer
from tests.helpers import (
    HOUSE,
    minimax,
    play_beside_the_reference,
    random_positions,
    staged,
)

PLAYERS = ["random", "greedy", "expert", "ismcts:50", "easy", "medium", "hard", "master:4"]


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("name", PLAYERS)
def test_a_view_and_a_seed_decide_a_move_whatever_was_asked_before(name, game):
    views = [position.view(position.to_move) for position in random_positions(Rules(game), 0)]
    player = agents.load(name, game)

    def move(view):
        player.reseed(1)
        return player.choose(view)

    assert list(map(move, views)) == list(map(move, views[::-1]))[::-1]


class Peeker(GreedyPlayer):
    """Looks behind its views, into the engine's records."""

    looks = finds = 0

    def choose_batch(self, views):
        for game in views.raw:
            others = np.delete(game["hands"], game["seat"])
            self.looks += 1
            self.finds += bool(others.any() or game["deck"].any() or game["seed"])
        return super().choose_batch(views)


@pytest.mark.parametrize("game", GAMES)
def test_no_hidden_card_or_seed_reaches_a_player(game):
    env, games = scopa_env.env(game), scopa_env.batch(game, 2, seed=1)
    in_env, in_batch, in_evaluation, shown_all = (Peeker() for _ in range(4))
    env.reset(seed=1)
    games.reset()
    for _ in range(30):
        env.step(in_env.act(env.view(env.agent_selection)))
        games.step_moves(in_batch.choose_batch(games.views()))
    measure(Decks(Rules(game), 1), 2, in_evaluation, in_evaluation)
    for peeker in (in_env, in_batch, in_evaluation):
        assert peeker.looks > peeker.finds == 0
    shown_all.choose_batch(scopa_env.Views(scopa_env.Positions.deal(game, 2, 1).raw, games.rules))
    assert shown_all.finds == 2


@pytest.mark.filterwarnings("ignore:This agent was trained")
@pytest.mark.parametrize("rules", HOUSE, ids=str)
def test_every_player_is_legal_under_house_rules(rules):
    for name in PLAYERS:
        play_beside_the_reference(agents.load(name, rules.game, rules=rules), rules)


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize(("name", "decks"), [("expert", 1000), ("ismcts:500", 160)])
def test_the_baselines_beat_greedy(name, decks, game):
    figures = measure(Decks(Rules(game), 0), decks, agents.load(name, game), agents.load("greedy"))
    assert figures["margin_ci"][0] > 0


def test_a_playouts_random_moves_are_the_legal_ones():
    draw = numba.njit(lambda games, key: random_move(games[0], fold(0, key)))
    # A pair on the table hides from a glance that the nine and the three take nothing.
    beside_a_pair = staged("2D 2C 6S", ["9B 6C 3S", "1D 5C 7S"])
    others = [position for rules in HOUSE for position in random_positions(rules, 0)]
    for position in [beside_a_pair, *others]:
        drawn = {draw(position.raw, key) for key in range(40 * len(position.legal_moves))}
        assert drawn == {move.code for move in position.legal_moves}


def test_ismcts_finds_the_best_move_of_a_short_open_ending():
    player, telling = agents.load("ismcts"), 0
    for seed in range(30):
        position = list(random_positions(Rules(), seed))[-4]
        values = {move: minimax(position.play(move), 0) for move in position.legal_moves}
        telling += len(set(values.values())) > 1
        assert values[player.choose(position.view(0))] == max(values.values())
    assert telling > 5
