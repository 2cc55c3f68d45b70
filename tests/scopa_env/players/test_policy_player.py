import copy
import pickle
from collections import Counter

import numpy as np
import pytest
import torch

import agents
import scopa_env
from scopa_env import OBSERVATION, InputError, Move, PolicyPlayer, Positions, View, Views

WEIGHTS = np.random.default_rng(0).normal(size=(OBSERVATION.size, 40)) / 4


def linear(observations, masks):
    return observations @ WEIGHTS


def uniform(observations, masks):
    return np.zeros(masks.shape)


def holding(observations):
    return observations @ WEIGHTS[:, 0]


def crowded():
    """The ten and the nine take in many ways that share cards, and the ace in three."""
    return View.from_cards("scopa", "10S 1D 9B", "7D 1C 1S 1B 2C 3D 6S", piles=("4C 4S 4B", ""))


def by_every_order_of_touches(env, probability=1.0):
    """Each move's probability, from the environment alone."""
    seen, plays, found = env.observe(env.agent_selection), env.position().plays, Counter()
    weights = np.exp(linear(seen["observation"], None)) * seen["action_mask"]
    for card in np.flatnonzero(weights):
        after, share = copy.deepcopy(env), probability * weights[card] / weights.sum()
        after.step(card)
        if after.position().plays == plays:
            found.update(by_every_order_of_touches(after, share))
        else:
            play = after.position().history[-1]
            found[Move(play.card, play.taken)] += share
    return found


@pytest.mark.parametrize("touched", [[], ["10S"], ["10S", "1C"]])
def test_a_moves_probability_is_that_of_all_the_orders_of_touches_that_make_it(touched):
    env = scopa_env.env()
    env.reset(seed=0, options={"position": crowded().sample(0)})
    for card in touched:
        env.step(scopa_env.Card(card))
    view, expected = env.view("player_0"), by_every_order_of_touches(env)
    stated = PolicyPlayer(logits=linear).probabilities(Views.of(view))
    assert len(stated) > 2
    assert stated.sum() == pytest.approx(1)
    assert stated == pytest.approx([expected[move] for move in view.legal_moves])


def test_a_batch_of_any_views_gets_each_ones_answer(monkeypatch):
    monkeypatch.setattr("scopa_env.players.policy_player._MOST_ROWS", 7)
    games, random, stages = Positions.deal("scopa", 3, seed=0), agents.load("random"), []
    while not games.done.all():
        games = games.play(random.choose_batch(games.views()))
        stages.append(games.views())
    views, player = Views.join([*stages, Views.of(crowded())]), PolicyPlayer(logits=linear)
    each = [player.probabilities(Views.of(view)) for view in views if view.legal_moves]
    assert player.probabilities(views) == pytest.approx(np.concatenate(each))
    assert not player.choose_batch(views)[views.move_counts < 2].any()
    assert player.choose_batch(views[:0]).shape == player.probabilities(views[:0]).shape == (0,)
    critic = PolicyPlayer(logits=linear, value=holding).state_values(views)
    assert critic == pytest.approx(
        holding(views.observation()["observation"]) * (views.move_counts > 0)
    )


def test_it_draws_by_its_probabilities_and_its_seed_or_makes_the_likeliest_move():
    player, views = PolicyPlayer(logits=linear), Views.of(crowded())
    stated, many = player.probabilities(views), views.repeat(1500)
    drawn = player.choose_batch(many)
    assert np.bincount(drawn, minlength=len(stated)) / 1500 == pytest.approx(stated, abs=0.04)
    assert (player.choose_batch(many[:50]) != drawn[:50]).any()
    player.reseed(0)
    assert (player.choose_batch(many[:50]) == drawn[:50]).all()
    assert player.plays_mixed()

    best = PolicyPlayer(logits=linear, samples=False)
    assert best.choose_batch(views) == best.probabilities(views).argmax() == stated.argmax()
    assert best.probabilities(views).max() == 1
    assert best.probabilities_are_exact()
    assert np.exp(best.move_logits(views)) == pytest.approx(stated)


def test_a_uniform_one_is_as_exploitable_as_random():
    figure = agents.exploitability(PolicyPlayer(logits=uniform), "scopa_tiny")
    assert figure == pytest.approx(1.527, abs=5e-4)


@pytest.mark.parametrize("illegal", [0, -torch.inf, torch.inf, torch.nan])
def test_tensors_with_gradients_do_and_illegal_cards_do_not_count(illegal):
    weights = torch.tensor(WEIGHTS, requires_grad=True)

    def logits(observations, masks):
        scores = torch.tensor(observations).double() @ weights + 1000
        return scores.masked_fill(torch.tensor(masks) == 0, illegal)

    views = Views.of(crowded())
    expected = PolicyPlayer(logits=linear).probabilities(views)
    assert PolicyPlayer(logits=logits).probabilities(views) == pytest.approx(expected)


def test_a_legal_card_of_minus_infinity_is_never_touched():
    player = PolicyPlayer(logits=lambda _, masks: np.where(np.arange(40) == 0, -np.inf, masks))
    views = Views.of(crowded()).repeat(200)
    assert not player.probabilities(views)[views.move_list.card == 0].any()
    assert views.move_list.card[player.choose_batch(views)].all()


def test_values_come_from_the_critic_of_the_next_seat_and_leave_the_generator_alone():
    view = View.parse("scopa; hand 7D 1C 3S; table 4D 3B 9S 10C")
    sizes = []

    def lacks_the_settebello(observations, masks):
        sizes.append(len(masks))
        return -3 * observations[:, OBSERVATION["piles"]][:, 40 + 6, None]

    player = PolicyPlayer(logits=uniform, value=lacks_the_settebello)
    player.reseed(5)
    values, first_roll = player.values(view), PolicyPlayer(logits=uniform)
    first_roll.reseed(5)
    assert values == {move: 3 * (move.card == 6) for move in view.legal_moves}
    assert min(sizes) > 1
    assert player.roll() == first_roll.roll()
    in_a_match = player.values(Positions.deal("scopa", 1, 0, episode="match").views())
    assert ((in_a_match > 0) & (in_a_match < 1)).all()
    with pytest.raises(NotImplementedError, match="without value="):
        first_roll.values(view)


def test_a_critic_gets_the_masks_only_if_it_requires_them():
    class Masked(torch.nn.Module):
        def forward(self, observations, masks):
            return torch.tensor(masks).sum(1)

    def optional(observations, scale=2):
        return np.full(len(observations), scale)

    views = Views.of(crowded())
    assert PolicyPlayer(logits=uniform, value=Masked()).state_values(views) == [3]
    assert PolicyPlayer(max, value=optional).state_values(views) == [2]


def test_a_pickle_goes_on_with_the_same_draws():
    player, views = PolicyPlayer(logits=linear, value=holding), Views.of(crowded()).repeat(30)
    player.choose_batch(views)
    twin = pickle.loads(pickle.dumps(player))
    assert (twin.choose_batch(views) == player.choose_batch(views)).all()
    assert (twin.state_values(views) == player.state_values(views)).all()
    assert not copy.copy(PolicyPlayer(logits=linear, samples=False)).draws_randomly


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({}, "either policy=.*or logits="),
        ({"policy": max, "logits": linear}, "either policy=.*or logits="),
        ({"policy": max, "samples": True}, "Drop samples="),
        ({"logits": np.zeros(40)}, "logits= must be a function"),
        ({"logits": lambda _, masks: masks[0]}, r"shape \(1, 40\), not the shape \(40,\)"),
        ({"logits": lambda _, masks: (masks, [0.5])}, r"shape \(1, 40\), not a tuple"),
        ({"logits": lambda _, masks: None}, "not a NoneType"),
        ({"logits": lambda _, masks: masks * np.nan}, "1D nan.*None may be NaN"),
        ({"logits": lambda _, masks: masks - np.inf}, "not all may be -inf"),
        ({"logits": linear, "value": lambda seen: seen}, r"value must give.*\(1,\) or \(1, 1\)"),
        ({"logits": linear, "value": lambda _: [np.inf]}, "value gave inf at"),
    ],
)
def test_what_is_wrong_is_named(keywords, message):
    def use():
        player = PolicyPlayer(**keywords)
        player.choose(crowded())
        player.state_values(Views.of(crowded()))

    with pytest.raises(InputError, match=message):
        use()
