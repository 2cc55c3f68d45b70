import pickle

import numpy as np
import pytest

from scopa_env import Card, InputError, Move, card_set, cards_in, format_cards, parse_cards


@pytest.mark.parametrize(
    ("text", "number"),
    [("7D", 6), ("7d", 6), ("1C", 10), ("ac", 10), (" K♠ ", 29), ("10S", 29), ("j♣\ufe0f", 37),
     ("Q♥", 18), ("A♦", 0)],
)  # fmt: skip
def test_cards_parse(text, number):
    assert Card(text) == number


def test_every_card_prints_as_it_parses_and_pickles():
    for card in map(Card, range(40)):
        assert Card(f"{card}") == Card(str(card)) == 10 * card.suit + card.rank - 1
        assert type(pickle.loads(pickle.dumps(card))) is Card


@pytest.mark.parametrize("bad", ["11D", "7X", "", 40, -1, 1.0, True, None])
def test_other_things_are_no_cards(bad):
    with pytest.raises(InputError, match="is not a card"):
        Card(bad)


def test_a_move_ignores_the_order_and_spelling_of_its_cards():
    move = Move("7c", ["4B", 22])
    assert move == Move.parse("7C Takes 3s, 4b") == Move(16, parse_cards("3S 4B"))
    assert (str(move), str(Move("7C"))) == ("7C takes 3S 4B", "7C")


@pytest.mark.parametrize("kind", [list, np.array, lambda ids: map(Card, ids)])
def test_ids_serve_wherever_cards_do(kind):
    assert format_cards(kind([6, 10])) == "7D 1C"
    assert parse_cards(kind([6, 10])) == (Card("7D"), Card("1C"))
    assert cards_in(card_set(kind([6, 10]))) == (Card("7D"), Card("1C"))
    assert str(Move(17, kind([6, 10]))) == "8C takes 7D 1C"
