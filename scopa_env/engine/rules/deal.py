"""One deal, from the first hands to the last card."""

from scopa_env.engine.compiling.decorators import inline, inner
from scopa_env.engine.compiling.intrinsics import if_any
from scopa_env.engine.rules.bits import CARDS, card_of, count, only, table_after, won_by
from scopa_env.engine.rules.captures import is_scopa
from scopa_env.engine.rules.record import MAX_SEATS, NOBODY, Game
from scopa_env.engine.rules.sizes import deal_length, seat_after, side_of


@inner
def _draw(game: Game, number: int) -> int:
    cards = 0
    for place in range(game.dealt, game.dealt + number):
        cards |= only(game.deck[place])
    game.dealt += number
    return cards


@inner
def _deal_hands(game: Game) -> None:
    for step in range(game.seats):
        game.hands[seat_after(game, game.leader, step)] = _draw(game, game.hand_size)


@inner
def start_deal(game: Game) -> None:
    """Deal from the front of `game.deck`."""
    game.leader = game.seat = seat_after(game, 0, game.deal)
    game.plays = game.dealt = game.touched = 0
    game.last_taker = NOBODY
    for seat in range(MAX_SEATS):
        game.played[seat] = 0
    for side in range(2):
        game.piles[side] = game.scope[side] = 0
    for index in range(CARDS):
        game.history[index] = 0
    _deal_hands(game)
    game.table = game.opening = _draw(game, game.table_size)


@inline
def deal_is_over(game: Game) -> bool:
    return game.plays == deal_length(game)


@inline
def recorded_plays(game: Game) -> int:
    """All of the deal's plays, unless it was set up from its cards: then those made since."""
    return count(game.played[0] | game.played[1] | game.played[2] | game.played[3])


@inline
def first_recorded(game: Game) -> int:
    return game.plays - recorded_plays(game)


@inline
def heir(game: Game) -> int:
    """The seat that gets what is left after the last card: the last taker, or else the dealer."""
    return seat_after(game, game.leader, -1) if game.last_taker == NOBODY else game.last_taker


@inline
def clear_table(game: Game) -> None:
    game.piles[side_of(heir(game))] |= game.table
    game.table = 0


@inline
def play(game: Game, move: int) -> bool:
    """Make a legal move, and say whether it scored a scopa."""
    seat, card = game.seat, only(card_of(move))
    scopa = is_scopa(game, game.table, move, game.plays)
    won = won_by(move)
    game.hands[seat] &= ~card
    game.played[seat] |= card
    game.table = table_after(game.table, move)
    game.piles[side_of(seat)] |= won
    if scopa:
        game.scope[side_of(seat)] += 1
    game.last_taker = if_any(won, seat, game.last_taker)
    game.history[game.plays] = move
    game.plays += 1
    game.touched = 0
    game.seat = seat_after(game, seat, 1)
    if deal_is_over(game):
        clear_table(game)
    elif game.plays + game.table_size == game.dealt:
        _deal_hands(game)
    return scopa
