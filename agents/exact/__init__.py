"""Exact solutions of the small games: best responses, exploitability and equilibria.

`tree` builds a game's tree, and `passes` computes on it, CFR included. `strategies` turns a player
into a strategy on that tree and back. `measures` and `equilibrium` hold the public functions.
"""

from agents.exact.equilibrium import Equilibrium
from agents.exact.measures import Weakness
from agents.exact.strategies import TabularPlayer

__all__ = ["Equilibrium", "TabularPlayer", "Weakness"]
