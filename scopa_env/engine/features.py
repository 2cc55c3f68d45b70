"""What a move-scoring network reads: a context for the position and features for each move.

Both come from the knowledge of the seat to move, and treat the three plain suits alike. Exported
agents depend on every number here: any change needs a new FEATURE_VERSION beside this one.
"""

import numpy as np

from scopa_env.engine.bits import (
    ALL,
    ASSI,
    CARDS,
    COINS,
    NO_MOVE,
    RANKS,
    RE_BELLO,
    SETTEBELLO,
    SEVENS,
    SIXES,
    SUITS,
    Floats,
    Ints,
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
from scopa_env.engine.deal import seat_after, side_of
from scopa_env.engine.evidence import KINDS, PASSED_SCOPA, gather_evidence, seven_takers
from scopa_env.engine.jit import inline, inner
from scopa_env.engine.knowledge import cards_held, turn_order, unseen
from scopa_env.engine.layout import Layout, starts
from scopa_env.engine.moves import (
    deal_length,
    first_move,
    is_scopa,
    next_move,
    sweep_rank,
    sweepers,
    takers,
)
from scopa_env.engine.observation import clear
from scopa_env.engine.scoring import best_in_suit, napola, primiera, primiera_sum
from scopa_env.engine.state import MAX_SEATS, NOBODY, Game

FEATURE_VERSION = 1
_LATEST = 3
_PER_SUIT = 5
_CLINCHES = 3
_RANK_FACTS = 4 + (MAX_SEATS - 1) * KINDS

CONTEXT = Layout(
    hand=(2 * RANKS, "the hand: copies of each rank / 2, then its coins"),
    table=(2 * RANKS, "the table, in the same way"),
    unseen=(2 * RANKS, "the unseen cards, in the same way"),
    exhausted=(RANKS, "ranks with no unseen copy"),
    unpaired=(RANKS, "ranks with an odd number of copies not yet taken"),
    evidence=(
        MAX_SEATS * KINDS * RANKS,
        "by seat from this one on, then by rank, since the latest hands: laid; captured with; "
        "could have captured when it laid; could have swept; left a sweep to; left on the table",
    ),
    latest=(_LATEST * (RANKS + 1), "the last plays, newest first: one-hot rank; 1 for a capture"),
    piles=(2 * 7, "own pile, then other: cards, coins, sevens, sixes, assi, settebello, primiera"),
    leads=(3, "the own side's lead in cards, coins and primiera"),
    clinched=(2 * _CLINCHES, "own side, then other: cards, coins, primiera beyond reach"),
    suits=(
        SUITS * _PER_SUIT,
        "coins, then the plain suits in a fixed order of these values: the best primiera value "
        "in the own pile, and what the other pile, hand, table and unseen cards have above it",
    ),
    last_taker=(2, "which side took last: own, other"),
    order=(MAX_SEATS, "one-hot: the seat's turn in each round"),
    hand_size=(RANKS, "one-hot: cards held"),
    progress=(3, "share of the deal played; cards in the pack / 30; 1 if the pack is empty"),
)
MOVE_FEATURES = Layout(
    rank=(RANKS, "one-hot: the rank played"),
    card=(4, "it is a coin; the settebello; the primiera it would add to the own, other pile"),
    wins=(10, "captures; by a sum; cards, coins, sevens, sixes, assi, settebello; scopa; "
          "house points"),
    primiera=(2, "primiera gained; primiera denied to the other side"),
    clinches=(_CLINCHES, "newly puts cards, coins, primiera beyond reach"),
    left=(RANKS, "the table left: copies of each rank"),
    left_takers=(RANKS, "the ranks that could take from it"),
    left_holds=(8, "its cards, total, coins, sevens, settebello; it is empty; "
                "the primiera it would add to the own, other pile"),
    next_seat=(6, "the chance that the next seat can sweep it; the same, trusting passed scope; "
               "can take; can win a seven; can win a coin; can take by a sum"),
    own_replies=(4, "cards kept that could sweep it; take; win a seven; take with no unseen rival"),
    unpaired=(2, "unpaired ranks after the move; their change"),
    played_rank=(_RANK_FACTS, "of the rank played: unseen copies; none unseen; copies kept; its "
                 "coin is unseen; each other seat's evidence"),
    sweep_rank=(_RANK_FACTS, "the same of the rank that would sweep the table left"),
)  # fmt: skip
CONTEXT_SIZE = CONTEXT.size
MOVE_SIZE = MOVE_FEATURES.size
_AT = starts(CONTEXT)
_MOVE_AT = starts(MOVE_FEATURES)


def _holding_chances() -> Floats:
    """[pool, hand, wanted]: the chance that a hand drawn from a pool holds a wanted card."""
    pool, drawn, wanted = np.ogrid[: CARDS + 1, :RANKS, : CARDS + 1]
    missed = np.clip((pool - drawn - wanted) / np.maximum(pool - drawn, 1), 0, 1)
    chances = np.zeros((CARDS + 1, RANKS + 1, CARDS + 1), np.float32)
    chances[:, 1:, 1:] = 1 - np.cumprod(missed, axis=1)[:, :, 1:]
    return chances


_CHANCE = _holding_chances()


@inline
def chance_of_any(pool: int, hand_size: int, wanted: int) -> float:
    """The chance that a hand drawn uniformly from a pool of cards holds a wanted one."""
    return float(_CHANCE[count(pool), hand_size, count(pool & wanted)])


@inline
def next_hand_size(game: Game) -> int:
    """How many cards the next seat will choose from."""
    held = cards_held(game, seat_after(game, game.seat, 1))
    return held if held or game.dealt == CARDS else game.hand_size


@inner
def _clinched(game: Game, pile: int) -> tuple[bool, bool, bool]:
    """Whether a pile wins cards, coins and primiera even if all else goes to the other side."""
    rest = ALL & ~pile
    return (
        count(pile) > count(rest),
        count(pile & COINS) > count(rest & COINS),
        primiera(game, pile) > primiera(game, rest),
    )


@inner
def _write_ranks(row: Floats, start: int, cards: int, scale: float) -> None:
    if cards:
        for rank in range(RANKS):
            row[start + rank] = count(cards & ASSI << rank) * scale


@inline
def _evidence_scale(kind: int) -> float:
    """Cards played count a half each; the other kinds hold whole ranks, which count 1."""
    return 0.5 if kind < 2 else 0.25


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
def _write_suits(game: Game, row: Floats) -> None:
    a, b, c = _suit_code(game, 1), _suit_code(game, 2), _suit_code(game, 3)
    low, high = min(a, b, c), max(a, b, c)
    start = _AT.suits
    for code in (_suit_code(game, 0), high, a + b + c - low - high, low):
        own = code % 256
        row[start] = own / 21
        for place in range(1, _PER_SUIT):
            code //= 256
            row[start + place] = max(min(code % 256 - own, 12), -12) / 8
        start += _PER_SUIT


@inner
def _write_piles(game: Game, row: Floats) -> None:
    own, other = game.piles[side_of(game.seat)], game.piles[1 - side_of(game.seat)]
    for step in range(2):
        pile = other if step else own
        start = _AT.piles + 7 * step
        row[start] = count(pile) / 20
        row[start + 1] = count(pile & COINS) / 5
        row[start + 2] = count(pile & SEVENS) / 2
        row[start + 3] = count(pile & SIXES) / 2
        row[start + 4] = count(pile & ASSI) / 2
        row[start + 5] = count(pile & SETTEBELLO)
        row[start + 6] = primiera_sum(pile) / 84
        for index, done in enumerate(_clinched(game, pile)):
            row[_AT.clinched + _CLINCHES * step + index] = done
    row[_AT.leads] = (count(own) - count(other)) / 10
    row[_AT.leads + 1] = (count(own & COINS) - count(other & COINS)) / 4
    row[_AT.leads + 2] = max(min(primiera_sum(own) - primiera_sum(other), 20), -20) / 10


@inner
def _write_context(game: Game, evidence: Ints, row: Floats) -> None:
    seat = game.seat
    hand, hidden = game.hands[seat], unseen(game, seat)
    clear(row, 0, CONTEXT_SIZE)
    for start, cards in ((_AT.hand, hand), (_AT.table, game.table), (_AT.unseen, hidden)):
        _write_ranks(row, start, cards, 0.5)
        _write_ranks(row, start + RANKS, cards & COINS, 1.0)
    _write_ranks(row, _AT.exhausted, COINS & ~ranks_in(hidden), 1.0)
    _write_ranks(row, _AT.unpaired, odd_ranks(hand | game.table | hidden), 1.0)
    for step in range(game.seats):
        for kind in range(KINDS):
            start = _AT.evidence + (step * KINDS + kind) * RANKS
            _write_ranks(row, start, evidence[step, kind], _evidence_scale(kind))
    for age in range(min(_LATEST, game.plays)):
        move = game.history[game.plays - 1 - age]
        start = _AT.latest + age * (RANKS + 1)
        row[start + rank_of(card_of(move)) - 1] = 1
        row[start + RANKS] = taken_by(move) != 0
    _write_piles(game, row)
    _write_suits(game, row)
    if game.last_taker != NOBODY:
        row[_AT.last_taker + side_of(game.last_taker - seat)] = 1
    row[_AT.order + turn_order(game, seat)] = 1
    row[_AT.hand_size + max(count(hand), 1) - 1] = 1
    row[_AT.progress] = game.plays / deal_length(game)
    row[_AT.progress + 1] = (CARDS - game.dealt) / 30
    row[_AT.progress + 2] = game.dealt == CARDS


@inline
def _primiera_gain(pile: int, cards: int) -> float:
    return min(primiera_sum(pile | cards) - primiera_sum(pile), 24) / 12


@inner
def _write_gains(game: Game, move: int, row: Floats) -> None:
    at = _MOVE_AT
    own, other = game.piles[side_of(game.seat)], game.piles[1 - side_of(game.seat)]
    card, won = only(card_of(move)), won_by(move)
    row[at.rank + rank_of(card_of(move)) - 1] = 1
    row[at.card] = count(card & COINS)
    row[at.card + 1] = count(card & SETTEBELLO)
    row[at.card + 2] = _primiera_gain(own, card)
    row[at.card + 3] = _primiera_gain(other, card)
    if not won:
        return
    row[at.wins] = 1
    row[at.wins + 1] = count(won) > 2
    row[at.wins + 2] = count(won) / 3
    row[at.wins + 3] = count(won & COINS)
    row[at.wins + 4] = count(won & SEVENS)
    row[at.wins + 5] = count(won & SIXES)
    row[at.wins + 6] = count(won & ASSI)
    row[at.wins + 7] = count(won & SETTEBELLO)
    row[at.wins + 8] = is_scopa(game, game.table, move, game.plays)
    house = napola(game, own | won) - napola(game, own)
    row[at.wins + 9] = house + (count(won & RE_BELLO) if game.re_bello else 0)
    row[at.primiera] = _primiera_gain(own, won)
    row[at.primiera + 1] = _primiera_gain(other, won)
    before, after = _clinched(game, own), _clinched(game, own | won)
    for index in range(_CLINCHES):
        row[at.clinches + index] = after[index] and not before[index]


@inner
def _write_rank_facts(game: Game, evidence: Ints, rank: int, kept: int, row: Floats) -> None:
    copies = of_rank(rank)
    hidden = unseen(game, game.seat) & copies
    row[0] = count(hidden) / 2
    row[1] = hidden == 0
    row[2] = count(kept & copies) / 2
    row[3] = count(hidden & COINS)
    for step in range(1, game.seats):
        for kind in range(KINDS):
            facts = count(evidence[step, kind] & copies)
            row[4 + (step - 1) * KINDS + kind] = facts * _evidence_scale(kind)


@inner
def _write_table_left(game: Game, evidence: Ints, move: int, row: Floats) -> None:
    at, seat = _MOVE_AT, game.seat
    left = table_after(game.table, move)
    hidden, kept = unseen(game, seat), game.hands[seat] & ~only(card_of(move))
    able, sweeping, sevens = takers(game, left), sweepers(game, left), seven_takers(game, left)
    _write_ranks(row, at.left, left, 1.0)
    _write_ranks(row, at.left_takers, able, 0.25)
    row[at.left_holds] = count(left) / 4
    row[at.left_holds + 1] = min(total(left), 40) / 20
    row[at.left_holds + 2] = count(left & COINS)
    row[at.left_holds + 3] = count(left & SEVENS)
    row[at.left_holds + 4] = count(left & SETTEBELLO)
    row[at.left_holds + 5] = left == 0
    row[at.left_holds + 6] = _primiera_gain(game.piles[side_of(seat)], left)
    row[at.left_holds + 7] = _primiera_gain(game.piles[1 - side_of(seat)], left)
    size = next_hand_size(game)
    coins = able & (COINS | in_every_suit(left & COINS))
    by_sum = able & ~in_every_suit(ranks_in(left))
    trusted = sweeping & ~evidence[1, PASSED_SCOPA]
    for index, wanted in enumerate((sweeping, trusted, able, sevens, coins, by_sum)):
        row[at.next_seat + index] = chance_of_any(hidden, size, wanted)
    unrivalled = able & ~in_every_suit(ranks_in(hidden))
    for index, wanted in enumerate((sweeping, able, sevens, unrivalled)):
        row[at.own_replies + index] = count(kept & wanted) / 2
    unpaired = count(odd_ranks(kept | left | hidden))
    row[at.unpaired] = unpaired / 4
    row[at.unpaired + 1] = (unpaired - count(odd_ranks(game.piles[0] | game.piles[1]))) / 2
    _write_rank_facts(game, evidence, rank_of(card_of(move)), kept, row[at.played_rank :])
    if sweep_rank(game, left):
        _write_rank_facts(game, evidence, sweep_rank(game, left), kept, row[at.sweep_rank :])


@inner
def write_features(game: Game, evidence: Ints, context: Floats, moves: Floats) -> None:
    """Fill a position's context and a row for each legal move. `evidence` is scratch space."""
    gather_evidence(game, evidence)
    _write_context(game, evidence, context)
    index = 0
    move = first_move(game)
    while move != NO_MOVE:
        row = moves[index]
        clear(row, 0, MOVE_SIZE)
        _write_gains(game, move, row)
        _write_table_left(game, evidence, move, row)
        index += 1
        move = next_move(game, move)
