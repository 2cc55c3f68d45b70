"""Every number of features 2 against its name, worked out slowly with no code of the engine."""

from functools import cache
from itertools import product
from math import comb, sqrt

import numpy as np
import pytest

import scopa_env
from scopa_env import InputError, Move, Position, Rules, feature_layouts
from scopa_env.engine.encoding.history import PLAY, list_plays
from tests import reference
from tests.helpers import ROOT, deck_with, random_positions, random_touches
from tests.scopa_env.engine import feature_meanings as first
from tests.scopa_env.engine.feature_meanings import RANKS, SETTEBELLO, Mover, coins, copies, without
from tests.scopa_env.engine.test_features import (
    RULES,
    compare,
    is_sum,
    takes_a_sum,
    wins_a_coin,
    wins_a_seven,
)

CONTEXT, MOVE_FEATURES = feature_layouts(2)
GAMES = 6


def sign(number):
    return (number > 0) - (number < 0)


def majority(pack, own, other):
    lead = sum(card in own for card in pack) - sum(card in other for card in pack)
    rest = len(without(pack, {*own, *other}))
    return sum(comb(rest, n) * sign(lead + 2 * n - rest) for n in range(rest + 1)) / 2**rest


@cache
def last_best(held, rest):
    """The mean and the variance, over every way to share out the values to come."""
    better = [value for value in rest if value > held]
    bests = [max([held, *(v * won for v, won in zip(better, tosses, strict=True))])
             for tosses in product((0, 1), repeat=len(better))]  # fmt: skip
    return np.mean(bests), np.var(bests)


@cache
def outlook(rules, own, other):
    rest, lead, variance = without(rules.pack, {*own, *other}), 0, 0
    for suit in range(4):
        values = tuple(sorted(reference.PRIMIERA[card.rank] for card in rest if card.suit == suit))
        ours, theirs = (last_best(first.best(pile, suit), values) for pile in (own, other))
        lead, variance = lead + ours[0] - theirs[0], variance + ours[1] + theirs[1]
    return [
        majority(rules.pack, own, other),
        majority(coins(rules.pack), own, other),
        lead / sqrt(lead**2 + 2 * variance + 1),
    ]


def total_outlook(rules, own, other):
    return sum(outlook(rules, own, other)) + (SETTEBELLO in own) - (SETTEBELLO in other)


def scored_primiera(rules, pile):
    whole = rules.partial_primiera or len({card.suit for card in pile}) == 4
    return first.partial_primiera(pile) * whole


def signs(seat, rank):
    passed = max(seat[kind][rank] for kind in ("passed capture", "passed sweep", "left there"))
    return [seat["laid"][rank], seat["captured with"][rank], passed]


def context(mover):
    view, rules, own, other = mover.view, mover.rules, mover.own, mover.other
    old, sides = first.context(mover), (view.seat % 2, 1 - view.seat % 2)
    scope, score = [view.scope[side] for side in sides], [view.score[side] for side in sides]
    plays = [
        [*first.one_hot(play.card.rank, RANKS), bool(play.taken), play.card.suit == 0]
        for play in view.history[::-1][:3]
    ]
    match = [first.within(8, score[0] - score[1]) / 4]
    for points in score:
        match += [min(points / rules.target, 1), *(rules.target - points <= n for n in range(1, 7))]
    new = {
        "evidence": [
            signs(s, r)[kind] for s in mover.evidence[1:] for kind in range(3) for r in RANKS
        ],
        "latest": [number for play in plays for number in play] + [0] * 12 * (3 - len(plays)),
        "progress": [len(view.hand) / rules.hand_size, *old["progress"]],
        "primiera": [scored_primiera(rules, pile) / 84 for pile in (own, other)],
        "scope": [total / 2 for total in scope],
        "outlook": [
            *outlook(rules, own, other),
            (total_outlook(rules, own, other) + scope[0] - scope[1]) / 2,
        ],
        "match": [number * (view.episode == "match") for number in match],
    }
    return {name: (old | new)[name] for name in CONTEXT}


def rank_facts(mover, rank, kept):
    if rank is None:
        return [0] * 13
    later = [number for seat in mover.evidence[1:] for number in signs(seat, rank)]
    return first.rank_facts(mover, rank, kept)[:4] + later


def move_features(mover, move):
    view, rules, own, other = mover.view, mover.rules, mover.own, mover.other
    side, ply = view.seat % 2, len(view.history)
    won, lost = (move.card, *move.taken) if move.taken else (), ()
    left, kept = mover.table.after(move), without(view.hand, [move.card])
    if mover.last_card:
        takers = [play.seat for play in view.history if play.taken] or [view.seat]
        ours = move.taken or takers[-1] % 2 == side
        won, lost = ((*won, *left.cards), ()) if ours else (won, tuple(left.cards))
        left = first.table_of(rules, [])

    def scores_at(ply):
        def scores(card):
            by_asso = rules.asso_piglia_tutto and card.rank == 1 and not copies(left.cards, 1)
            counts = rules.last_card_scopa or ply != mover.plays - 1
            return left.sweeps(card) and counts and (rules.asso_scopa or not by_asso)

        return scores

    def wins_settebello(card):
        return any(SETTEBELLO in (card, *way) for way in left.ways[card.rank])

    def unrivalled(card):
        contested = {
            taken for rival in view.unseen for way in left.ways[rival.rank] for taken in way
        }
        return any(contested.isdisjoint(way) for way in left.ways[card.rank])

    def gains(cards):
        return [first.primiera_gain(own, cards), first.primiera_gain(other, cards)]

    trusted = [card for card in view.unseen if not mover.next_seat_passed(card)]
    trusted = trusted if 0 < mover.next_holds <= len(trusted) else view.unseen
    before, after = outlook(rules, own, other), outlook(rules, own + won, other + lost)
    scopa = first.scores_scopa(mover, move)
    unpaired = sum(first.unpaired(rules, own + other + won + lost))
    return {
        "rank": first.one_hot(move.card.rank, RANKS),
        "card": [move.card.suit == 0, move.card == SETTEBELLO, *gains([move.card])],
        "wins": [
            bool(won), is_sum(rules, move.card, move.taken), len(won) / 3, len(coins(won)),
            *(copies(won, rank) for rank in (7, 6, 1)), SETTEBELLO in won, scopa,
            first.house_points(rules, own + won) - first.house_points(rules, own),
        ],
        "primiera": gains(won),
        "left": [copies(left.cards, rank) for rank in RANKS],
        "left_holds": [
            len(left.cards) / 4, min(sum(card.rank for card in left.cards), 40) / 20,
            len(coins(left.cards)), copies(left.cards, 7), SETTEBELLO in left.cards,
            not left.cards, *gains(left.cards),
        ],
        "unpaired": [unpaired / 4, (unpaired - sum(first.unpaired(rules, own + other))) / 2],
        "next_seat": [
            mover.next_seat_chance(scores_at(ply + 1)),
            first.chance(trusted, mover.next_hand_size, scores_at(ply + 1)),
            mover.next_seat_chance(left.takes),
            mover.next_seat_chance(lambda card: wins_a_seven(left, card)),
            mover.next_seat_chance(lambda card: wins_a_coin(left, card)),
            mover.next_seat_chance(wins_settebello),
            mover.next_seat_chance(lambda card: takes_a_sum(left, card)),
        ],
        "own_replies": [
            sum(map(wanted, kept)) / 2
            for wanted in (
                scores_at(ply + rules.seats), left.takes, lambda card: wins_a_seven(left, card),
                unrivalled,
            )
        ],
        "played_rank": rank_facts(mover, move.card.rank, kept),
        "sweep_rank": rank_facts(mover, max(left.sweeping, default=None), kept),
        "outlook": [
            *(2 * (new - old) for new, old in zip(after, before, strict=True)),
            total_outlook(rules, own + won, other + lost) - total_outlook(rules, own, other)
            + scopa,
        ],
        "primiera_lead": [
            sign(scored_primiera(rules, own + won) - scored_primiera(rules, other + lost))
        ],
    }  # fmt: skip


@cache
def positions(rules):
    """From matches played by random touches: one in thirteen, and each deal's last two plays."""
    seed = RULES.index(rules)
    batch = scopa_env.batch(rules.game, GAMES, rules=rules, seed=seed, episode="match")
    step, generator, found = batch.reset(), np.random.default_rng(seed), []
    for touch in range(130):
        for game in range(GAMES):
            position = batch.position(game)
            ending = rules.hand_size > 1 and sum(map(len, position.hands)) + len(position.pack) < 3
            if (touch + game) % 13 == 0 or (ending and game < 3):
                found.append(position)
        step = batch.step(random_touches(step.action_mask, generator))
    return found


def parts(row, layout):
    return {name: row[part] for name, part in layout.items()}


@pytest.mark.parametrize("rules", RULES, ids=str)
def test_every_number_is_what_its_name_says(rules):
    wrong = {}
    for mover in map(Mover, positions(rules)):
        found = mover.view.moves(features=2)
        compare(parts(found.context[0], CONTEXT), context(mover), mover.view, wrong)
        for move, row in zip(mover.view.legal_moves, found.features, strict=True):
            compare(
                parts(row, MOVE_FEATURES), move_features(mover, move), (mover.view, move), wrong
            )
    assert not wrong, "\n".join(wrong.values())


def test_the_positions_compared_vary_every_entry():
    every = [
        game.view(game.to_move).moves(features=2) for rules in RULES for game in positions(rules)
    ]
    for rows in ([moves.context for moves in every], [moves.features for moves in every]):
        assert np.flatnonzero(np.ptp(np.concatenate(rows), axis=0) == 0).tolist() == []


def test_a_coin_that_is_taken_in_a_sum_counts():
    position = Position.from_deck(deck_with("8S 8B 8C 4C 6S 6B 2D 3C 10S 10B"), Rules())
    view = position.view(0)
    row = view.moves(features=2).features[view.legal_moves.index(Move.parse("8S"))]
    assert row[MOVE_FEATURES["next_seat"]][4] == pytest.approx(0.675, abs=1e-3)


@pytest.mark.parametrize("rules", [Rules(), Rules("scopone", asso_piglia_tutto=True)], ids=str)
def test_the_history_is_the_plays_newest_first(rules):
    deal = list(random_positions(rules, 3))
    for plays, position in enumerate(deal):
        view = position.view(position.to_move)
        rows = np.zeros((rules.deal_length, PLAY.size), np.float32)
        list_plays(view.raw, rows[None])
        assert not rows[plays:].any()
        for ply, play in enumerate(view.history):
            after = deal[ply + 1]
            assert {k: part.tolist() for k, part in parts(rows[plays - 1 - ply], PLAY).items()} == {
                "seat": first.one_hot((play.seat - view.seat) % rules.seats, range(4)),
                "rank": first.one_hot(play.card.rank, RANKS),
                "taken": [copies(play.taken, rank) for rank in RANKS],
                "left": [copies(after.table, rank) for rank in RANKS],
                "facts": [
                    play.card.suit == 0,
                    len(coins(play.taken)),
                    after.scope != deal[ply].scope,
                    len(deal[ply].pack) == len(position.pack),
                ],
            }


@pytest.mark.parametrize("features", [0, 3, "2", None])
def test_an_unknown_version_is_refused(features):
    with pytest.raises(InputError, match="features"):
        feature_layouts(features)


@pytest.mark.parametrize("layout", [CONTEXT, MOVE_FEATURES, PLAY], ids=["context", "move", "play"])
def test_the_manual_has_the_layout_table_of_the_code(layout):
    assert f"\n\n{layout}\n\n" in (ROOT / "docs/reference/features.md").read_text(encoding="utf-8")
