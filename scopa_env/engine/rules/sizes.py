"""How large a game is, and who sits where. Nothing else works these out.

Compiled code gives these functions a game's record, and Python gives them its `Rules`.
"""

from typing import Protocol, TypeVar

from scopa_env.arrays import Ints
from scopa_env.engine.compiling.decorators import inline
from scopa_env.engine.rules.record import Game

Seats = TypeVar("Seats", int, Ints)


class Sized(Protocol):
    @property
    def seats(self) -> int: ...
    @property
    def hand_size(self) -> int: ...
    @property
    def table_size(self) -> int: ...
    @property
    def _deck_size(self) -> int: ...
    @property
    def _deal_length(self) -> int: ...


@inline
def deck_size(game: Sized) -> int:
    """The cards that a game is played with. `CARDS` is only the room that arrays leave for them."""
    return game._deck_size


@inline
def deal_length(game: Sized) -> int:
    """The plays of one deal."""
    return game._deal_length


@inline
def never_dealt(game: Sized) -> int:
    """The cards that stay face down to the end."""
    return deck_size(game) - game.table_size - deal_length(game)


@inline
def round_length(game: Sized) -> int:
    """The plays from one dealing of hands to the next."""
    return game.seats * game.hand_size


@inline
def plays_made(game: Sized, face_up: int) -> int:
    """From the number of cards on the table and in the piles, where each card played has gone."""
    return face_up - game.table_size


@inline
def cards_dealt(game: Sized, plays: int) -> int:
    """The cards that have left the pack after so many plays. Empty hands are filled at once."""
    rounds = plays // round_length(game) + 1
    return game.table_size + min(rounds * round_length(game), deal_length(game))


@inline
def share_of_hands(game: Sized, dealt: int, plays: int, order: int) -> int:
    """One hand's part of the cards that are dealt and not played. `order` is 0 for the leader."""
    return (dealt - game.table_size - plays + order) // game.seats


def hand_after(game: Sized, plays: int, order: int) -> int:
    return share_of_hands(game, cards_dealt(game, plays), plays, order)


@inline
def cards_in_pack(game: Game) -> int:
    return deck_size(game) - game.dealt


@inline
def side_of(seat: Seats) -> Seats:
    """Even seats are side 0, and odd seats side 1."""
    return seat & 1


@inline
def seat_after(game: Sized, seat: int, steps: int) -> int:
    # There are two seats or four, so the mask is a modulo.
    return (seat + steps) & (game.seats - 1)
