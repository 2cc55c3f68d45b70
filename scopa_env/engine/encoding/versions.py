"""The feature versions. A stored agent names the one that it was trained on."""

from collections.abc import Callable
from dataclasses import dataclass

from scopa_env.engine.compiling.arrays import Floats, Ints
from scopa_env.engine.encoding import features_v1
from scopa_env.engine.encoding.features_v1.context import CONTEXT
from scopa_env.engine.encoding.features_v1.move_features import MOVE_FEATURES
from scopa_env.engine.encoding.layout import Layout
from scopa_env.engine.rules.record import Games


@dataclass(frozen=True)
class Encoder:
    """`fill(games, offsets, contexts, features)` writes a row for each game and for each move."""

    context: Layout
    move: Layout
    fill: Callable[[Games, Ints, Floats, Floats], None]


ENCODERS = {1: Encoder(CONTEXT, MOVE_FEATURES, features_v1.list_features)}
# The version that the public `moves()`, CONTEXT and MOVE_FEATURES stand for.
PUBLIC_FEATURES = 1
