"""A row of plain facts for each card, for networks that do without hand-made features."""

from scopa_env.arrays import Floats, Ints
from scopa_env.engine.compiling.decorators import kernel
from scopa_env.engine.encoding.knowledge import unseen
from scopa_env.engine.encoding.layout import Layout, starts
from scopa_env.engine.rules.bits import CARDS, card_of, holds
from scopa_env.engine.rules.deal import first_recorded
from scopa_env.engine.rules.record import MAX_SEATS, Games
from scopa_env.engine.rules.sizes import seat_after, side_of

CARD_FACTS = Layout(
    place=(
        "hand table own_pile other_pile unseen",
        "one-hot: in this seat's hand, on the table, in its side's pile, in the other pile, unseen",
    ),
    played_by=(MAX_SEATS, "one-hot: who played it, this seat first, then each later one in turn"),
    played_at=(1, "its play's number in the deal (from 1) / 40, or 0"),
)
"""The layout of one card's row in `Views.card_facts()` and in the network input `cards`."""
_AT = starts(CARD_FACTS)


@kernel
def write_card_facts(games: Games, seats: Ints, rows: Floats) -> None:
    """Fill `rows[game, card]`, which hold zeros."""
    for index in range(len(games)):
        game, seat = games[index], seats[index]
        own, other = game.piles[side_of(seat)], game.piles[1 - side_of(seat)]
        places = game.hands[seat], game.table, own, other, unseen(game, seat)
        for card in range(CARDS):
            for place in range(len(places)):
                rows[index, card, _AT.place + place] = holds(places[place], card)
        for ply in range(first_recorded(game), game.plays):
            row = rows[index, card_of(game.history[ply])]
            row[_AT.played_by + seat_after(game, game.leader - seat, ply)] = 1
            row[_AT.played_at] = (ply + 1) / CARDS
