import numpy as np
import pytest

import scopa_env
from scopa_env import GAMES, HISTORY, OBSERVATION
from tests.helpers import random_touches, reshuffled


@pytest.mark.parametrize("game", GAMES)
def test_the_history_holds_every_play_in_order_and_nothing_hidden(game):
    env, generator = scopa_env.env(game, history=True, episode="match"), np.random.default_rng(0)
    games = scopa_env.batch(game, 2, seed=2, history=True, episode="match", copy=False)
    env.reset(seed=2)
    out, scope = games.reset(), 0
    for _ in range(200):
        for seat, agent in enumerate(env.agents):
            row, view = env.observe(agent)["observation"], env.view(agent)
            assert np.array_equal(row[: OBSERVATION.size], view.observation()["observation"])
            assert np.array_equal(row, view.observation(history=True)["observation"])
            assert np.array_equal(
                row, reshuffled(env, seat, generator).observe(agent)["observation"]
            )
            expected = np.zeros((40, HISTORY.size))
            for slot, play in zip(expected, view.history, strict=False):
                slot[HISTORY["card"]][play.card] = 1
                slot[HISTORY["taken"]][list(play.taken)] = 1
                slot[HISTORY["seat"]][(play.seat - seat) % len(env.agents)] = 1
                slot[HISTORY["scopa"]] = play.scopa
                scope += play.scopa
            assert np.array_equal(row[OBSERVATION.size :], expected.ravel())
        assert np.array_equal(out.observation[0], env.last()[0]["observation"])
        actions = random_touches(out.action_mask, generator)
        env.step(actions[0])
        if (out := games.step(actions)).done[0]:
            env.reset()
    assert scope
