"""The legal moves.

Moves are walked, not listed, so nothing limits their number:

    move = first_move(game)
    while move != NO_MOVE:
        ...
        move = next_move(game, move)

They come by the id of the card played, then by the sorted ids taken.
"""

from scopa_env.engine.compiling.decorators import inline, inner
from scopa_env.engine.rules.bits import (
    ALL,
    NO_MOVE,
    UNSURE,
    above,
    card_of,
    lowest,
    make_move,
    only,
    taken_by,
    without_lowest,
)
from scopa_env.engine.rules.captures import next_way, plain_choice, search_way, sole_way, takers
from scopa_env.engine.rules.record import Game


@inline
def next_touched_way(game: Game, card: int, previous: int) -> int:
    """Like `search_way` on the game's table, among the ways that hold every card touched."""
    wanted = game.touched & game.table
    way = search_way(game, game.table, card, previous)
    while way and wanted & ~way:
        way = search_way(game, game.table, card, way)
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
    if sole_way(game, game.table, card) == UNSURE and taken:
        way = search_way(game, game.table, card, taken)
        if way:
            return make_move(card, way)
    rest = above(game.hands[game.seat], card)
    if not rest:
        return NO_MOVE
    card = lowest(rest)
    return make_move(card, next_way(game, game.table, card, 0))


@inner
def one_move_a_card(game: Game) -> bool:
    """Whether it is plain that no card has a choice, so that the hand lists the moves."""
    cards = game.hands[game.seat] & takers(game, game.table)
    while cards:
        if sole_way(game, game.table, lowest(cards)) == UNSURE:
            return False
        cards = without_lowest(cards)
    return not game.touched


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


@inner
def _telling_cards(game: Game) -> int:
    """The table cards that are in some of the remaining ways, but not in all."""
    card = pending_card(game)
    telling = plain_choice(game, game.table, card)
    if telling and game.touched == only(card):
        return telling
    in_some, in_all = 0, ALL
    way = next_touched_way(game, card, 0)
    while way:
        in_some |= way
        in_all &= way
        way = next_touched_way(game, card, way)
    return in_some & ~in_all


@inline
def touchable(game: Game) -> int:
    """The cards that the seat to move may touch."""
    return _telling_cards(game) if game.touched else game.hands[game.seat]


@inner
def _narrow(game: Game, card: int) -> int:
    game.touched |= only(card)
    played = pending_card(game)
    if played == card and plain_choice(game, game.table, card):
        return NO_MOVE
    way = next_touched_way(game, played, 0)
    if way and next_touched_way(game, played, way):
        return NO_MOVE
    return make_move(played, way)


@inline
def touch(game: Game, card: int) -> int:
    """Touch a touchable card. Returns the move once only one is left, and NO_MOVE before that."""
    way = UNSURE if game.touched else sole_way(game, game.table, card)
    return _narrow(game, card) if way == UNSURE else make_move(card, way)
