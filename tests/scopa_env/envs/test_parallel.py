import numpy as np
import pettingzoo
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

import scopa_env
from scopa_env import GAMES, InputError
from tests.helpers import random_touches


@pytest.mark.filterwarnings("ignore:Illegal action")
@pytest.mark.filterwarnings("error::UserWarning:pettingzoo")
@pytest.mark.parametrize("episode", ["deal", "match"])
@pytest.mark.parametrize("game", GAMES)
def test_pettingzoos_parallel_tests_pass(game, episode):
    parallel_api_test(scopa_env.parallel_env(game, episode=episode), num_cycles=400)
    parallel_seed_test(lambda: scopa_env.parallel_env(game, episode=episode, illegal="random"))


def test_only_the_movers_action_counts_and_rewards_add_up_to_the_margin():
    env, generator = scopa_env.parallel_env("scopone"), np.random.default_rng(0)
    with pytest.raises(InputError, match="No game has been dealt"):
        env.step({})
    seen, totals = env.reset(seed=0)[0], np.zeros(4)
    with pytest.raises(InputError, match="player_0's turn"):
        env.step({"player_1": 0})
    while env.agents:
        assert sum(one["action_mask"].any() for one in seen.values()) == 1
        actions = {
            agent: random_touches(one["action_mask"], generator) for agent, one in seen.items()
        }
        seen, rewards, ended, truncated, infos = env.step(actions)
        totals += list(rewards.values())
    ours, theirs = env.aec.position().score
    assert totals.tolist() == [ours - theirs, theirs - ours] * 2
    assert list(ended.values()) == [True] * 4
    assert list(truncated.values()) == [False] * 4
    assert {type(value) for info in infos.values() for value in info.values()} == {int}
    with pytest.raises(InputError, match="episode is over"):
        env.step(actions)


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="this PettingZoo has no registry")
def test_the_parallel_games_are_registered():
    env = pettingzoo.make("parallel", "scopa_env/scopone-v0", history=True)
    assert len(env.reset(seed=0)[0]["player_3"]["observation"]) == 4063
