"""Features 1, which a move-scoring network reads: a context, and a row for each legal move.

Both come from the knowledge of the seat to move, and treat the three plain suits alike. Stored
agents depend on every number here, so any change is a new version beside this one.
docs/reference/features_v1.md defines the terms, and lists where a number departs from its name.
"""

import numpy as np

from scopa_env.arrays import Floats, Ints
from scopa_env.engine.compiling.decorators import allocating_kernel, inline, inner
from scopa_env.engine.encoding.knowledge import (
    CAPTURED_WITH,
    KINDS,
    LAID,
    PASSED_SCOPA,
    gather_evidence,
    next_hand_size,
    probability_of_any,
    turn_order,
    unseen,
)
from scopa_env.engine.encoding.layout import Layout, clear, starts
from scopa_env.engine.rules.bits import (
    ASSI,
    COINS,
    NO_MOVE,
    RANKS,
    RE_BELLO,
    SETTEBELLO,
    SEVENS,
    SIXES,
    SUITS,
    card_of,
    count,
    in_every_suit,
    odd_ranks,
    of_rank,
    only,
    rank_of,
    ranks_in,
    table_after,
    taken_by,
    total,
    won_by,
)
from scopa_env.engine.rules.captures import is_scopa, sweep_rank, sweepers, takers
from scopa_env.engine.rules.deal import recorded_plays
from scopa_env.engine.rules.moves import first_move, next_move
from scopa_env.engine.rules.record import MAX_SEATS, NOBODY, Game, Games
from scopa_env.engine.rules.scoring import best_in_suit, napola, primiera, primiera_sum
from scopa_env.engine.rules.sizes import cards_in_pack, deal_length, side_of

LATEST = 3
# Cards, coins and primiera.
CLINCHES = 3
_PER_SUIT = 5
_PILE = Layout(pile=("cards coins sevens sixes assi settebello primiera", ""))
_PILE_AT, _PILE_SIZE = starts(_PILE), _PILE.size
CONTEXT = Layout(
    hand=(2 * RANKS, "the hand: copies of each rank / 2, then its coins"),
    table=(2 * RANKS, "the table, in the same way"),
    unseen=(2 * RANKS, "the unseen cards, in the same way"),
    exhausted=(RANKS, "ranks with no unseen copy"),
    unpaired=(RANKS, "ranks with an odd number of copies not yet taken"),
    evidence=(
        MAX_SEATS * KINDS * RANKS,
        "by seat from this one on, then by kind, then by rank, since the latest hands: "
        "copies laid / 2; copies captured with / 2; could have captured when it laid; "
        "could have swept when it did not; could sweep a table it left; "
        "lay on the table and was left there",
    ),
    latest=(
        LATEST * (RANKS + 1),
        "the last three plays, newest first: one-hot rank; 1 for a capture",
    ),
    piles=(
        2 * _PILE_SIZE,
        "own pile, then other: cards / 20, coins / 5, sevens / 2, sixes / 2, assi / 2, "
        "settebello, partial primiera / 84",
    ),
    leads=(
        "cards coins primiera",
        "the own side's lead in cards / 10, in coins / 4, in partial primiera (within ±20) / 10",
    ),
    clinched=(
        2 * CLINCHES,
        "own pile, then other: it wins cards, coins, primiera even if it gets no other card",
    ),
    suits=(
        SUITS * _PER_SUIT,
        "by suit: the own pile's best primiera value / 21; the best of the other pile, hand, "
        "table, unseen cards, each less the own (within ±12) / 8. Coins first, then the plain "
        "suits by falling best of the unseen cards, table, hand, other pile, own pile",
    ),
    last_taker=(2, "which side took last: own, other"),
    order=(MAX_SEATS, "one-hot: the seat's turn in each round"),
    hand_size=(RANKS, "one-hot: cards held, from 1"),
    progress=(
        "played pack no_pack",
        "share of the deal played; cards in the pack / 30; 1 if the pack is empty",
    ),
)
CONTEXT_SIZE = CONTEXT.size
_CONTEXT_AT = starts(CONTEXT)


@inner
def clinched(game: Game, pile: int) -> tuple[bool, bool, bool]:
    """Whether a pile wins cards, coins and primiera even if all else goes to the other side."""
    rest = game.pack & ~pile
    return (
        count(pile) > count(rest),
        count(pile & COINS) > count(rest & COINS),
        primiera(game, pile) > primiera(game, rest),
    )


@inner
def write_ranks(row: Floats, start: int, cards: int, scale: float) -> None:
    if cards:
        for rank in range(RANKS):
            row[start + rank] = count(cards & ASSI << rank) * scale


@inline
def evidence_scale(kind: int) -> float:
    """Cards played count a half each; the other kinds hold whole ranks, which count 1."""
    return 0.5 if kind in (LAID, CAPTURED_WITH) else 0.25


@inner
def _suit_code(game: Game, suit: int) -> int:
    """A suit's best primiera values in five places, a byte each, so that suits can be sorted."""
    seat = game.seat
    code = 0
    for cards in (
        unseen(game, seat),
        game.table,
        game.hands[seat],
        game.piles[1 - side_of(seat)],
        game.piles[side_of(seat)],
    ):
        code = code * 256 + best_in_suit(cards, suit)
    return code


@inner
def write_suits(game: Game, row: Floats, start: int) -> None:
    a, b, c = _suit_code(game, 1), _suit_code(game, 2), _suit_code(game, 3)
    low, high = min(a, b, c), max(a, b, c)
    for code in (_suit_code(game, 0), high, a + b + c - low - high, low):
        own = code % 256
        row[start] = own / 21
        for place in range(1, _PER_SUIT):
            code //= 256
            row[start + place] = max(min(code % 256 - own, 12), -12) / 8
        start += _PER_SUIT


@inner
def write_piles(game: Game, row: Floats, start: int) -> None:
    """The parts `piles` and `leads`, which follow one another."""
    at = _PILE_AT
    own, other = game.piles[side_of(game.seat)], game.piles[1 - side_of(game.seat)]
    for pile in (own, other):
        row[start + at.pile_cards] = count(pile) / 20
        row[start + at.pile_coins] = count(pile & COINS) / 5
        row[start + at.pile_sevens] = count(pile & SEVENS) / 2
        row[start + at.pile_sixes] = count(pile & SIXES) / 2
        row[start + at.pile_assi] = count(pile & ASSI) / 2
        row[start + at.pile_settebello] = count(pile & SETTEBELLO)
        row[start + at.pile_primiera] = primiera_sum(pile) / 84
        start += _PILE_SIZE
    start -= _CONTEXT_AT.leads
    row[start + _CONTEXT_AT.leads_cards] = (count(own) - count(other)) / 10
    row[start + _CONTEXT_AT.leads_coins] = (count(own & COINS) - count(other & COINS)) / 4
    lead = primiera_sum(own) - primiera_sum(other)
    row[start + _CONTEXT_AT.leads_primiera] = max(min(lead, 20), -20) / 10


@inner
def write_cards(game: Game, row: Floats) -> None:
    """The parts `hand`, `table` and `unseen`, with which a context begins."""
    hand, hidden = game.hands[game.seat], unseen(game, game.seat)
    for start, cards in (
        (_CONTEXT_AT.hand, hand),
        (_CONTEXT_AT.table, game.table),
        (_CONTEXT_AT.unseen, hidden),
    ):
        write_ranks(row, start, cards, 0.5)
        write_ranks(row, start + RANKS, cards & COINS, 1.0)


@inner
def write_context(game: Game, evidence: Ints, row: Floats) -> None:
    seat = game.seat
    hand, hidden = game.hands[seat], unseen(game, seat)
    clear(row, 0, CONTEXT_SIZE)
    write_cards(game, row)
    write_ranks(row, _CONTEXT_AT.exhausted, COINS & ~ranks_in(hidden), 1.0)
    write_ranks(row, _CONTEXT_AT.unpaired, odd_ranks(hand | game.table | hidden), 1.0)
    for step in range(game.seats):
        for kind in range(KINDS):
            start = _CONTEXT_AT.evidence + (step * KINDS + kind) * RANKS
            write_ranks(row, start, evidence[step, kind], evidence_scale(kind))
    for age in range(min(LATEST, recorded_plays(game))):
        move = game.history[game.plays - 1 - age]
        start = _CONTEXT_AT.latest + age * (RANKS + 1)
        row[start + rank_of(card_of(move)) - 1] = 1
        row[start + RANKS] = taken_by(move) != 0
    write_piles(game, row, _CONTEXT_AT.piles)
    for step in range(2):
        for index, done in enumerate(clinched(game, game.piles[side_of(seat + step)])):
            row[_CONTEXT_AT.clinched + CLINCHES * step + index] = done
    write_suits(game, row, _CONTEXT_AT.suits)
    if game.last_taker != NOBODY:
        row[_CONTEXT_AT.last_taker + side_of(game.last_taker - seat)] = 1
    row[_CONTEXT_AT.order + turn_order(game, seat)] = 1
    row[_CONTEXT_AT.hand_size + max(count(hand), 1) - 1] = 1
    row[_CONTEXT_AT.progress_played] = game.plays / deal_length(game)
    row[_CONTEXT_AT.progress_pack] = cards_in_pack(game) / 30
    row[_CONTEXT_AT.progress_no_pack] = cards_in_pack(game) == 0


_RANK = Layout(
    copies=("unseen none_unseen kept coin_unseen", ""), evidence=((MAX_SEATS - 1) * KINDS, "")
)
_RANK_AT, _RANK_FACTS = starts(_RANK), _RANK.size

MOVE_FEATURES = Layout(
    rank=(RANKS, "one-hot: the rank played"),
    card=(
        "coin settebello own_primiera other_primiera",
        "it is a coin; the settebello; its primiera gain for the own, other pile",
    ),
    wins=(
        "anything sum cards coins sevens sixes assi settebello scopa house",
        "it captures; takes two cards or more; of the cards played and taken in a capture: "
        "number / 3, coins, sevens, sixes, assi, settebello; scopa; napola and re bello points",
    ),
    primiera=("gained denied", "the primiera gain of those cards for the own, other pile"),
    clinches=(CLINCHES, "with those cards the own pile newly clinches cards, coins, primiera"),
    left=(RANKS, "the table left: copies of each rank"),
    left_takers=(RANKS, "the ranks that could take from it"),
    left_holds=(
        "cards total coins sevens settebello nothing own_primiera other_primiera",
        "its cards / 4, total (at most 40) / 20, coins, sevens, settebello; it is empty; "
        "its primiera gain for the own, other pile",
    ),
    next_seat=(
        6,
        "the chance that the next seat holds a card that: sweeps it; sweeps it, of a rank that "
        "the seat has not passed a sweep with; takes; is a seven-taker; takes, and is a coin or "
        "has the rank of a coin there; takes, and has a rank that is not there",
    ),
    own_replies=(
        4,
        "cards kept / 2 that: sweep it; take; are seven-takers; take, and have no unseen copy",
    ),
    unpaired=("after change", "unpaired ranks after the move / 4; their change / 2"),
    played_rank=(
        _RANK_FACTS,
        "of the rank played: unseen copies / 2; none unseen; copies kept / 2; its coin is unseen; "
        "by later seat, the six kinds of evidence",
    ),
    sweep_rank=(
        _RANK_FACTS,
        "the same of the rank that sweeps the table left by its total, or zeros if none does",
    ),
)
MOVE_SIZE = MOVE_FEATURES.size
_MOVE_AT = starts(MOVE_FEATURES)


@inline
def _primiera_gain(pile: int, cards: int) -> float:
    return min(primiera_sum(pile | cards) - primiera_sum(pile), 24) / 12


@inner
def write_gains(game: Game, move: int, won: int, row: Floats) -> None:
    """The parts `rank`, `card`, `wins` and `primiera`, with which a row begins."""
    at = _MOVE_AT
    own, other = game.piles[side_of(game.seat)], game.piles[1 - side_of(game.seat)]
    card = only(card_of(move))
    row[at.rank + rank_of(card_of(move)) - 1] = 1
    row[at.card_coin] = count(card & COINS)
    row[at.card_settebello] = count(card & SETTEBELLO)
    row[at.card_own_primiera] = _primiera_gain(own, card)
    row[at.card_other_primiera] = _primiera_gain(other, card)
    if not won:
        return
    row[at.wins_anything] = 1
    row[at.wins_sum] = count(won) > 2
    row[at.wins_cards] = count(won) / 3
    row[at.wins_coins] = count(won & COINS)
    row[at.wins_sevens] = count(won & SEVENS)
    row[at.wins_sixes] = count(won & SIXES)
    row[at.wins_assi] = count(won & ASSI)
    row[at.wins_settebello] = count(won & SETTEBELLO)
    row[at.wins_scopa] = is_scopa(game, game.table, move, game.plays)
    house = napola(game, own | won) - napola(game, own)
    row[at.wins_house] = house + (count(won & RE_BELLO) if game.re_bello else 0)
    row[at.primiera_gained] = _primiera_gain(own, won)
    row[at.primiera_denied] = _primiera_gain(other, won)


@inner
def _write_clinches(game: Game, won: int, row: Floats) -> None:
    own = game.piles[side_of(game.seat)]
    before, after = clinched(game, own), clinched(game, own | won)
    for index in range(CLINCHES):
        row[_MOVE_AT.clinches + index] = after[index] and not before[index]


@inner
def _write_rank_facts(game: Game, evidence: Ints, rank: int, kept: int, row: Floats) -> None:
    at, copies = _RANK_AT, of_rank(rank)
    hidden = unseen(game, game.seat) & copies
    row[at.copies_unseen] = count(hidden) / 2
    row[at.copies_none_unseen] = hidden == 0
    row[at.copies_kept] = count(kept & copies) / 2
    row[at.copies_coin_unseen] = count(hidden & COINS)
    for step in range(1, game.seats):
        for kind in range(KINDS):
            facts = count(evidence[step, kind] & copies)
            row[at.evidence + (step - 1) * KINDS + kind] = facts * evidence_scale(kind)


@inline
def _seven_takers(game: Game, table: int) -> int:
    """The cards that could win a seven from a table, or by playing one on it.

    Not exact under quindici, asso_piglia_tutto or fewest_cards: see docs/reference/features_v1.md.
    """
    able = takers(game, table)
    cards = able & SEVENS
    if table & SEVENS:
        # A higher rank takes a seven in a sum, unless its own rank lies there.
        cards |= able & in_every_suit(ranks_in(takers(game, table & ~SEVENS)) << 7)
        cards &= SEVENS | ~in_every_suit(ranks_in(table))
    return cards


@inner
def write_left_holds(game: Game, left: int, row: Floats, start: int) -> None:
    at, seat, shift = _MOVE_AT, game.seat, start - _MOVE_AT.left_holds
    row[shift + at.left_holds_cards] = count(left) / 4
    row[shift + at.left_holds_total] = min(total(left), 40) / 20
    row[shift + at.left_holds_coins] = count(left & COINS)
    row[shift + at.left_holds_sevens] = count(left & SEVENS)
    row[shift + at.left_holds_settebello] = count(left & SETTEBELLO)
    row[shift + at.left_holds_nothing] = left == 0
    row[shift + at.left_holds_own_primiera] = _primiera_gain(game.piles[side_of(seat)], left)
    row[shift + at.left_holds_other_primiera] = _primiera_gain(game.piles[1 - side_of(seat)], left)


@inner
def _write_table_left(game: Game, evidence: Ints, move: int, row: Floats) -> None:
    at, seat = _MOVE_AT, game.seat
    left = table_after(game.table, move)
    hidden, kept = unseen(game, seat), game.hands[seat] & ~only(card_of(move))
    able, sweeping, sevens = takers(game, left), sweepers(game, left), _seven_takers(game, left)
    write_ranks(row, at.left, left, 1.0)
    write_ranks(row, at.left_takers, able, 0.25)
    write_left_holds(game, left, row, at.left_holds)
    size = next_hand_size(game)
    # These three only approximate their names, and must stay so: see docs/reference/features_v1.md.
    coins = able & (COINS | in_every_suit(left & COINS))
    by_sum = able & ~in_every_suit(ranks_in(left))
    trusted = sweeping & ~evidence[1, PASSED_SCOPA]
    for index, wanted in enumerate((sweeping, trusted, able, sevens, coins, by_sum)):
        row[at.next_seat + index] = probability_of_any(hidden, size, wanted)
    unrivalled = able & ~in_every_suit(ranks_in(hidden))
    for index, wanted in enumerate((sweeping, able, sevens, unrivalled)):
        row[at.own_replies + index] = count(kept & wanted) / 2
    unpaired = count(odd_ranks(kept | left | hidden))
    row[at.unpaired_after] = unpaired / 4
    before = count(odd_ranks(game.pack & ~(game.piles[0] | game.piles[1])))
    row[at.unpaired_change] = (unpaired - before) / 2
    _write_rank_facts(game, evidence, rank_of(card_of(move)), kept, row[at.played_rank :])
    if sweep_rank(game, left):
        _write_rank_facts(game, evidence, sweep_rank(game, left), kept, row[at.sweep_rank :])


@inner
def write_move(game: Game, evidence: Ints, move: int, row: Floats) -> None:
    clear(row, 0, MOVE_SIZE)
    write_gains(game, move, won_by(move), row)
    if won_by(move):
        _write_clinches(game, won_by(move), row)
    _write_table_left(game, evidence, move, row)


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
