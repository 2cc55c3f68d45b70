"""The compiled loops over arrays of games that Python calls. Callers check the arguments."""

import numpy as np

from scopa_env.arrays import Bools, Doubles, Flags, Floats, Ints, Observations, Points
from scopa_env.engine.compiling.decorators import allocating_kernel, brief_kernel, inline, kernel
from scopa_env.engine.compiling.intrinsics import field_copier, prefetch
from scopa_env.engine.encoding.knowledge import deal_hidden, forget_hidden, unseen
from scopa_env.engine.encoding.observation_cards import observe
from scopa_env.engine.encoding.observation_v0 import write_state
from scopa_env.engine.policies import greedy_move
from scopa_env.engine.rules import episode
from scopa_env.engine.rules.bits import CARDS, NO_MOVE, holds, only, table_after
from scopa_env.engine.rules.captures import is_scopa, takers
from scopa_env.engine.rules.deal import clear_table, first_recorded, start_deal
from scopa_env.engine.rules.moves import (
    count_moves,
    first_move,
    index_of,
    next_move,
    nth_move,
    touch,
    touchable,
)
from scopa_env.engine.rules.randomness import SIGNAL_DOMAIN, below, deal_key, fold, shuffle_deck
from scopa_env.engine.rules.record import Game, Games
from scopa_env.engine.rules.scoring import margin, primiera

ILLEGAL = 1 << 30
# More games than this do not fit a core's cache. A step then asks for the bytes that it will need
# a few games later: the whole record, and as much as a lean observation takes.
_FIT_THE_CACHE, _AHEAD, _RECORD_BYTES, _ROW_BYTES = 2048, 8, 640, 448
_copy_points = field_copier("points", "points")


@kernel
def start_next_episodes(games: Games) -> None:
    for index in range(len(games)):
        episode.start_next_episode(games[index])


@kernel
def deal_given_decks(games: Games) -> None:
    """Start the current deal afresh from each game's `deck`."""
    for index in range(len(games)):
        start_deal(games[index])


@inline
def _among(cards: int, action: int) -> bool:
    return (action >= 0) & (action < CARDS) & holds(cards, action & 63)


@inline
def may_touch(game: Game, card: int) -> bool:
    return _among(touchable(game), card)


@brief_kernel
def touch_one(games: Games, card: int) -> tuple[int, int, int]:
    """Touch a card. Returns side 0's reward or ILLEGAL, the seat to move or -1 at the end, and a
    mark that changes whenever the points of a running episode do."""
    game = games[0]
    if not may_touch(game, card):
        return ILLEGAL, 0, 0
    move = touch(game, card)
    reward = episode.step(game, move)
    mark = game.deal * CARDS + game.scope[0] + game.scope[1]
    return reward, -1 if game.over else game.seat, mark


@brief_kernel
def observe_one(games: Games, seat: int, row: Observations, mask: Flags) -> None:
    observe(games[0], seat, row, mask)


@kernel
def touchable_cards(games: Games) -> int:
    return touchable(games[0])


@kernel
def stand_in_touch(games: Games) -> int:
    return episode.stand_in_touch(games[0])


@kernel
def first_illegal_touch(games: Games, cards: Ints) -> int:
    for index in range(len(games)):
        if not games[index].over and not may_touch(games[index], cards[index]):
            return index
    return -1


@kernel
def list_touchable(games: Games, allowed: Ints) -> None:
    for index in range(len(games)):
        allowed[index] = touchable(games[index])


@brief_kernel
def all_allowed(allowed: Ints, cards: Ints) -> bool:
    """Whether each card is in its game's set. It reads no record, and so is quick."""
    found = True
    for index in range(len(cards)):
        found &= _among(allowed[index], cards[index])
    return found


@kernel
def find_moves(games: Games, choices: Ints, moves: Ints) -> int:
    """Look up each game's move by its index. Returns the first game without one, or -1."""
    for index in range(len(games)):
        moves[index] = nth_move(games[index], choices[index])
        if moves[index] == NO_MOVE:
            return index
    return -1


@kernel
def step_all(
    whole_moves: bool,
    games: Games,
    allowed: Ints,
    actions: Ints,
    observations: Observations,
    masks: Flags,
    seats: Ints,
    rewards: Floats,
    done: Bools,
    points: Points,
    illegal: Bools,
) -> None:
    """Make a touch or a move in every game, restart those that end, and observe.

    `allowed` holds each game's touchable cards, before and afterwards.
    """
    for index in range(len(games)):
        if len(games) > _FIT_THE_CACHE:
            prefetch(games, index + _AHEAD, _RECORD_BYTES)
            prefetch(observations, index + _AHEAD, _ROW_BYTES)
        game, action = games[index], actions[index]
        illegal[index] = not whole_moves and not _among(allowed[index], action)
        if illegal[index]:
            action = episode.stand_in_touch(game)
        move = action if whole_moves else touch(game, action)
        reward = episode.step(game, move)
        # With two seats, the second line writes the same two again. A loop would be slower.
        rewards[index, 0], rewards[index, 1] = reward, -reward
        rewards[index, game.seats - 2], rewards[index, game.seats - 1] = reward, -reward
        _copy_points(points[index], game)
        done[index] = game.over
        if game.over:
            episode.start_next_episode(game)
        seats[index] = game.seat
        allowed[index] = observe(game, game.seat, observations[index], masks[index])


@kernel
def write_states(games: Games, seats: Ints, rows: Floats) -> None:
    for index in range(len(games)):
        write_state(games[index], seats[index], rows[index])


@kernel
def play_moves(games: Games, moves: Ints) -> None:
    """Make a legal move in every game. A finished deal is scored and stays as it ended."""
    for index in range(len(games)):
        episode.play_and_score(games[index], moves[index])


@kernel
def finish_deals(games: Games) -> None:
    """Clear the table and score, in games that were set up after their last card."""
    for index in range(len(games)):
        clear_table(games[index])
        episode.settle(games[index])


@allocating_kernel
def margins(games: Games) -> Ints:
    """Side 0's in each deal, as if it ended now."""
    found = np.empty(len(games), np.int64)
    for index in range(len(games)):
        found[index] = margin(games[index], 0)
    return found


@kernel
def primiera_totals(games: Games) -> tuple[int, int]:
    game = games[0]
    return primiera(game, game.piles[0]), primiera(game, game.piles[1])


@kernel
def will_take_again(games: Games) -> bool:
    """Whether a card still to be played takes from the table, or two of them take each other."""
    game = games[0]
    rest = game.pack & ~(game.table | game.piles[0] | game.piles[1])
    for card in range(CARDS):
        for other in range(card):
            pair = holds(takers(game, only(card)), other) and holds(takers(game, only(other)), card)
            if pair and holds(rest, card) and holds(rest, other):
                return True
    return bool(takers(game, game.table) & rest)


@allocating_kernel
def move_offsets(games: Games) -> Ints:
    """Where each game's moves start in one long list, and at last the list's length."""
    offsets = np.zeros(len(games) + 1, np.int64)
    for index in range(len(games)):
        offsets[index + 1] = offsets[index] + count_moves(games[index])
    return offsets


@kernel
def list_moves(games: Games, offsets: Ints, moves: Ints) -> None:
    for index in range(len(games)):
        move = first_move(games[index])
        for place in range(offsets[index], offsets[index + 1]):
            moves[place] = move
            move = next_move(games[index], move)


@kernel
def known_to(games: Games, seat: int, copies: Games) -> None:
    """Copy what a seat knows of each game; with -1, what the seat to move knows."""
    for index in range(len(games)):
        copies[index] = games[index]
        forget_hidden(copies[index], games[index].seat if seat < 0 else seat)


@kernel
def deal_unseen(games: Games, seat: int, key: int) -> None:
    for index in range(len(games)):
        deal_hidden(games[index], seat, fold(key, index))


@kernel
def draw_signals(games: Games, kept: Ints, key: int) -> None:
    """Draw each game's signals anew, but for that of the side in `kept`, which may be NOBODY."""
    for index in range(len(games)):
        # No episode is number -1, so a world never has the signals of the game with its seed.
        own = deal_key(SIGNAL_DOMAIN, key, index, -1, 0)
        for side in range(2):
            if side != kept[index]:
                games[index].signals[side] = episode.draw_signal(own, side)


@allocating_kernel
def fractions(signals: Ints, salt: int) -> Doubles:
    """A uniform number in [0, 1) for each signal. Different salts give independent ones."""
    found = np.empty(len(signals))
    for index in range(len(signals)):
        found[index] = (fold(salt, signals[index]) >> 11 & 2**53 - 1) / 2**53
    return found


@kernel
def shuffle_packs(games: Games, key: int) -> None:
    """Make each pack of the cards that are nowhere else."""
    for index in range(len(games)):
        game = games[index]
        rest = unseen(game, 0) & ~(game.hands[1] | game.hands[2] | game.hands[3])
        shuffle_deck(game.deck[game.dealt :], rest, fold(key, index))


@kernel
def scopa_plays(games: Games) -> int:
    """Bit n says whether play n of the deal scored a scopa."""
    game = games[0]
    table, found = game.opening, 0
    for index in range(first_recorded(game), game.plays):
        found |= int(is_scopa(game, table, game.history[index], index)) << index
        table = table_after(table, game.history[index])
    return found


@allocating_kernel
def choose_random(games: Games, key: int) -> Ints:
    choices = np.empty(len(games), np.int64)
    for index in range(len(games)):
        choices[index] = below(fold(key, index), count_moves(games[index]))
    return choices


@allocating_kernel
def choose_greedy(games: Games) -> Ints:
    choices = np.empty(len(games), np.int64)
    for index in range(len(games)):
        choices[index] = index_of(games[index], greedy_move(games[index]))
    return choices
