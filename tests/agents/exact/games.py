"""Games that a test can walk by brute force, and that walk."""

import itertools
from collections import defaultdict
from functools import cache

import numpy as np

from scopa_env import Position, Rules, Views

SIX = "1D 2D 7D 1C 1S 3C"
WAYS = Rules("scopa_tiny", pack=SIX, hand_size=2, table_size=2)
ROUNDS = Rules("scopa", pack="7D 7C 7S 1D 1C 3D", hand_size=1, table_size=2)
KINGS = Rules(
    "scopa_tiny", pack="10D 10C 10S 7D 3C 7C", hand_size=1, table_size=3, redeal_kings=True
)
MINI = [WAYS, ROUNDS, KINGS]


@cache
def deals(rules):
    """Each deal once, however its hands and its table were ordered."""
    found = {}
    for deck in itertools.permutations(rules.pack):
        position = Position.from_deck(deck, rules)
        if not rules.redeal_kings or sum(card.rank == 10 for card in position.table) < 3:
            found[position] = None
    return list(found)


def policy(player, view):
    return zip(view.legal_moves, player.probabilities(Views.of(view)), strict=True)


def value(worlds, players, responder=None):
    """Side 0's margin over {position: weight}. One seat may answer at its best, from its view."""
    first = next(iter(worlds))
    if first.done:
        return sum(weight * (world.score[0] - world.score[1]) for world, weight in worlds.items())
    seat, total = first.to_move, 0
    if seat == responder:
        by_view = defaultdict(dict)
        for world, weight in worlds.items():
            by_view[world.view(seat)][world] = weight
        for view, alike in by_view.items():
            after = ({world.play(m): w for world, w in alike.items()} for m in view.legal_moves)
            total += (min if seat % 2 else max)(value(some, players, seat) for some in after)
        return total
    after = {
        world.play(move): weight * chance
        for world, weight in worlds.items()
        for move, chance in policy(players[seat % 2], world.view(seat))
    }
    return value(after, players, responder)


def brute_force(rules, players, responder=None):
    worlds = deals(rules)
    return value(dict.fromkeys(worlds, np.float64(1 / len(worlds))), players, responder)
