"""The feature versions. A stored agent names the one that it was trained on."""

from collections.abc import Callable
from dataclasses import dataclass

from scopa_env.arrays import Floats, Ints
from scopa_env.engine.encoding import features_v1, features_v2
from scopa_env.engine.encoding.layout import Layout
from scopa_env.engine.rules.record import Games


@dataclass(frozen=True)
class Encoder:
    """`fill(games, offsets, contexts, features)` writes a row for each game and for each move."""

    context: Layout
    move: Layout
    fill: Callable[[Games, Ints, Floats, Floats], None]


ENCODERS = {
    version: Encoder(code.CONTEXT, code.MOVE_FEATURES, code.list_features)
    for version, code in ((1, features_v1), (2, features_v2))
}
FEATURE_VERSIONS = tuple(ENCODERS)
"""The versions of the hand-made features, the oldest first."""
# The version of `scopa_env.CONTEXT` and `MOVE_FEATURES`, of `moves()` and of new networks.
DEFAULT_FEATURES = 2
