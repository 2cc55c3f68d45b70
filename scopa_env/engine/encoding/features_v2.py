"""Features 2: those parts of version 1 that measured as useful, corrected, and the score.

Stored agents depend on every number here, so any change is a new version beside this one.
docs/reference/features.md defines the layouts' terms.
"""

import numpy as np

from scopa_env.arrays import Floats, Ints
from scopa_env.engine.compiling.decorators import allocating_kernel, inline, inner
from scopa_env.engine.encoding.features_v1 import CONTEXT as CONTEXT_1
from scopa_env.engine.encoding.features_v1 import (
    LATEST,
    write_cards,
    write_gains,
    write_left_holds,
    write_piles,
    write_ranks,
    write_suits,
)
from scopa_env.engine.encoding.features_v1 import MOVE_FEATURES as MOVE_FEATURES_1
from scopa_env.engine.encoding.knowledge import (
    CAPTURED_WITH,
    KINDS,
    LAID,
    PASSED_CAPTURE,
    PASSED_RANK,
    PASSED_SCOPA,
    cards_held,
    gather_evidence,
    next_hand_size,
    probability_of_any,
    turn_order,
    unseen,
)
from scopa_env.engine.encoding.layout import Layout, clear, starts
from scopa_env.engine.encoding.worth import outlook
from scopa_env.engine.rules.bits import (
    COINS,
    NO_MOVE,
    RANKS,
    SETTEBELLO,
    SEVENS,
    card_of,
    count,
    highest,
    holds,
    in_every_suit,
    lowest,
    make_move,
    odd_ranks,
    of_rank,
    only,
    rank_of,
    ranks_in,
    table_after,
    taken_by,
    without_lowest,
    won_by,
)
from scopa_env.engine.rules.captures import is_scopa, is_sum, next_way, sweepers, takers
from scopa_env.engine.rules.deal import heir, recorded_plays
from scopa_env.engine.rules.moves import first_move, next_move
from scopa_env.engine.rules.record import MAX_SEATS, NOBODY, Game, Games
from scopa_env.engine.rules.scoring import primiera
from scopa_env.engine.rules.sizes import cards_in_pack, deal_length, seat_after, side_of

# What a seat laid, captured with and passed up.
SIGNS = 3
_NEEDS = 6
_PLAY = Layout(rank=(RANKS, ""), card=("captures coin", ""))
_PLAY_AT, _PLAY_SIZE = starts(_PLAY), _PLAY.size
CONTEXT = Layout(
    **CONTEXT_1.parts("hand table unseen unpaired"),
    evidence=(
        (MAX_SEATS - 1) * SIGNS * RANKS,
        "by later seat, then by kind, then by rank, since the latest hands: copies laid / 2; "
        "copies captured with / 2; it passed up the rank",
    ),
    latest=(
        LATEST * _PLAY_SIZE,
        "the last three plays, newest first: one-hot rank; 1 for a capture; 1 for a coin",
    ),
    **CONTEXT_1.parts("piles leads suits last_taker order"),
    progress=(
        "hand played pack no_pack",
        "cards held / a full hand; share of the deal played; cards in the pack / 30; "
        "1 if the pack is empty",
    ),
    primiera=("own other", "the own pile's primiera as scored / 84, then the other's"),
    scope=("own other", "the own side's scope in this deal / 2, then the other's"),
    outlook=(
        "cards coins primiera total",
        "the own side's outlook in cards, coins, primiera; their sum with the leads in the "
        "settebello and in scope / 2",
    ),
    match=(
        1 + 2 * (1 + _NEEDS),
        "zeros outside a match. The own side's lead (within ±8) / 4; then own side and other: "
        "its score / the target, at most 1; it needs at most 1, 2, ... 6 points for the target",
    ),
)
"""The layout of the hand-made features of a view, in the newest version."""
_CONTEXT_AT, _CONTEXT_SIZE = starts(CONTEXT), CONTEXT.size


@inline
def signs(evidence: Ints, step: int) -> tuple[int, int, int]:
    """The cards that a later seat laid, captured with and passed up."""
    passed = evidence[step, PASSED_CAPTURE] | evidence[step, PASSED_SCOPA]
    passed |= evidence[step, PASSED_RANK]
    return evidence[step, LAID], evidence[step, CAPTURED_WITH], passed


@inline
def sign_scale(kind: int) -> float:
    """Cards played count a half each; the last kind holds whole ranks, which count 1."""
    return 0.25 if kind == SIGNS - 1 else 0.5


@inner
def _write_standing(game: Game, side: int, row: Floats) -> None:
    at, own, other = _CONTEXT_AT, game.piles[side], game.piles[1 - side]
    row[at.primiera_own] = primiera(game, own) / 84
    row[at.primiera_other] = primiera(game, other) / 84
    row[at.scope_own], row[at.scope_other] = game.scope[side] / 2, game.scope[1 - side] / 2
    total = float(game.scope[side] - game.scope[1 - side])
    for index, lead in enumerate(outlook(game, own, other)):
        row[at.outlook + index] = lead
        total += lead
    row[at.outlook_total] = (total + count(own & SETTEBELLO) - count(other & SETTEBELLO)) / 2


@inner
def _write_match(game: Game, side: int, row: Floats) -> None:
    row[_CONTEXT_AT.match] = max(min(game.score[side] - game.score[1 - side], 8), -8) / 4
    for step in range(2):
        score, start = game.score[side_of(side + step)], _CONTEXT_AT.match + 1 + step * (1 + _NEEDS)
        row[start] = min(score / game.target, 1)
        for needed in range(1, _NEEDS + 1):
            row[start + needed] = game.target - score <= needed


@inner
def write_context(game: Game, evidence: Ints, row: Floats) -> None:
    at, seat = _CONTEXT_AT, game.seat
    clear(row, 0, _CONTEXT_SIZE)
    write_cards(game, row)
    write_ranks(row, at.unpaired, odd_ranks(game.pack & ~(game.piles[0] | game.piles[1])), 1.0)
    for step in range(1, game.seats):
        for kind, cards in enumerate(signs(evidence, step)):
            start = at.evidence + ((step - 1) * SIGNS + kind) * RANKS
            write_ranks(row, start, cards, sign_scale(kind))
    for age in range(min(LATEST, recorded_plays(game))):
        move, start = game.history[game.plays - 1 - age], at.latest + age * _PLAY_SIZE
        row[start + _PLAY_AT.rank + rank_of(card_of(move)) - 1] = 1
        row[start + _PLAY_AT.card_captures] = taken_by(move) != 0
        row[start + _PLAY_AT.card_coin] = holds(COINS, card_of(move))
    write_piles(game, row, at.piles)
    write_suits(game, row, at.suits)
    if game.last_taker != NOBODY:
        row[at.last_taker + side_of(game.last_taker - seat)] = 1
    row[at.order + turn_order(game, seat)] = 1
    row[at.progress_hand] = count(game.hands[seat]) / game.hand_size
    row[at.progress_played] = game.plays / deal_length(game)
    row[at.progress_pack] = cards_in_pack(game) / 30
    row[at.progress_no_pack] = cards_in_pack(game) == 0
    _write_standing(game, side_of(seat), row)
    if game.match:
        _write_match(game, side_of(seat), row)


# Only a table that was crowded on purpose offers one card more ways than this.
MOST_WAYS = 64


@inner
def survey(game: Game, table: int, able: int, hidden: int) -> tuple[int, int, int, int, int]:
    """Of the cards `able` to take, those that could win a seven, a coin, the settebello, and take
    a sum. Last, the table cards that a hidden card could take."""
    seven, coin, settebello, by_sum, contested = (
        able & SEVENS,
        able & COINS,
        able & SETTEBELLO,
        0,
        0,
    )
    ranks = ranks_in(able)
    while ranks:
        card, ranks = lowest(ranks), without_lowest(ranks)
        copies, reach, way = in_every_suit(only(card)), 0, next_way(game, table, card, 0)
        for _ in range(MOST_WAYS):
            reach |= way
            by_sum |= copies * is_sum(game, table, make_move(card, way))
            way = next_way(game, table, card, way)
            if not way:
                break
        seven |= copies * (reach & SEVENS != 0)
        coin |= copies * (reach & COINS != 0)
        settebello |= copies * (reach & SETTEBELLO != 0)
        contested |= reach * (hidden & copies != 0)
    return seven, coin, settebello, by_sum, contested


@inner
def scorers(game: Game, table: int, plays: int) -> int:
    """The cards that would score a scopa on a table, after so many plays."""
    found, ranks = 0, ranks_in(sweepers(game, table))
    while ranks:
        card, ranks = lowest(ranks), without_lowest(ranks)
        found |= in_every_suit(only(card)) * is_scopa(game, table, make_move(card, table), plays)
    return found


@inner
def unrivalled(game: Game, table: int, cards: int, contested: int) -> int:
    """Those of some cards that have a way without any contested card."""
    found = 0
    while cards:
        card, cards, way = lowest(cards), without_lowest(cards), 0
        for _ in range(MOST_WAYS):
            way = next_way(game, table, card, way)
            if not way & contested:
                found |= only(card) * (way != 0)
                break
    return found


_RANK = Layout(
    copies=("unseen none_unseen kept coin_unseen", ""), evidence=((MAX_SEATS - 1) * SIGNS, "")
)
_RANK_AT = starts(_RANK)
MOVE_FEATURES = Layout(
    **MOVE_FEATURES_1.parts("rank card"),
    wins=(
        "anything sum cards coins sevens sixes assi settebello scopa house",
        "it wins cards; takes a sum; of the cards that it wins: number / 3, coins, sevens, sixes, "
        "assi, settebello; scopa; napola and re bello points",
    ),
    **MOVE_FEATURES_1.parts("primiera left left_holds unpaired"),
    next_seat=(
        "scopa trusted_scopa take seven coin settebello sum",
        "the chance that the next seat holds a card that can: score a scopa; score one, if its "
        "hand has no rank that it passed a sweep with; take; win a seven; a coin; the settebello; "
        "take a sum",
    ),
    own_replies=(
        4,
        "cards kept / 2 that could at the seat's next turn: score a scopa; take; win a seven; "
        "take cards of which no unseen card can take any",
    ),
    played_rank=(
        _RANK.size,
        "of the rank played: unseen copies / 2; none unseen; copies kept / 2; its coin is unseen; "
        "by later seat, the three kinds of evidence",
    ),
    sweep_rank=(
        _RANK.size,
        "the same of the highest rank that sweeps the table left, or zeros if none does",
    ),
    outlook=(
        "cards coins primiera total",
        "twice the change of the own side's outlook in cards, coins, primiera; the sum of the "
        "changes, with those of the settebello and the scope",
    ),
    primiera_lead=(
        1,
        "after the move, the primiera as scored is the own side's (1) or the other's (-1)",
    ),
)
"""The layout of the hand-made features of a move, in the newest version."""
_MOVE_AT, _MOVE_SIZE = starts(MOVE_FEATURES), MOVE_FEATURES.size


@inner
def _write_outlook(game: Game, won: int, lost: int, row: Floats) -> None:
    at, side = _MOVE_AT, side_of(game.seat)
    own, other = game.piles[side], game.piles[1 - side]
    ours, theirs = primiera(game, own | won), primiera(game, other | lost)
    row[at.primiera_lead] = int(ours > theirs) - int(ours < theirs)
    if won | lost:
        before, after = outlook(game, own, other), outlook(game, own | won, other | lost)
        total = float(count(won & SETTEBELLO) - count(lost & SETTEBELLO))
        for index in range(len(after)):
            row[at.outlook + index] = 2 * (after[index] - before[index])
            total += after[index] - before[index]
        row[at.outlook_total] = total + row[at.wins_scopa]


@inline
def _write_rank_facts(
    game: Game, evidence: Ints, copies: int, kept: int, row: Floats, start: int
) -> None:
    at, hidden = _RANK_AT, unseen(game, game.seat) & copies
    row[start + at.copies_unseen] = count(hidden) / 2
    row[start + at.copies_none_unseen] = hidden == 0
    row[start + at.copies_kept] = count(kept & copies) / 2
    row[start + at.copies_coin_unseen] = count(hidden & COINS)
    for step in range(1, game.seats):
        for kind, cards in enumerate(signs(evidence, step)):
            facts = count(cards & copies) * sign_scale(kind)
            row[start + at.evidence + (step - 1) * SIGNS + kind] = facts


@inline
def _trusted_pool(game: Game, evidence: Ints, hidden: int) -> int:
    """The unseen cards that the next seat may hold, if it never passes up a sweep."""
    held = cards_held(game, seat_after(game, game.seat, 1))
    pool: int = hidden & ~evidence[1, PASSED_SCOPA]
    return pool if 0 < held <= count(pool) else hidden


@inner
def _write_replies(game: Game, evidence: Ints, kept: int, left: int, row: Floats) -> None:
    at, hidden, size = _MOVE_AT, unseen(game, game.seat), next_hand_size(game)
    able, scoring = takers(game, left), scorers(game, left, game.plays + 1)
    seven, coin, settebello, by_sum, contested = survey(game, left, able, hidden)
    row[at.next_seat_scopa] = probability_of_any(hidden, size, scoring)
    trusted = _trusted_pool(game, evidence, hidden)
    row[at.next_seat_trusted_scopa] = probability_of_any(trusted, size, scoring)
    for index, wanted in enumerate((able, seven, coin, settebello, by_sum)):
        row[at.next_seat_take + index] = probability_of_any(hidden, size, wanted)
    alone = kept & able & ~in_every_suit(ranks_in(hidden))
    scoring, safe = (
        scorers(game, left, game.plays + game.seats),
        unrivalled(game, left, alone, contested),
    )
    for index, wanted in enumerate((scoring, able, seven, safe)):
        row[at.own_replies + index] = count(kept & wanted) / 2


@inner
def write_move(game: Game, evidence: Ints, move: int, row: Floats) -> None:
    at, kept = _MOVE_AT, game.hands[game.seat] & ~only(card_of(move))
    won, lost, left = won_by(move), 0, table_after(game.table, move)
    if game.plays + 1 == deal_length(game):
        if won or side_of(heir(game)) == side_of(game.seat):
            won |= left
        else:
            lost = left
        left = 0
    clear(row, 0, _MOVE_SIZE)
    write_gains(game, move, won, row)
    row[at.wins_sum] = is_sum(game, game.table, move)
    _write_outlook(game, won, lost, row)
    write_ranks(row, at.left, left, 1.0)
    write_left_holds(game, left, row, at.left_holds)
    untaken = game.pack & ~(game.piles[0] | game.piles[1])
    unpaired = count(odd_ranks(untaken & ~(won | lost)))
    row[at.unpaired_after] = unpaired / 4
    row[at.unpaired_change] = (unpaired - count(odd_ranks(untaken))) / 2
    _write_rank_facts(game, evidence, of_rank(rank_of(card_of(move))), kept, row, at.played_rank)
    if left:
        _write_replies(game, evidence, kept, left, row)
    sweeping = ranks_in(sweepers(game, left))
    if left and sweeping:
        copies = in_every_suit(only(highest(sweeping)))
        _write_rank_facts(game, evidence, copies, kept, row, at.sweep_rank)


@allocating_kernel
def list_features(games: Games, offsets: Ints, contexts: Floats, features: Floats) -> None:
    evidence = np.empty((MAX_SEATS, KINDS), np.int64)
    for index in range(len(games)):
        write_position(games[index], evidence, contexts[index], features[offsets[index] :])


@inner
def write_position(game: Game, evidence: Ints, context: Floats, moves: Floats) -> None:
    gather_evidence(game, evidence)
    write_context(game, evidence, context)
    index = 0
    move = first_move(game)
    while move != NO_MOVE:
        write_move(game, evidence, move, moves[index])
        index += 1
        move = next_move(game, move)
