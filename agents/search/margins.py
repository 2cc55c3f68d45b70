"""Margins as one side or the other sees them."""

from typing import Any

import numpy as np

from scopa_env.engine.compiling.arrays import Floats
from scopa_env.engine.rules.record import Games
from scopa_env.engine.rules.sizes import side_of


def scope_lead(games: Games) -> Floats:
    """Side 0's scope in the deal, less side 1's."""
    return np.asarray(games["scope"][:, 0] - games["scope"][:, 1], np.float32)


def seen_from(seats: Any, margins: Any) -> Any:
    """Side 0's margins as those of a seat's side, or the other way round."""
    return np.where(side_of(seats), -margins, margins)
