"""The deal's public history in order, for models that remember for themselves."""

from scopa_env.engine.compiling.arrays import Floats, Ints
from scopa_env.engine.compiling.decorators import kernel
from scopa_env.engine.encoding.layout import Layout, starts
from scopa_env.engine.encoding.observation_v0 import OBSERVATION_SIZE
from scopa_env.engine.encoding.planes import clear, spread
from scopa_env.engine.rules.bits import CARDS, card_of, only, table_after, taken_by
from scopa_env.engine.rules.captures import is_scopa
from scopa_env.engine.rules.deal import first_recorded
from scopa_env.engine.rules.record import MAX_SEATS, Games
from scopa_env.engine.rules.sizes import seat_after

HISTORY = Layout(
    card=(CARDS, "one-hot: the card played"),
    taken=(CARDS, "the cards that it took"),
    seat=(MAX_SEATS, "one-hot: who played it, this seat first, then each later one in turn"),
    scopa=(1, "1 for a scopa"),
)
_AT = starts(HISTORY)
_PLAY_SIZE = HISTORY.size


def observation_size(history: bool) -> int:
    return OBSERVATION_SIZE + (CARDS * HISTORY.size if history else 0)


@kernel
def append_histories(games: Games, seats: Ints, rows: Floats) -> None:
    """Fill what follows the usual observation in each row: one slot a play, the oldest first."""
    for index in range(len(games)):
        game, row = games[index], rows[index]
        clear(row, OBSERVATION_SIZE, len(row))
        table, player = game.opening, seat_after(game, game.leader, -seats[index])
        for ply in range(first_recorded(game), game.plays):
            move, start = game.history[ply], OBSERVATION_SIZE + ply * _PLAY_SIZE
            spread(row, start + _AT.card, only(card_of(move)))
            spread(row, start + _AT.taken, taken_by(move))
            row[start + _AT.seat + seat_after(game, player, ply)] = 1
            row[start + _AT.scopa] = is_scopa(game, table, move, ply)
            table = table_after(table, move)
