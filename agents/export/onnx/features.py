"""The hand-made features of both versions, in ONNX operators.

They mirror the kernels in `scopa_env.engine.encoding`, whose layouts say what each part means.
Tests hold the two equal, number by number.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from agents.export.onnx.knowledge import (
    AGES,
    CAPTURED_WITH,
    LAID,
    MAX_SEATS,
    PASSED_CAPTURE,
    PASSED_RANK,
    PASSED_SCOPA,
    Knowledge,
)
from agents.export.onnx.rules import (
    ASSI,
    COINS,
    GRADE_VALUES,
    RE_BELLO,
    SETTEBELLO,
    SEVENS,
    SIXES,
    Ways,
    best_in_suits,
    coins_in,
    copies,
    count,
    grades,
    highest_rank,
    in_every_suit,
    is_scopa,
    is_sum,
    napola,
    odd_ranks,
    of_rank,
    primiera,
    primiera_sum,
    ranks_in,
    scorers,
    seven_takers,
    some,
    sweep_rank,
    sweepers,
    takers,
    total,
)
from agents.export.onnx.values import Value, join, look_up, one_hot, stack, where
from scopa_env import CARDS, PRIMIERA_VALUES, RANKS, SUITS, feature_layouts
from scopa_env.arrays import Floats

_LATEST_PLAYS = 3
Parts = dict[str, Value]
# A kind of evidence as [step, card], and how much each of its cards counts.
Signs = Sequence[tuple[Value, float]]


def laid_out(layout: Mapping[str, slice], parts: Mapping[str, Value]) -> Value:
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


def _shared_context(known: Knowledge) -> Parts:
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


def _progress(known: Knowledge) -> Value:
    in_pack = known.by_ply(known.cards_in_pack)
    return join(known.plays / known.rules.deal_length, in_pack / 30, in_pack.equals(0))


def _by_rank(signs: Signs) -> Value:
    """[step, kind and rank]"""
    return join(*(copies(cards) * scale for cards, scale in signs))


def _latest(known: Knowledge, *more: Value) -> Value:
    """The rank of each of the latest plays, whether it captured, and more facts by age."""
    plays = known.history
    return join(copies(plays.card), plays.captures, *more).row(slice(_LATEST_PLAYS)).flat()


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


def _rank_facts(known: Knowledge, signs: Signs, cards: Value) -> Value:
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


def _shared_move(known: Knowledge, won: Value, left: Value, by_sum: Value) -> Parts:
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


# Features 1


def _signs_1(known: Knowledge) -> Signs:
    return [
        (cards, 0.5 if kind in (LAID, CAPTURED_WITH) else 0.25)
        for kind, cards in enumerate(known.evidence)
    ]


def _clinched(known: Knowledge, pile: Value) -> Value:
    rest = known.pack & ~pile
    return join(
        count(pile) > count(rest),
        count(pile & COINS) > count(rest & COINS),
        primiera(known.rules, pile) > primiera(known.rules, rest),
    )


def _context_1(known: Knowledge) -> Parts:
    return _shared_context(known) | {
        "exhausted": ~ranks_in(known.unseen),
        "evidence": _by_rank(_signs_1(known)).flat(),
        "latest": _latest(known),
        "clinched": join(_clinched(known, known.own), _clinched(known, known.other)),
        "hand_size": one_hot(count(known.hand), RANKS, first=1),
        "progress": _progress(known),
    }


def _replies_1(known: Knowledge) -> Parts:
    rules, left, hidden = known.rules, known.left, known.unseen
    able, sweeping, sevens = takers(rules, left), sweepers(rules, left), seven_takers(rules, left)
    coins = able & (in_every_suit(coins_in(left)) | COINS)
    by_sum = able & ~in_every_suit(ranks_in(left))
    trusted = sweeping & ~known.passed_sweepers
    unrivalled = able & ~in_every_suit(ranks_in(hidden))
    theirs = sweeping, trusted, able, sevens, coins, by_sum
    ours = sweeping, able, sevens, unrivalled
    return {
        "left_takers": ranks_in(able),
        "next_seat": join(*(known.probability_of_any(hidden, wanted) for wanted in theirs)),
        "own_replies": join(*(count(known.kept & wanted) for wanted in ours)) / 2,
    }


def _move_1(known: Knowledge) -> Parts:
    won, left, signs = known.moves.won, known.left, _signs_1(known)
    played, sweeping = in_every_suit(ranks_in(known.moves.card)), sweep_rank(known.rules, left)
    return {
        **_shared_move(known, won, left, by_sum=count(won) > 2),
        **_replies_1(known),
        "clinches": _clinched(known, known.own | won) & ~_clinched(known, known.own),
        "played_rank": _rank_facts(known, signs, played),
        "sweep_rank": _rank_facts(known, signs, of_rank(sweeping)),
    }


# Features 2


# How many ways to capture with one rank the features look at.
MOST_WAYS = 64
# The features tell whether a side needs at most 1, 2, ... so many points to win the match.
_NEEDS = 6


def majority_table() -> Floats:
    """`[cards to come, CARDS + lead]`: the probability of ending ahead, less that of behind."""
    table = [np.sign(np.arange(-CARDS, CARDS + 1.0))]
    for _ in range(CARDS):
        padded = np.pad(table[-1], 1, "edge")
        table.append((padded[:-2] + padded[2:]) / 2)
    return np.array(table, np.float32)


def best_card_table() -> Floats:
    """`[a suit's ranks to come, grade held]`: the mean and the variance of its final best value."""
    to_come = np.arange(2**RANKS)[:, None] >> np.arange(RANKS) & 1
    held = np.tile(GRADE_VALUES.astype(np.float64), (len(to_come), 1))
    mean, square = held, held**2
    for rank in np.argsort(PRIMIERA_VALUES):
        value = PRIMIERA_VALUES[rank]
        improves = to_come[:, rank, None] * (value > held) / 2
        mean, square = mean + improves * (value - mean), square + improves * (value**2 - square)
    return np.stack([mean, square - mean**2], axis=2).astype(np.float32)


def _outlook(own: Value, other: Value, rest: Value) -> Value:
    """A pile's expected lead in the points for cards, coins and, roughly, the primiera."""
    majorities = (
        look_up(
            majority_table(), count(rest & kind), CARDS + count(own & kind) - count(other & kind)
        )
        for kind in (np.ones_like(COINS), COINS)
    )
    to_come = (rest.reshape(-1, SUITS, RANKS) * 2 ** np.arange(RANKS)).sum(keep=False)
    means, variances = (
        [look_up(table, to_come, grades(pile)).sum() for pile in (own, other)]
        for table in best_card_table().transpose(2, 0, 1)
    )
    lead, variance = means[0] - means[1], variances[0] + variances[1]
    return join(*majorities, lead / Value("Sqrt", lead * lead + 2 * variance + 1))


def _signs_2(known: Knowledge) -> Signs:
    shown = known.evidence
    passed = shown[PASSED_CAPTURE] | shown[PASSED_SCOPA]
    kinds = (
        shown[LAID],
        shown[CAPTURED_WITH],
        passed | shown[PASSED_RANK],
    )
    return list(zip(kinds, (0.5, 0.5, 0.25), strict=True))


def _lead(pair: Value) -> Value:
    return pair.at(0) - pair.at(1)


def _match(known: Knowledge) -> Value:
    score, target = known.score.transposed(), known.rules.target
    sides = join((score / target).at_most(1), target - score <= np.arange(1, _NEEDS + 1))
    return join(_lead(known.score).within(-8, 8) / 4, sides.flat()) & known.match


def _context_2(known: Knowledge) -> Parts:
    rules, own, other = known.rules, known.own, known.other
    leads = _outlook(own, other, known.untaken)
    certain = _lead(known.scope) + count(own & SETTEBELLO) - count(other & SETTEBELLO)
    return _shared_context(known) | {
        "evidence": _by_rank(_signs_2(known)).row(slice(1, None)).flat(),
        "latest": _latest(known, some(known.history.card & COINS)),
        "progress": join(count(known.hand) / rules.hand_size, _progress(known)),
        "primiera": join(primiera(rules, own), primiera(rules, other)) / 84,
        "scope": known.scope / 2,
        "outlook": join(leads, (leads.sum() + certain) / 2),
        "match": _match(known),
    }


def _trusted_pool(known: Knowledge) -> Value:
    """The unseen cards that the next seat may hold, if it never passes up a sweep."""
    pool, held = known.unseen & ~known.passed_sweepers, known.held_by(1)
    return where((held > 0) & (held <= count(pool)), pool, known.unseen)


def _replies_2(known: Knowledge, left: Value) -> Parts:
    rules, hidden, ways = known.rules, known.unseen, Ways(known.rules, left, MOST_WAYS)
    able, reach = takers(rules, left), ways.reach()
    seven, coin, settebello = (
        (able & kind) | in_every_suit((reach & kind).max(keep=False))
        for kind in (SEVENS, COINS, SETTEBELLO)
    )
    contested = (reach & ranks_in(hidden).reshape(1, RANKS, 1)).max(axis=1, keep=False)
    safe = in_every_suit(ways.avoid(contested) & ~ranks_in(hidden))
    scoring = scorers(rules, left, known.plays + 1)
    theirs = able, seven, coin, settebello, in_every_suit(ways.take_sums())
    ours = scorers(rules, left, known.plays + rules.seats), able, seven, safe
    return {
        "next_seat": join(
            known.probability_of_any(hidden, scoring),
            known.probability_of_any(_trusted_pool(known), scoring),
            *(known.probability_of_any(hidden, wanted) for wanted in theirs),
        ),
        "own_replies": join(*(count(known.kept & wanted) for wanted in ours)) / 2,
    }


def _standing(known: Knowledge, won: Value, lost: Value) -> Parts:
    rules, own, other = known.rules, known.own | won, known.other | lost
    change = _outlook(own, other, known.untaken & ~(won | lost))
    change -= _outlook(known.own, known.other, known.untaken)
    certain = count(won & SETTEBELLO) - count(lost & SETTEBELLO)
    certain += is_scopa(rules, known.table, known.moves, known.plays)
    return {
        "outlook": join(2 * change, change.sum() + certain),
        "primiera_lead": (primiera(rules, own) - primiera(rules, other)).within(-1, 1),
    }


def _move_2(known: Knowledge) -> Parts:
    rules, moves, signs = known.rules, known.moves, _signs_2(known)
    # With the deal's last card, what is left goes to one of the sides.
    cleared = known.left & known.plays.equals(rules.deal_length - 1)
    inherited = cleared & (moves.captures | known.is_heir)
    won, lost, left = moves.won | inherited, cleared - inherited, known.left - cleared
    played, sweeping = in_every_suit(ranks_in(moves.card)), highest_rank(sweepers(rules, left))
    return {
        **_shared_move(known, won, left, by_sum=is_sum(rules, known.table, moves)),
        **_replies_2(known, left),
        **_standing(known, won, lost),
        "played_rank": _rank_facts(known, signs, played),
        "sweep_rank": _rank_facts(known, signs, of_rank(sweeping)),
    }


def _play_parts(known: Knowledge) -> Parts:
    """By age, for a network that reads the history."""
    plays, (found, left) = known.history, known.tables
    made = some(plays.card)
    return {
        "seat": known.players & made,
        "rank": copies(plays.card),
        "taken": copies(plays.taken),
        "left": copies(left),
        "facts": join(
            some(plays.card & COINS),
            count(plays.taken & COINS),
            is_scopa(known.rules, found, plays, known.plays - 1 - AGES),
            known.in_this_round & made,
        ),
    }


# A network's inputs


_VERSIONS = {1: (_context_1, _move_1), 2: (_context_2, _move_2)}


def encode(known: Knowledge, version: int, sees_score: bool) -> tuple[Value, Value]:
    """A network's inputs `context`, as one row, and `features`, with a row for each move."""
    context, move = (parts(known) for parts in _VERSIONS[version])
    if "match" in context and not sees_score:
        context["match"] *= 0
    context_layout, move_layout = feature_layouts(version)
    return laid_out(context_layout, context), laid_out(move_layout, move)


def encode_plays(known: Knowledge) -> tuple[Value, Value]:
    """A network's inputs `plays`, as `[age, 38]`, and `play_mask`, as `[1, age]`."""
    shown = some(known.history.card) | (AGES == 0)
    return join(*_play_parts(known).values()), (shown.flat() - 1) * 1e9
