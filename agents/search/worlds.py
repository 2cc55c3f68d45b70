"""Whole positions that fit a view, with the hidden cards where a model expects them."""

import numpy as np

from agents.search.beliefs import LEAST_WEIGHT, PACK, PLACES
from scopa_env.engine.compiling.arrays import Floats, Ints
from scopa_env.engine.compiling.decorators import allocating_kernel, inline, inner
from scopa_env.engine.encoding.knowledge import cards_held, unseen
from scopa_env.engine.rules.bits import CARDS, count, lowest, only, without_lowest
from scopa_env.engine.rules.randomness import below, fold, shuffle
from scopa_env.engine.rules.record import Game, Games
from scopa_env.engine.rules.sizes import cards_in_pack, deck_size, seat_after

_FINE = 2**24


@inline
def _room(game: Game, place: int) -> int:
    if place == PACK:
        return cards_in_pack(game)
    return cards_held(game, seat_after(game, game.seat, place + 1)) if place + 1 < game.seats else 0


@inner
def _deal(world: Game, cards: Ints, weights: Floats, scratch: Floats, key: int) -> None:
    """Place the cards one by one. A place is likelier the more of its room is left for the card."""
    room, expected, chances = scratch[0], scratch[1], scratch[2]
    for place in range(PLACES):
        room[place], expected[place] = _room(world, place), 0
        for card in cards:
            expected[place] += weights[place, card]
    shuffle(cards, len(cards), fold(key, CARDS))
    for card in cards:
        total = 0.0
        for place in range(PLACES):
            weight = weights[place, card]
            chances[place] = room[place] * weight / max(expected[place], weight)
            expected[place] -= weight
            total += chances[place]
        roll, chosen = total * below(fold(key, card), _FINE) / _FINE, 0
        for place in range(PLACES):
            if room[place] and roll >= 0:
                chosen = place
                roll -= chances[place]
        if chosen == PACK:
            world.deck[deck_size(world) - int(room[PACK])] = card
        else:
            world.hands[seat_after(world, world.seat, chosen + 1)] |= only(card)
        room[chosen] -= 1
    shuffle(world.deck[world.dealt :], cards_in_pack(world), fold(key, CARDS + 1))


@allocating_kernel
def sample_worlds(views: Games, belief: Floats, trust: float, number: int, key: int) -> Games:
    """Worlds for the first view's seat to move.

    `belief[place, card]` is mixed with the uniform deal, since others may not play as expected.
    """
    view = views[0]
    hidden = unseen(view, view.seat)
    cards = np.empty(count(hidden), np.int64)
    for index in range(len(cards)):
        cards[index] = lowest(hidden)
        hidden = without_lowest(hidden)
    weights = np.empty((PLACES, CARDS), np.float32)
    for place in range(PLACES):
        uniform = _room(view, place) / max(len(cards), 1)
        for card in cards:
            weights[place, card] = (
                trust * belief[place, card] + (1 - trust) * uniform + LEAST_WEIGHT
            )
    worlds, scratch = np.empty(number, views.dtype), np.empty((3, PLACES), np.float32)
    for index in range(number):
        worlds[index] = view
        _deal(worlds[index], cards, weights, scratch, fold(key, index))
    return worlds
