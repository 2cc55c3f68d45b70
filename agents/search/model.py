"""What a search asks of whatever knows the game. It does not care who answers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Protocol

from agents.search.stakes import MatchOdds, casual_odds
from scopa_env import Rules
from scopa_env.engine.compiling.arrays import Floats, Ints
from scopa_env.engine.rules.record import Games

# This many positions' activations stay in the processor's cache.
SLICE = 256
# About what one unit of a network's logit is worth, in points.
LOGIT = 0.06


class Reading(Protocol):
    """What a model makes of some games, each for its seat to move."""

    @property
    def offsets(self) -> Ints:
        """Where each game's moves start, as in `Moves`."""

    @property
    def scores(self) -> Floats:
        """Each move's logit."""

    def belief(self, index: int) -> Floats | None:
        """[place, card]: where one game's unseen cards probably are, if the model can tell."""

    def values(self) -> Floats | None:
        """The margin still to come in each game, if it can tell. Every card must be known."""


class Model(ABC):
    # So many games are best read at once.
    slice_size = SLICE
    # Whether a look at a move costs as much as a dense network's.
    heavy = True

    @abstractmethod
    def read(self, games: Games, rules: Rules) -> Reading: ...

    def read_in_slices(self, games: Games, rules: Rules) -> Iterator[Reading]:
        for start in range(0, len(games), self.slice_size):
            yield self.read(games[start : start + self.slice_size], rules)

    def match_odds(self, rules: Rules) -> MatchOdds:
        return casual_odds(rules)

    def close(self) -> None:  # noqa: B027
        """Release what the model holds."""
