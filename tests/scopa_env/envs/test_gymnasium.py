import copy
import pickle
import warnings
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import scopa_env
from scopa_env import OBSERVATION, Card, InputError, Player, PolicyPlayer
from scopa_env.players.built_in import GreedyPlayer
from tests.helpers import HOUSE, deck_with, needs_fork, random_touches

SCOPA, SCOPONE, CLASSICO = IDS = [
    f"scopa_env/{name}-v0" for name in ("Scopa", "Scopone", "ScoponeClassico")
]


class Witness(GreedyPlayer):
    def __init__(self):
        self.seats = set()

    def choose_batch(self, views):
        assert not views.raw["deck"].any()
        self.seats.update(views.seat.tolist())
        return super().choose_batch(views)


def play(env, generator, **reset):
    env.reset(**reset)
    total, ended = 0, False
    while not ended:
        _, reward, ended, _, info = env.step(random_touches(env.action_masks(), generator))
        total += reward
    return total, info


def margin(info):
    return sum(info[f"own_{name}"] - info[f"other_{name}"] for name in scopa_env.CATEGORIES)


@pytest.mark.parametrize(
    "keywords",
    [
        {},
        {"flat": True, "history": True},
        {"observation": "cards"},
        {"episode": "match", "opponent": ["random", "greedy"]},
    ],
    ids=str,
)
@pytest.mark.parametrize("name", IDS)
def test_gymnasiums_checker_passes(name, keywords):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warnings.filterwarnings("ignore", "Illegal action")
        check_env(gymnasium.make(name, **keywords), skip_render_check=True)


@pytest.mark.parametrize("episode", ["deal", "match"])
@pytest.mark.parametrize(
    ("name", "seat"), [(name, seat) for name in IDS for seat in range(2 if name == SCOPA else 4)]
)
def test_from_every_seat_the_return_is_the_margin(name, seat, episode):
    env, generator = gymnasium.make(name, seat=seat, episode=episode), np.random.default_rng(0)
    for seed in range(12):
        total, info = play(env, generator, seed=seed)
        score = env.position().score
        assert total == score[seat % 2] - score[1 - seat % 2] == margin(info)


def test_a_scopa_before_the_first_turn_is_paid_with_the_first_step():
    env = gymnasium.make(SCOPA, seat=1)
    _, info = env.reset(options={"deck": deck_with("10S 9S 8S 10B 9B 8B 1C 2C 3C 4C")})
    assert info["other_scope"] == 1
    # The eight is then taken by the other one, which is a second scopa.
    assert env.step(Card("8B"))[1] == -2
    assert env.view().scope == (2, 0)


def test_the_win_reward_is_the_sign_of_the_margin():
    env, generator = gymnasium.make(SCOPA, reward="win"), np.random.default_rng(0)
    ends = [play(env, generator, seed=seed) for seed in range(40)]
    assert all(total == np.sign(margin(info)) for total, info in ends)
    assert {total for total, _ in ends} == {-1, 0, 1}


def test_seats_and_pools_are_drawn_for_each_episode():
    rivals, mates = [Witness(), Witness()], [Witness(), Witness()]
    env = gymnasium.make(SCOPONE, opponent=rivals, partner=mates)
    generator, drawn = np.random.default_rng(0), Counter()
    env.reset(seed=0)
    for _ in range(160):
        for witness in rivals + mates:
            witness.seats.clear()
        play(env, generator)
        [rival], [mate] = ([player for player in pool if player.seats] for pool in (rivals, mates))
        assert rival.seats == {(env.seat + 1) % 4, (env.seat + 3) % 4}
        assert mate.seats == {(env.seat + 2) % 4}
        drawn[env.seat, rival, mate] += 1
    assert len(drawn) == 16


def test_the_learner_sees_what_its_seat_sees_in_pettingzoo():
    env = gymnasium.make(CLASSICO, seat=2, history=True)
    aec = scopa_env.env("scopone_classico", history=True)
    seen, greedy = env.reset(seed=5)[0], GreedyPlayer()
    aec.reset(seed=5)
    while not aec.last()[2]:
        action = greedy.act(aec.view(aec.agent_selection))
        if aec.agent_selection == "player_2":
            assert data_equivalence(seen, aec.last()[0], exact=True)
            seen = env.step(action)[0]
        aec.step(action)
    assert data_equivalence(seen, aec.observe("player_2"), exact=True)


@pytest.mark.parametrize("rules", HOUSE, ids=str)
def test_house_rules_reach_the_game(rules):
    name = IDS[scopa_env.GAMES.index(rules.game)]
    env = gymnasium.make(name, rules=rules, illegal="raise")
    total, info = play(env, np.random.default_rng(0), seed=0)
    assert (env.view().rules, total) == (rules, margin(info))


def test_a_copy_plays_on_alike():
    env = gymnasium.make(SCOPONE, opponent="random")
    env.reset(seed=1)
    twins = [copy.copy(env), pickle.loads(pickle.dumps(env))]
    for _ in range(5):
        action = env.action_masks().argmax()
        result = env.step(action)
        assert all(data_equivalence(twin.step(action), result) for twin in twins)


def test_an_illegal_action_is_replaced_or_refused():
    env, strict = gymnasium.make(SCOPA), gymnasium.make(SCOPA, illegal="raise")
    for each in (env, strict):
        each.reset(seed=0)
    before, wrong = strict.view(), env.action_masks().argmin()
    with pytest.warns(UserWarning, match="Illegal action"):
        assert env.step(wrong)[4]["illegal_action"] == 1
    assert env.reset()[1]["illegal_action"] == 0
    for action, message in [(wrong, "legal cards"), (10**30, "legal cards"), (1.0, "integer")]:
        with pytest.raises(InputError, match=message):
            strict.step(action)
    assert strict.view() == before


def test_steps_need_a_running_episode():
    env = gymnasium.make(SCOPA)
    with pytest.raises(InputError, match="reset"):
        env.step(0)
    play(env, np.random.default_rng(0))
    with pytest.raises(InputError, match="episode is over"):
        env.step(0)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"opponent": "gredy"}, "Did you mean 'greedy'"),
        ({"opponent": []}, "opponent must be"),
        ({"opponent": len}, "opponent must be"),
        ({"partner": "greedy"}, "no partners"),
        ({"seat": 2}, "seat must be"),
        ({"render_seat": "mine"}, "render_seat"),
    ],
)
def test_bad_keywords_are_refused(keywords, message):
    with pytest.raises(InputError, match=message):
        gymnasium.make(SCOPA, **keywords)


def test_after_an_opponents_fault_the_learner_cannot_play_its_seat():
    class Broken(Player):
        def choose(self, view):
            return None

    env = gymnasium.make(SCOPA, opponent=Broken(), seat=0)
    env.reset(options={"deck": deck_with("10S 9S 8S 10B 9B 8B 7C 7D 7S 7B")})
    with pytest.raises(InputError, match="no Move"):
        env.step(Card("10S"))
    with pytest.raises(InputError, match="reset"):
        env.step(Card("10B"))


def test_text_shows_only_the_learners_hand():
    env = gymnasium.make(SCOPA, seat=0, render_mode="ansi")
    env.reset(options={"deck": range(40)})
    assert "seat 0 > 1D 2D 3D\nseat 1   3 hidden" in env.render()


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("name", [SCOPA, SCOPONE])
def test_the_vector_agrees_with_gymnasiums_own(name, mode):
    native = gymnasium.make_vec(name, 5, autoreset_mode=mode)
    plain = gymnasium.make_vec(name, 1, "sync", vector_kwargs={"autoreset_mode": mode})
    assert type(native) is scopa_env.VectorEnv

    def first(value):
        if isinstance(value, dict | tuple):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            return {key: first(part) for key, part in items}
        return first_of_objects(value[0]) if value.dtype == object else value[0].tolist()

    def first_of_objects(seen):
        return seen and {key: part.tolist() for key, part in seen.items()}

    assert first(native.reset(seed=3)) == first(plain.reset(seed=3))
    generator, ends = np.random.default_rng(0), 0
    for _ in range(100):
        actions = random_touches(native.action_masks(), generator)
        ours, theirs = native.step(actions), first(plain.step(actions[:1]))
        assert ours[0] in native.observation_space
        ours = first(ours)
        ours[4] = {key: ours[4][key] for key in theirs[4]}
        assert ours == theirs
        ends += ours[2]
    assert ends >= 4


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_every_return_of_the_vector_is_its_margin(mode):
    envs = gymnasium.make_vec(SCOPONE, 64, opponent=["greedy", "random"], autoreset_mode=mode)
    envs.reset(seed=0)
    generator, totals, ends = np.random.default_rng(0), np.zeros(64), 0
    for _ in range(60):
        _, rewards, ended, _, infos = envs.step(random_touches(envs.action_masks(), generator))
        totals += rewards
        assert np.array_equal(totals[ended], margin(infos.get("final_info", infos))[ended])
        totals[ended], ends = 0, ends + ended.sum()
    assert ends > 256


def test_a_bad_action_advances_no_game_of_the_vector():
    envs = gymnasium.make_vec(SCOPA, 3, illegal="raise")
    envs.reset(seed=0)
    actions, before = envs.action_masks().argmax(1), envs.position(0).history
    actions[2] = envs.action_masks()[2].argmin()
    with pytest.raises(InputError, match="game 2"):
        envs.step(actions)
    assert envs.position(0).history == before


@pytest.mark.parametrize("context", [pytest.param("fork", marks=needs_fork), "spawn"])
def test_workers_in_other_processes_play_alike(context):
    keywords = {"opponent": "random", "flat": False}
    here = gymnasium.make_vec(SCOPONE, 2, "sync", **keywords)
    there = gymnasium.make_vec(SCOPONE, 2, "async", {"context": context}, **keywords)
    seen = here.reset(seed=0)[0]
    assert data_equivalence(seen, there.reset(seed=0)[0])
    for _ in range(25):
        actions = seen["action_mask"].argmax(1)
        seen = here.step(actions)[0]
        assert data_equivalence(seen, there.step(actions)[0])
    there.close()


@pytest.mark.parametrize("history", [False, True])
def test_a_policy_plays_as_a_player_as_it_did_in_the_environment(history):
    def policy(rows, masks):
        return np.argmax(np.where(masks, rows[:, OBSERVATION["worth"]], -9), axis=1)

    player = PolicyPlayer(policy, history=history)
    env = gymnasium.make(SCOPA, rules={"quindici": True}, history=history)
    seen, in_mid_move = env.reset(seed=0)[0], 0
    for _ in range(150):
        chosen, plays = player.choose(env.view()), len(env.view().history)
        while len(env.view().history) == plays:
            in_mid_move += env.view().pending is not None
            assert player.choose(env.view()) == chosen
            seen, _, ended, *_ = env.step(policy(*(seen[key][None] for key in seen))[0])
        assert env.view().history[plays].move == chosen
        seen = env.reset()[0] if ended else seen
    assert in_mid_move


def test_a_policy_that_ignores_the_mask_is_named():
    env = gymnasium.make(SCOPA, opponent=PolicyPlayer(lambda _, m: m.argmin(1), "mine"), seat=1)
    with pytest.raises(InputError, match="mine ignored the action mask"):
        env.reset(seed=0)


def test_an_opponent_that_answers_with_fractions_is_named():
    class Fractional(GreedyPlayer):
        def choose_batch(self, views):
            return np.full(len(views), 0.5)

    with pytest.raises(InputError, match=r"Fractional\.choose_batch must give"):
        gymnasium.make(SCOPA, opponent=Fractional(), seat=1).reset(seed=0)


def test_writing_to_a_mask_does_not_change_the_next_one():
    env = gymnasium.make(SCOPA)
    env.reset(seed=0)
    env.action_masks()[:] = False
    assert env.action_masks().sum() == 3


def test_the_state_is_from_the_learners_seat_up_to_the_end():
    env, envs = gymnasium.make(SCOPONE, seat=2).unwrapped, gymnasium.make_vec(SCOPONE, 2, seat=2)
    for each in (env, envs):
        with pytest.raises(InputError, match="Call reset"):
            each.state()
        each.reset(seed=1)
    aec, ended = scopa_env.env("scopone"), False
    while not ended:
        aec.reset(options={"position": env.position()})
        assert np.array_equal(env.state(), aec.state())
        assert np.array_equal(envs.state()[0], env.state())
        assert np.array_equal(envs.call("state"), envs.state())
        ended = env.step(env.action_masks().argmax())[2]
        envs.step(envs.action_masks().argmax(1))
    own_pile = env.state()[scopa_env.STATE["piles"]][:40]
    assert tuple(own_pile.nonzero()[0]) == env.position().piles[0]
    assert env.state()[scopa_env.STATE["seat"]].tolist() == [0, 0, 1, 0]
    assert env.state() in env.state_space == envs.single_state_space


@pytest.mark.parametrize(
    "pool", ["self", "self-play", "Past", ["greedy", "2*self"], "[past,easy]", {"self": 1}]
)
def test_asking_for_self_play_by_name_shows_the_way(pool):
    with pytest.raises(InputError, match=r"PolicyPlayer.*opponent=.*scopa_env\.batch"):
        gymnasium.make(SCOPA, opponent=pool)
    with pytest.raises(InputError, match=r"PolicyPlayer.*partner="):
        gymnasium.make_vec(SCOPONE, 2).set_wrapper_attr("partner", pool)
