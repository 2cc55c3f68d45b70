"""The loops behind `Positions` and `Views`. Callers check the arguments."""

import numpy as np

from scopa_env.arrays import Bools, Doubles, Floats, Ints
from scopa_env.engine.compiling.decorators import (
    allocating_kernel,
    brief_kernel,
    inline,
    inner,
    kernel,
)
from scopa_env.engine.encoding.knowledge import cards_held, deal_hidden, forget_hidden, unseen
from scopa_env.engine.rules.bits import (
    CARDS,
    NO_MOVE,
    card_of,
    count,
    lowest,
    make_move,
    only,
    taken_by,
    with_suits,
    without_lowest,
)
from scopa_env.engine.rules.deal import deal_is_over, first_recorded
from scopa_env.engine.rules.episode import next_deal, play_and_score, total_reward
from scopa_env.engine.rules.moves import (
    count_moves,
    first_move,
    next_move,
    nth_move,
    one_move_a_card,
)
from scopa_env.engine.rules.randomness import below, fold, shuffle
from scopa_env.engine.rules.record import MAX_SEATS, Game, Games
from scopa_env.engine.rules.sizes import cards_in_pack, deck_size, seat_after

# An unseen card lies with one of the later seats, in turn, or in the pack.
_PLACES, _PACK = MAX_SEATS, MAX_SEATS - 1
# The resolution of a random draw, and how often a deal that a belief rules out is drawn again.
_FINE, _MOST_TRIES = 2**24, 1000


@allocating_kernel
def move_counts(games: Games) -> Ints:
    counts = np.empty(len(games), np.int64)
    for index in range(len(games)):
        game = games[index]
        counts[index] = count(game.hands[game.seat]) if one_move_a_card(game) else count_moves(game)
    return counts


@kernel
def play_choices(games: Games, choices: Ints, wanted: Bools, moves: Ints, rewards: Ints) -> int:
    """Make the chosen move in each wanted game that has one, and note side 0's reward.

    If a choice is no move's index, this changes no game and returns the first such game. Else -1.
    """
    for index in range(len(games)):
        moves[index] = NO_MOVE
        if wanted[index] and not deal_is_over(games[index]):
            moves[index] = nth_move(games[index], choices[index])
            if moves[index] == NO_MOVE:
                return index
    for index in range(len(games)):
        move = moves[index]
        rewards[index] = 0 if move == NO_MOVE else play_and_score(games[index], move)
    return -1


@kernel
def play_forced(games: Games, rewards: Ints) -> None:
    for index in range(len(games)):
        game, rewards[index] = games[index], 0
        while not deal_is_over(game) and next_move(game, first_move(game)) == NO_MOVE:
            rewards[index] += play_and_score(game, first_move(game))


@kernel
def play_on_copies(games: Games, owners: Ints, moves: Ints, copies: Games, rewards: Ints) -> None:
    for index in range(len(moves)):
        copies[index] = games[owners[index]]
        rewards[index] = play_and_score(copies[index], moves[index])


@kernel
def deal_again(games: Games) -> None:
    """Start the next deal of each match that is between two."""
    for index in range(len(games)):
        if deal_is_over(games[index]) and not games[index].over:
            next_deal(games[index])


@allocating_kernel
def total_rewards(games: Games) -> Ints:
    totals = np.empty(len(games), np.int64)
    for index in range(len(games)):
        totals[index] = total_reward(games[index])
    return totals


@brief_kernel
def first_without_move(games: Games) -> int:
    for index in range(len(games)):
        if not games[index].hands[games[index].seat]:
            return index
    return -1


@kernel
def first_with_wrong_hands(games: Games) -> int:
    """The first game with a hand of the wrong size or with a card that is elsewhere, or -1."""
    for index in range(len(games)):
        game = games[index]
        free = game.pack & ~(game.table | game.piles[0] | game.piles[1])
        for seat in range(game.seats):
            if game.hands[seat] & ~free or count(game.hands[seat]) != cards_held(game, seat):
                return index
            free &= ~game.hands[seat]
        if game.touched & ~game.table & ~game.hands[game.seat]:
            return index
    return -1


@kernel
def copy_known(games: Games, seats: Ints, copies: Games) -> None:
    """Copy what one seat of each game knows."""
    for index in range(len(games)):
        copies[index] = games[index]
        forget_hidden(copies[index], seats[index])


@kernel
def permute_suits(games: Games, orders: Ints) -> None:
    for index in range(len(games)):
        game, suits = games[index], orders[index]
        # A view has no deck: it holds zeros, which are coins and stay as they are.
        for place in range(deck_size(game)):
            game.deck[place] = lowest(with_suits(only(game.deck[place]), suits))
        for ply in range(first_recorded(game), game.plays):
            card = lowest(with_suits(only(card_of(game.history[ply])), suits))
            game.history[ply] = make_move(card, with_suits(taken_by(game.history[ply]), suits))
        for seat in range(MAX_SEATS):
            game.hands[seat] = with_suits(game.hands[seat], suits)
            game.played[seat] = with_suits(game.played[seat], suits)
        for side in range(2):
            game.piles[side] = with_suits(game.piles[side], suits)
        game.table, game.opening = with_suits(game.table, suits), with_suits(game.opening, suits)
        game.touched, game.pack = with_suits(game.touched, suits), with_suits(game.pack, suits)


@kernel
def sample_uniformly(views: Games, seats: Ints, key: int, worlds: Games) -> None:
    """Fill `worlds` with equally many determinizations of each view."""
    number = len(worlds) // max(len(views), 1)
    for index in range(len(worlds)):
        worlds[index] = views[index // number]
        deal_hidden(worlds[index], seats[index // number], fold(key, index))


@inline
def _room(game: Game, seat: int, place: int) -> int:
    if place == _PACK:
        return cards_in_pack(game)
    return cards_held(game, seat_after(game, seat, place + 1)) if place + 1 < game.seats else 0


@inner
def _most_constrained_first(cards: Ints, places_allowed: Ints) -> None:
    """A stable insertion sort."""
    for end in range(1, len(cards)):
        card, place = cards[end], end
        while place and places_allowed[cards[place - 1]] > places_allowed[card]:
            cards[place] = cards[place - 1]
            place -= 1
        cards[place] = card


@inner
def _deal_by_weights(
    world: Game, seat: int, cards: Ints, allowed: Ints, weights: Floats, scratch: Floats, key: int
) -> bool:
    """Place the cards one by one. Returns False if one is left with no place that may hold it.

    A place is likelier the more of its room is left, after the cards that are expected there.
    """
    room, expected, shares = scratch[0], scratch[1], scratch[2]
    for place in range(_PLACES):
        room[place], expected[place] = _room(world, seat, place), 0
        for card in cards:
            expected[place] += weights[place, card]
    shuffle(cards, len(cards), fold(key, CARDS))
    _most_constrained_first(cards, allowed)
    for card in cards:
        total = 0.0
        for place in range(_PLACES):
            weight, shares[place] = weights[place, card], 0
            if weight > 0:
                shares[place] = room[place] * weight / max(expected[place], weight)
            expected[place] -= weight
            total += shares[place]
        if total == 0:
            return False
        roll, chosen = total * below(fold(key, card), _FINE) / _FINE, 0
        for place in range(_PLACES):
            if shares[place] and roll >= 0:
                chosen = place
                roll -= shares[place]
        if chosen == _PACK:
            world.deck[deck_size(world) - int(room[_PACK])] = card
        else:
            world.hands[seat_after(world, seat, chosen + 1)] |= only(card)
        room[chosen] -= 1
    shuffle(world.deck[world.dealt :], cards_in_pack(world), fold(key, CARDS + 1))
    return True


@allocating_kernel
def sample_by_belief(views: Games, seats: Ints, beliefs: Doubles, key: int, worlds: Games) -> int:
    """Like `sample_uniformly`. Returns the first view whose belief allows no deal, or -1."""
    number, scratch = len(worlds) // len(views), np.empty((3, _PLACES), np.float32)
    weights, allowed = np.empty((_PLACES, CARDS), np.float32), np.empty(CARDS, np.int64)
    for row in range(len(views)):
        view, seat = views[row], seats[row]
        hidden = unseen(view, seat)
        cards = np.empty(count(hidden), np.int64)
        for index in range(len(cards)):
            card, hidden = lowest(hidden), without_lowest(hidden)
            cards[index], allowed[card] = card, 0
            for place in range(_PLACES):
                column = view.seats if place == _PACK else seat_after(view, seat, place + 1)
                weights[place, card] = beliefs[row, card, column] * (_room(view, seat, place) > 0)
                allowed[card] += weights[place, card] > 0
        for index in range(row * number, (row + 1) * number):
            draw = fold(key, index)
            for _ in range(_MOST_TRIES):
                worlds[index] = view
                if _deal_by_weights(worlds[index], seat, cards, allowed, weights, scratch, draw):
                    break
                draw = fold(draw, CARDS + 2)
            else:
                return row
    return -1
