"""The observation of one seat, and the full state for centralised critics."""

from scopa_env.engine.bits import (
    CARDS,
    COINS,
    NO_MOVE,
    RANKS,
    SEVENS,
    SUITS,
    Flags,
    Floats,
    card_of,
    count,
    holds,
    lowest,
    rank_of,
    spread,
    table_after,
    taken_by,
    without_lowest,
    won_by,
)
from scopa_env.engine.deal import seat_after, side_of
from scopa_env.engine.jit import inline, inner
from scopa_env.engine.knowledge import turn_order, unseen
from scopa_env.engine.layout import Layout, starts
from scopa_env.engine.moves import deal_length, first_move, is_scopa, next_move, sweepers
from scopa_env.engine.policies import move_worth
from scopa_env.engine.state import MAX_SEATS, NOBODY, Game
from scopa_env.engine.touches import touchable

LATEST = 3
_PLAY = Layout(rank=(RANKS, ""), suit=(SUITS, ""), taken=(RANKS, ""))

# Parts that the observation and the state share, in this order, as their ending.
_STANDING = {
    "order": (MAX_SEATS, "one-hot: the seat's turn in each round, the leader's first"),
    "last_taker": (2, "which side took last: own, other"),
    "scope": (2, "scope of this deal / 20: own side, other"),
    "pile_cards": (2, "cards taken / 40: own side, other"),
    "pile_coins": (2, "coins taken / 10: own side, other"),
    "progress": (2, "share of the deal played; cards in the pack / 40"),
    "score": (2, "points of finished deals / target, at most 2: own side, other"),
    "episode": (2, "1 in a match; target / 100"),
    "game": (3, "1 with four seats; cards in a fresh hand / 10; cards dealt to the table / 4"),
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
    wins_coins=(CARDS, "by touch: coins won / 2, at most 2"),
    wins_sevens=(CARDS, "by touch: sevens won / 2"),
    wins_scopa=(CARDS, "by touch: 1 for a scopa"),
    opens=(CARDS, "by touch: 0 if no unseen card could clear the table left, "
           "else (4 + their number) / 8"),
    latest=(
        LATEST * _PLAY.size,
        f"the last {LATEST} plays, newest first: one-hot rank (10), one-hot suit (4), "
        "cards taken by rank / 2 (10)",
    ),
    to_move=(1, "1 if it is this seat's turn"),
    **_STANDING,
)  # fmt: skip
STATE = Layout(
    hands=(MAX_SEATS * CARDS, "the hand of the seat to move, then of each later one in turn"),
    table=(CARDS, "the table"),
    piles=(2 * CARDS, "the pile of the side to move, then the other's"),
    touched=(CARDS, "the pending card and the table cards touched"),
    pack=(CARDS, "for a card in the pack, its place in the deck (from 1) / 40"),
    seat=(MAX_SEATS, "one-hot: the seat to move"),
    **_STANDING,
)
BOUND = 2.0
OBSERVATION_SIZE = OBSERVATION.size
STATE_SIZE = STATE.size

_AT = starts(OBSERVATION)
_STATE_AT = starts(STATE)
_PLAY_AT = starts(_PLAY)
_PLAY_SIZE = _PLAY.size
_STANDING_AT = starts(Layout(**_STANDING))


@inline
def clear(row: Floats, start: int, stop: int) -> None:
    part = row[start:stop]
    for place in range(len(part)):
        part[place] = 0


@inner
def _write_standing(game: Game, seat: int, row: Floats) -> None:
    at = _STANDING_AT
    row[at.order + turn_order(game, seat)] = 1
    if game.last_taker != NOBODY:
        row[at.last_taker + side_of(game.last_taker - seat)] = 1
    for step in range(2):
        side = side_of(seat + step)
        row[at.scope + step] = game.scope[side] * (1 / 20)
        row[at.pile_cards + step] = count(game.piles[side]) * (1 / CARDS)
        row[at.pile_coins + step] = count(game.piles[side] & COINS) * (1 / RANKS)
        row[at.score + step] = min(game.score[side] / game.target, BOUND)
    row[at.progress] = game.plays / deal_length(game)
    row[at.progress + 1] = (CARDS - game.dealt) * (1 / CARDS)
    row[at.episode] = game.match
    row[at.episode + 1] = game.target * (1 / 100)
    row[at.game] = game.seats == MAX_SEATS
    row[at.game + 1] = game.hand_size * (1 / 10)
    row[at.game + 2] = game.table_size * (1 / 4)
    row[at.rules] = game.napola
    row[at.rules + 1] = game.re_bello
    row[at.rules + 2] = game.asso_piglia_tutto
    row[at.rules + 3] = game.asso_scopa
    row[at.rules + 4] = game.quindici
    row[at.rules + 5] = game.fewest_cards
    row[at.rules + 6] = game.last_card_scopa
    row[at.rules + 7] = game.partial_primiera
    row[at.rules + 8] = game.redeal_kings


@inline
def _write_latest(game: Game, row: Floats) -> None:
    for age in range(min(LATEST, game.plays)):
        move = game.history[game.plays - 1 - age]
        start = _AT.latest + age * _PLAY_SIZE
        row[start + _PLAY_AT.rank + rank_of(card_of(move)) - 1] = 1
        row[start + _PLAY_AT.suit + card_of(move) // RANKS] = 1
        taken = taken_by(move)
        while taken:
            row[start + _PLAY_AT.taken + rank_of(lowest(taken)) - 1] += 0.5
            taken = without_lowest(taken)


@inline
def _write_outcome(game: Game, hidden: int, card: int, move: int, row: Floats) -> None:
    won = won_by(move)
    threats = count(sweepers(game, table_after(game.table, move)) & hidden)
    row[_AT.worth + card] = max(min(move_worth(move), 100), -100) * (1 / 50)
    row[_AT.wins_cards + card] = min(count(won), 8) * 0.25
    row[_AT.wins_coins + card] = min(count(won & COINS), 4) * 0.5
    row[_AT.wins_sevens + card] = count(won & SEVENS) * 0.5
    row[_AT.wins_scopa + card] = is_scopa(game, game.table, move, game.plays)
    row[_AT.opens + card] = (threats + 4 * (threats > 0)) * 0.125


@inner
def _best_move_holding(game: Game, card: int) -> int:
    """In mid-move, the remaining way of most worth that takes a table card."""
    best = NO_MOVE
    move = first_move(game)
    while move != NO_MOVE:
        if holds(taken_by(move), card) and (best == NO_MOVE or move_worth(move) > move_worth(best)):
            best = move
        move = next_move(game, move)
    return best


@inline
def _write_outcomes(game: Game, options: int, row: Floats) -> None:
    """What would follow each touch, by its way of most worth."""
    hidden = unseen(game, game.seat)
    move = NO_MOVE if game.touched else first_move(game)
    while options:
        card = lowest(options)
        options = without_lowest(options)
        best = _best_move_holding(game, card) if game.touched else move
        while move != NO_MOVE and card_of(move) == card:
            if move != best and move_worth(move) > move_worth(best):
                best = move
            move = next_move(game, move)
        _write_outcome(game, hidden, card, best, row)


@inner
def observe(game: Game, seat: int, row: Floats, mask: Flags) -> None:
    """Fill a seat's observation and action mask."""
    to_move = game.seat == seat and not game.over
    options = touchable(game) if to_move else 0
    spread(mask, 0, options)
    spread(row, _AT.hand, game.hands[seat])
    spread(row, _AT.table, game.table)
    spread(row, _AT.unseen, unseen(game, seat))
    for step in range(2):
        spread(row, _AT.piles + step * CARDS, game.piles[side_of(seat + step)])
    for step in range(MAX_SEATS):
        played = game.played[seat_after(game, seat, step)] if step < game.seats else 0
        spread(row, _AT.played + step * CARDS, played)
    spread(row, _AT.touched, game.touched if to_move else 0)
    clear(row, _AT.worth, OBSERVATION_SIZE)
    if to_move:
        _write_outcomes(game, options, row)
    _write_latest(game, row)
    row[_AT.to_move] = to_move
    _write_standing(game, seat, row[_AT.order :])


@inner
def write_state(game: Game, row: Floats) -> None:
    """Fill the full state, hidden cards included, relative to the seat to move."""
    at, seat = _STATE_AT, game.seat
    clear(row, 0, STATE_SIZE)
    for step in range(game.seats):
        spread(row, at.hands + step * CARDS, game.hands[seat_after(game, seat, step)])
    spread(row, at.table, game.table)
    for step in range(2):
        spread(row, at.piles + step * CARDS, game.piles[side_of(seat + step)])
    spread(row, at.touched, game.touched)
    for place in range(game.dealt, CARDS):
        row[at.pack + game.deck[place]] = (place + 1) / CARDS
    row[at.seat + seat] = 1
    _write_standing(game, seat, row[at.order :])
