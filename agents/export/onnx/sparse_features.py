"""The rows that each move picks in a sparse policy: `networks.sparse_inputs` in ONNX operators."""

from functools import partial, reduce

import numpy as np

from agents.export.onnx.knowledge import (
    CAPTURED_WITH,
    HOLDING,
    LAID,
    MAX_SEATS,
    PASSED_CAPTURE,
    PASSED_SCOPA,
    Knowledge,
)
from agents.export.onnx.rules import (
    ASSI,
    COINS,
    EACH_RANK,
    OF_RANK,
    SETTEBELLO,
    SEVENS,
    SIXES,
    among_ranks,
    coins_in,
    copies,
    count,
    grades,
    highest_rank,
    in_every_suit,
    is_scopa,
    lowest_rank,
    odd_ranks,
    primiera_sum,
    ranks_in,
    seven_takers,
    some,
    sweep_rank,
    sweepers,
    takers,
    total,
)
from agents.export.onnx.values import Like, Value, constant, join, one_hot, where
from agents.networks import sparse_inputs as facts
from agents.networks.sparse_inputs import MOVE_AT, ODDS, SCOPA_HAUL, Table
from scopa_env import RANKS, SUITS, Rules

_ODDS_STEPS = np.ceil(HOLDING.astype(np.float64) * (ODDS - 1)).astype(np.int64)
# For some of the tables in `MOVE_AT`, the facts that choose a row.
_Facts = dict[str, tuple[Value, ...]]


def _stage(rules: Rules, plays: int) -> int:
    return plays * facts.STAGES // rules.deal_length


def _row(table: Table, *values: Like) -> Value:
    """The row of these facts. One beyond its range counts as the nearest within it."""
    first, sizes = table
    place = constant(0)
    for fact, size in zip(values, sizes, strict=True):
        place = place * size + Value("Clip", fact, 0, size - 1)
    return first + place


def _signs(known: Knowledge) -> Value:
    """[step, rank]: what each seat has shown."""
    kinds = {
        facts.USED: CAPTURED_WITH,
        facts.OFFERED: LAID,
        facts.PASSED: PASSED_CAPTURE,
        facts.LACKING: PASSED_SCOPA,
    }
    shown = (ranks_in(known.evidence[kind]) * sign for sign, kind in kinds.items())
    return reduce(Value.at_least, shown)


def _standing(known: Knowledge) -> list[Value]:
    """The race for each point, and the table."""
    own, other, table, held = known.own | known.moves.won, known.other, known.left, known.kept
    live, stage = known.pack & ~(own | other), known.by_ply(partial(_stage, known.rules))
    spots = own + 2 * other + 3 * table + 4 * held
    is_coins = np.arange(SUITS) == 0
    honours = (spots.at(slice(kind.argmax(), None, RANKS)) for kind in (SEVENS, SIXES, ASSI))
    sevens = count(own & SEVENS), count(other & SEVENS)
    open_sevens = count(table & SEVENS), count(held & SEVENS), (spots & SETTEBELLO).sum()
    coins = count(own & COINS), count(other & COINS)
    # An empty suit will be filled.
    ours, theirs = (primiera_sum(pile | OF_RANK[-1]) for pile in (own, other))
    our_room, their_room = primiera_sum(own | live) - theirs, primiera_sum(other | live) - ours
    by_suit = (
        _row(MOVE_AT.suit, is_coins, grades(own), grades(other), grades(live)),
        _row(MOVE_AT.honours, is_coins, *honours),
    )
    return [
        join(*(rows.reshape(-1, SUITS, 1) for rows in by_suit)).reshape(-1, 2 * SUITS),
        _row(MOVE_AT.sevens, *sevens, *open_sevens),
        _row(MOVE_AT.sixes, *sevens, count(own & SIXES), count(other & SIXES)),
        _row(MOVE_AT.primiera, 15 + ours - theirs, stage),
        _row(MOVE_AT.prospects, (our_room + 1) // 2, (their_room + 1) // 2),
        _row(MOVE_AT.coins, *coins, count(table & COINS), count(held & COINS)),
        _row(MOVE_AT.coin_race, 6 + coins[0] - coins[1], stage),
        _row(MOVE_AT.cards, count(own), count(other)),
        _row(MOVE_AT.turn, known.plays, known.moves.captures | known.is_heir, count(table)),
        _row(MOVE_AT.table, lowest_rank(table), highest_rank(table), total(table)),
        _row(MOVE_AT.unpaired, count(odd_ranks(live)), known.plays % 2, stage),
    ]


def _outlooks(known: Knowledge, reached: Value) -> Value:
    """Each rank's reach, and unless it sweeps: whether nobody, others or we could sweep next."""
    sums = total(known.left) + where(reached.equals(facts.NOTHING), EACH_RANK, -EACH_RANK)
    holders = ranks_in(known.unseen | known.kept) + ranks_in(known.kept)
    sweeping = one_hot(sums.reshape(-1, RANKS, 1), RANKS, first=1)
    after = (sweeping * holders.reshape(-1, 1, RANKS)).sum(keep=False)
    sweeps = reached + facts.OUTLOOKS - facts.REACHES
    return where(reached <= facts.MATCH, 3 * reached + after, sweeps)


def _each_rank(known: Knowledge, others: list[Value]) -> list[Value]:
    rules, table, kept, hidden = known.rules, known.left, known.kept, known.unseen
    reached = ranks_in(takers(rules, table)) + ranks_in(table)
    reached += 2 * ranks_in(sweepers(rules, table))
    coin, kind = coins_in(kept + 2 * table + 3 * hidden), np.sign(EACH_RANK - 7) + 1
    return [
        _row(
            MOVE_AT.rank,
            EACH_RANK - 1,
            _outlooks(known, reached),
            copies(kept),
            copies(hidden),
            coin,
        ),
        _row(MOVE_AT.signs, kind, (reached + 1) // 2, copies(hidden), *others),
    ]


def _the_card(known: Knowledge, signs: list[Value]) -> _Facts:
    moves, won, rank = known.moves, known.moves.won, total(known.moves.card)
    shown = [among_ranks(sign, rank) for sign in signs]
    copies_left = [among_ranks(copies(cards), rank) for cards in (known.kept, known.unseen)]
    scopa = is_scopa(known.rules, known.table, moves, known.plays)
    haul = where(scopa, SCOPA_HAUL, count(won).at_most(SCOPA_HAUL - 1))
    unpaired = count(odd_ranks(known.untaken & ~won)) - count(odd_ranks(known.untaken))
    gains = 1 + count(won & COINS) - count(moves.laid & COINS), count(won & SEVENS)
    return {
        "played": (rank - 1, haul, *copies_left),
        "shown": (moves.captures, *copies_left, shown[0], shown[2]),
        "answers": (moves.captures, *copies_left, *shown[1:]),
        "change": (2 + unpaired // 2, *gains, count(known.table), known.plays % 2),
    }


def _replies(known: Knowledge, others: list[Value]) -> _Facts:
    rules, table, kept, hidden = known.rules, known.left, known.kept, known.unseen
    able, sweeping, sevens = (
        takers(rules, table),
        sweepers(rules, table),
        seven_takers(rules, table),
    )
    coins = able & (in_every_suit(coins_in(table)) | COINS)
    stage, sure = (
        known.by_ply(partial(_stage, known.rules)),
        kept & ~in_every_suit(ranks_in(hidden)),
    )
    shown = (among_ranks(sign, sweep_rank(rules, table).at_least(1)) for sign in others)
    feared = some(sweeping & hidden & ~known.passed_sweepers)
    at_stake = count(table & SETTEBELLO), count(kept & sevens), count(hidden & SETTEBELLO)

    def odds(wanted: Value) -> Value:
        return known.probability_of_any(hidden, wanted, _ODDS_STEPS)

    return {
        "sweepers": (count(kept & sweeping), count(hidden & sweeping), *shown),
        "sweep": (odds(sweeping), feared, count(kept & sweeping), stage),
        "seven": (odds(sevens), *at_stake),
        "coin": (odds(coins), odds(able), count(table & COINS)),
        "replies": (count(kept & able), count(sure & able), count(ranks_in(sure)), stage),
    }


def picks(known: Knowledge) -> Value:
    """A network's input `picks`, as `[move, pick]`."""
    signs = [_signs(known).row(step) for step in range(MAX_SEATS)]
    told = _the_card(known, signs) | _replies(known, signs[1:])
    rows = (_row(table, *told[name]) for name, table in MOVE_AT._asdict().items() if name in told)
    return join(*_standing(known), *_each_rank(known, signs[1:]), *rows)
