import multiprocessing
import pickle
from dataclasses import astuple

import numpy as np
import pytest

import scopa_env
from scopa_env import CATEGORIES, InputError
from tests import reference
from tests.helpers import HOUSE, STANDARD, needs_fork, random_touches


@pytest.mark.parametrize("episode", ["deal", "match"])
@pytest.mark.parametrize("rules", STANDARD + HOUSE[4:5], ids=str)
def test_the_batch_and_the_aec_environment_agree_step_for_step(rules, episode):
    keywords = {"rules": rules, "episode": episode}
    env, games = scopa_env.env(rules.game, **keywords), scopa_env.batch(rules.game, 3, **keywords)
    generator, out, ends = np.random.default_rng(0), games.reset(seed=9), 0
    env.reset(seed=9)
    while ends < 3:
        observed = env.last()[0]
        assert env.agent_selection == f"player_{out.seat[0]}"
        assert np.array_equal(observed["observation"], out.observation[0])
        assert np.array_equal(observed["action_mask"], out.action_mask[0])
        assert np.array_equal(env.state(), games.state()[0])
        assert env.observation_space("player_0").contains(observed)
        actions = random_touches(out.action_mask, generator)
        out = games.step(actions)
        env.step(actions[0])
        assert list(env.rewards.values()) == out.rewards[0].tolist()
        assert [env.infos["player_1"][f"own_{c}"] for c in CATEGORIES] == out.points[0, 1].tolist()
        assert env.terminations["player_0"] == out.done[0]
        if out.done[0]:
            ends += 1
            env.reset()


def play(**keywords):
    games, generator = (
        scopa_env.batch("scopone", 2100, seed=1, **keywords),
        np.random.default_rng(0),
    )
    out = games.reset()
    for _ in range(50):
        out = games.step(random_touches(out.action_mask, generator))
    return [array.tobytes() for array in (*astuple(out), *astuple(games.moves()), games.state())]


def test_threads_and_reused_arrays_change_no_result():
    assert play() == play(threads=2) == play(copy=False, threads=None)


@needs_fork
def test_threads_work_in_a_forked_child():
    expected = play(threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(play, kwds={"threads": 2}).get(60) == expected


@pytest.mark.parametrize("copy", [True, False])
def test_arrays_are_fresh_unless_told_otherwise(copy):
    games = scopa_env.batch("scopa", 2, seed=0, copy=copy)
    first = games.reset()
    second = games.step(first.action_mask.argmax(axis=1))
    assert np.shares_memory(first.observation, second.observation) != copy


@pytest.mark.parametrize("domain", range(4))
def test_decks_follow_from_domain_seed_stream_and_episode(domain):
    name = ("play", "training", "selection", "evaluation")[domain]
    games = scopa_env.batch("scopa", 3, seed=2**64 - 1, domain=name)
    for episode in range(2):
        games.reset()
        deck = reference.deck(2**64 - 1, stream=2, episode=episode, domain=domain)
        assert list(games.position(2).pack) == deck[10:]


def test_given_decks_are_dealt_and_a_bad_one_is_named():
    games, decks = scopa_env.batch("scopa", 2), np.array([range(40), range(39, -1, -1)])
    games.reset(decks=decks)
    assert games.position(1).hands[0] == (37, 38, 39)
    decks[1, 0] = 0
    with pytest.raises(InputError, match=r"Game 1: .* lacks 10B"):
        games.reset(decks=decks)


@pytest.mark.parametrize(
    ("method", "last", "message"),
    [("step", 40, "in game 2"), ("step", -3, "in game 2"), ("step", 1.5, "Game 2"),
     ("step", None, "Game 2"), ("step", [1], "one action for each"),
     ("step_moves", 50, "Game 2 has no move 50"), ("step_moves", -1, "Game 2 has no move -1")],
)  # fmt: skip
def test_a_bad_action_names_its_game_and_advances_none(method, last, message):
    games = scopa_env.batch("scopa", 3, seed=0)
    good = games.reset().action_mask.argmax(axis=1).tolist() if method == "step" else [0, 0]
    games.reset(seed=0)
    before = games.state()
    with pytest.raises(InputError, match=message):
        getattr(games, method)([*good[:2], last])
    assert np.array_equal(games.state(), before)


def test_illegal_actions_can_be_replaced_and_are_flagged():
    games = scopa_env.batch("scopa", 2, seed=0, illegal="random")
    good = games.reset().action_mask[0].argmax()
    with pytest.warns(UserWarning, match="in game 1"):
        assert games.step([good, 77]).illegal.tolist() == [False, True]


def test_a_batch_pickles_in_mid_deal():
    games = scopa_env.batch("scopone", 4, seed=0)
    games.reset(), games.step_moves([0] * 4)
    twin = pickle.loads(pickle.dumps(games))
    assert np.array_equal(
        twin.step_moves([1] * 4).observation, games.step_moves([1] * 4).observation
    )


def test_bad_sizes_and_a_step_before_reset_are_refused():
    for size in (0, -1, 2**40, 2.5):
        with pytest.raises(InputError, match="size must be"):
            scopa_env.batch("scopa", size)
    with pytest.raises(InputError, match=r"Call reset\(\)"):
        scopa_env.batch("scopa", 1).step([0])


def test_a_position_stays_as_it_was_when_the_batch_goes_on():
    games = scopa_env.batch("scopa", 2, seed=0)
    games.reset()
    position = games.position(1)
    games.step_moves([0, 0])
    assert (len(position.history), len(games.position(1).history)) == (0, 1)
