"""`observation="cards"`."""

import pickle

import gymnasium
import numpy as np
import pytest

import scopa_env
from scopa_env import (
    CARD_FACTS,
    CARDS_OBSERVATION,
    HISTORY,
    OBSERVATION,
    InputError,
    PolicyPlayer,
    Rules,
    View,
)
from tests.helpers import HOUSE, SMALL, STANDARD, random_touches

# What the default says of each action, and of the last plays.
HINTS_AND_PAST = {"worth", "wins_cards", "wins_scopa", "opens", "latest"}


def default_from(lean):
    """The default observation's other parts, worked out from the lean one alone."""
    part = {name: lean[:, place].astype(float) for name, place in CARDS_OBSERVATION.items()}
    piles = part["piles"].reshape(-1, 2, 40)
    return part | {
        "scope": part["scope"] / 20,
        "pile_cards": piles.sum(2) / 40,
        "pile_coins": piles[..., :10].sum(2) / 10,
        "progress": part["progress"] / 40,
        "score": np.minimum(part["score"] / part["episode"][:, 1:], 2),
        "episode": part["episode"] / [1, 100],
        "game": part["game"] / [1, 10, 4],
    }


@pytest.mark.parametrize("rules", [*STANDARD, *HOUSE, *SMALL, Rules(target=200)], ids=str)
def test_it_loses_nothing_that_the_default_has_of_the_position(rules):
    keywords = {"seed": 0, "episode": "match"}
    lean, usual = (
        scopa_env.batch(rules, 32, observation=o, **keywords) for o in ("cards", "default")
    )
    space = scopa_env.env(rules, observation="cards").observation_space("player_0")["observation"]
    out, generator = lean.reset(), np.random.default_rng(0)
    usual.reset()
    for _ in range(50):
        seats = generator.integers(rules.seats, size=32)
        ours, theirs = lean.observe(seats), usual.observe(seats)
        rebuilt = default_from(ours["observation"])
        assert rebuilt.keys() == OBSERVATION.keys() - HINTS_AND_PAST
        expected = np.hstack([theirs["observation"][:, OBSERVATION[name]] for name in rebuilt])
        assert np.allclose(np.hstack([*rebuilt.values()]), expected)
        assert np.array_equal(ours["action_mask"], theirs["action_mask"])
        assert (ours["observation"] <= space.high).all()
        usual.step(actions := random_touches(out.action_mask, generator))
        out = lean.step(actions)


def test_it_has_the_card_facts_and_the_history_of_the_networks():
    games = scopa_env.Positions.deal("scopone", 8, seed=0)
    for _ in range(17):
        games = games.play(games.move_counts - 1)
    views = games.views(2)
    rows, facts = views.observation("cards", history=True)["observation"], views.card_facts()
    planes = rows[:, : CARDS_OBSERVATION["played"].stop].reshape(8, -1, 40).swapaxes(1, 2)
    assert np.array_equal(planes[..., [0, 1, 3, 4, 2]], facts[..., CARD_FACTS["place"]])
    assert np.array_equal(planes[..., 5:], facts[..., CARD_FACTS["played_by"]])
    plays = views.observation(history=True)["observation"][:, OBSERVATION.size :]
    assert np.array_equal(rows[:, CARDS_OBSERVATION.size :], plays)
    assert plays.shape[1] == 40 * HISTORY.size


@pytest.mark.parametrize("more", [{}, {"history": True}, {"other_play": True}], ids=str)
def test_every_kind_of_environment_gives_the_same_bytes(more):
    keywords, name = {"observation": "cards", **more}, "scopa_env/Scopa-v0"
    aec, parallel = scopa_env.env(**keywords), scopa_env.parallel_env(**keywords)
    single = gymnasium.make(name, seat=0, flat=True, **keywords)
    vector = gymnasium.make_vec(name, 2, seat=0, **keywords)
    aec.reset(seed=5)
    rows = [
        aec.last()[0]["observation"],
        pickle.loads(pickle.dumps(aec)).last()[0]["observation"],
        aec.view("player_0").observation("Cards", history="history" in more)["observation"],
        parallel.reset(seed=5)[0]["player_0"]["observation"],
        scopa_env.batch(size=2, seed=5, **keywords).reset().observation[0],
        single.reset(seed=5)[0],
        vector.reset(seed=5)[0]["observation"][0],
    ]
    assert len({row.tobytes() for row in rows}) == 1
    assert {row.dtype for row in rows} == {single.observation_space.dtype} == {np.dtype(np.uint8)}
    assert rows[0] in single.observation_space


def test_both_kinds_can_be_observed_in_turn_by_one_process():
    envs = [scopa_env.env(observation=kind) for kind in ("cards", "default", "cards")]
    for env in envs:
        env.reset(seed=0)
    rows = [env.last()[0]["observation"][:400].tolist() for env in envs * 2]
    assert rows == rows[:1] * 6


def test_a_score_that_fits_no_byte_stays_at_the_top():
    view = View.parse("scopa; match; hand 7D 1C 3S; table 4D 3B 9S 10C").with_score((256, 3))
    assert view.observation("cards")["observation"][CARDS_OBSERVATION["score"]].tolist() == [255, 3]


def test_a_policy_gets_the_observation_that_it_was_trained_on():
    def highest_card(observations, masks):
        assert (observations.dtype, observations.shape[1]) == (np.uint8, CARDS_OBSERVATION.size)
        return 39 - masks[:, ::-1].argmax(1)

    player = PolicyPlayer(highest_card, observation="cards")
    view = View.parse("scopa; hand 7D 1C 3S; table 4D 3B 9S 10C")
    assert str(PolicyPlayer.from_data(player.to_data(), 1).choose(view)) == "3S takes 3B"
    with pytest.raises(InputError, match="Did you mean 'cards'"):
        PolicyPlayer(highest_card, observation="card")
