"""Any player as a search's model, through its `probabilities`, `values` and `belief`."""

from dataclasses import dataclass

import numpy as np

from agents.search.beliefs import by_place
from agents.search.model import Model
from scopa_env import Player, Rules, Views
from scopa_env.engine import kernels
from scopa_env.engine.compiling.arrays import Doubles, Floats, Ints
from scopa_env.engine.rules.record import Games
from scopa_env.engine.rules.sizes import side_of
from scopa_env.internal import (
    checked_belief,
    checked_probabilities,
    checked_values,
    games_of,
    known_to,
)

# The share of each probability that is spread evenly, so that the search tries every move.
_DOUBT = 0.1


class PlayerModel(Model):
    doubt = _DOUBT

    def __init__(self, player: Player, doubt: float = _DOUBT) -> None:
        self.player, self.doubt = player, doubt
        self.has_values = self.has_belief = True  # until the player says that it has none

    def read(self, games: Games, rules: Rules) -> "_PlayerReading":
        views, offsets = Views(known_to(games), rules), kernels.move_offsets(games)
        # The searcher's seed alone decides a game, whatever this player was asked before.
        self.player.reseed(0)
        return _PlayerReading(self, views, offsets, checked_probabilities(self.player, views))

    def close(self) -> None:
        self.player.close()


@dataclass(frozen=True)
class _PlayerReading:
    model: PlayerModel
    views: Views
    offsets: Ints
    chances: Doubles

    @property
    def scores(self) -> Floats:
        counts, doubt = np.diff(self.offsets), self.model.doubt
        doubted = (1 - doubt) * self.chances + doubt / np.repeat(counts, counts)
        return np.asarray(np.log(doubted.clip(1e-30)), np.float32)

    def belief(self, index: int) -> Floats | None:
        if self.model.has_belief:
            view = self.views[index]
            self.model.player.reseed(0)
            try:
                return by_place(view, checked_belief(self.model.player, view))
            except NotImplementedError:
                self.model.has_belief = False
        return None

    def values(self) -> Floats | None:
        if not self.model.has_values:
            return None
        # Asked about a match, the player would answer in chances and not in points.
        deals = games_of(self.views).copy()
        deals["match"], deals["score"] = False, 0
        try:
            values = [checked_values(self.model.player, v) for v in Views(deals, self.views.rules)]
        except NotImplementedError:
            self.model.has_values = False
            return None
        margins = np.add.reduceat(np.concatenate(values) * self.chances, self.offsets[:-1])
        scope = deals["scope"][:, 0] - deals["scope"][:, 1]
        return np.asarray(margins - np.where(side_of(deals["seat"]), -scope, scope), np.float32)
