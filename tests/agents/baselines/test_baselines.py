import numba
import numpy as np
import pytest

import agents
import scopa_env
from agents.evaluation.quick import measure
from agents.lockstep import Decks
from scopa_env import GAMES, Rules
from scopa_env.engine.policies import random_move
from scopa_env.engine.rules.randomness import fold
from scopa_env.game.cards import pack_move
from tests.helpers import HOUSE, minimax, random_positions, random_touches, reshuffled, staged

PLAYERS = ["random", "greedy", "expert", "ismcts:50", "easy", "medium", "hard", "master:4"]


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("name", PLAYERS)
def test_reshuffling_the_hidden_cards_never_changes_a_move(name, game):
    env, generator, player = scopa_env.env(game), np.random.default_rng(0), agents.load(name, game)
    env.reset(seed=0)
    while not env.last()[2]:
        agent, moves = env.agent_selection, []
        for world in (env, reshuffled(env, env.agents.index(agent), generator)):
            player.reseed(1)
            moves.append(player.choose(world.view(agent)))
        assert moves[0] == moves[1]
        env.step(random_touches(env.last()[0]["action_mask"], generator))


@pytest.mark.filterwarnings("ignore:This agent was trained")
@pytest.mark.parametrize("rules", HOUSE, ids=str)
def test_every_player_is_legal_under_house_rules(rules):
    views = [position.view(position.to_move) for position in random_positions(rules, 0)]
    for name in PLAYERS:
        player = agents.load(name, rules.game, rules=rules)
        assert all(player.choose(view) in view.legal_moves for view in views)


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
        drawn = {draw(position._games, key) for key in range(40 * len(position.legal_moves))}
        assert drawn == set(map(pack_move, position.legal_moves))


def test_ismcts_finds_the_best_move_of_a_short_open_ending():
    player, telling = agents.load("ismcts"), 0
    for seed in range(30):
        position = list(random_positions(Rules(), seed))[-4]
        values = {move: minimax(position.play(move), 0) for move in position.legal_moves}
        telling += len(set(values.values())) > 1
        assert values[player.choose(position.view(0))] == max(values.values())
    assert telling > 5
