"""Copies are independent, and everything pickles."""

import copy
import gc
import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest

import agents
import scopa_env
from scopa_env import Position, Rules
from tests.helpers import random_positions
from tests.releases.probes import behaviour

SCOPA, SCOPONE = "scopa_env/Scopa-v0", "scopa_env/Scopone-v0"
MAKERS = {
    "aec": scopa_env.env,
    "parallel": scopa_env.parallel_env,
    "batch": lambda: scopa_env.batch(size=3, copy=False),
    "single": lambda: gymnasium.make(SCOPONE, opponent="easy", partner="random"),
    "vector": lambda: gymnasium.make_vec(SCOPONE, 3, opponent=["easy+random", "random"]),
}
every_kind = pytest.mark.parametrize("make", MAKERS.values(), ids=list(MAKERS))


def through_a_pickle(thing):
    return pickle.loads(pickle.dumps(thing))


def deal(env):
    env = getattr(env, "aec", env)
    return env.position(0) if hasattr(env, "num_envs") or hasattr(env, "moves") else env.position()


@every_kind
@pytest.mark.parametrize("clone", [through_a_pickle, copy.deepcopy, copy.copy])
def test_copies_of_a_fresh_environment_deal_different_cards(make, clone):
    original = make()
    envs = [clone(original) for _ in range(4)] + [original]
    for env in envs:
        env.reset()
    assert len({deal(env).hands for env in envs}) == 5


@every_kind
@pytest.mark.parametrize("clone", [through_a_pickle, copy.copy])
def test_a_copy_in_play_goes_on_alike_and_alone(make, clone):
    env = make()
    env.reset(seed=0)
    twin, before = clone(env), deal(env)
    played = behaviour(twin)
    assert deal(env) == before != deal(twin)
    assert behaviour(env) == played


def test_a_batchs_own_seed_survives_a_pickle():
    first, second = (through_a_pickle(scopa_env.batch(size=2, seed=4)) for _ in range(2))
    assert np.array_equal(first.reset().observation, second.reset().observation)


def arrays_in(thing):
    """The arrays that an object holds, but for the seed that NumPy's generators remember."""
    waiting, seen = [thing], set()
    while waiting:
        one = waiting.pop()
        if isinstance(one, np.ndarray):
            yield one
        elif id(one) not in seen and not callable(one) and not isinstance(one, np.random.Generator):
            seen.add(id(one))
            waiting += gc.get_referents(one)


def in_play(make):
    env = make()
    env.reset(seed=0)
    return env


def some_views():
    return in_play(MAKERS["batch"]).views()


@pytest.mark.parametrize("kind", [bytes, bytearray])
@pytest.mark.parametrize(
    "make",
    [*(partial(in_play, make) for make in MAKERS.values()), some_views, lambda: some_views()[0],
     lambda: some_views()[0].sample(0)],
    ids=[*MAKERS, "views", "view", "position"],
)  # fmt: skip
def test_two_loads_from_the_same_buffers_share_no_memory(make, kind):
    thing, lent = make(), []
    data = pickle.dumps(thing, protocol=5, buffer_callback=lent.append)
    buffers = [kind(buffer.raw()) for buffer in lent]
    first, second = (pickle.loads(data, buffers=buffers) for _ in range(2))
    memory = [np.frombuffer(buffer, np.uint8) for buffer in buffers]
    arrays = list(arrays_in(first))
    assert arrays
    assert not any(np.may_share_memory(one, other) for one in arrays for other in memory)
    assert behaviour(first) == behaviour(second) == behaviour(thing)


def test_an_environment_with_master_pickles_in_mid_match():
    env = gymnasium.make(SCOPA, opponent="master:2", episode="match")
    env.reset(seed=0)
    for _ in range(10):
        env.step(env.action_masks().argmax())
    assert behaviour(through_a_pickle(env)) == behaviour(env)


@pytest.mark.parametrize("name", ["random", "expert", "ismcts:5", "hard", "random+easy"])
@pytest.mark.parametrize("clone", [through_a_pickle, copy.copy])
def test_a_players_copy_draws_its_own_numbers(name, clone):
    player = agents.load(name, "scopone")
    views = [one.view(one.to_move) for one in random_positions(Rules("scopone"), 0)]
    player.choose(views[0])
    twin = clone(player)
    assert [twin.choose(view) for view in views] == [player.choose(view) for view in views]


def test_positions_and_views_are_equal_by_their_cards():
    positions = list(random_positions(Rules(), 0))
    assert through_a_pickle(positions) == positions
    assert len({*positions, *through_a_pickle(positions)}) == len(positions)
    deck = list(range(40))
    first, second = (Position.from_deck(one, Rules()) for one in (deck, deck[:20] + deck[:19:-1]))
    assert first != second
    assert first.view(0) == second.view(0) != first
    assert first != Position.from_deck(deck, Rules(), "match")
    views = some_views()
    assert through_a_pickle(views) == views != views[::-1]


@pytest.mark.parametrize("kind", ["aec", "parallel", "single", "vector"])
def test_each_environment_has_its_own_metadata(kind):
    others = [make() for name, make in MAKERS.items() if name != "batch"]
    before = copy.deepcopy([env.metadata for env in others])
    changed = MAKERS[kind]()
    changed.metadata["render_fps"] = 60
    changed.metadata["render_modes"].append("braille")
    assert [env.metadata for env in others] == before
    assert MAKERS[kind]().metadata in before
