"""The deal's plays in order, for networks that read the history instead of a summary of it."""

from scopa_env.arrays import Floats, Ints, Observations
from scopa_env.engine.compiling.decorators import kernel
from scopa_env.engine.encoding.features_v1 import write_ranks
from scopa_env.engine.encoding.layout import Layout, clear, spread, starts
from scopa_env.engine.rules.bits import (
    CARDS,
    COINS,
    RANKS,
    card_of,
    count,
    holds,
    only,
    rank_of,
    table_after,
    table_before,
    taken_by,
)
from scopa_env.engine.rules.captures import is_scopa
from scopa_env.engine.rules.deal import first_recorded, recorded_plays
from scopa_env.engine.rules.record import MAX_SEATS, Games
from scopa_env.engine.rules.sizes import round_length, seat_after

HISTORY = Layout(
    card=(CARDS, "one-hot: the card played"),
    taken=(CARDS, "the cards that it took"),
    seat=(MAX_SEATS, "one-hot: who played it, this seat first, then each later one in turn"),
    scopa=(1, "1 for a scopa"),
)
"""The layout of one play. With `history=True`, an observation ends with 40 of these."""
_HISTORY_AT = starts(HISTORY)
_PLAY_SIZE = HISTORY.size


@kernel
def append_histories(games: Games, seats: Ints, rows: Observations) -> None:
    """Fill the end of each observation: one slot a play, the oldest first."""
    first_slot = rows.shape[1] - CARDS * _PLAY_SIZE
    for index in range(len(games)):
        game, row = games[index], rows[index]
        clear(row, first_slot, len(row))
        table, player = game.opening, seat_after(game, game.leader, -seats[index])
        for ply in range(first_recorded(game), game.plays):
            move, start = game.history[ply], first_slot + ply * _PLAY_SIZE
            spread(row, start + _HISTORY_AT.card, only(card_of(move)))
            spread(row, start + _HISTORY_AT.taken, taken_by(move))
            row[start + _HISTORY_AT.seat + seat_after(game, player, ply)] = 1
            row[start + _HISTORY_AT.scopa] = is_scopa(game, table, move, ply)
            table = table_after(table, move)


PLAY = Layout(
    seat=(MAX_SEATS, "one-hot: who played, this seat first, then each later one in turn"),
    rank=(RANKS, "one-hot: the rank played"),
    taken=(RANKS, "the cards that it took: copies of each rank"),
    left=(RANKS, "the table that it left: copies of each rank"),
    facts=(
        "coin coins scopa round",
        "the card is a coin; coins taken; scopa; it was played from the hands now held",
    ),
)
_PLAY_AT = starts(PLAY)


@kernel
def list_plays(games: Games, rows: Floats) -> None:
    """Fill `rows[game, age]`, which hold zeros, with the newest play first."""
    for index in range(len(games)):
        game, left = games[index], games[index].table
        for age in range(recorded_plays(game)):
            ply = game.plays - 1 - age
            move, row = game.history[ply], rows[index, age]
            found = table_before(left, move)
            row[_PLAY_AT.seat + seat_after(game, ply, -game.plays)] = 1
            row[_PLAY_AT.rank + rank_of(card_of(move)) - 1] = 1
            write_ranks(row, _PLAY_AT.taken, taken_by(move), 1.0)
            write_ranks(row, _PLAY_AT.left, left, 1.0)
            row[_PLAY_AT.facts_coin] = holds(COINS, card_of(move))
            row[_PLAY_AT.facts_coins] = count(taken_by(move) & COINS)
            row[_PLAY_AT.facts_scopa] = is_scopa(game, found, move, ply)
            row[_PLAY_AT.facts_round] = age < game.plays % round_length(game)
            left = found
