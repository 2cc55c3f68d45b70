import numpy as np
import pytest

import agents
import scopa_env
from agents.evaluation.duplicate import Decks
from agents.evaluation.quick import measure
from scopa_env import GAMES, Rules
from tests.helpers import HOUSE, minimax, random_positions, random_touches, reshuffled

PLAYERS = ["random", "greedy", "expert", "ismcts:50", "easy", "medium", "hard", "master:4"]


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("name", PLAYERS)
def test_reshuffling_the_hidden_cards_never_changes_a_move(name, game):
    env, dice, player = scopa_env.env(game), np.random.default_rng(0), agents.load(name, game)
    env.reset(seed=0)
    while not env.last()[2]:
        agent, moves = env.agent_selection, []
        for world in (env, reshuffled(env, env.agents.index(agent), dice)):
            player.reseed(1)
            moves.append(player.choose(world.view(agent)))
        assert moves[0] == moves[1]
        env.step(random_touches(env.last()[0]["action_mask"], dice))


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


def test_ismcts_finds_the_best_move_of_a_short_open_ending():
    player, telling = agents.load("ismcts"), 0
    for seed in range(30):
        position = list(random_positions(Rules(), seed))[-4]
        values = {move: minimax(position.play(move), 0) for move in position.legal_moves}
        telling += len(set(values.values())) > 1
        assert values[player.choose(position.view(0))] == max(values.values())
    assert telling > 5
