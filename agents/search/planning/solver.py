"""The best play to the end of a deal in which every card is known.

It closes in on the value by asking whether a goal can be reached (Plaat's MTD(f)), and keeps the
bounds that it finds in a table. Positions that score alike share an entry. Of moves that differ
only in cards whose suit no longer counts, it tries one, and it tries the likeliest move first.
"""

from typing import Any

import numpy as np

from agents.search.planning.effort import Effort, steps_to_list
from scopa_env.engine.compiling.arrays import Doubles, Ints
from scopa_env.engine.compiling.decorators import allocating_kernel, inline, inner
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
    ranks_in,
    suit_of,
    table_after,
    taken_by,
    without_lowest,
    won_by,
)
from scopa_env.engine.rules.captures import sole_way, sweepers
from scopa_env.engine.rules.deal import deal_is_over, heir, play
from scopa_env.engine.rules.moves import first_move, next_move
from scopa_env.engine.rules.randomness import fold
from scopa_env.engine.rules.record import MAX_SEATS, NOBODY, Game, Games
from scopa_env.engine.rules.scoring import best_in_suit, primiera, side_points
from scopa_env.engine.rules.sizes import deal_length, seat_after, side_of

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
def _telling_cards(game: Game) -> int:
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
def _skips_a_twin(cards: int, chosen: int, telling: int) -> bool:
    """Whether a card was chosen although an earlier one would do just the same."""
    spare = cards & ~telling & ~chosen
    return (spare << RANKS | spare << 2 * RANKS | spare << 3 * RANKS) & chosen & ~telling != 0


@inline
def _promise(game: Game, move: int) -> int:
    """What a move wins, less some of what it offers the next hand."""
    left, hand = table_after(game.table, move), game.hands[seat_after(game, game.seat, 1)]
    offered = (left | hand) & in_every_suit(ranks_in(left) & ranks_in(hand))
    sweeps = int(left == 0) - int(sweepers(game, left) & hand != 0)
    return worth(won_by(move)) - worth(offered) // 2 + _SWEEP * sweeps


@inline
def _list_moves(game: Game, telling: int, first: int, waiting: Ints, start: int) -> int:
    """Write [move, promise] from `start` on, the most promising first. Gives where they end."""
    end, move = start, first_move(game)
    while move != NO_MOVE and end < _ROOM:
        twin = _skips_a_twin(game.hands[game.seat], only(card_of(move)), telling)
        if not (twin or _skips_a_twin(game.table, taken_by(move), telling)):
            promise, place = _BEST_BEFORE if move == first else _promise(game, move), end
            while place > start and waiting[place - 1, 1] < promise:
                waiting[place, 0], waiting[place, 1] = waiting[place - 1, 0], waiting[place - 1, 1]
                place -= 1
            waiting[place, 0], waiting[place, 1] = move, promise
            end += 1
        move = next_move(game, move)
    return end


@inline
def _key(game: Game, root: int, telling: int) -> int:
    key = fold(root, count(game.piles[0]) | side_of(heir(game)) << 8 | game.scope[0] << 16)
    key = fold(fold(key + game.scope[1], game.table), game.piles[0] & telling)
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
    side, payoffs, casual, root, telling = task
    frames, waiting, table, steps, scratch = memory
    depth = start = 0
    while True:
        # Enter a position. Either its value is known, or it gets a frame of moves to try.
        game, frame, value = line[depth], frames[depth], np.nan
        _play_last_cards(game)
        if deal_is_over(game):
            value = payoffs[side_points(game, side), side_points(game, 1 - side)]
        else:
            frame.key, frame.next = _key(game, root, telling), start
            entry = table[frame.key & (len(table) - 1)]
            known = entry.key == frame.key
            if known and (entry.low >= goal or entry.high < goal):
                value = entry.low if entry.low >= goal else entry.high
            else:
                steps[0] -= 1 + steps_to_list(game, scratch)
                if steps[0] < 0:
                    return np.nan
                frame.best = -np.inf if side_of(game.seat) == side else np.inf
                if side_of(game.seat) == casual:
                    waiting[start, 0], frame.end = greedy_move(game), start + 1
                else:
                    first = entry.move if known else NO_MOVE
                    frame.end = _list_moves(game, telling, first, waiting, start)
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
    worlds: Games, side: int, payoffs: Doubles, casual: int, steps: Ints, scratch: Ints
) -> Doubles:
    values, line = np.full(len(worlds), np.nan), np.empty(CARDS + 1, worlds.dtype)
    table = np.zeros(1 << min(deal_length(worlds[0]) - worlds[0].plays + 1, 15), _ENTRY)
    memory = np.empty(CARDS + 1, _FRAME), np.empty((_ROOM, 2), np.int64), table, steps, scratch
    value = 0.0
    for index in range(len(worlds)):
        line[0] = worlds[index]
        # The greedy move looks at suits that score nothing.
        telling = _telling_cards(line[0]) if casual == NOBODY else ALL
        task = (
            side,
            payoffs,
            casual,
            fold(fold(telling, line[0].piles[0]), line[0].piles[1]),
            telling,
        )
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
    worlds: Games, side: int, payoffs: Doubles, effort: Effort, casual: bool = False
) -> Doubles:
    """Each world's value for a side. `payoffs[own points, other's points]` values an ending.

    The other side plays perfectly, or if it is `casual` makes the greedy move.
    """
    other = 1 - side if casual else NOBODY
    values = _solve(worlds, side, payoffs, other, effort.left, effort.scratch)
    effort.spend()
    return values
