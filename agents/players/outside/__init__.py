"""Players from outside this package: Python objects and programs."""

from agents.players.outside.program import Program
from agents.players.outside.python import AdoptedPlayer

__all__ = ["AdoptedPlayer", "Program"]
