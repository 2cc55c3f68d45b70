import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from agents.search import Preset
from agents.search.opponents import before_each_play, move_probabilities
from scopa_env import Position, Positions, Rules, card_set
from tests.agents.search.helpers import search_of, second_level, well_played
from tests.helpers import HOUSE, STANDARD, from_its_cards, random_positions


@pytest.mark.parametrize("rules", STANDARD + HOUSE[:3], ids=str)
def test_taking_plays_back_gives_the_positions_that_were(rules):
    positions = list(random_positions(rules, 1))
    past = before_each_play(positions[-1].view(positions[-1].to_move).raw)
    public = [
        "table",
        "piles",
        "scope",
        "last_taker",
        "seat",
        "plays",
        "dealt",
        "played",
        "history",
    ]
    for game, position in zip(past, positions[:-1], strict=True):
        assert all((game[key] == position.raw[0][key]).all() for key in public)
        assert game["hands"][game["seat"]] & ~position.raw[0]["hands"][game["seat"]] == 0


def by_brute_force(positions, models):
    """Deal the unseen cards in every way, and play the whole deal again from its deck."""
    first, last = positions[0], positions[-1]
    rules, seat, view = last.rules, last.to_move, last.view(last.to_move)
    others = [(seat + step) % rules.seats for step in range(1, rules.seats)]
    held = [card for other in others for card in last.hands[other]]
    found = {}
    for order in itertools.permutations(view.unseen, len(held)):
        swap = dict(zip(held, order, strict=True))
        hands = tuple(card_set(swap[card] for card in last.hands[other]) for other in others)
        if hands in found:
            continue
        swap |= zip(last.pack, (card for card in view.unseen if card not in order), strict=True)
        deck = [swap.get(card, card) for card in Positions.of(first).decks[0].tolist()]
        roles = {n: models.opponents if (n - seat) % 2 else models.partner for n in others}
        weights = {n: np.array([model.prior for model in roles[n]]) for n in others}
        position = Position.from_deck(deck, rules)
        for play in last.history:
            if play.seat != seat:
                by_model = move_probabilities(roles[play.seat], Positions.of(position).views())
                weights[play.seat] *= by_model[:, position.legal_moves.index(play.move)]
            position = position.play(play.move)
        found[hands] = np.prod([weight.sum() for weight in weights.values()])
    return {hands: weight / sum(found.values()) for hands, weight in found.items()}


def weights_of(posterior):
    weights = Counter()
    for hands, weight in zip(posterior.hands.tolist(), posterior.weights, strict=True):
        weights[tuple(hands)] += weight
    return weights


@pytest.mark.parametrize(
    ("game", "plays"), [("scopa", 25), ("scopone", 34), ("scopone_classico", 30)]
)
def test_the_posterior_equals_brute_force(game, plays):
    positions, models = (
        well_played(game, plays),
        second_level("hard", game).models,
    )
    expected = by_brute_force(positions, models)
    view = positions[-1].view(positions[-1].to_move)
    assert weights_of(search_of(view, models, Preset()).posterior) == pytest.approx(
        expected, rel=1e-3
    )
    assert max(expected.values()) > 1.5 * min(expected.values())


def test_an_accurate_likelihood_gives_the_posterior_under_the_accurate_models():
    positions, models = well_played("scopa", 25), second_level("hard", "scopa").models
    close = replace(models, opponents=[model.accurate() for model in models.opponents])
    expected, view = by_brute_force(positions, close), positions[-1].view(positions[-1].to_move)
    for start, accurate in ((5, True), (4, False)):
        found = weights_of(
            search_of(view, models, Preset(accurate_likelihood_from=start)).posterior
        )
        assert (found == pytest.approx(expected, rel=1e-3)) == accurate


@pytest.mark.parametrize(("game", "plays"), [("scopa", 25), ("scopone", 32)])
def test_the_walk_ends_in_the_posterior(game, plays):
    position, models = well_played(game, plays)[-1], second_level("hard", game).models
    view, walk = (
        position.view(position.to_move),
        Preset(max_exact_worlds=1, mcmc_chains=3000, mcmc_steps=60),
    )
    exact, walked, start = (
        search_of(view, models, preset).posterior.marginals()
        for preset in (Preset(), walk, replace(walk, mcmc_steps=0))
    )
    assert np.abs(walked - exact).max() < 0.04 < np.abs(start - exact).max()


def test_a_resampling_keeps_each_cards_probabilities():
    position = [*random_positions(Rules("scopone"), 3)][28]
    posterior = search_of(
        position.view(0), second_level("hard", "scopone").models, Preset()
    ).posterior
    some = posterior.at_most(400, np.random.default_rng(0))
    assert len(some.weights) <= 400 < len(posterior.weights)
    assert some.marginals() == pytest.approx(posterior.marginals(), abs=0.05)


def test_without_a_history_every_deal_is_as_likely():
    position = from_its_cards([*random_positions(Rules("scopone"), 0)][32])
    posterior = search_of(
        position.view(0), second_level("hard", "scopone").models, Preset()
    ).posterior
    assert posterior.weights == pytest.approx([1 / 90] * 90)
