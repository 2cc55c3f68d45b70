"""Where the hidden cards are: what the critic is shown, and what the belief head predicts."""

import numpy as np

from agents.search.beliefs import PACK, PLACES
from scopa_env.engine.compiling.arrays import Floats
from scopa_env.engine.compiling.decorators import inline, kernel
from scopa_env.engine.encoding.knowledge import unseen
from scopa_env.engine.encoding.planes import clear
from scopa_env.engine.rules.bits import CARDS, RANKS, lowest, rank_of, without_lowest
from scopa_env.engine.rules.record import Game, Games
from scopa_env.engine.rules.sizes import seat_after

# Hidden cards are told apart by rank, and by whether they are coins.
CLASSES = 2 * RANKS


@inline
def class_of(card: int) -> int:
    return rank_of(card) - 1 + (RANKS if card >= RANKS else 0)


CLASS_OF = np.array([class_of(card) for card in range(CARDS)])


@inline
def _tally(cards: int, row: Floats) -> None:
    while cards:
        row[class_of(lowest(cards))] += 1
        cards = without_lowest(cards)


@inline
def write_hidden_cards(game: Game, hidden: Floats) -> None:
    """[place, class]: how many such cards lie there, unseen by the seat to move."""
    for place in range(PLACES):
        clear(hidden[place], 0, CLASSES)
    pack = unseen(game, game.seat)
    for step in range(1, game.seats):
        hand = game.hands[seat_after(game, game.seat, step)]
        _tally(hand, hidden[step - 1])
        pack &= ~hand
    _tally(pack, hidden[PACK])


@kernel
def write_hidden(games: Games, hidden: Floats) -> None:
    for index in range(len(games)):
        write_hidden_cards(games[index], hidden[index])
