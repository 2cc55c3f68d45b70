"""What a card may take, and the legal moves.

Moves are walked, not listed, so nothing limits their number:

    move = first_move(game)
    while move != NO_MOVE:
        ...
        move = next_move(game, move)

They come by the id of the card played, then by the sorted ids taken.
"""

from scopa_env.engine.bits import (
    ASSI,
    CARDS,
    NO_MOVE,
    RANKS,
    above,
    card_of,
    count,
    holds,
    in_every_suit,
    lowest,
    make_move,
    next_sum,
    of_rank,
    only,
    rank_of,
    sums,
    taken_by,
    total,
)
from scopa_env.engine.jit import inline, inner
from scopa_env.engine.state import Game

FIFTEEN = 15


@inline
def _partner_sum(game: Game, number: int) -> int:
    """The sum that a rank takes, and equally the rank that takes a sum."""
    return FIFTEEN - number if game.quindici else number


@inner
def _next_legal_sum(game: Game, table: int, need: int, previous: int) -> int:
    if not game.fewest_cards:
        return next_sum(table, need, previous)
    fewest = count(previous) if previous else CARDS
    way = 0 if previous else next_sum(table, need, 0)
    while way:
        fewest = min(fewest, count(way))
        way = next_sum(table, need, way)
    way = next_sum(table, need, previous)
    while way and count(way) != fewest:
        way = next_sum(table, need, way)
    return way


@inline
def next_way(game: Game, table: int, card: int, previous: int) -> int:
    """The set after `previous` (0: the first) that `card` may take, or 0 if there is no more."""
    rank = rank_of(card)
    if not game.quindici:
        equals = table & of_rank(rank)
        if equals:
            rest = above(equals, lowest(previous)) if previous else equals
            return only(lowest(rest)) if rest else 0
        if game.asso_piglia_tutto and rank == 1:
            return 0 if previous else table
    need = _partner_sum(game, rank)
    if not holds(sums(table), need):
        return 0
    return _next_legal_sum(game, table, need, previous)


@inner
def next_touched_way(game: Game, card: int, previous: int) -> int:
    """Like `next_way` on the game's table, among the ways that hold every card touched."""
    wanted = game.touched & game.table
    way = next_way(game, game.table, card, previous)
    while way and wanted & ~way:
        way = next_way(game, game.table, card, way)
    return way


@inline
def pending_card(game: Game) -> int:
    """The card being played. Only for a game in mid-move."""
    return lowest(game.touched & ~game.table)


@inline
def first_move(game: Game) -> int:
    if game.touched:
        card = pending_card(game)
        return make_move(card, next_touched_way(game, card, 0))
    hand = game.hands[game.seat]
    if not hand:
        return NO_MOVE
    card = lowest(hand)
    return make_move(card, next_way(game, game.table, card, 0))


@inline
def next_move(game: Game, move: int) -> int:
    card, taken = card_of(move), taken_by(move)
    if game.touched:
        way = next_touched_way(game, card, taken)
        return make_move(card, way) if way else NO_MOVE
    if taken:
        way = next_way(game, game.table, card, taken)
        if way:
            return make_move(card, way)
    rest = above(game.hands[game.seat], card)
    if not rest:
        return NO_MOVE
    card = lowest(rest)
    return make_move(card, next_way(game, game.table, card, 0))


@inner
def count_moves(game: Game) -> int:
    moves = 0
    move = first_move(game)
    while move != NO_MOVE:
        moves += 1
        move = next_move(game, move)
    return moves


@inner
def nth_move(game: Game, index: int) -> int:
    """The legal move at an index, or NO_MOVE if there is none."""
    move = first_move(game) if index >= 0 else NO_MOVE
    while index > 0 and move != NO_MOVE:
        move = next_move(game, move)
        index -= 1
    return move


@inner
def index_of(game: Game, wanted: int) -> int:
    """A move's place among the legal ones, or -1 if it is illegal."""
    index = 0
    move = first_move(game)
    while move != NO_MOVE:
        if move == wanted:
            return index
        index += 1
        move = next_move(game, move)
    return -1


@inline
def sweep_rank(game: Game, table: int) -> int:
    """The rank that takes all of a table as a sum, or 0."""
    rank = _partner_sum(game, total(table))
    return rank if table and 1 <= rank <= RANKS else 0


@inline
def sweepers(game: Game, table: int) -> int:
    """The cards that could clear a table."""
    cards = of_rank(sweep_rank(game, table))
    if game.asso_piglia_tutto and table and not table & ASSI:
        cards |= ASSI
    return cards


@inner
def takers(game: Game, table: int) -> int:
    """The cards that would take something from a table."""
    reached = sums(table)
    if not game.quindici:
        cards = in_every_suit(reached >> 1)
        return cards | ASSI if game.asso_piglia_tutto and table else cards
    cards = 0
    for rank in range(1, RANKS + 1):
        if holds(reached, _partner_sum(game, rank)):
            cards |= of_rank(rank)
    return cards


@inline
def deal_length(game: Game) -> int:
    return CARDS - game.table_size


@inline
def is_scopa(game: Game, table: int, move: int, plays: int) -> bool:
    """Whether a move on a table, after so many plays, scores a scopa."""
    if not table or taken_by(move) != table:
        return False
    if plays == deal_length(game) - 1 and not game.last_card_scopa:
        return False
    asso_sweep = game.asso_piglia_tutto and holds(ASSI, card_of(move)) and not table & ASSI
    return game.asso_scopa or not asso_sweep
