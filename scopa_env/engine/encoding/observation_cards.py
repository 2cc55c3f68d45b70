"""The lean observation, `observation="cards"`: the plain facts as bytes, and no derived hint."""

import numpy as np

from scopa_env.arrays import Bytes, Flags
from scopa_env.engine.compiling.decorators import by_array_type, inline
from scopa_env.engine.compiling.intrinsics import field_copier, spreader
from scopa_env.engine.encoding import observation_v0
from scopa_env.engine.encoding.knowledge import turn_order
from scopa_env.engine.encoding.layout import Layout, starts
from scopa_env.engine.encoding.observation_v0 import OBSERVATION, write_planes
from scopa_env.engine.rules.record import MAX_SEATS, NOBODY, Game
from scopa_env.engine.rules.sizes import cards_in_pack, deal_length, side_of

MOST_SCORE = 255
CARDS_OBSERVATION = Layout(
    **OBSERVATION.parts("hand table unseen piles played touched to_move order last_taker"),
    scope=(2, "scope of this deal: own side, other"),
    progress=("plays pack", "plays left in the deal; cards in the pack"),
    score=(2, f"points of finished deals, at most {MOST_SCORE}: own side, other"),
    episode=("match target", "1 in a match; the target"),
    game=(
        "partners hand table",
        "1 with four seats; cards in a fresh hand; cards dealt to the table",
    ),
    **OBSERVATION.parts("rules"),
)
"""The layout of `observation="cards"`. Its first 400 entries are those of `OBSERVATION`."""
CARDS_OBSERVATION_VERSION = 1
"""The version of `observation="cards"`. It never changes: another layout gets another name."""
_AT = starts(CARDS_OBSERVATION)
# The parts from `to_move` to `last_taker` are written as the bits of one number.
_TURN_BIT, _TAKER_BIT = 1 << _AT.order - _AT.to_move, 1 << _AT.last_taker - _AT.to_move
_spread_flags = spreader(8)
_copy_rules = field_copier("napola", "redeal_kings")


@inline
def observe_cards(game: Game, seat: int, row: Bytes, mask: Flags) -> int:
    """Fill a seat's lean observation and its action mask. Returns the mask's cards."""
    options = write_planes(game, seat, row, mask)
    flags = int(game.seat == seat and not game.over) | _TURN_BIT << turn_order(game, seat)
    flags |= _TAKER_BIT * (game.last_taker != NOBODY) << side_of(game.last_taker - seat)
    _spread_flags(row, _AT.to_move, flags)
    for step in range(2):
        side = side_of(seat + step)
        row[_AT.scope + step] = game.scope[side]
        row[_AT.score + step] = min(game.score[side], MOST_SCORE)
    row[_AT.progress_plays] = deal_length(game) - game.plays
    row[_AT.progress_pack] = cards_in_pack(game)
    row[_AT.episode_match] = game.match
    row[_AT.episode_target] = game.target
    row[_AT.game_partners] = game.seats == MAX_SEATS
    row[_AT.game_hand] = game.hand_size
    row[_AT.game_table] = game.table_size
    _copy_rules(row[_AT.rules :], game)
    return options


# A row of floats gets the default observation, and a row of bytes the lean one.
observe = by_array_type(2, {np.float32: observation_v0.observe, np.uint8: observe_cards})
