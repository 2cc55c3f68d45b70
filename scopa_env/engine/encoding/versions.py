"""The feature versions. A stored agent names the one that it was trained on."""

from collections.abc import Callable
from dataclasses import dataclass

from scopa_env.arrays import Floats, Ints
from scopa_env.engine.encoding import features_v1, features_v2
from scopa_env.engine.encoding.features_v1 import CONTEXT, MOVE_FEATURES
from scopa_env.engine.encoding.features_v2 import CONTEXT as CONTEXT_2
from scopa_env.engine.encoding.features_v2 import MOVE_FEATURES as MOVE_FEATURES_2
from scopa_env.engine.encoding.layout import Layout
from scopa_env.engine.rules.record import Game, Games


@dataclass(frozen=True)
class Encoder:
    """`fill(games, offsets, contexts, features)` writes a row for each game and for each move."""

    context: Layout
    move: Layout
    fill: Callable[[Games, Ints, Floats, Floats], None]
    # The same for one game, from compiled code: (game, scratch for evidence, context, moves).
    write: Callable[[Game, Ints, Floats, Floats], None]


ENCODERS = {
    1: Encoder(CONTEXT, MOVE_FEATURES, features_v1.list_features, features_v1.write_position),
    2: Encoder(CONTEXT_2, MOVE_FEATURES_2, features_v2.list_features, features_v2.write_position),
}
FEATURE_VERSIONS = tuple(ENCODERS)
# The version of `scopa_env.CONTEXT` and `MOVE_FEATURES`, of `moves()` and of new networks.
DEFAULT_FEATURES = 2
