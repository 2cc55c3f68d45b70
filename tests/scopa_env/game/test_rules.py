from fractions import Fraction
from math import comb

import numpy as np
import pytest

import scopa_env
from scopa_env import Card, InputError, Move, Rules
from scopa_env.players.built_in import RandomPlayer
from tests.helpers import deck_with, typed


def ending(table, hands, rules=""):
    """The last plays of a deal, with seat 0 to move."""
    leader = int(hands.endswith("-"))
    return typed(
        f"scopa {rules}; hands {hands}; table {table}; piles - / ...; last_taker 1; leader {leader}"
    )


@pytest.mark.parametrize(
    ("table", "card", "ways", "rules"),
    [
        ("5C 3C 2C", "5S", ["5C"], ""),
        ("3C 2C", "5S", ["2C 3C"], ""),
        ("7D 7B 4C 3S", "7S", ["7D", "7B"], ""),
        ("3C 2S 3D 3B", "6S", ["3D 3C", "3D 3B", "3C 3B"], ""),
        ("1D 6C 3S 4B", "7C", ["1D 6C", "3S 4B"], ""),
        ("1D 2C 4S 3B", "7C", ["1D 2C 4S", "4S 3B"], ""),
        ("1D 2C 4S 3B", "7C", ["4S 3B"], "fewest_cards"),
        ("5C", "1S", [""], ""),
        ("5C 9B", "1S", ["5C 9B"], "asso_piglia_tutto"),
        ("5C 1D 1B", "1S", ["1D", "1B"], "asso_piglia_tutto"),
        ("", "1S", [""], "asso_piglia_tutto"),
        ("7D 8C 5B 3B", "7S", ["8C", "3B 5B"], "quindici"),
        ("7D 8C 5B 3B", "7S", ["8C"], "quindici fewest_cards"),
        ("7D", "7S", [""], "quindici"),
    ],
)
def test_what_a_card_takes(table, card, ways, rules):
    position = ending(table, f"{card} / 10B", rules)
    assert list(position.legal_moves) == [Move(card, way) for way in ways]


def test_a_card_that_cannot_take_may_be_played_instead_of_one_that_can():
    assert ending("5C", "5S 1S / 9B 10B").legal_moves == (Move("1S"), Move("5S", "5C"))


@pytest.mark.parametrize(
    ("table", "hands", "rules", "scopa"),
    [
        ("1C 2B", "3D / -", "", 0),
        ("1C 2B", "3D / -", "last_card_scopa", 1),
        ("1C 2B", "3D / 9B", "", 1),
        ("", "3D / 9B", "", 0),
        ("4C 9S", "1D / 9B", "asso_piglia_tutto", 0),
        ("4C 9S", "1D / 9B", "asso_piglia_tutto asso_scopa", 1),
        ("1C", "1D / 9B", "asso_piglia_tutto", 1),
    ],
)
def test_what_counts_as_a_scopa(table, hands, rules, scopa):
    position = ending(table, hands, rules)
    [move] = position.legal_moves
    assert [str(card) for card in move.taken] == table.split()
    assert position.play(move).scope == (scopa, 0)


def test_the_sixth_play_can_be_a_scopa_and_new_hands_wait_for_it():
    position = typed("hands 3C / 5S; table 2D; piles 8C 8D / 9C 9D 10S 3D 7C; scope 0-0")
    position = position.play(Move("3C"))
    assert (position.hands, len(position.pack)) == (((), (Card("5S"),)), 30)
    position = position.play(Move("5S", "2D 3C"))
    assert (position.scope, position.table) == ((0, 1), ())
    assert [len(hand) for hand in position.hands] == [3, 3]


def test_the_last_taker_gets_what_is_left_without_a_scopa():
    end = ending("7D", "9B / -").play(Move("9B"))
    assert (end.points[1]["settebello"], end.scope, end.table) == (1, (0, 0), ())
    assert typed("hands /; table 7D; piles 1D 1C / ...; last_taker 0").points[0]["settebello"] == 1


COINS, CUPS = (" ".join(f"{rank}{suit}" for rank in range(1, 11)) for suit in "DC")
CLUBS = COINS.replace("D", "B")


@pytest.mark.parametrize(
    ("rules", "pile", "category", "expected"),
    [
        ("", f"{COINS} {CUPS}", "cards", (0, 0)),
        ("", f"{COINS} {CUPS} 1S", "cards", (1, 0)),
        ("", "1D 2D 3D 4D 5D", "coins", (0, 0)),
        ("", "1D 2D 3D 4D", "coins", (0, 1)),
        ("", f"2D 2C 2S {CLUBS}", "primiera", (1, 0)),
        ("partial_primiera", f"2D 2C 2S {CLUBS}", "primiera", (0, 1)),
        ("", f"{COINS} {CUPS}", "primiera", (0, 0)),
        ("", "7D 7C 6S 6B", "primiera", (0, 0)),
        ("napola", "1D 2D 3D 4D 6D", "napola", (4, 0)),
        ("napola", "1D 2D 4D", "napola", (0, 0)),
        ("napola", f"{COINS} 1C", "napola", (10, 0)),
        ("", "1D 2D 3D", "napola", (0, 0)),
        ("re_bello", "1D 1C", "re_bello", (0, 1)),
    ],
)
def test_points(rules, pile, category, expected):
    end = typed(f"scopa {rules}; hands /; piles {pile} / ...")
    assert tuple(side[category] for side in end.points) == expected


@pytest.mark.parametrize(("rule", "totals"), [("", (0, 48)), ("partial_primiera", (63, 48))])
def test_three_sevens_lose_the_primiera_to_four_twos(rule, totals):
    position = typed(f"scopa {rule}; hands 1D / 1C; table 3B; piles 7D 7C 7S / 2D 2C 2S 2B")
    assert position.primiera == position.view(0).primiera == totals


@pytest.mark.parametrize(
    ("before", "target", "over"),
    [((10, 8), 11, False), ((10, 9), 11, True), ((9, 7), 11, False), ((0, 8), 11, True),
     ((0, 8), 16, False), ((11, 11), 11, True)],
)  # fmt: skip
def test_a_match_ends_when_a_side_has_the_target_and_the_lead(before, target, over):
    position = typed(
        f"scopa target={target}; match; score {before[0]}-{before[1]}; "
        "hands - / 9B; table 8C; piles 7D 7C / ...; last_taker 1"
    )
    end = position.play(Move("9B"))
    assert end.score == (before[0] + 1, before[1] + 3)
    assert end.done == over


def test_three_kings_are_dealt_again_in_classico_only_and_never_from_a_given_deck():
    def most_kings(game):
        table = scopa_env.batch(game, 20_000, seed=0).reset().observation
        return table[:, scopa_env.OBSERVATION["table"]][:, 9::10].sum(axis=1).max()

    assert (most_kings("scopone_classico"), most_kings("scopa") >= 3) == (2, True)
    env = scopa_env.env("scopone_classico")
    env.reset(options={"deck": deck_with("10D 10C 10S 10B")[::-1]})
    assert [card.rank for card in env.position().table] == [10] * 4


def test_random_classico_matches_the_published_shares():
    games, player = scopa_env.batch("scopone_classico", 20_000, seed=0), RandomPlayer()
    games.reset()
    margins = []
    for _ in range(3):
        margins.append(
            sum(
                games.step_moves(player.choose_batch(games.views())).rewards[:, 0]
                for _ in range(36)
            )
        )
    signs = np.sign(margins)
    shares = [(signs == sign).mean() for sign in (1, -1, 0)]
    assert shares == pytest.approx([0.417, 0.457, 0.126], abs=0.008)


def test_the_opening_card_of_scopone_is_swept_as_often_as_published():
    published = [Fraction(146, 203), Fraction(49, 87), Fraction(1, 3), 0]
    assert published == [1 - Fraction(comb(26 + held, 10), comb(30, 10)) for held in (1, 2, 3, 4)]
    games = scopa_env.batch("scopone", 40_000, seed=0)
    hands = games.reset().action_mask.copy()
    copies = np.tile(hands.reshape(-1, 4, 10).sum(axis=1), 4) * hands
    cards = np.where(np.arange(len(hands)) % 2, copies.argmax(axis=1), hands.argmax(axis=1))
    held = copies[np.arange(len(cards)), cards]
    swept = games.step(cards).observation[:, scopa_env.OBSERVATION["wins_scopa"]].any(axis=1)
    found = [swept[held == number].mean() for number in (1, 2, 3, 4)]
    assert found == pytest.approx([float(share) for share in published], abs=0.015)


@pytest.mark.parametrize(
    ("game", "rules", "message"),
    [
        ("scopne", None, "Did you mean 'scopone'"),
        ("scopa", {"napoli": True}, "Did you mean 'napola'"),
        ("scopa", {"napola": "yes"}, "true or false"),
        ("scopa", {"target": 0}, "target must be"),
        ("scopa", {"seats": 3}, "2 or 4"),
        ("scopone", {"seats": 2}, "with 4 seats"),
        ("scopa", {"quindici": True, "asso_piglia_tutto": True}, "contradict"),
        ("scopa", Rules("scopone"), "are for scopone"),
        ("scopa", "napola", "must be a mapping"),
    ],
)
def test_bad_rules_are_refused_with_the_reason(game, rules, message):
    with pytest.raises(InputError, match=message):
        scopa_env.env(game, rules=rules)
