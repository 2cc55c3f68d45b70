"""What each seat's plays suggest about the hand that it holds now."""

from scopa_env.engine.compiling.arrays import Ints
from scopa_env.engine.compiling.decorators import inner
from scopa_env.engine.rules.bits import (
    card_of,
    in_every_suit,
    only,
    ranks_in,
    table_before,
    taken_by,
)
from scopa_env.engine.rules.captures import sweepers, takers
from scopa_env.engine.rules.deal import first_recorded
from scopa_env.engine.rules.record import MAX_SEATS, Game
from scopa_env.engine.rules.sizes import round_length, seat_after

# Each kind of evidence is a set of cards.
LAID = 0  # those that the seat laid down
CAPTURED_WITH = 1  # those that it captured with
PASSED_CAPTURE = 2  # those that could have captured when it laid a card down
PASSED_SCOPA = 3  # those that could have cleared a table that it did not clear
OFFERED_SCOPA = 4  # those that could have cleared a table that it left
PASSED_RANK = 5  # those of a rank that lay on the table and that it left there
KINDS = 6


@inner
def gather_evidence(game: Game, evidence: Ints) -> None:
    """Fill `evidence[step, kind]` for the seat so many steps after the one to move.

    Only plays since the latest hands were dealt say anything about those hands.
    """
    for step in range(MAX_SEATS):
        for kind in range(KINDS):
            evidence[step, kind] = 0
    first = max(game.dealt - game.table_size - round_length(game), first_recorded(game))
    left = game.table
    for index in range(game.plays - 1, first - 1, -1):
        move = game.history[index]
        found = table_before(left, move)
        step = seat_after(game, index, -game.plays)
        if taken_by(move):
            evidence[step, CAPTURED_WITH] |= only(card_of(move))
        else:
            evidence[step, LAID] |= only(card_of(move))
            evidence[step, PASSED_CAPTURE] |= takers(game, found)
        if left:
            evidence[step, PASSED_SCOPA] |= sweepers(game, found)
            evidence[step, OFFERED_SCOPA] |= sweepers(game, left)
            evidence[step, PASSED_RANK] |= in_every_suit(ranks_in(found & left))
        left = found
