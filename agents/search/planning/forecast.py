"""Whole positions from a posterior, and how the other seats will play on in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from agents.search.planning.effort import Effort
from agents.search.planning.styles import Style, chances_by_style
from scopa_env import Rules
from scopa_env.engine import kernels
from scopa_env.engine.compiling.arrays import Doubles, Ints
from scopa_env.engine.rules.record import Games

# A style with less of a chance is not worth asking.
_RULED_OUT = 0.005


@dataclass(frozen=True)
class Forecast:
    rules: Rules
    worlds: Games
    chances: Doubles  # of each world
    styles: Mapping[int, Sequence[Style]]  # by other seat
    shares: Mapping[int, Doubles]  # by other seat, [world, style]
    effort: Effort

    def after(self, moves: Ints) -> tuple[Games, Ints]:
        """Each of our moves made in each world, move by move, and the world that each came from."""
        self.effort.hold(len(moves) * len(self.worlds))
        self.effort.spend(len(moves) * len(self.worlds))
        origins = np.tile(np.arange(len(self.worlds)), len(moves))
        games = self.worlds.take(origins)
        kernels.play_moves(games, moves.repeat(len(self.worlds)))
        return games, origins

    def replies(self, games: Games, origins: Ints, offsets: Ints) -> Doubles:
        """The chance of each move of the other seat that is to move in all these games."""
        seat = int(games["seat"][0])
        kept = np.flatnonzero(self.chances @ self.shares[seat] > _RULED_OUT)
        styles = [self.styles[seat][n] for n in kept.tolist()]
        self.effort.ask((style.model for style in styles), offsets[-1])
        chances = chances_by_style(styles, games, self.rules, offsets)
        shares = self.shares[seat][:, kept] + _RULED_OUT**2
        shares = (shares / shares.sum(axis=1, keepdims=True))[origins].repeat(np.diff(offsets), 0)
        return np.asarray(np.einsum("sm,ms->m", chances, shares))
