"""The exact value of a deal in which every card is known, and the budget that limits a search.

The solver is MTD(f) (Plaat et al., 1996): it closes in on the value by asking whether a goal can be
reached, and keeps the bounds that it finds in a transposition table. Positions that score alike
share an entry. Of moves that differ only in cards whose suit no longer counts, it tries one.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from agents.search.model import Model
from scopa_env import Positions
from scopa_env.arrays import Doubles, Ints
from scopa_env.engine.compiling.decorators import allocating_kernel, inline, inner, kernel
from scopa_env.engine.encoding.worth import worth
from scopa_env.engine.policies import greedy_move
from scopa_env.engine.rules.bits import (
    ALL,
    CARDS,
    COINS,
    NO_MOVE,
    RANKS,
    RE_BELLO,
    SETTEBELLO,
    UNSURE,
    card_of,
    count,
    in_every_suit,
    lowest,
    make_move,
    only,
    rank_of,
    ranks_in,
    suit_of,
    table_after,
    taken_by,
    without_lowest,
    won_by,
)
from scopa_env.engine.rules.captures import FIFTEEN, sole_way, sweepers
from scopa_env.engine.rules.deal import deal_is_over, heir, play
from scopa_env.engine.rules.moves import first_move, next_move
from scopa_env.engine.rules.randomness import fold
from scopa_env.engine.rules.record import MAX_SEATS, NOBODY, Game, Games
from scopa_env.engine.rules.scoring import best_in_suit, primiera, side_points
from scopa_env.engine.rules.sizes import deal_length, seat_after, side_of

# A step is one move in the solver. A model's score of a move costs about so many.
_STEPS_TO_EVALUATE = 8
_STEPS_IF_HEAVY = 32  # more
# A table of so few cards has too few sums to be worth counting.
_SMALL_TABLE = 5
# About so many sets of table cards are walked over for each that a card can take.
_SETS_A_STEP = 8
# Memory is bounded too: a search holds at most one position for so many of its steps.
_STEPS_TO_HOLD = 16


class OverBudget(Exception):
    """The search has used up its steps."""


@inline
def steps_to_list(game: Game, sets: Ints) -> int:
    """About what it costs to list a position's moves, without doing so. `sets` is scratch."""
    table, cards = game.table, count(game.hands[game.seat])
    if count(table) <= _SMALL_TABLE:
        return cards
    most, found = FIFTEEN if game.quindici else RANKS, 0
    for total in range(most + 1):
        sets[total] = total == 0
    while table:
        rank, table = rank_of(lowest(table)), without_lowest(table)
        for total in range(most, rank - 1, -1):
            found += sets[total - rank]
            sets[total] += sets[total - rank]
    return cards * (1 + found // _SETS_A_STEP)


@kernel
def _steps_to_list_all(games: Games, sets: Ints) -> int:
    steps = 0
    for index in range(len(games)):
        steps += steps_to_list(games[index], sets)
    return steps


class Budget:
    """The work that one search may do. It counts steps and not seconds, so a seed repeats a game.

    Each method raises `OverBudget` before the work that it is asked about is done.
    """

    def __init__(self, steps: int) -> None:
        self.left, self.scratch = np.array([steps]), np.empty(FIFTEEN + 1, np.int64)
        self._most_held = steps // _STEPS_TO_HOLD

    def spend(self, steps: int = 0) -> None:
        self.left -= steps
        if self.left[0] < 0:
            raise OverBudget

    def allow_positions(self, number: int) -> None:
        """Check that so many positions may be held at once."""
        if number > self._most_held:
            raise OverBudget

    def allow_listing(self, games: Positions) -> None:
        """Check that the moves of these games are few enough to be listed."""
        if _steps_to_list_all(games.raw, self.scratch) > self.left[0]:
            raise OverBudget

    def charge_evaluation(self, games: Positions) -> None:
        """Pay for listing these games' moves, and for a light model to score them."""
        self.spend(_STEPS_TO_EVALUATE * _steps_to_list_all(games.raw, self.scratch))

    def charge_if_heavy(self, models: Iterable[Model], moves: int) -> None:
        """Pay the rest for a heavy model, once the moves are listed."""
        self.spend(_STEPS_IF_HEAVY * moves * any(model.heavy for model in models))


# The moves that wait to be tried, at all depths together. A search that needs more gives up.
_ROOM = 1024
_ENTRY = np.dtype([("key", "i8"), ("low", "f8"), ("high", "f8"), ("move", "i8")])
# A position on the line being searched: its best value and move so far, and its moves' places.
_FRAME = np.dtype([("best", "f8"), ("move", "i8"), ("key", "i8"), ("next", "i8"), ("end", "i8")])
# In the units of `worth`.
_SWEEP, _BEST_BEFORE = 150, 10_000
# Not the next float: after 0 that is subnormal, and training has the processor read those as 0.
_HAIR = 1e-12


@inner
def _cards_whose_suit_counts(game: Game) -> int:
    """The cards still in play that may score by more than their number."""
    first: int = game.piles[0]
    second: int = game.piles[1]
    live, cards = game.pack & ~(first | second), SETTEBELLO | RE_BELLO * game.re_bello
    most_coins = max(count(first & COINS), count(second & COINS))
    if game.napola or 2 * most_coins <= count(game.pack & COINS):
        cards |= COINS
    safe = primiera(game, first) > primiera(game, second | live)
    rest = 0 if safe or primiera(game, second) > primiera(game, first | live) else live
    while rest:
        card, suit, rest = only(lowest(rest)), suit_of(lowest(rest)), without_lowest(rest)
        if best_in_suit(card, suit) > min(best_in_suit(first, suit), best_in_suit(second, suit)):
            cards |= card
    return cards & live


@inline
def _skips_a_twin(cards: int, chosen: int, suited: int) -> bool:
    """Whether a card was chosen although an earlier one would do just the same."""
    spare = cards & ~suited & ~chosen
    return (spare << RANKS | spare << 2 * RANKS | spare << 3 * RANKS) & chosen & ~suited != 0


@inline
def _move_order(game: Game, move: int) -> int:
    """What a move wins, less some of what it offers the next hand."""
    left, hand = table_after(game.table, move), game.hands[seat_after(game, game.seat, 1)]
    offered = (left | hand) & in_every_suit(ranks_in(left) & ranks_in(hand))
    sweeps = int(left == 0) - int(sweepers(game, left) & hand != 0)
    return worth(won_by(move)) - worth(offered) // 2 + _SWEEP * sweeps


@inline
def _list_moves(game: Game, suited: int, first: int, waiting: Ints, start: int) -> int:
    """Write [move, priority] from `start` on, the most promising first. Gives where they end."""
    end, move = start, first_move(game)
    while move != NO_MOVE and end < _ROOM:
        twin = _skips_a_twin(game.hands[game.seat], only(card_of(move)), suited)
        if not (twin or _skips_a_twin(game.table, taken_by(move), suited)):
            priority, place = _BEST_BEFORE if move == first else _move_order(game, move), end
            while place > start and waiting[place - 1, 1] < priority:
                waiting[place, 0], waiting[place, 1] = waiting[place - 1, 0], waiting[place - 1, 1]
                place -= 1
            waiting[place, 0], waiting[place, 1] = move, priority
            end += 1
        move = next_move(game, move)
    return end


@inline
def _root_key(game: Game, suited: int) -> int:
    """Worlds share entries only if they agree on the piles, and on the cards still to be dealt."""
    key = fold(fold(suited, game.piles[0]), game.piles[1])
    for place in range(game.dealt, game.table_size + deal_length(game)):
        key = fold(key, game.deck[place])
    return key


@inline
def _key(game: Game, root: int, suited: int) -> int:
    key = fold(root, count(game.piles[0]) | side_of(heir(game)) << 8 | game.scope[0] << 16)
    key = fold(fold(key + game.scope[1], game.table), game.piles[0] & suited)
    for seat in range(MAX_SEATS):
        key = fold(key, game.hands[seat])
    return key


@inline
def _play_last_cards(game: Game) -> None:
    """As long as each seat has one card, and it has no choice."""
    if deal_length(game) - game.plays > game.seats:
        return
    for _ in range(game.plays, deal_length(game)):
        card = lowest(game.hands[game.seat])
        way = sole_way(game, game.table, card)
        if way == UNSURE:
            break
        play(game, make_move(card, way))


@inner
def _bound(line: Games, goal: float, task: Any, memory: Any) -> float:
    """A bound on the value of `line[0]`: a lower one if it reaches the goal, else an upper one.

    NaN if the steps run out. numba cannot cache a recursive function, so the stack is explicit.
    """
    side, payoffs, greedy_side, root, suited = task
    frames, waiting, table, steps, scratch = memory
    depth = start = 0
    while True:
        # Enter a position. Either its value is known, or it gets a frame of moves to try.
        game, frame, value = line[depth], frames[depth], np.nan
        _play_last_cards(game)
        if deal_is_over(game):
            value = payoffs[side_points(game, side), side_points(game, 1 - side)]
        else:
            frame.key, frame.next = _key(game, root, suited), start
            entry = table[frame.key & (len(table) - 1)]
            known = entry.key == frame.key
            if known and (entry.low >= goal or entry.high < goal):
                value = entry.low if entry.low >= goal else entry.high
            else:
                steps[0] -= 1 + steps_to_list(game, scratch)
                if steps[0] < 0:
                    return np.nan
                frame.best = -np.inf if side_of(game.seat) == side else np.inf
                if side_of(game.seat) == greedy_side:
                    waiting[start, 0], frame.end = greedy_move(game), start + 1
                else:
                    first = entry.move if known else NO_MOVE
                    frame.end = _list_moves(game, suited, first, waiting, start)
                if frame.end >= _ROOM:
                    return np.nan

        # Hand a value back, as far as a frame that still needs to try a move.
        while not np.isnan(value):
            if depth == 0:
                return value
            depth -= 1
            frame, ours = frames[depth], side_of(line[depth].seat) == side
            if value > frame.best if ours else value < frame.best:
                frame.best, frame.move = value, waiting[frame.next - 1, 0]
            value = np.nan
            if frame.next == frame.end or (frame.best >= goal) == ours:
                value, entry = frame.best, table[frame.key & (len(table) - 1)]
                if entry.key != frame.key:
                    entry.key, entry.low, entry.high = frame.key, -np.inf, np.inf
                entry.low, entry.high = (value, entry.high) if value >= goal else (entry.low, value)
                entry.move = frame.move

        line[depth + 1] = line[depth]
        play(line[depth + 1], waiting[frame.next, 0])
        frame.next += 1
        depth, start = depth + 1, frame.end


@allocating_kernel
def _solve(
    worlds: Games, side: int, payoffs: Doubles, greedy_side: int, steps: Ints, scratch: Ints
) -> Doubles:
    values, line = np.full(len(worlds), np.nan), np.empty(CARDS + 1, worlds.dtype)
    table = np.zeros(1 << min(deal_length(worlds[0]) - worlds[0].plays + 1, 15), _ENTRY)
    memory = np.empty(CARDS + 1, _FRAME), np.empty((_ROOM, 2), np.int64), table, steps, scratch
    value = 0.0
    for index in range(len(worlds)):
        line[0] = worlds[index]
        # The greedy move looks at suits that score nothing.
        suited = _cards_whose_suit_counts(line[0]) if greedy_side == NOBODY else ALL
        task = side, payoffs, greedy_side, _root_key(line[0], suited), suited
        low, high = -np.inf, np.inf
        while low < high:
            goal = value + _HAIR if value == low else value
            value = _bound(line, goal, task, memory)
            if np.isnan(value):
                steps[0] = -1
                return values
            low, high = (value, high) if value >= goal else (low, value)
        values[index] = value
    return values


def solve(
    worlds: Positions, side: int, payoffs: Doubles, budget: Budget, greedy_replies: bool = False
) -> Doubles:
    """Each world's value for a side, if both sides see every card.

    Args:
        worlds: Positions at the same play of their deals.
        side: 0 or 1.
        payoffs: `[own points, other's points]`: what each ending is worth.
        budget: It is charged, and raises `OverBudget` when it is spent.
        greedy_replies: Whether the other side makes `greedy`'s moves, instead of the best.
    """
    greedy_side = 1 - side if greedy_replies else NOBODY
    values = _solve(worlds.raw, side, payoffs, greedy_side, budget.left, budget.scratch)
    budget.spend()
    return values
