"""What players say of a position: probabilities, values and beliefs."""

import random
from pathlib import Path

import numpy as np
import pytest

import agents
import scopa_env
from agents.networks.agent import read_agent, write_agent
from scopa_env import InputError, Position, Rules, View, Views
from tests.helpers import (
    HOUSE,
    SAMPLES,
    STANDARD,
    from_its_cards,
    minimax,
    random_positions,
    some_views,
    typed,
)

pytestmark = pytest.mark.filterwarnings("ignore:This agent was trained")
THINKERS = ["medium", "sample:medium", "hard:medium", "master:4:medium", "ismcts:60"]
LEANING = "py:tests.agents.bots.Leaning"


@pytest.mark.parametrize(
    "name", ["random", "greedy", "sample:easy", "sample:medium+random", "easy"]
)
def test_over_many_draws_the_moves_match_the_probabilities(name):
    player, views, draws = agents.load(name, "scopone"), some_views(Rules("scopone"), 1, 7), 1500
    probabilities = player.probabilities(Views.of(views))
    offsets, repeated = (
        Views.of(views).moves().offsets,
        Views.of(views)[np.tile(range(len(views)), draws)],
    )
    made = player.choose_batch(repeated) + np.tile(offsets[:-1], draws)
    shares = np.bincount(made, minlength=offsets[-1]) / draws
    assert np.add.reduceat(probabilities, offsets[:-1]) == pytest.approx(1, abs=1e-12)
    assert (
        abs(shares - probabilities)
        <= 4 * np.sqrt(probabilities * (1 - probabilities) / draws) + 1e-3
    ).all()
    assert (probabilities % 1).any() == (name not in ("greedy", "easy"))


def test_a_sampler_is_seeded_and_its_likeliest_move_is_the_networks():
    views = Views.of(some_views(Rules("scopone"), 0, 1))
    moves = [agents.load("sample:easy", "scopone", seed).choose_batch(views) for seed in (0, 0, 1)]
    assert (moves[0] == moves[1]).all()
    assert (moves[0] != moves[2]).any()
    probabilities = agents.load("sample:easy", "scopone").probabilities(views)
    offsets, best = views.moves().offsets[:-1], agents.load("easy", "scopone").choose_batch(views)
    assert probabilities[offsets + best] == pytest.approx(
        np.maximum.reduceat(probabilities, offsets), rel=1e-3
    )


def reshuffled(position, generator):
    """The same history and view for the seat to move, with the unseen cards elsewhere."""
    view = position.view(position.to_move)
    swap = dict(zip(view.unseen, generator.sample(view.unseen, len(view.unseen)), strict=True))
    words = [word.rstrip(";") for word in str(position).split()]
    names = {str(card): str(other) for card, other in swap.items()}
    return Position.parse(
        " ".join(
            whole.replace(word, names.get(word, word))
            for word, whole in zip(words, str(position).split(), strict=True)
        )
    )


@pytest.mark.parametrize("name", THINKERS)
def test_hidden_cards_change_no_opinion_and_beliefs_add_up(name):
    for rules in (*STANDARD[:2], HOUSE[0]):
        player, generator = agents.load(name, rules.game, rules=rules), random.Random(0)
        for position in list(random_positions(rules, 2))[5::14]:
            opinions, other = [], reshuffled(position, generator)
            for world in (position, other):
                games = scopa_env.batch(rules.game, 1, rules=rules)
                games.reset(positions=[world])
                player.reseed(3)
                [view] = views = games.views()
                opinions.append(
                    [
                        player.probabilities(views).tolist(),
                        player.values(view),
                        player.belief(view).tolist(),
                    ]
                )
            assert opinions[0] == opinions[1]
            assert tuple(opinions[0][1]) == view.legal_moves
            belief = np.array(opinions[0][2])
            assert belief.min() >= 0
            assert belief.sum(axis=1) == pytest.approx(
                np.isin(range(40), view.hand + view.unseen).astype(float)
            )
            assert belief.sum(axis=0) == pytest.approx(
                [*map(len, position.hands), len(position.pack)]
            )
            assert (belief[list(view.hand), view.seat] == 1).all()


@pytest.mark.parametrize("name", ["hard_net", "hard"])
def test_a_networks_belief_knows_more_than_chance_about_each_seat(name):
    player, games = agents.load("hard_net", "scopone"), scopa_env.batch("scopone", 40, seed=0)
    games.reset()
    for _ in range(22):
        games.step_moves(player.choose_batch(games.views()))
    player, gains = agents.load(name, "scopone"), []
    for index, view in enumerate(games.views()):
        belief, hands = player.belief(view), games.position(index).hands
        gains.append(
            [
                belief[list(hand), seat].mean() - len(hand) / len(view.unseen)
                for seat, hand in enumerate(hands)
                if seat != view.seat
            ]
        )
    assert np.mean(gains, axis=0).min() > 0.03


@pytest.mark.parametrize("name", [*THINKERS, "master:4:greedy"])
def test_values_are_the_deals_margin_or_the_chance_to_win_the_match(name):
    player = agents.load(name)
    line = "hands 7S 9B / 8S 10B; table 7D; piles 1D 2D 3D 4D 5D 6D 7C 7B / ...; scope 2-0"
    position = typed(line)
    values, exact = (
        player.values(position.view(0)),
        [minimax(position.play(move), 0) for move in position.legal_moves],
    )
    assert list(values.values()) == pytest.approx(exact, abs=1.5)
    probabilities = [
        player.values(typed(f"match; score {score}; {line}").view(0))[position.legal_moves[0]]
        for score in ("10-0", "0-10")
    ]
    assert probabilities == pytest.approx([1, 0], abs=0.1)


def test_a_critic_sees_that_a_scopa_with_the_settebello_is_best():
    view = View.from_cards("scopa", "10S 5C 4C", "7D 1C 1S 1B")
    for name in ("hard_net", "hard"):
        *others, sweep = agents.load(name).values(view).values()
        assert sweep > max(others) + 1
        assert 1 < sweep < 4


@pytest.mark.parametrize(
    "name", ["random", "greedy", "expert", "py:tests.agents.bots.Chatty", "greedy+easy"]
)
@pytest.mark.parametrize("what", ["values", "belief"])
def test_a_player_without_an_opinion_says_so(name, what):
    with pytest.raises(NotImplementedError, match=f"has no {what}. Ask a player") as caught:
        getattr(agents.load(name, "scopone"), what)(some_views(Rules("scopone"))[0])
    assert isinstance(caught.value, InputError)


@pytest.mark.parametrize(
    ("setting", "what"), [("value_weight", "values"), ("belief_weight", "belief")]
)
def test_a_head_that_was_never_trained_gives_no_opinion(setting, what):
    agent = read_agent(SAMPLES / "run_v1")
    agent.origin["config"]["ppo"][setting] = 0
    write_agent(Path("a.safetensors"), agent)
    with pytest.raises(NotImplementedError, match=f"ppo.{setting}=0 has no {what}"):
        getattr(agents.load("a.safetensors"), what)(some_views(Rules())[0])


@pytest.mark.parametrize("name", [*THINKERS, "expert", "hard:greedy"])
def test_every_player_plays_on_from_a_position_without_a_history(name):
    for rules in (STANDARD[2], HOUSE[4]):
        player = agents.load(name, rules.game, rules=rules)
        position = from_its_cards(list(random_positions(rules, 5))[-15])
        while not position.done:
            position = position.play(player.choose(position.view(position.to_move)))
        assert len(position.history) == 15


@pytest.mark.parametrize("name", THINKERS)
@pytest.mark.parametrize("what", ["values", "belief"])
def test_a_seat_that_is_not_to_move_is_refused(name, what):
    with pytest.raises(InputError, match="it is seat 0's turn"):
        getattr(agents.load(name), what)(Position.from_deck(range(40), Rules()).view(1))
    with pytest.raises(InputError, match="needs a View, not a Position"):
        getattr(agents.load(name), what)(Position.from_deck(range(40), Rules()))


@pytest.mark.parametrize(
    ("name", "message"),
    [("sample:hard", "not a bare one.*hard_net"), ("sample", "Name the network"),
     ("hard:nobody", "Unknown player 'nobody'")],
)  # fmt: skip
def test_a_bad_inner_name_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        agents.load(name)


def test_results_record_the_levels_and_weights_that_a_player_is_built_on():
    results = agents.evaluate(["sample:easy", "master:2:medium"], deals=2, progress=False)
    assert results["levels"] == {"easy": "easy@1", "master": "master@2", "medium": "medium@1"}
    weights = [[agents.load(name).network_hashes()[0]] for name in ("easy", "medium")]
    weights[1] += agents.load("hard").models.rollout_policy.network_hashes()  # the stand-in
    assert [player["weights_sha256"] for player in results["players"]] == weights


def test_a_choice_that_does_not_exist_has_no_probabilities():
    with pytest.raises(InputError, match=r"OutOfRange.choose_batch must give"):
        agents.load("py:tests.agents.bots.OutOfRange").probabilities(Views.of(some_views(Rules())))


@pytest.mark.parametrize("name", ["greedy", "hard", LEANING, "py:tests.agents.bots.First"])
@pytest.mark.parametrize("method", ["choose_batch", "probabilities", "values", "belief"])
def test_no_player_is_shown_a_batch_of_positions(name, method):
    with pytest.raises(InputError, match=r"view|has no"):
        getattr(agents.load(name), method)(scopa_env.Positions.deal("scopa", 2, seed=0))
