"""Every number of features 1 against its meaning, and against its name where the two differ."""

from functools import cache, partial
from math import comb

import numpy as np
import pytest

import scopa_env
from scopa_env import Move, Rules, feature_layouts
from tests import reference
from tests.helpers import HOUSE, ROOT, SMALL, STANDARD, deck_with, random_touches
from tests.scopa_env.engine import feature_meanings as meanings
from tests.scopa_env.engine.feature_meanings import Mover, chance, coins, copies

CONTEXT, MOVE_FEATURES = feature_layouts(1)
RULES = STANDARD + HOUSE + SMALL[1:4:2]
every_rules = pytest.mark.parametrize("rules", RULES, ids=str)
GAMES, TOUCHES = 8, 100
# Each game is looked at once in so many touches. The number is odd, so that all seats come up.
EVERY = 11
# Places within the parts `next_seat`, `own_replies`, `wins` and `piles`.
SWEEP, TRUSTING, TAKE, SEVEN, COIN, SUM = range(6)
REPLY_SEVEN, REPLY_UNRIVALLED = 2, 3
WINS_SUM, WINS_CARDS, WINS_SCOPA = 1, 2, 8
OWN_PRIMIERA = 6


def close(expected):
    return pytest.approx(expected, abs=1e-5)


class Case:
    """One game of a batch: its mover, and by part what the engine gives for it and each move."""

    def __init__(self, batch, moves, game):
        self.mover = Mover(batch.position(game))
        self.context_row = moves.context[game]
        self.move_rows = moves.features[moves.offsets[game] : moves.offsets[game + 1]]
        self.context = {name: self.context_row[part] for name, part in CONTEXT.items()}
        self.moves = {
            move: {name: row[part] for name, part in MOVE_FEATURES.items()}
            for move, row in zip(self.mover.view.legal_moves, self.move_rows, strict=True)
        }


@cache
def cases(rules):
    """Matches played by random touches, so that moves are interrupted and the lead moves on."""
    seed = RULES.index(rules)
    generator = np.random.default_rng(seed)
    batch = scopa_env.batch(rules.game, GAMES, rules=rules, seed=seed, episode="match")
    step, found = batch.reset(), []
    for touch in range(TOUCHES):
        moves = batch.moves(features=1)
        found += [Case(batch, moves, game) for game in range(touch % EVERY, GAMES, EVERY)]
        step = batch.step(random_touches(step.action_mask, generator))
    return found


@cache
def moves_of(rules):
    """Each move's mover, the move, the table that it leaves and its features."""
    return [
        (case.mover, move, case.mover.table.after(move), features)
        for case in cases(rules)
        for move, features in case.moves.items()
    ]


def dealt(hand, table, *, other="4C 6S 6B", plays=(), **rules):
    """A deal of scopa after some plays. Seat 0 was dealt `hand`, and seat 1 `other`."""
    batch = scopa_env.batch("scopa", 1, rules=rules, seed=0)
    batch.reset(decks=[deck_with(f"{hand} {other} {table}")])
    for play in plays:
        batch.step_moves([batch.position(0).legal_moves.index(Move.parse(play))])
    return Case(batch, batch.moves(features=1), 0)


def after(case, move):
    """The mover, the table that one of its moves leaves, and that move's features."""
    move = Move.parse(move)
    return case.mover, case.mover.table.after(move), case.moves[move]


def compare(found, expected, where, wrong):
    """Note the first place at which each part is wrong."""
    assert list(expected) == list(found), "every part of a layout needs a brute-force meaning"
    for name, numbers in found.items():
        pairs = zip(numbers.tolist(), expected[name], strict=True)
        if not all(abs(number - meant) < 1e-5 for number, meant in pairs):
            wrong.setdefault(name, f"{name} in {where}: {numbers.tolist()}, not {expected[name]}")


@every_rules
def test_the_context_is_what_its_layout_says(rules):
    wrong = {}
    for case in cases(rules):
        compare(case.context, meanings.context(case.mover), case.mover.view, wrong)
    assert not wrong, "\n".join(wrong.values())


@every_rules
def test_the_move_features_are_what_their_layout_says(rules):
    wrong = {}
    for mover, move, _, features in moves_of(rules):
        compare(features, meanings.move_features(mover, move), (mover.view, move), wrong)
    assert not wrong, "\n".join(wrong.values())


def test_the_positions_compared_vary_every_entry_and_include_half_made_moves():
    every = [case for rules in RULES for case in cases(rules)]
    contexts = np.array([case.context_row for case in every])
    moves = np.concatenate([case.move_rows for case in every])
    for rows, layout in ((contexts, CONTEXT), (moves, MOVE_FEATURES)):
        assert rows.shape[1] == layout.size
        assert np.flatnonzero(np.ptp(rows, axis=0) == 0).tolist() == []
    assert any(case.mover.view.pending is not None for case in every)
    assert any(case.mover.view.touched for case in every)
    assert any(case.mover.view.leader for case in every)


@pytest.mark.parametrize("layout", [CONTEXT, MOVE_FEATURES], ids=["context", "move"])
def test_the_manual_has_the_layout_table_of_the_code(layout):
    manual = (ROOT / "docs/reference/features_v1.md").read_text(encoding="utf-8")
    assert f"\n\n{layout}\n\n" in manual


# What the names suggest.


def wins_a_coin(table, card):
    return any(coins([card, *way]) for way in table.ways[card.rank])


def wins_a_seven(table, card):
    return any(copies([card, *way], 7) for way in table.ways[card.rank])


def is_sum(rules, card, taken):
    need = 15 - card.rank if rules.quindici else card.rank
    return len(taken) >= 2 and sum(other.rank for other in taken) == need


def takes_a_sum(table, card):
    return any(is_sum(table.rules, card, way) for way in table.ways[card.rank])


def true_chance(mover, left, event):
    return mover.next_seat_chance(partial(event, left))


def trusting_chance(mover, left):
    """The chance of a sweep, given that the hand holds no card that passed one."""
    passed = [card for card in mover.view.unseen if mover.next_seat_passed(card)]
    pool = meanings.without(mover.view.unseen, passed if mover.next_holds else [])
    return chance(pool, mover.next_hand_size, left.sweeps)


@every_rules
def test_the_coin_chance_is_true_with_no_coin_left_and_too_high_only_under_quindici(rules):
    for mover, _, left, features in moves_of(rules):
        found, true = features["next_seat"][COIN], true_chance(mover, left, wins_a_coin)
        assert coins(left.cards) or found == close(true)
        assert rules.quindici or found < true + 1e-5


@every_rules
def test_seven_takers_win_a_seven_but_from_a_seven_under_three_house_rules(rules):
    departs = rules.quindici or rules.asso_piglia_tutto or rules.fewest_cards
    for mover, move, left, features in moves_of(rules):
        if not departs or not copies(left.cards, 7):
            kept = meanings.without(mover.view.hand, [move.card])
            replies = sum(wins_a_seven(left, card) for card in kept)
            assert features["own_replies"][REPLY_SEVEN] == replies / 2
            assert features["next_seat"][SEVEN] == close(true_chance(mover, left, wins_a_seven))


@every_rules
def test_sums_are_true_but_under_quindici_and_asso_piglia_tutto(rules):
    for mover, move, left, features in moves_of(rules):
        if not rules.asso_piglia_tutto:
            assert features["wins"][WINS_SUM] == is_sum(rules, move.card, move.taken)
        if not rules.asso_piglia_tutto and not rules.quindici:
            assert features["next_seat"][SUM] == close(true_chance(mover, left, takes_a_sum))


EVENTS = {COIN: wins_a_coin, SEVEN: wins_a_seven, SUM: takes_a_sum}


@pytest.mark.parametrize(
    ("entry", "rule", "hand", "table", "laid", "found", "true"),
    [
        (COIN, None, "8S 8B 8C", "2D 3C 10S 10B", "8S", 0.523, 0.675),
        (COIN, "quindici", "9S 1S 1C", "5D 10S 10B 10C", "9S", 0.464, 0.330),
        (SEVEN, "quindici", "9S 9B 9C", "7C 2S 10S 10B", "9S", 0, 0.578),
        (SEVEN, "asso_piglia_tutto", "9S 9B 9C", "7C 4S 10S 10B", "9S", 0.256, 0.523),
        (SEVEN, "fewest_cards", "5S 5B 5C", "7C 1S 1B 8B", "5S", 0.523, 0.256),
        (SUM, "quindici", "9S 9B 9C", "5C 5S 10S 10B", "9S", 0.578, 0.464),
        (SUM, "asso_piglia_tutto", "9S 9B 9C", "8C 8S 10S 10B", "9S", 0.330, 0),
    ],
)
def test_a_chance_departs_from_its_name(entry, rule, hand, table, laid, found, true):
    mover, left, features = after(dealt(hand, table, **({rule: True} if rule else {})), laid)
    assert features["next_seat"][entry] == pytest.approx(found, abs=5e-4)
    assert true_chance(mover, left, EVENTS[entry]) == pytest.approx(true, abs=5e-4)


def test_an_asso_that_takes_all_counts_as_a_sum():
    case = dealt("1S 9B 9C", "8C 8S 10S 10B", asso_piglia_tutto=True)
    assert case.moves[Move("1S", "8C 8S 10S 10B")]["wins"][WINS_SUM] == 1


def test_an_asso_that_takes_all_is_a_sweep_without_a_scopa_and_without_a_sweep_rank():
    case = dealt("1S 9B 9C", "8C 8S 10S 10B", asso_piglia_tutto=True)
    assert case.moves[Move("1S", "8C 8S 10S 10B")]["wins"][WINS_SCOPA] == 0
    mover, _, features = after(case, "9B")
    assert features["next_seat"][SWEEP] == close(mover.next_seat_chance(lambda c: c.rank == 1))
    assert not features["sweep_rank"].any()


@every_rules
def test_the_trusting_chance_is_true_if_no_unseen_card_was_passed(rules):
    for mover, _, left, features in moves_of(rules):
        if not any(map(mover.next_seat_passed, mover.view.unseen)):
            assert features["next_seat"][TRUSTING] == close(trusting_chance(mover, left))


def test_the_trusting_chance_still_draws_hands_from_the_passed_cards():
    # Seat 1 passes a sweep with a 3, and seat 0 leaves one to a 7.
    plays = ["10D takes 10S", "2C takes 1C 1S"]
    case = dealt("10D 6D 9C", "10S 1C 1S 1B", other="2C 8C 8S", plays=plays)
    mover, left, features = after(case, "6D")
    assert features["next_seat"][TRUSTING] == close(1 - comb(28, 2) / comb(32, 2))
    assert trusting_chance(mover, left) == close(1 - comb(24, 2) / comb(28, 2))


def test_the_trusting_chance_holds_a_pass_against_a_hand_not_yet_dealt():
    # Seat 0 passes a sweep with a 5 with its last card, and seat 1 leaves that sweep again.
    plays = ["10D takes 10S", "9C takes 9S", "8D", "8C takes 8D", "6D"]
    case = dealt("10D 8D 6D", "10S 9S 2C 3C", other="9C 8C 6C", plays=plays)
    mover, left, features = after(case, "6C takes 6D")
    assert features["next_seat"][TRUSTING] == 0
    assert trusting_chance(mover, left) == close(1 - comb(26, 3) / comb(30, 3))


def test_a_reply_with_no_unseen_copy_may_still_lose_its_cards_to_another_rank():
    mover, left, features = after(dealt("9S 2D 2C", "2S 2B 3C 10B"), "9S")
    assert features["own_replies"][REPLY_UNRIVALLED] == 2 / 2
    assert left.ways[4] == [scopa_env.parse_cards("2S 2B")]
    assert copies(mover.view.unseen, 4) == 4


@every_rules
def test_a_pile_has_its_true_primiera_with_all_suits_or_under_partial_primiera(rules):
    for case in cases(rules):
        own = case.mover.own
        if rules.partial_primiera or len({card.suit for card in own}) == 4:
            assert case.context["piles"][OWN_PRIMIERA] == close(reference.primiera(rules, own) / 84)


def test_a_pile_that_lacks_a_suit_still_shows_a_primiera():
    case = dealt("7D 9D 9C", "7C 10S 10B 10C", other="4C 8C 8S", plays=["7D takes 7C", "4C"])
    assert case.context["piles"][OWN_PRIMIERA] == close(42 / 84)
    assert reference.primiera(Rules("scopa"), case.mover.own) == 0


@every_rules
def test_a_move_wins_what_its_pile_gains_but_for_the_table_left_after_the_last_card(rules):
    for mover, move, left, features in moves_of(rules):
        gained = len(mover.position.play(move).piles[mover.view.seat % 2]) - len(mover.own)
        takes_last = move.taken or mover.view.last_taker in range(mover.view.seat % 2, 4, 2)
        left_over = len(left.cards) if mover.last_card and takes_last else 0
        assert features["wins"][WINS_CARDS] == close((gained - left_over) / 3)


def test_some_last_card_is_given_more_than_it_takes():
    every = [found for rules in RULES for found in moves_of(rules)]
    assert any(mover.last_card and move.taken and left.cards for mover, move, left, _ in every)


def test_the_last_card_counts_as_a_sweeper_though_it_scores_no_scopa():
    batch = scopa_env.batch("scopa", 1, seed=0)
    batch.reset(decks=[reference.deck(1)])
    for _ in range(34):
        batch.step_moves([0])
    [features] = Case(batch, batch.moves(features=1), 0).moves.values()
    assert features["next_seat"][SWEEP] == 1
    batch.step_moves([0])
    last = batch.position(0)
    assert last.play(last.legal_moves[0]).scope == last.scope
