"""One game as a flat record. Games live in plain arrays, so they copy and pickle."""

from typing import Annotated, Any, Protocol, TypeAlias, get_args, get_type_hints

import numpy as np

from scopa_env.engine.rules.bits import CARDS

CATEGORIES = ("cards", "coins", "settebello", "primiera", "scope", "napola", "re_bello")
"""The names of what scores points, in the order that arrays of points have."""
CATEGORY_COUNT = len(CATEGORIES)
SCOPE = CATEGORIES.index("scope")
MAX_SEATS = 4
NOBODY = -1
# A signal is a number from 1 to MAX_SIGNAL, or one of the other two.
MAX_SIGNAL = 2**31 - 1
NO_SIGNAL = 0  # The game was typed in, or the signal is the other side's.
BARRED_SIGNAL = -1  # The view stands for all episodes at once, as in an exact tree.

Flag = Annotated[bool, "?"]
Small = Annotated[int, "i1"]
Number = Annotated[int, "i8"]


class Game(Protocol):
    """The fields of the record. Sets of cards and moves are as in `bits`."""

    # What every move changes comes first, to fill few cache lines. `knowledge.forget_hidden` clears
    # the hands, the touches, the deck and its seeds, and the other side's signal.
    hands: Annotated[Any, "i8", MAX_SEATS]
    touched: Number  # in mid-move, the card played and the table cards touched since
    table: Number
    seat: Number
    plays: Number  # the moves made in this deal
    piles: Annotated[Any, "i8", 2]
    played: Annotated[Any, "i8", MAX_SEATS]  # the cards of the recorded plays
    last_taker: Number

    # The rules, as in `Rules`. The flags are in the order of the observations' part `rules`.
    target: Annotated[int, "i2"]
    seats: Small
    hand_size: Small
    table_size: Small
    _deck_size: Small  # These two follow from the rules. Read them through `sizes`.
    _deal_length: Small
    napola: Flag
    re_bello: Flag
    asso_piglia_tutto: Flag
    asso_scopa: Flag
    quindici: Flag
    fewest_cards: Flag
    last_card_scopa: Flag
    partial_primiera: Flag
    redeal_kings: Flag

    # The episode.
    over: Flag
    match: Flag
    reward_wins: Flag
    # These two fill a gap here, since a longer record is slower.
    domain: Small  # of the seed below
    dealt: Annotated[int, "i4"]  # the cards that have left the pack
    score: Annotated[Any, "i8", 2]  # from finished deals
    points: Annotated[Any, "i4", (2, CATEGORY_COUNT)]  # the running deal's scope included

    # The rest of the deal.
    pack: Number  # the rule: every card of the game
    scope: Annotated[Any, "i8", 2]
    leader: Number
    history: Annotated[Any, "i8", CARDS]  # by ply, from `deal.first_recorded` on
    opening: Number  # the table before the first recorded play

    # The deck, and what it follows from.
    deck: Annotated[Any, "i1", CARDS]  # as far as `deck_size`
    seed: Number
    stream: Number
    episode: Number
    deal: Number

    # Each side's random number for the whole episode, by which a mixture draws its member.
    signals: Annotated[Any, "i4", 2]


GAME = np.dtype(
    [
        (name, *get_args(hint)[1:])
        for name, hint in get_type_hints(Game, include_extras=True).items()
    ],
    align=True,
)
# An array of GAME records. NumPy's types cannot say that its items have the fields of `Game`.
Games: TypeAlias = Any
