"""A player that looks its strategy up."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from agents.exact.tree import Subgame, information_key
from agents.ragged import draw_moves
from scopa_env import InputError, Rules, Views
from scopa_env.arrays import Doubles, Ints
from scopa_env.engine import kernels
from scopa_env.engine.compiling.decorators import allocating_kernel
from scopa_env.engine.rules.moves import first_move, index_of, next_move
from scopa_env.engine.rules.record import Games
from scopa_env.players import BatchPlayer


class Lookup(NamedTuple):
    keys: Ints  # of the information states, sorted
    starts: Ints  # where each one's moves start
    chances: Doubles


def lookup_of(strategies: Iterable[tuple[Subgame, Doubles]]) -> Lookup:
    parts = [(one.keys.copy(), np.diff(one.tree.offsets), chances) for one, chances in strategies]
    keys, counts, chances = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(keys)
    return Lookup(keys[order], (np.cumsum(counts) - counts)[order], chances)


def for_one_deal(rules: Rules) -> Rules:
    """The rules without what only a match depends on."""
    return replace(rules, target=Rules.target)


class TabularPlayer(BatchPlayer):
    """It plays for each deal's margin, in a match too."""

    draws_as_stated = True
    answered_networks: list[str] = []  # the hash of the network that it answers

    def __init__(self, name: str, rules: Rules, lookup: Lookup) -> None:
        self.name, self.rules, self.lookup = name, rules, lookup

    def network_hashes(self) -> list[str]:
        return list(self.answered_networks)

    def choose_batch(self, views: Views) -> Ints:
        offsets = kernels.move_offsets(views.raw)
        return draw_moves(self.probabilities(views), offsets, np.random.default_rng(self.roll()))

    def probabilities(self, views: Views) -> Doubles:
        views = Views.of(views)
        if views.rules != self.rules and for_one_deal(views.rules) != for_one_deal(self.rules):
            raise InputError(
                f"{self.name} was worked out for {self.rules}, not {views.rules}. "
                "Load it with those rules."
            )
        offsets = kernels.move_offsets(views.raw)
        chances = np.empty(offsets[-1])
        if (unknown := _look_up(views.raw, offsets, self.lookup, chances)) >= 0:
            raise InputError(
                f"{self.name} knows only positions with their whole history, from a deal that the "
                f"rules allow, and {views[unknown]!r} is none. Give every play since the deal."
            )
        return chances


@allocating_kernel
def _look_up(games: Games, offsets: Ints, lookup: Lookup, chances: Doubles) -> int:
    """Gives the first game that it cannot find, or -1. In mid-move, the moves left share all."""
    untouched = np.empty(1, games.dtype)
    for index in range(len(games)):
        game, places = games[index], range(offsets[index], offsets[index + 1])
        if len(places) == 1:
            chances[offsets[index]] = 1
            continue
        key = information_key(game)
        state = np.searchsorted(lookup.keys, key)
        if state == len(lookup.keys) or lookup.keys[state] != key:
            return index
        untouched[0] = game
        untouched[0].touched = 0
        move, total = first_move(game), 0.0
        for place in places:
            chances[place] = lookup.chances[lookup.starts[state] + index_of(untouched[0], move)]
            total += chances[place]
            move = next_move(game, move)
        for place in places:
            chances[place] = chances[place] / total if total else 1 / len(places)
    return -1
