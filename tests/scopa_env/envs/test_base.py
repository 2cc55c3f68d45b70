"""Every keyword of every kind of environment: it takes effect, or it is refused."""

import inspect
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

import scopa_env
from scopa_env import InputError, Rules

SCOPA = "scopa_env/Scopa-v0"
MAKERS = {
    "aec": scopa_env.env,
    "text": scopa_env.text_env,
    "parallel": scopa_env.parallel_env,
    "batch": scopa_env.batch,
    "single": partial(gymnasium.make, SCOPA),
    "vector": partial(gymnasium.make_vec, SCOPA),
}
RULES = Rules("scopone", napola=True, target=21, pack="1D 2D 3D 7D 1C 2C 3C 7S", hand_size=2)


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_assigning_to_a_keyword_is_refused_unless_it_is_settable(make):
    env = make()
    env = getattr(env, "unwrapped", env)
    keywords = {*inspect.signature(type(env)).parameters, "reward", "episode", "rules"}
    for name in keywords - {"opponent", "partner", "render_mode", "keywords", "options"}:
        with pytest.raises(InputError, match=name):
            setattr(env, name, "win")


@pytest.mark.parametrize("make", [scopa_env.env, scopa_env.parallel_env, scopa_env.batch])
def test_rules_may_stand_in_the_games_place(make):
    env = make(RULES)
    assert getattr(env, "aec", env).rules == RULES


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_a_spec_with_rules_comes_back_from_json(make):
    spec = make("scopa_env/Scopone-v0", rules=RULES).spec
    assert make(EnvSpec.from_json(spec.to_json())).unwrapped.rules == RULES


def test_a_vector_truncates_as_separate_environments_do():
    ours, theirs = (
        gymnasium.make_vec(SCOPA, 2, mode, max_episode_steps=3) for mode in (None, "sync")
    )
    flags = []
    for envs in (ours, theirs):
        seen, _ = envs.reset(seed=0)
        for _ in range(9):
            seen, _, *ends, _ = envs.step(seen["action_mask"].argmax(1))
            flags.append(ends)
    assert np.array_equal(flags[:9], flags[9:])
    assert np.array(flags)[:9, 1, 0].nonzero()[0].tolist() == [2, 6]
