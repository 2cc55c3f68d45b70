import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor

from scopa_env import STATE, InputError
from scopa_env.adapters.sb3 import VecEnv
from tests.helpers import random_touches
from tests.scopa_env.envs.test_gymnasium import IDS, SCOPONE, margin
from tests.scopa_env.envs.test_opponents import Counting

# The module's name makes a spawned worker import it, which registers the games there.
ANYWHERE = f"scopa_env:{SCOPONE}"


def separate(size, **options):
    return make_vec_env(ANYWHERE, size, seed=3, env_kwargs={"flat": True}, **options)


def plain(info):
    """Without what only SB3's own wrappers add."""
    added = ("episode", "TimeLimit.truncated")
    return {key: np.asarray(value).tolist() for key, value in info.items() if key not in added}


def assert_play_alike(ours, theirs):
    size, generator, ends = theirs.num_envs, np.random.default_rng(0), 0
    assert np.array_equal(ours.reset()[:size], theirs.reset())
    for _ in range(50):
        masks = get_action_masks(ours)
        assert np.array_equal(masks[:size], get_action_masks(theirs))
        actions = random_touches(masks, generator)
        (*got, infos), (*expected, their_infos) = ours.step(actions), theirs.step(actions[:size])
        assert all(np.array_equal(a[:size], b) for a, b in zip(got, expected, strict=True))
        assert list(map(plain, infos[:size])) == list(map(plain, their_infos))
        assert list(ours.reset_infos[:size]) == list(theirs.reset_infos)
        ends += got[2][0]
    assert ends >= 3


@pytest.mark.filterwarnings("error", "ignore:Illegal action")
@pytest.mark.parametrize(
    "keywords",
    [{}, {"flat": True}, {"flat": True, "history": True}, {"observation": "cards"}],
    ids=str,
)
@pytest.mark.parametrize("name", IDS)
def test_the_checker_passes(name, keywords):
    check_env(gymnasium.make(name, **keywords))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_workers_in_other_processes_play_alike(method):
    there = separate(2, vec_env_cls=SubprocVecEnv, vec_env_kwargs={"start_method": method})
    assert_play_alike(separate(2), there)
    there.close()


def test_the_native_vector_agrees_with_sb3s_own():
    native = VecEnv(5, "scopone")
    native.seed(3)
    assert_play_alike(native, separate(1))


def test_it_learns_from_the_lean_observation_and_gives_the_states():
    env = VecEnv(4, observation="cards", illegal="raise")
    model = MaskablePPO("MlpPolicy", env, n_steps=20, batch_size=80).learn(80)
    assert model.rollout_buffer.observations.max() == 36
    assert np.shape(env.env_method("state", indices=[1, 2])) == (2, STATE.size)


def test_every_monitored_return_is_its_margin():
    env, returns = VecMonitor(VecEnv(16, illegal="raise")), []

    def note(values, _):
        if values["done"]:
            returns.append((values["info"]["episode"]["r"], margin(values["info"])))

    evaluate_policy(MaskablePPO("MlpPolicy", env, seed=0), env, 48, callback=note)
    assert len(returns) == 48
    assert all(total == points for total, points in returns)


def test_the_infos_say_who_was_drawn_from_a_weighted_pool():
    env = VecEnv(32, "scopa_tiny", opponent={"expert": 0, "greedy": 3, "random": 1})
    env.seed(0)
    env.reset()
    first, ended = [info["opponent"] for info in env.reset_infos], np.zeros(1, bool)
    assert {env.get_attr("opponent_names")[0][number] for number in first} == {"greedy", "random"}
    while not ended.any():
        *_, ended, infos = env.step(get_action_masks(env).argmax(1))
    assert [info["opponent"] for info in infos] == first


def test_a_seed_and_a_deck_serve_one_reset():
    env = VecEnv(3, seat=0)
    env.seed(1)
    env.set_options({"deck": list(range(40))})
    env.reset()
    assert [list(game.hands[0]) for game in env.env_method("position")] == [[0, 1, 2]] * 3
    second = env.reset()
    assert len(np.unique(second, axis=0)) == 3
    assert not np.array_equal(second, env.reset())


def test_the_games_are_drawn_side_by_side():
    env = VecEnv(4, render_mode="rgb_array")
    env.reset()
    height, width, _ = env.get_images()[0].shape
    assert env.render().shape == (2 * height, 2 * width, 3)


def test_what_needs_separate_environments_is_refused():
    env = VecEnv(2)
    with pytest.raises(InputError, match="make separate environments"):
        env.env_method("reset", indices=0)
    with pytest.raises(InputError, match="is fixed"):
        env.set_attr("reward", "win")
    assert (env.has_attr("action_masks"), env.has_attr("nothing")) == (True, False)


@pytest.mark.parametrize(
    "swap",
    [lambda env, player: env.set_attr("opponent", player, indices=[0, 2]),
     lambda env, player: env.env_method("set_wrapper_attr", "opponent", player, indices=[0, 2])],
)  # fmt: skip
def test_an_opponent_can_be_swapped_in_some_games(swap):
    env, player = VecEnv(3, seat=1), Counting()
    env.reset()
    swap(env, player)
    assert (env.get_attr("opponent"), player.moves) == ([player, "greedy", player], 0)
    env.reset()
    assert (player.moves, player.calls) == (2, 1)
