"""The parts that features 1 and 2 have in common. The kernels' layouts say what each one means."""

from collections.abc import Mapping, Sequence

import numpy as np

from agents.export.onnx.graph.captures import is_scopa
from agents.export.onnx.graph.cards import (
    ASSI,
    COINS,
    RE_BELLO,
    SETTEBELLO,
    SEVENS,
    SIXES,
    coins_in,
    copies,
    count,
    odd_ranks,
    some,
    total,
)
from agents.export.onnx.graph.knowledge import Knowledge
from agents.export.onnx.graph.scoring import best_in_suits, napola, primiera_sum
from agents.export.onnx.graph.values import Value, join, stack
from scopa_env.engine.encoding.features_v1 import LATEST
from scopa_env.engine.encoding.layout import Layout
from scopa_env.engine.rules.bits import SUITS
from scopa_env.engine.rules.record import MAX_SEATS
from scopa_env.engine.rules.scoring import PRIMIERA_VALUES
from scopa_env.engine.rules.sizes import cards_in_pack, deal_length

Parts = dict[str, Value]
# A kind of evidence as [step, card], and how much each of its cards counts.
Signs = Sequence[tuple[Value, float]]


def laid_out(layout: Layout, parts: Mapping[str, Value]) -> Value:
    return join(*(parts[name] for name in layout))


def _cards(cards: Value) -> Value:
    return join(copies(cards) / 2, coins_in(cards))


def _pile(pile: Value) -> Value:
    return join(
        count(pile) / 20,
        count(pile & COINS) / 5,
        *(count(pile & kind) / 2 for kind in (SEVENS, SIXES, ASSI)),
        count(pile & SETTEBELLO),
        primiera_sum(pile) / 84,
    )


def _leads(own: Value, other: Value) -> Value:
    in_primiera = (primiera_sum(own) - primiera_sum(other)).within(-20, 20)
    return join((own - other).sum() / 10, ((own - other) & COINS).sum() / 4, in_primiera / 10)


def _suits(known: Knowledge) -> Value:
    places = stack(known.own, known.other, known.hand, known.table, known.unseen)
    best = best_in_suits(places).transposed()
    # One number sorts a suit by its five places, the last first. Ties go by the suit's own number.
    code = best @ (PRIMIERA_VALUES.max() + 1) ** np.arange(5)[:, None]
    plain, earlier = code.row(slice(1, None)), np.tri(SUITS - 1, k=-1)
    place = count((plain.flat() > plain) | (plain.flat().equals(plain) & earlier))
    in_order = place.flat().equals(np.arange(SUITS - 1)[:, None]) @ best.row(slice(1, None))
    best = stack(best.row(0), in_order)
    return join(best.at(0) / 21, (best.at(slice(1, None)) - best.at(0)).within(-12, 12) / 8).flat()


def context_parts(known: Knowledge) -> Parts:
    return {
        "hand": _cards(known.hand),
        "table": _cards(known.table),
        "unseen": _cards(known.unseen),
        "unpaired": odd_ranks(known.untaken),
        "piles": join(_pile(known.own), _pile(known.other)),
        "leads": _leads(known.own, known.other),
        "suits": _suits(known),
        "last_taker": known.last_taker,
        "order": known.order,
    }


def progress(known: Knowledge) -> Value:
    in_pack = known.by_ply(cards_in_pack)
    return join(known.plays / deal_length(known.rules), in_pack / 30, in_pack.equals(0))


def by_rank(signs: Signs) -> Value:
    """[step, kind and rank]"""
    return join(*(copies(cards) * scale for cards, scale in signs))


def latest(known: Knowledge, *more: Value) -> Value:
    """The rank of each of the latest plays, whether it captured, and more facts by age."""
    plays = known.history
    return join(copies(plays.card), plays.captures, *more).row(slice(LATEST)).flat()


def _primiera_gains(known: Knowledge, cards: Value) -> Value:
    gains = (primiera_sum(pile | cards) - primiera_sum(pile) for pile in (known.own, known.other))
    return join(*gains).at_most(24) / 12


def _wins(known: Knowledge, won: Value, by_sum: Value) -> Value:
    rules = known.rules
    house = napola(rules, known.own | won) - napola(rules, known.own)
    return join(
        some(won),
        by_sum,
        count(won) / 3,
        *(count(won & kind) for kind in (COINS, SEVENS, SIXES, ASSI, SETTEBELLO)),
        is_scopa(rules, known.table, known.moves, known.plays),
        house + count(won & RE_BELLO) * rules.re_bello,
    )


def _left_holds(known: Knowledge, left: Value) -> Value:
    return join(
        count(left) / 4,
        total(left).at_most(40) / 20,
        *(count(left & kind) for kind in (COINS, SEVENS, SETTEBELLO)),
        ~some(left),
        _primiera_gains(known, left),
    )


def rank_facts(known: Knowledge, signs: Signs, cards: Value) -> Value:
    """Of the four cards of a rank, or zeros without a card."""
    hidden = known.unseen & cards
    return join(
        count(hidden) / 2,
        some(cards) & ~some(hidden),
        count(known.kept & cards) / 2,
        count(hidden & COINS),
        cards @ _by_later_seat(signs),
    )


def _by_later_seat(signs: Signs) -> Value:
    """[card, step and kind]"""
    rows = (shown.row(step) * scale for step in range(1, MAX_SEATS) for shown, scale in signs)
    return stack(*rows).transposed()


def move_parts(known: Knowledge, won: Value, left: Value, by_sum: Value) -> Parts:
    """For moves that win these cards and leave this table."""
    card = known.moves.card
    unpaired = count(odd_ranks(known.kept | left | known.unseen))
    return {
        "rank": copies(card),
        "card": join(count(card & COINS), count(card & SETTEBELLO), _primiera_gains(known, card)),
        "wins": _wins(known, won, by_sum),
        "primiera": _primiera_gains(known, won),
        "left": copies(left),
        "left_holds": _left_holds(known, left),
        "unpaired": join(unpaired / 4, (unpaired - count(odd_ranks(known.untaken))) / 2),
    }
