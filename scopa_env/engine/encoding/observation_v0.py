"""Environment version 0: a seat's observation, and the full state for centralised critics."""

import numpy as np

from scopa_env.arrays import Flags, Floats, Observations
from scopa_env.engine.compiling.decorators import inline, inner
from scopa_env.engine.compiling.intrinsics import spreader
from scopa_env.engine.encoding.knowledge import turn_order, unseen
from scopa_env.engine.encoding.layout import Layout, clear, spread, spread_values, starts
from scopa_env.engine.encoding.worth import CARD_WORTH, move_worth, worth
from scopa_env.engine.rules.bits import (
    CARDS,
    COINS,
    RANKS,
    SUITS,
    UNSURE,
    card_of,
    count,
    holds,
    lowest,
    make_move,
    only,
    rank_of,
    ranks_in,
    suit_of,
    taken_by,
    without_lowest,
    won_by,
)
from scopa_env.engine.rules.captures import is_scopa, may_open, sole_way, sweepers, takers
from scopa_env.engine.rules.deal import recorded_plays
from scopa_env.engine.rules.moves import next_touched_way, pending_card, touchable
from scopa_env.engine.rules.record import MAX_SEATS, NOBODY, Game
from scopa_env.engine.rules.sizes import cards_in_pack, deal_length, deck_size, seat_after, side_of

LATEST = 3
_PLAY = Layout(rank=(RANKS, ""), suit=(SUITS, ""), taken=(RANKS, ""))

# Parts that the observation and the state share, in this order, as their ending.
_STANDING: dict[str, tuple[int | str, str]] = {
    "order": (MAX_SEATS, "one-hot: the seat's turn in each round, the leader's first"),
    "last_taker": (2, "which side took last: own, other"),
    "scope": (2, "scope of this deal / 20: own side, other"),
    "pile_cards": (2, "cards taken / 40: own side, other"),
    "pile_coins": (2, "coins taken / 10: own side, other"),
    "progress": ("plays pack", "plays left in the deal / 40; cards in the pack / 40"),
    "score": (2, "points of finished deals / target, at most 2: own side, other"),
    "episode": ("match target", "1 in a match; target / 100"),
    "game": (
        "partners hand table",
        "1 with four seats; cards in a fresh hand / 10; cards dealt to the table / 4",
    ),
    "rules": (
        9,
        "flags: `napola`, `re_bello`, `asso_piglia_tutto`, `asso_scopa`, `quindici`, "
        "`fewest_cards`, `last_card_scopa`, `partial_primiera`, `redeal_kings`",
    ),
}
OBSERVATION = Layout(
    hand=(CARDS, "the seat's hand, a pending card included"),
    table=(CARDS, "the table"),
    unseen=(CARDS, "the cards in other hands and in the pack"),
    piles=(2 * CARDS, "the own side's pile, then the other's"),
    played=(MAX_SEATS * CARDS, "the cards played by this seat, then by each later one in turn"),
    touched=(CARDS, "in this seat's mid-move: the pending card and the table cards touched"),
    worth=(CARDS, "by touch: `greedy`'s worth of the capture, or minus that of the card laid, "
           "/ 50, within ±2"),
    wins_cards=(CARDS, "by touch: cards won / 4, at most 2"),
    wins_scopa=(CARDS, "by touch: 1 for a scopa"),
    opens=(CARDS, "by touch: 0 if no unseen card could clear the table left, "
           "else (4 + their number) / 8"),
    latest=(
        LATEST * _PLAY.size,
        f"the last {LATEST} plays, newest first: one-hot rank (10), one-hot suit (4), "
        "ranks taken (10)",
    ),
    to_move=(1, "1 if it is this seat's turn"),
    **_STANDING,
)  # fmt: skip
"""The layout of an observation: `vector[OBSERVATION["hand"]]` is the seat's hand."""
STATE = Layout(
    hands=(MAX_SEATS * CARDS, "the hand of the seat to move, then of each later one in turn"),
    table=(CARDS, "the table"),
    piles=(2 * CARDS, "the pile of the side to move, then the other's"),
    touched=(CARDS, "the pending card and the table cards touched"),
    pack=(CARDS, "for a card in the pack, its place in the deck (from 1) / 40"),
    seat=(MAX_SEATS, "one-hot: the seat to move"),
    **_STANDING,
)
"""The layout of `state()`, which holds the hidden cards too."""
BOUND = 2.0
OBSERVATION_SIZE = OBSERVATION.size
STATE_SIZE = STATE.size

_AT = starts(OBSERVATION)
_STATE_AT = starts(STATE)
_PLAY_AT = starts(_PLAY)
_PLAY_SIZE = _PLAY.size
_spread_play = spreader(_PLAY.size)
_LAID_WORTH = (-np.minimum(CARD_WORTH.ravel(), 100) / 50).astype(np.float32)
_OPENS = np.array([0, *range(5, 13)], np.float32) / 8
_STANDING_AT = starts(Layout(**_STANDING))


@inline
def _write_standing(game: Game, seat: int, row: Floats) -> None:
    at = _STANDING_AT
    row[at.order + turn_order(game, seat)] = 1
    if game.last_taker != NOBODY:
        row[at.last_taker + side_of(game.last_taker - seat)] = 1
    for step in range(2):
        side = side_of(seat + step)
        row[at.scope + step] = _scaled(game.scope[side], 1 / 20)
        row[at.pile_cards + step] = _scaled(count(game.piles[side]), 1 / CARDS)
        row[at.pile_coins + step] = _scaled(count(game.piles[side] & COINS), 1 / RANKS)
        if game.score[side]:
            row[at.score + step] = min(game.score[side] / game.target, BOUND)
    row[at.progress_plays] = _scaled(deal_length(game) - game.plays, 1 / CARDS)
    row[at.progress_pack] = _scaled(cards_in_pack(game), 1 / CARDS)
    row[at.episode_match] = game.match
    row[at.episode_target] = _scaled(game.target, 1 / 100)
    row[at.game_partners] = game.seats == MAX_SEATS
    row[at.game_hand] = _scaled(game.hand_size, 1 / 10)
    row[at.game_table] = _scaled(game.table_size, 1 / 4)
    for index, rule in enumerate(
        (
            game.napola,
            game.re_bello,
            game.asso_piglia_tutto,
            game.asso_scopa,
            game.quindici,
            game.fewest_cards,
            game.last_card_scopa,
            game.partial_primiera,
            game.redeal_kings,
        )
    ):
        if rule:
            row[at.rules + index] = 1


@inline
def _write_latest(game: Game, row: Floats) -> None:
    for age in range(min(LATEST, recorded_plays(game))):
        move = game.history[game.plays - 1 - age]
        flags = only(_PLAY_AT.rank + rank_of(card_of(move)) - 1)
        flags |= only(_PLAY_AT.suit + suit_of(card_of(move)))
        flags |= ranks_in(taken_by(move)) << _PLAY_AT.taken
        _spread_play(row, _AT.latest + age * _PLAY_SIZE, flags)


@inline
def _scaled(number: int, scale: float) -> np.float32:
    return np.float32(number) * np.float32(scale)


@inner
def _best_move_after_touching(game: Game, card: int) -> int:
    """Of the moves that a touch leaves, the one of most worth."""
    played = pending_card(game) if game.touched else card
    best, way = make_move(played, 0), next_touched_way(game, played, 0)
    while way:
        move = make_move(played, way)
        if holds(won_by(move), card) and move_worth(move) > move_worth(best):
            best = move
        way = next_touched_way(game, played, way)
    return best


@inline
def _write_outcomes(game: Game, options: int, row: Floats) -> None:
    """What would follow each touch. Cards that only lie down are quicker, so they go apart."""
    table, hidden = game.table, unseen(game, game.seat)
    capturing = options if game.touched else options & takers(game, table)
    laid = options & ~capturing
    spread_values(row, _AT.worth, laid, _LAID_WORTH)
    opening = laid & may_open(game, table)
    while opening:
        card = lowest(opening)
        opening = without_lowest(opening)
        row[_AT.opens + card] = _OPENS[count(sweepers(game, table | only(card)) & hidden)]
    while capturing:
        card = lowest(capturing)
        capturing = without_lowest(capturing)
        way = UNSURE if game.touched else sole_way(game, table, card)
        move = _best_move_after_touching(game, card) if way == UNSURE else make_move(card, way)
        taken = taken_by(move)
        row[_AT.worth + card] = _scaled(min(worth(taken | only(card_of(move))), 100), 1 / 50)
        row[_AT.wins_cards + card] = _scaled(min(count(taken) + 1, 8), 1 / 4)
        row[_AT.opens + card] = _OPENS[count(sweepers(game, table ^ taken) & hidden)]
        if is_scopa(game, table, move, game.plays):
            row[_AT.wins_scopa + card] = 1


@inline
def _played(game: Game, seat: int, step: int) -> int:
    """The cards played by the seat so many steps after this one, if there is such a seat."""
    return game.played[seat_after(game, seat, step)] if step < game.seats else 0


@inline
def write_planes(game: Game, seat: int, row: Observations, mask: Flags) -> int:
    """Fill the action mask, and the parts from `hand` to `touched`. Returns the mask's cards."""
    to_move = game.seat == seat and not game.over
    options = touchable(game) if to_move else 0
    planes = (
        game.hands[seat],
        game.table,
        unseen(game, seat),
        game.piles[side_of(seat)],
        game.piles[side_of(seat + 1)],
        _played(game, seat, 0),
        _played(game, seat, 1),
        _played(game, seat, 2),
        _played(game, seat, 3),
        game.touched if to_move else 0,
    )
    spread(row, _AT.hand, planes)
    spread(mask, 0, options)
    return options


@inline
def observe(game: Game, seat: int, row: Floats, mask: Flags) -> int:
    """Fill a seat's observation and action mask. Returns the mask's cards."""
    options = write_planes(game, seat, row, mask)
    clear(row, _AT.wins_cards, OBSERVATION_SIZE)
    _write_outcomes(game, options, row)
    _write_latest(game, row)
    row[_AT.to_move] = game.seat == seat and not game.over
    _write_standing(game, seat, row[_AT.order :])
    return options


@inner
def write_state(game: Game, seat: int, row: Floats) -> None:
    """Fill the full state, hidden cards included, as if this seat were to move."""
    at = _STATE_AT
    clear(row, 0, STATE_SIZE)
    for step in range(game.seats):
        spread(row, at.hands + step * CARDS, game.hands[seat_after(game, seat, step)])
    spread(row, at.table, game.table)
    for step in range(2):
        spread(row, at.piles + step * CARDS, game.piles[side_of(seat + step)])
    spread(row, at.touched, game.touched)
    for place in range(game.dealt, deck_size(game)):
        row[at.pack + game.deck[place]] = (place + 1) / CARDS
    row[at.seat + seat] = 1
    _write_standing(game, seat, row[at.order :])
