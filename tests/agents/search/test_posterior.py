import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from agents.search.planning.styles import chances_by_style

from agents.evaluation.starting import Plan
from agents.search.opponents import before_each_play
from scopa_env import Position, Rules
from scopa_env.game.cards import card_set
from scopa_env.game.snapshot import known_to
from tests.agents.search.helpers import inquiry, planner, well_played
from tests.helpers import HOUSE, STANDARD, from_its_cards, random_positions


@pytest.mark.parametrize("rules", STANDARD + HOUSE[:3], ids=str)
def test_taking_plays_back_gives_the_positions_that_were(rules):
    positions = list(random_positions(rules, 1))
    past = before_each_play(positions[-1].view(positions[-1].to_move)._games)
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
        assert all((game[key] == position._games[0][key]).all() for key in public)
        assert game["hands"][game["seat"]] & ~position._games[0]["hands"][game["seat"]] == 0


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
        deck = [swap.get(card, card) for card in first._games[0]["deck"].tolist()]
        roles = {one: models.opponents if (one - seat) % 2 else models.partner for one in others}
        weights = {one: np.array([style.prior for style in roles[one]]) for one in others}
        position = Position.from_deck(deck, rules)
        for play in last.history:
            if play.seat != seat:
                moves, known = position.legal_moves, known_to(position._games)
                chances = chances_by_style(
                    roles[play.seat], known, rules, np.array([0, len(moves)])
                )
                weights[play.seat] *= chances[:, moves.index(play.move)]
            position = position.play(play.move)
        found[hands] = np.prod([one.sum() for one in weights.values()])
    return {hands: weight / sum(found.values()) for hands, weight in found.items()}


def chances_of(deals):
    chances = Counter()
    for hands, chance in zip(deals.hands.tolist(), deals.chances, strict=True):
        chances[tuple(hands)] += chance
    return chances


@pytest.mark.parametrize(
    ("game", "plays"), [("scopa", 25), ("scopone", 34), ("scopone_classico", 30)]
)
def test_the_posterior_equals_brute_force(game, plays):
    positions, models = (
        well_played(game, plays),
        planner("hard", game).models,
    )
    expected = by_brute_force(positions, models)
    view = positions[-1].view(positions[-1].to_move)
    assert chances_of(inquiry(view, models, Plan()).deals) == pytest.approx(expected, rel=1e-3)
    assert max(expected.values()) > 1.5 * min(expected.values())


def test_a_close_reading_is_the_posterior_under_the_readers():
    positions, models = well_played("scopa", 25), planner("hard", "scopa").models
    close = replace(models, opponents=[style.closely() for style in models.opponents])
    expected, view = by_brute_force(positions, close), positions[-1].view(positions[-1].to_move)
    for start, read_closely in ((5, True), (4, False)):
        found = chances_of(inquiry(view, models, Plan(read_closely_from=start)).deals)
        assert (found == pytest.approx(expected, rel=1e-3)) == read_closely


@pytest.mark.parametrize(("game", "plays"), [("scopa", 25), ("scopone", 32)])
def test_the_walk_ends_in_the_posterior(game, plays):
    position, models = well_played(game, plays)[-1], planner("hard", game).models
    view, walk = position.view(position.to_move), Plan(listed_deals=1, walkers=3000, swaps=60)
    exact, walked, start = (
        inquiry(view, models, plan).deals.holdings()
        for plan in (Plan(), walk, replace(walk, swaps=0))
    )
    assert np.abs(walked - exact).max() < 0.04 < np.abs(start - exact).max()


def test_a_sample_of_the_deals_keeps_each_cards_chances():
    position = [*random_positions(Rules("scopone"), 3)][28]
    deals = inquiry(position.view(0), planner("hard", "scopone").models, Plan()).deals
    some = deals.at_most(400, np.random.default_rng(0))
    assert len(some.chances) <= 400 < len(deals.chances)
    assert some.holdings() == pytest.approx(deals.holdings(), abs=0.05)


def test_without_a_history_every_deal_is_as_likely():
    position = from_its_cards([*random_positions(Rules("scopone"), 0)][32])
    deals = inquiry(position.view(0), planner("hard", "scopone").models, Plan()).deals
    assert deals.chances == pytest.approx([1 / 90] * 90)
