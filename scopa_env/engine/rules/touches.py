"""A move entered card by card: first the card played, then what tells its ways apart."""

from scopa_env.engine.compiling.decorators import inline, inner
from scopa_env.engine.rules.bits import ALL, NO_MOVE, UNSURE, make_move, only
from scopa_env.engine.rules.captures import sole_way
from scopa_env.engine.rules.moves import next_touched_way, pending_card
from scopa_env.engine.rules.record import Game


@inner
def _telling_cards(game: Game) -> int:
    """The table cards that are in some of the remaining ways, but not in all."""
    card = pending_card(game)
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
    way = next_touched_way(game, played, 0)
    if way and next_touched_way(game, played, way):
        return NO_MOVE
    return make_move(played, way)


@inline
def touch(game: Game, card: int) -> int:
    """Touch a touchable card. Gives the move once only one is left, and NO_MOVE before that."""
    way = UNSURE if game.touched else sole_way(game, game.table, card)
    return _narrow(game, card) if way == UNSURE else make_move(card, way)
