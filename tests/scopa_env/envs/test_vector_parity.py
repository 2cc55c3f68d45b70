"""What works on Gymnasium's own vector works on ours, or is refused."""

import random

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.wrappers import vector as wrappers

import scopa_env
from scopa_env import InputError, Player, Position, Rules

SCOPA, SCOPONE = "scopa_env/Scopa-v0", "scopa_env/Scopone-v0"
DECK = list(range(39, -1, -1))


def both(name=SCOPONE, size=3, mode="NextStep", **keywords):
    return (
        gymnasium.make_vec(name, size, autoreset_mode=mode, **keywords),
        gymnasium.make_vec(name, size, "sync", {"autoreset_mode": mode}, **keywords),
    )


def play_alike(ours, theirs, steps=30):
    for _ in range(steps):
        masks = ours.call("action_masks")
        assert np.array_equal(masks, theirs.call("action_masks"))
        one, other = (env.step(np.argmax(masks, axis=1)) for env in (ours, theirs))
        assert data_equivalence(one[0], other[0])
        assert np.array_equal(one[1:4], other[1:4])
        if ours.metadata["autoreset_mode"].value == "Disabled" and one[2].any():
            return one[2]
    return None


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("opponent", ["greedy", ["random", "random+easy"], "hard"], ids=str)
def test_with_a_seed_for_each_game_every_game_is_a_single_environment(opponent, mode):
    ours, theirs = both(mode=mode, opponent=opponent, partner="random")
    for seeds in ([5, 5, 6], [None, 7, None]):
        assert data_equivalence(ours.reset(seed=seeds)[0], theirs.reset(seed=seeds)[0])
        play_alike(ours, theirs, 15)
        assert (ours.position(0) == ours.position(1)) == (seeds[0] == 5)


class OwnGenerator(Player):
    def reseed(self, seed):
        self.generator = random.Random(seed)

    def choose(self, view):
        return self.generator.choice(view.legal_moves)


def test_equal_seeds_give_equal_games_with_any_player_until_one_seed_is_given():
    envs = gymnasium.make_vec(SCOPA, 3, opponent=OwnGenerator())
    envs.reset(seed=np.array([5, 5, 6]))
    for _ in range(30):
        envs.step(envs.action_masks().argmax(1))
    assert envs.position(0) == envs.position(1) != envs.position(2)
    fresh = gymnasium.make_vec(SCOPA, 3, opponent=OwnGenerator())
    assert data_equivalence(envs.reset(seed=1), fresh.reset(seed=1))
    play_alike(envs, fresh)


def test_one_deck_serves_every_game():
    ours, theirs = both(seat=0)
    options = {"deck": DECK}
    assert data_equivalence(ours.reset(options=options)[0], theirs.reset(options=options)[0])
    assert list(ours.position(2).hands[0]) == list(range(30, 40))


def test_a_mask_resets_some_games_and_leaves_the_others():
    ours, theirs = both(SCOPA, mode="Disabled", opponent="random")
    for env in (ours, theirs):
        env.reset(seed=[1, 2, 3])
    play_alike(ours, theirs, 4)
    mask, kept = np.array([False, True, False]), ours.position(0)
    for _ in range(4):
        (one, infos), (other, _) = (
            env.reset(options={"reset_mask": mask}) for env in (ours, theirs)
        )
        assert data_equivalence(one, other)
        assert np.array_equal(infos["_own_cards"], mask)
        assert kept in (None, ours.position(0))
        mask, kept = play_alike(ours, theirs), None
        assert not mask.all()
    with pytest.raises(InputError, match="reset_mask"):
        ours.step([0, 0, 0])


def test_a_mask_with_a_seed_and_a_deck_touches_only_its_games():
    envs, fresh = (gymnasium.make_vec(SCOPA, 3, seat=0) for _ in range(2))
    envs.reset(seed=1)
    fresh.reset(seed=2)
    before = envs.call("position")
    envs.reset(seed=2, options={"reset_mask": [False, True, False]})
    envs.reset(options={"reset_mask": [False, False, True], "deck": DECK})
    assert envs.call("position") == (
        before[0],
        fresh.position(1),
        Position.from_deck(DECK, Rules()),
    )


def test_calls_and_attributes_give_what_gymnasiums_own_give():
    ours, theirs = both(render_mode="ansi", opponent=["greedy", "easy"])
    for env in (ours, theirs):
        env.reset(seed=[1, 2, 3])
        env.set_attr("note", ["a", "b", "c"])
        env.call("set_wrapper_attr", "stage", 2)
    names = "view position render seat opponent partner rules render_mode action_space note stage"
    for name in [*names.split(), "np_random_seed"]:
        assert ours.get_attr(name) == theirs.get_attr(name)
    assert ours.call("has_wrapper_attr", "nothing") == (False,) * 3


def test_each_key_of_the_infos_has_its_own_mask():
    infos = gymnasium.make_vec(SCOPA, 2).reset(seed=0)[1]
    infos["_own_cards"][:] = False
    assert infos["_own_coins"].all()


@pytest.mark.parametrize(
    "wrap",
    [wrappers.RecordEpisodeStatistics, wrappers.NormalizeReward, wrappers.FlattenObservation,
     wrappers.DictInfoToList,
     lambda env: wrappers.NormalizeObservation(wrappers.FlattenObservation(env))],
)  # fmt: skip
def test_gymnasiums_vector_wrappers_give_the_same(wrap):
    ours, theirs = map(wrap, both())
    for env in (ours, theirs):
        env.reset(seed=[1, 2, 3])
    for _ in range(25):
        actions = ours.unwrapped.action_masks().argmax(1)
        one, other = ours.step(actions), theirs.step(actions)
        assert data_equivalence(one[0], other[0])
        assert np.allclose(one[1], other[1], atol=1e-5)
        if isinstance(other[4], list):
            assert one[4] == other[4]
        elif "episode" in other[4]:
            assert np.array_equal(one[4]["episode"]["r"], other[4]["episode"]["r"])


@pytest.mark.parametrize(
    ("act", "message"),
    [(lambda envs: envs.reset(seed=[1, 2]), "each of the 3 games"),
     (lambda envs: envs.reset(seed=[1, 2, -3]), "seed must be"),
     (lambda envs: envs.reset(options={"reset_mask": [0, 1, 2]}), "3 booleans"),
     (lambda envs: envs.reset(options={"deck": DECK, "decks": [DECK] * 3}), "not both"),
     (lambda envs: envs.reset(options=DECK), "must be a dict"),
     (lambda envs: envs.call("step", 1), "They offer"),
     (lambda envs: envs.set_attr("opponent", ["easy", "random"]), "set_wrapper_attr"),
     (lambda envs: envs.set_attr("opponent", ["easy", "random", "gredy"]), "mean 'greedy'"),
     (lambda envs: envs.set_attr("seat", [0, 1, 2]), "from 0 to 1"),
     (lambda envs: envs.set_attr("partner", "easy"), "no partners"),
     (lambda envs: envs.set_attr("reward", "win"), "is fixed"),
     (lambda envs: envs.set_attr("oponent", "easy"), "mean 'opponent'"),
     (lambda envs: envs.set_attr("action_space", None), "share one")],
)  # fmt: skip
def test_what_cannot_work_is_refused_and_changes_nothing(act, message):
    envs, untouched = (gymnasium.make_vec(SCOPA, 3) for _ in range(2))
    envs.reset(seed=0)
    untouched.reset(seed=0)
    with pytest.raises(InputError, match=message):
        act(envs)
    play_alike(envs, untouched, 25)


@pytest.mark.parametrize(
    "env",
    [scopa_env.env(), scopa_env.parallel_env(), gymnasium.make(SCOPA), gymnasium.make_vec(SCOPA)],
)
def test_a_near_miss_of_a_reset_option_is_refused_and_a_checkers_key_is_not(env):
    for typed in ("dek", "Deck", "postion", "POSITION", "seed"):
        with pytest.raises(InputError, match=r"Did you mean|seed="):
            env.reset(options={typed: DECK})
    env.reset(options={"options": 1})


def test_under_a_mask_each_game_gets_the_deck_of_its_own_place():
    envs = gymnasium.make_vec(SCOPA, 2, seat=0)
    envs.reset(seed=0)
    envs.reset(options={"reset_mask": [False, True], "decks": [DECK[::-1], DECK]})
    assert envs.position(1) == Position.from_deck(DECK, Rules())
