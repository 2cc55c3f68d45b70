"""What a search asks of whatever knows the game. It does not care which network answers."""

from typing import Protocol

from scopa_env import Moves
from scopa_env.engine.compiling.arrays import Floats
from scopa_env.engine.rules.record import Games


class Reading(Protocol):
    """What a model makes of some games, each for its seat to move."""

    @property
    def moves(self) -> Moves: ...

    @property
    def scores(self) -> Floats:
        """Each move's logit, in the order of `moves`."""

    def belief(self, index: int) -> Floats:
        """[place, class]: where one game's unseen cards probably are."""

    def values(self) -> Floats:
        """The margin still to come in each game. Only for games with every card known."""


class Model(Protocol):
    def read(self, games: Games) -> Reading: ...
