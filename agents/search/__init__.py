"""One determinized search, of which `hard`, `master` and `responder` are presets.

For each move it draws worlds that fit the view (`determinization`), weighted by how the other seats
have played (`opponents`). It values its moves in them by expectimax or rollouts (`valuation`), or
with the `solver`. A `Model` ranks the moves and judges positions. Start reading at `search`.
"""

from agents.search.model import GreedyModel, Model, PlayerModel
from agents.search.opponents import OpponentModel
from agents.search.presets import Models, Preset
from agents.search.search import SearchPlayer

__all__ = [
    "GreedyModel",
    "Model",
    "Models",
    "OpponentModel",
    "PlayerModel",
    "Preset",
    "SearchPlayer",
]
