import multiprocessing
import pickle
from dataclasses import astuple, fields
from functools import partial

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


@pytest.mark.parametrize("observation", ["default", "cards"])
def test_threads_and_reused_arrays_change_no_result(observation):
    played = partial(play, observation=observation)
    assert played() == played(threads=2) == played(copy=False, threads=None)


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


@pytest.mark.parametrize("keywords", [{}, {"other_play": True, "history": True, "copy": False}])
def test_steps_are_written_into_the_callers_arrays(keywords):
    games, usual = (scopa_env.batch("scopone", 5, seed=0, **keywords) for _ in range(2))
    expected = usual.reset()
    buffers = {
        field.name: np.ones((3, *array.shape), array.dtype)
        for field, array in zip(fields(expected), astuple(expected), strict=True)
    }
    step = games.reset(out={name: buffer[0] for name, buffer in buffers.items()})
    for time, method in ((1, "step"), (2, "step_moves")):
        assert all(map(np.array_equal, astuple(step), astuple(expected)))
        actions = step.action_mask.argmax(1) if method == "step" else [0] * 5
        out = scopa_env.Step(**{name: buffer[time] for name, buffer in buffers.items()})
        step, expected = getattr(games, method)(actions, out=out), getattr(usual, method)(actions)
    assert all(np.array_equal(own[2], getattr(expected, name)) for name, own in buffers.items())
    assert not np.array_equal(*buffers["observation"][1:])


def test_steps_are_written_into_tensors():
    torch = pytest.importorskip("torch")
    games = scopa_env.batch("scopa", 3, seed=0, observation="cards")
    rows, masks = torch.zeros(3, 427, dtype=torch.uint8), torch.zeros(3, 40, dtype=torch.bool)
    step = games.reset(out={"observation": rows, "action_mask": masks})
    games.step(masks.int().argmax(1), out={"observation": rows, "action_mask": masks})
    assert np.array_equal(rows, games.views().observation("cards")["observation"])
    assert masks.sum() == step.action_mask.sum() > 0
    for tensor in (torch.zeros(3, 2, requires_grad=True), torch.zeros(3, 2, device="meta")):
        with pytest.raises(InputError, match="on the CPU, with no gradient"):
            games.reset(out={"rewards": tensor})


_SHARED = np.zeros(3, bool)


@pytest.mark.parametrize(
    ("out", "message"),
    [({"seat": np.zeros(2, np.int64)}, r"shape \(3,\)"), ({"seat": np.zeros(3)}, "type int64"),
     ({"seat": np.zeros(6, np.int64)[::2]}, "contiguous"), ({"seat": [0] * 3}, "not a list"),
     ({"seat": np.frombuffer(bytes(24), np.int64)}, "writable"), ({"obs": 0}, "Unknown array"),
     ({"seat": np.zeros(3, ">i8")}, "type int64"), (np.zeros((3, 663)), "a Step or a dict"),
     ({"observation": np.zeros((3, 663), np.uint8)}, "type float32"),
     ({"done": _SHARED, "illegal": _SHARED}, "overlap")],
)  # fmt: skip
def test_arrays_that_do_not_fit_are_refused_and_advance_nothing(out, message):
    games = scopa_env.batch("scopa", 3, seed=0)
    actions, before = games.reset().action_mask.argmax(1), games.state()
    for call in (games.reset, partial(games.step, actions), partial(games.step_moves, [0] * 3)):
        with pytest.raises(InputError, match=message):
            call(out=out)
    assert np.array_equal(games.state(), before)


@pytest.mark.parametrize("keywords", [{}, {"observation": "cards", "other_play": True}], ids=str)
def test_any_seats_observation_is_what_the_aec_environment_gives_it(keywords):
    games, env = scopa_env.batch("scopone", 2, **keywords), scopa_env.env("scopone", **keywords)
    out, generator = games.reset(seed=4), np.random.default_rng(0)
    env.reset(seed=4)
    for _ in range(30):
        out = games.step(actions := random_touches(out.action_mask, generator))
        env.step(actions[0])
        for seat, agent in enumerate(env.agents):
            seen = games.observe([seat, out.seat[1]])
            assert all(np.array_equal(seen[key][0], own) for key, own in env.observe(agent).items())
            assert np.array_equal(seen["observation"][1], out.observation[1])
    rows = np.zeros_like(out.observation)
    games.observe(3, out={"observation": rows})
    assert np.array_equal(rows[0], env.observe("player_3")["observation"])
    with pytest.raises(InputError, match="Game 1: the seat"):
        games.observe([0, 4])
    with pytest.raises(InputError, match="seat must be a whole number from 0 to 3"):
        games.observe(1.0)


@pytest.mark.parametrize("start", ["copy", "position"])
def test_actions_are_checked_by_the_present_games(start):
    """A batch remembers the legal cards, and so must renew them whenever its games are replaced."""
    position = scopa_env.Position.parse("scopa; hands 9B 1C 2C / 3B 6B 7B; table 4D 4C 5D 5S")
    games = scopa_env.batch("scopa", 1, seed=0)
    games.reset()
    games.reset(positions=[position.touch(scopa_env.Card("9B"))])
    games = pickle.loads(pickle.dumps(games)) if start == "copy" else games
    with pytest.raises(InputError, match="cannot touch 1C"):
        games.step([scopa_env.Card("1C")])
    assert not games.step([scopa_env.Card("4D")]).illegal[0]


@pytest.mark.parametrize("rules", STANDARD[:1] + HOUSE[2:], ids=str)
def test_in_mid_move_the_mask_has_the_cards_that_tell_the_ways_apart(rules):
    """The engine finds most such masks in a table, and the legal moves by a search."""
    games, generator = scopa_env.batch(rules, 64, seed=0), np.random.default_rng(0)
    out, choices = games.reset(), 0
    for _ in range(40):
        out, views = games.step(random_touches(out.action_mask, generator)), games.views()
        for index in np.flatnonzero(views.raw["touched"]).tolist():
            ways = [set(move.taken) for move in views[index].legal_moves]
            telling = set.union(*ways) - set.intersection(*ways)
            assert set(np.flatnonzero(out.action_mask[index]).tolist()) == telling != set()
            choices += 1
    assert choices > 0
