import gymnasium
import numpy as np
import pytest
import torch
from torchrl.envs import PettingZooWrapper, check_env_specs

import scopa_env
from scopa_env.adapters import with_pass
from scopa_env.adapters.torchrl import Env, MultiAgentEnv
from scopa_env.seeds import sub_seed
from tests.scopa_env.envs.test_gymnasium import SCOPONE


def first_legal(observation, mask):
    return mask.int().argmax(-1)


@pytest.mark.filterwarnings("ignore:Illegal action")
@pytest.mark.parametrize("kind", [Env, MultiAgentEnv])
@pytest.mark.parametrize(
    ("size", "keywords"), [(1, {}), (3, {"history": True}), (2, {"observation": "cards"})]
)
def test_the_checker_passes_and_the_observations_are_floats(kind, size, keywords):
    check_env_specs(env := kind(size, **keywords))
    first = env.reset()
    assert first.get("player", first)["observation"].dtype == torch.float32


def test_a_rollout_holds_the_episodes_of_the_single_environment():
    env, single = Env(16, "scopone"), gymnasium.make(SCOPONE)
    env.set_seed(3)
    steps = env.rollout(50, first_legal, break_when_any_done=False)

    def same(step, seen):
        seen = seen | {"action_mask": with_pass(seen["action_mask"])}
        return all(np.array_equal(step[key], seen[key]) for key in seen)

    seen = single.reset(seed=3)[0]
    for step in steps[0]:
        assert same(step, seen)
        seen, reward, ended, *_ = single.step(step["action"].item())
        assert same(step["next"], seen)
        assert (step["next", "reward"], step["next", "terminated"]) == (reward, ended)
        seen = single.reset()[0] if ended else seen
    ends = steps["next", "done"]
    assert ends[0].sum() >= 3
    assert (ends != ends[0]).any()


def test_a_running_game_is_reset_alone():
    env = Env(2)
    before = env.reset()
    asked = before.clone().set("_reset", torch.tensor([[True], [False]]))
    env.reset(asked)
    after = env._observed()["observation"]
    assert [row.equal(other) for row, other in zip(before["observation"], after, strict=True)] == [
        False,
        True,
    ]


def test_a_seed_serves_the_next_whole_reset():
    env = Env(1)
    env.set_seed(5)
    first = env.rollout(100, first_legal)[:, 0]["observation"]
    assert not env.reset()["observation"].equal(first)
    env.set_seed(5)
    assert env.reset()["observation"].equal(first)


def test_torchrls_own_wrapper_plays_all_seats():
    env = PettingZooWrapper(scopa_env.env("scopone"), use_mask=True, categorical_actions=True)
    steps = env.rollout(200)
    totals = [steps["next", f"player_{seat}", "reward"].sum() for seat in range(4)]
    ours, theirs = env._env.position().score
    assert steps["next", "done"][-1]
    assert totals == [ours - theirs, theirs - ours] * 2


def test_a_rollout_of_all_seats_holds_the_episodes_of_pettingzoo():
    env, parallel = MultiAgentEnv(8, "scopone"), scopa_env.parallel_env("scopone")
    env.set_seed(3)
    steps = env.rollout(90, break_when_any_done=False)
    seen = parallel.reset(seed=sub_seed(3, 5))[0]
    for step in steps[5]:
        seats = step["player"]
        masks = np.array([own["action_mask"] for own in seen.values()])
        assert np.array_equal(seats["observation"], [own["observation"] for own in seen.values()])
        assert np.array_equal(seats["action_mask"], with_pass(masks))
        assert np.array_equal(seats["to_move"], masks.any(1))
        assert np.array_equal(step["state"], parallel.state())
        seen, rewards, *_ = parallel.step(dict(zip(seen, seats["action"].tolist(), strict=True)))
        assert step["next", "player", "reward"].flatten().tolist() == [*rewards.values()]
        assert step["next", "terminated"] == (not parallel.agents)
        seen = seen if parallel.agents else parallel.reset()[0]
    ends = steps["next", "done"]
    assert ends[5].sum() == 2
    assert (ends != ends[5]).any()
    assert steps["next", "player", "action_mask"].any(-1).all()
