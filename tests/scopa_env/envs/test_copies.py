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
    "lean": partial(scopa_env.env, observation="cards"),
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


class Shaped(scopa_env.SingleEnv):
    """A user's subclass, with a constructor and a space of its own."""

    def __init__(self, bonus):
        super().__init__("scopone", flat=True, opponent="random")
        self._bonus, self.action_space = bonus, gymnasium.spaces.Discrete(41)


class Watcher(scopa_env.Player):
    def choose(self, view):
        return view.legal_moves[0]


@pytest.mark.parametrize("clone", [through_a_pickle, copy.copy])
def test_a_subclass_keeps_its_attributes_even_those_that_refer_back_to_it(clone):
    env, player = Shaped(3), Watcher()
    env.partner, env.on_end, player.env = player, env.close, env
    env.reset(seed=0)
    twin = clone(env)
    assert (type(twin), twin._bonus, twin.action_space.n) == (Shaped, 3, 41)
    assert twin.partner.env is twin.on_end.__self__ is twin
    assert behaviour(twin) == behaviour(env)


@pytest.mark.parametrize("kind", ["aec", "parallel", "single", "vector"])
def test_a_copy_keeps_seeded_spaces_and_what_its_user_has_set(kind):
    def space(env):
        return env.action_space("player_1") if callable(env.action_space) else env.action_space

    env = MAKERS[kind]()
    env.note, env.render_mode, env.metadata["render_fps"] = [1], "ansi", 9
    space(env).seed(0)
    twin = through_a_pickle(env)
    assert (twin.note, twin.render_mode, twin.metadata) == ([1], "ansi", env.metadata)
    assert getattr(twin, "spec", None) == getattr(env, "spec", None)
    assert all(np.array_equal(space(twin).sample(), space(env).sample()) for _ in range(5))


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_copy_keeps_its_step_limit_seeds_and_attributes_by_game(mode):
    env = gymnasium.make_vec(SCOPA, 2, opponent="random", autoreset_mode=mode, max_episode_steps=4)
    env.reset(seed=[5, 6])
    env.step(env.action_masks().argmax(axis=1))
    env.set_attr("tag", ["a", "b"])
    env.set_attr("opponent", ["greedy", "random"])
    twin = through_a_pickle(env)
    assert (twin.get_attr("tag"), twin.get_attr("opponent")) == (("a", "b"), ("greedy", "random"))
    assert behaviour(twin) == behaviour(env)


def test_an_aec_copy_of_a_finished_episode_lets_its_agents_leave():
    env = in_play(scopa_env.env)
    while not env.last()[2]:
        env.step(env.last()[0]["action_mask"].argmax())
    env.step(None)
    twin = through_a_pickle(env)
    assert twin.last(observe=False) == env.last(observe=False)
    twin.step(None)
    assert not twin.agents


def test_a_batchs_own_seed_survives_a_pickle():
    first, second = (through_a_pickle(scopa_env.batch(size=2, seed=4)) for _ in range(2))
    assert np.array_equal(first.reset().observation, second.reset().observation)


def arrays_in(thing):
    """The arrays that an object holds, but for the seed that NumPy's generators remember."""
    waiting, seen = [thing], set()
    while waiting:
        item = waiting.pop()
        if isinstance(item, np.ndarray):
            yield item
        elif (
            id(item) not in seen
            and not callable(item)
            and not isinstance(item, np.random.Generator)
        ):
            seen.add(id(item))
            waiting += gc.get_referents(item)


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
    assert not any(np.may_share_memory(item, other) for item in arrays for other in memory)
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
    views = [item.view(item.to_move) for item in random_positions(Rules("scopone"), 0)]
    player.choose(views[0])
    twin = clone(player)
    assert [twin.choose(view) for view in views] == [player.choose(view) for view in views]


def test_positions_and_views_are_equal_by_their_cards():
    positions = list(random_positions(Rules(), 0))
    assert through_a_pickle(positions) == positions
    assert len({*positions, *through_a_pickle(positions)}) == len(positions)
    deck = list(range(40))
    first, second = (Position.from_deck(item, Rules()) for item in (deck, deck[:20] + deck[:19:-1]))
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
