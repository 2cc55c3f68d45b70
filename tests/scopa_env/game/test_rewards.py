import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

import agents
import scopa_env
from scopa_env import CATEGORIES, InputError, Position, Positions, Rules, resolve_reward
from tests.helpers import random_touches

WEIGHTS = {"scope": 2.5, "cards": 0, "primiera": -1, "napola": 0.25, "re_bello": 3}
HOUSE = {"napola": True, "re_bello": True, "target": 7}
SHAPED = {"rules": HOUSE, "reward": WEIGHTS, "episode": "match"}
EACH = np.array([0, 1, 1, -1, 2.5, 0.25, 3])


def lead_in(info):
    """The weighted lead that an info, or a vector of infos, shows."""
    return sum(
        w * (info[f"own_{c}"] - info[f"other_{c}"]) for c, w in zip(CATEGORIES, EACH, strict=True)
    )


def lead_of(points):
    return (points[:, 0] - points[:, 1]) @ EACH


def after_a_scopa():
    return Position.from_cards(
        Rules("scopa", **HOUSE),
        ["7D 1C 3S", "2C 5S 9B"],
        "4D 3B 9S 10C",
        piles=("1D 1S 2D 2S 5D 5C", ""),
        scope=(1, 0),
        score=(3, 1),
        episode="match",
    )


@pytest.mark.parametrize("start", [None, after_a_scopa()])
def test_the_aec_environment_pays_each_point_by_its_weight_when_it_is_scored(start):
    env, generator = scopa_env.env(**SHAPED), np.random.default_rng(0)
    env.reset(seed=1, options={"position": start})
    paid = {agent: lead_in(info) for agent, info in env.infos.items()}
    while env.agents:
        agent, (seen, reward, done, _, info) = env.agent_selection, env.last()
        paid[agent] += reward
        assert paid[agent] == lead_in(info)
        env.step(None if done else random_touches(seen["action_mask"], generator))
        env = pickle.loads(pickle.dumps(env)) if generator.random() < 0.1 else env
    assert paid["player_0"] == -paid["player_1"] != np.subtract(*env.position().score)


@pytest.mark.parametrize("start", [None, after_a_scopa()])
def test_gymnasium_pays_what_the_info_shows_and_its_spec_keeps_the_weights(start):
    spec = gymnasium.make("scopa_env/Scopa-v0", seat=0, **SHAPED).spec
    env, generator = gymnasium.make(EnvSpec.from_json(spec.to_json())), np.random.default_rng(0)
    seen, info = env.reset(seed=1, options={"position": start})
    paid, done = lead_in(info), False
    while not done:
        seen, reward, done, _, info = env.step(random_touches(seen["action_mask"], generator))
        assert (paid := paid + reward) == lead_in(info)
        env = copy.deepcopy(env) if generator.random() < 0.1 else env


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("limit", [None, 13])
def test_the_vector_changes_nothing_but_its_rewards(mode, limit):
    keywords = SHAPED | {"autoreset_mode": mode, "max_episode_steps": limit, "opponent": "random"}
    envs, plain = (
        scopa_env.VectorEnv(16, "scopone_classico", **keywords | {"reward": reward})
        for reward in (WEIGHTS, "points")
    )
    seen, generator, paid, ends = envs.reset(seed=0)[0], np.random.default_rng(0), np.zeros(16), 0
    plain.reset(seed=0)
    for _ in range(60):
        actions = random_touches(seen["action_mask"], generator)
        seen, rewards, done, cut, infos = envs.step(actions)
        expected = plain.step(actions)
        assert (seen["observation"] == expected[0]["observation"]).all()
        assert (done == expected[2]).all()
        paid, ended = paid + rewards, done | cut
        assert (paid == lead_in(infos.get("final_info", infos)))[ended].all()
        paid[ended], ends = 0, ends + ended.sum()
    assert ends > 16


def test_the_batch_pays_every_seat_across_its_restarts():
    games = scopa_env.batch("scopone", 16, seed=0, copy=False, **SHAPED)
    step, generator, paid, ends = games.reset(), np.random.default_rng(0), np.zeros((16, 4)), 0
    for _ in range(200):
        step = games.step(random_touches(step.action_mask, generator))
        paid += step.rewards
        assert (paid == lead_of(step.points)[:, None] * [1, -1, 1, -1]).all()
        paid[step.done], ends = 0, ends + step.done.sum()
    assert ends > 16


def test_positions_keep_their_weights_through_all_that_is_done_to_them():
    games = Positions.deal(Rules("scopa", **HOUSE), 8, 0, episode="match", reward=WEIGHTS)
    random, paid = agents.load("random"), np.zeros(8)
    while not games.done.all():
        children = games.children()
        gained = lead_of(children.points) - paid[games.move_list.owner]
        assert (children.rewards[:, 0] == gained).all()
        games = games.play(random.choose_batch(games.views()))
        games = Positions.join([games[:3], pickle.loads(pickle.dumps(games[3:]))])
        paid += games.rewards[:, 0]
        games.play_forced_in_place()
        paid += games.rewards[:, 0]
        games = games.next_deal().permute_suits([2, 3, 1])
        games = games.with_hands(games.hands, 0)
        assert (games.returns == lead_of(games.points)[:, None] * [1, -1]).all()
        assert (games.returns[:, 0] == paid).all()
    assert (games.score == games.points.sum(axis=2)).all()
    assert games.reward == WEIGHTS


def test_a_typed_score_weighs_one_and_other_weights_do_not_join():
    games = Positions.of(after_a_scopa(), reward=WEIGHTS)
    assert games.returns.tolist() == [[2 + 2.5, -2 - 2.5]]
    with pytest.raises(InputError, match="Batch 1 has the reward 'points'"):
        Positions.join([games, Positions.of(after_a_scopa())])


def test_a_reward_has_one_spelling():
    assert resolve_reward({}) == resolve_reward(dict.fromkeys(CATEGORIES, 1)) == "points"
    assert resolve_reward({"Scope": np.float32(2), "coins": 1, "napola": 0}, Rules()) == {
        "scope": 2
    }


@pytest.mark.parametrize(
    ("reward", "rules", "message"),
    [
        ({"scopa": 2}, {}, "Did you mean 'scope'"),
        ({"scope": 2, "SCOPE": 3}, {}, "scope twice"),
        *(
            ({"scope": bad}, {}, "from -10,000 to 10,000")
            for bad in (np.nan, -np.inf, 10**400, "2", True, None)
        ),
        ({"napola": 2}, {}, "turn on the house rule napola"),
        ({"re_bello": -1}, {"napola": True}, "turn on the house rule re_bello"),
        ({"settebello": 2}, {"pack": "1D 2D 3D 4D 1C 2C 3C 4C 1S 2S"}, "a pack that has its cards"),
        ({"primiera": 2}, {"pack": "1D 2D 3D 4D 1C 2C 3C 4C 1S 2S"}, "a pack that has its cards"),
        ("scope", {}, "points, win. Or weight the categories"),
        ([2, 1], {}, "Or weight the categories"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_wrong_reward_is_refused_with_the_way_out(reward, rules, message):
    with pytest.raises(InputError, match=message):
        scopa_env.env(reward=reward, rules=rules)
