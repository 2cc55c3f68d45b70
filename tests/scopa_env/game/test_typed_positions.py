"""Cards and positions as people type them, and as Python prints them."""

import itertools

import pytest

from scopa_env import Card, InputError, Position, Rules, View, parse_cards
from tests.helpers import STANDARD, random_positions

CLEAN = "scopa; hand 7D 1C 8S; table 4D 3B 9S 10C"
HANDS = [
    "7d Ac Fs",
    "(7D, 1C, 8S)",
    "['7D', '1C', '8S']",
    "7 di denari, asso di coppe e fante di spade",
    "7 of coins, ace of cups and jack of swords",
    "Settebello, 1 coppe, 8S",
]


@pytest.mark.parametrize(
    ("hand", "between", "end"), list(itertools.product(HANDS, ["; ", ", ", " ", "\n"], ["", "."]))
)
def test_every_way_to_type_a_view_gives_the_same(hand, between, end):
    typed = between.join(["scopa", f"hand {hand}", "table 4d 3b Cs Rc"]) + end
    assert View.parse(typed) == View.parse(CLEAN)


@pytest.mark.parametrize("rules", [*STANDARD, Rules("scopa_small", napola=True)], ids=str)
def test_whatever_is_printed_can_be_typed_back(rules):
    for position in list(random_positions(rules, 2))[::5]:
        for cards in (position.table, position.hands[position.to_move]):
            assert parse_cards(str(cards)) == parse_cards(repr(list(cards))) == cards
        line = str(position)
        assert str(Position.parse(line.replace(";", "") + ".")) == line


def test_a_donna_is_refused_because_packs_disagree_about_her():
    with pytest.raises(InputError, match="not a card"):
        Card("donna di coppe")
