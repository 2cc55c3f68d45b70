"""What a card takes from a table. A *way* is one set of table cards that it may take."""

from scopa_env.engine.compiling.decorators import inline, inner
from scopa_env.engine.rules.bits import (
    ALL,
    ASSI,
    CARDS,
    RANKS,
    UNSURE,
    above,
    card_of,
    count,
    holds,
    in_every_suit,
    lowest,
    next_sum,
    of_rank,
    only,
    rank_of,
    sole_sum,
    sums,
    taken_by,
    telling_in_sums,
    total,
    up_to,
)
from scopa_env.engine.rules.record import Game
from scopa_env.engine.rules.sizes import deal_length

FIFTEEN = 15


@inline
def _partner_sum(game: Game, number: int) -> int:
    """The sum that a rank takes, and equally the rank that takes a sum."""
    return FIFTEEN - number if game.quindici else number


@inline
def _equals(game: Game, table: int, card: int) -> int:
    """The table cards of a card's own rank. If there are any, it takes one of them and no sum."""
    return 0 if game.quindici else table & of_rank(rank_of(card))


@inline
def _takes_all(game: Game, table: int, card: int) -> bool:
    return game.asso_piglia_tutto and holds(ASSI, card) and not table & ASSI


@inline
def sole_way(game: Game, table: int, card: int) -> int:
    """What a card takes, or 0, where a glance tells. UNSURE where there may be a choice."""
    if _takes_all(game, table, card):
        return table
    equals = _equals(game, table, card)
    way = equals | sole_sum(table, _partner_sum(game, rank_of(card))) * (equals == 0)
    return UNSURE if count(equals) > 1 else way


@inline
def plain_choice(game: Game, table: int, card: int) -> int:
    """For a card whose `sole_way` is UNSURE: the table cards that tell its several ways apart,
    where a glance shows them. Otherwise 0, and only a search can tell."""
    sum_cards = telling_in_sums(table, _partner_sum(game, rank_of(card))) * (not game.fewest_cards)
    equals = _equals(game, table, card)
    return equals | sum_cards * (equals == 0)


@inner
def search_way(game: Game, table: int, card: int, previous: int) -> int:
    """`next_way`, for a card whose `sole_way` is UNSURE."""
    equals = _equals(game, table, card)
    if equals:
        rest = above(equals, lowest(previous)) if previous else equals
        return only(lowest(rest)) if rest else 0
    need = _partner_sum(game, rank_of(card))
    most = CARDS
    if game.fewest_cards:
        way = previous if previous else next_sum(table, need, 0)
        while way:
            most = min(most, count(way))
            way = 0 if previous else next_sum(table, need, way)
    way = next_sum(table, need, previous)
    while count(way) > most:
        way = next_sum(table, need, way)
    return way


@inline
def next_way(game: Game, table: int, card: int, previous: int) -> int:
    """The set after `previous` (0: the first) that `card` may take, or 0 if there is no more."""
    way = sole_way(game, table, card)
    return search_way(game, table, card, previous) if way == UNSURE else way * (previous == 0)


@inline
def sweep_rank(game: Game, table: int) -> int:
    """The rank that takes all of a table as a sum, or 0."""
    rank = _partner_sum(game, total(table))
    return rank * (rank >= 1) * (rank <= RANKS)


@inline
def sweepers(game: Game, table: int) -> int:
    """The cards that could clear a table."""
    cards = of_rank(_partner_sum(game, total(table)))
    if game.asso_piglia_tutto and table and not table & ASSI:
        cards |= ASSI
    return cards


@inline
def may_open(game: Game, table: int) -> int:
    """Cards that, laid on a table, might leave one that can be cleared. No other card does."""
    if game.asso_piglia_tutto:
        return ALL
    return up_to(max((FIFTEEN if game.quindici else RANKS) - total(table), 0))


@inline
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
def is_sum(game: Game, table: int, move: int) -> bool:
    """Whether a move on a table takes several cards for what they add up to."""
    return count(taken_by(move)) > 1 and not _takes_all(game, table, card_of(move))


@inline
def is_scopa(game: Game, table: int, move: int, plays: int) -> bool:
    """Whether a move on a table, after so many plays, scores a scopa."""
    if (taken_by(move) != table) | (table == 0):
        return False
    if plays == deal_length(game) - 1 and not game.last_card_scopa:
        return False
    return game.asso_scopa or not _takes_all(game, table, card_of(move))
