import random
from collections import Counter

import numpy as np
import pytest

import scopa_env
from scopa_env import Move, Position, Rules
from scopa_env.players.built_in import GreedyPlayer
from tests import reference
from tests.helpers import HOUSE, SMALL, STANDARD, staged


def endings(deal):
    found = set(deal.events)
    for name in ("cards", "coins", "primiera"):
        if not any(side[name] for side in deal.points()):
            found.add(f"{name} tied")
    if any(len({reference.suit(card) for card in pile}) < 4 for pile in deal.piles):
        found.add("a side lacks a suit")
    return found


def compare(rules, size):
    """Play random deals in both implementations, and count the rare endings."""
    generator = random.Random(1)
    games = scopa_env.batch(rules.game, size, rules=rules, seed=5)
    games.reset()
    deals = [reference.Deal(rules, reference.dealt_deck(rules, 5, stream=n)) for n in range(size)]
    returns = np.zeros((size, rules.seats))
    while not deals[0].over:
        moves, choices = games.moves(), []
        listed = list(zip(moves.card.tolist(), moves.taken.tolist(), strict=True))
        for index, deal in enumerate(deals):
            expected = deal.moves()
            packed = [(card, sum(1 << c for c in taken)) for card, taken in expected]
            assert listed[moves.offsets[index] : moves.offsets[index + 1]] == packed
            choices.append(generator.randrange(len(expected)))
            deal.play(*expected[choices[-1]])
        out = games.step_moves(choices)
        returns += out.rewards
        assert not out.rewards.sum(axis=1).any()
    assert out.done.all()
    for deal, points, rewards in zip(deals, out.points.tolist(), returns.tolist(), strict=True):
        assert points == [[side[name] for name in scopa_env.CATEGORIES] for side in deal.points()]
        margin = sum(points[0]) - sum(points[1])
        assert rewards == [margin, -margin] * (rules.seats // 2)
    return Counter(ending for deal in deals for ending in endings(deal))


@pytest.mark.parametrize("rules", STANDARD, ids=str)
def test_moves_and_scores_agree_through_the_rare_endings(rules):
    reached = compare(rules, 1500)
    assert set(reached) == {
        "last card sweeps",
        "last card but one sweeps",
        "settebello left over",
        "cards tied",
        "coins tied",
        "primiera tied",
        "a side lacks a suit",
    }


@pytest.mark.parametrize("rules", HOUSE + SMALL, ids=str)
def test_moves_and_scores_agree_under_house_rules(rules):
    assert compare(rules, 200)


def test_moves_and_scores_agree_under_random_sets_of_house_rules():
    generator = random.Random(0)
    flags = [name for name, value in vars(Rules()).items() if value is False]
    for _ in range(30):
        chosen = {name: generator.random() < 0.5 for name in flags}
        chosen["asso_piglia_tutto"] &= not chosen["quindici"]
        game = generator.choice(scopa_env.GAMES)
        compare(Rules(game, seats=generator.choice([2, 4]) if game == "scopa" else 4, **chosen), 15)


@pytest.mark.parametrize("rules", STANDARD + HOUSE + SMALL, ids=str)
def test_greedy_follows_its_definition_and_cards_are_conserved(rules):
    generator, greedy = random.Random(2), GreedyPlayer()
    for _ in range(10):
        deck = generator.sample(rules.pack, len(rules.pack))
        position, deal = Position.from_deck(deck, rules), reference.Deal(rules, deck)
        while not deal.over:
            assert greedy.choose(position.view(deal.seat)) == Move(*reference.greedy(deal))
            move = generator.choice(deal.moves())
            deal.play(*move)
            position = position.play(Move(*move))
            places = (position.table, position.pack, *position.hands, *position.piles)
            assert sorted(card for place in places for card in place) == list(rules.pack)
        assert [
            sum(play.scopa for play in position.history[side::2]) for side in (0, 1)
        ] == deal.scope


def test_a_crowded_table_offers_hundreds_of_moves():
    table = [card for card in range(40) if reference.rank(card) in (2, 4, 6, 8)]
    position = staged(table, ["1D 1C 3D", "5D 5C 5S"], quindici=True)
    rules = position.rules
    expected = [Move(c, way) for c in position.hands[0] for way in reference.ways(rules, table, c)]
    assert len(expected) > 700
    assert list(position.legal_moves) == sorted(expected)
