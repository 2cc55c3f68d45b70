"""Features 2: `engine/encoding/features_v2/` for a graph."""

import numpy as np

from agents.export.onnx.features import common
from agents.export.onnx.features.common import Parts, Signs
from agents.export.onnx.graph.captures import is_scopa, is_sum, scorers, sweepers, takers
from agents.export.onnx.graph.cards import (
    COINS,
    SETTEBELLO,
    SEVENS,
    copies,
    count,
    highest_rank,
    in_every_suit,
    of_rank,
    ranks_in,
    some,
)
from agents.export.onnx.graph.knowledge import AGES, Knowledge
from agents.export.onnx.graph.scoring import outlook, primiera
from agents.export.onnx.graph.values import Value, join, where
from agents.export.onnx.graph.ways import Ways
from scopa_env.engine.encoding import knowledge as evidence
from scopa_env.engine.encoding.features_v2 import _NEEDS, MOST_WAYS, sign_scale
from scopa_env.engine.rules.bits import RANKS
from scopa_env.engine.rules.sizes import deal_length


def _signs(known: Knowledge) -> Signs:
    shown = known.evidence
    passed = shown[evidence.PASSED_CAPTURE] | shown[evidence.PASSED_SCOPA]
    kinds = (
        shown[evidence.LAID],
        shown[evidence.CAPTURED_WITH],
        passed | shown[evidence.PASSED_RANK],
    )
    return [(cards, sign_scale(kind)) for kind, cards in enumerate(kinds)]


def _lead(pair: Value) -> Value:
    return pair.at(0) - pair.at(1)


def _match(known: Knowledge) -> Value:
    score, target = known.score.transposed(), known.rules.target
    sides = join((score / target).at_most(1), target - score <= np.arange(1, _NEEDS + 1))
    return join(_lead(known.score).within(-8, 8) / 4, sides.flat()) & known.match


def context_parts(known: Knowledge) -> Parts:
    rules, own, other = known.rules, known.own, known.other
    leads = outlook(own, other, known.untaken)
    certain = _lead(known.scope) + count(own & SETTEBELLO) - count(other & SETTEBELLO)
    return common.context_parts(known) | {
        "evidence": common.by_rank(_signs(known)).row(slice(1, None)).flat(),
        "latest": common.latest(known, some(known.history.card & COINS)),
        "progress": join(count(known.hand) / rules.hand_size, common.progress(known)),
        "primiera": join(primiera(rules, own), primiera(rules, other)) / 84,
        "scope": known.scope / 2,
        "outlook": join(leads, (leads.sum() + certain) / 2),
        "match": _match(known),
    }


def _trusted_pool(known: Knowledge) -> Value:
    """The unseen cards that the next seat may hold, if it never passes up a sweep."""
    pool, held = known.unseen & ~known.passed_sweepers, known.held_by(1)
    return where((held > 0) & (held <= count(pool)), pool, known.unseen)


def _replies(known: Knowledge, left: Value) -> Parts:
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
            known.chance_of_any(hidden, scoring),
            known.chance_of_any(_trusted_pool(known), scoring),
            *(known.chance_of_any(hidden, wanted) for wanted in theirs),
        ),
        "own_replies": join(*(count(known.kept & wanted) for wanted in ours)) / 2,
    }


def _standing(known: Knowledge, won: Value, lost: Value) -> Parts:
    rules, own, other = known.rules, known.own | won, known.other | lost
    change = outlook(own, other, known.untaken & ~(won | lost))
    change -= outlook(known.own, known.other, known.untaken)
    certain = count(won & SETTEBELLO) - count(lost & SETTEBELLO)
    certain += is_scopa(rules, known.table, known.moves, known.plays)
    return {
        "outlook": join(2 * change, change.sum() + certain),
        "primiera_lead": (primiera(rules, own) - primiera(rules, other)).within(-1, 1),
    }


def move_parts(known: Knowledge) -> Parts:
    rules, moves, signs = known.rules, known.moves, _signs(known)
    # With the deal's last card, what is left goes to one of the sides.
    cleared = known.left & known.plays.equals(deal_length(rules) - 1)
    inherited = cleared & (moves.captures | known.is_heir)
    won, lost, left = moves.won | inherited, cleared - inherited, known.left - cleared
    played, sweeping = in_every_suit(ranks_in(moves.card)), highest_rank(sweepers(rules, left))
    return {
        **common.move_parts(known, won, left, by_sum=is_sum(rules, known.table, moves)),
        **_replies(known, left),
        **_standing(known, won, lost),
        "played_rank": common.rank_facts(known, signs, played),
        "sweep_rank": common.rank_facts(known, signs, of_rank(sweeping)),
    }


def play_parts(known: Knowledge) -> Parts:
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
