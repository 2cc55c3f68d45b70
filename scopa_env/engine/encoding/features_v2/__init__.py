"""Features 2: those parts of version 1 that measured as useful, corrected, and the score.

Stored agents depend on every number here, so any change is a new version beside this one.
docs/features.md defines the layouts' terms.
"""

import numpy as np

from scopa_env.engine.compiling.arrays import Floats, Ints
from scopa_env.engine.compiling.decorators import allocating_kernel, inner
from scopa_env.engine.encoding.evidence import KINDS, gather_evidence
from scopa_env.engine.encoding.features_v2.context import write_context
from scopa_env.engine.encoding.features_v2.move_features import write_move
from scopa_env.engine.rules.bits import NO_MOVE
from scopa_env.engine.rules.moves import first_move, next_move
from scopa_env.engine.rules.record import MAX_SEATS, Game, Games


@allocating_kernel
def list_features(games: Games, offsets: Ints, contexts: Floats, features: Floats) -> None:
    evidence = np.empty((MAX_SEATS, KINDS), np.int64)
    for index in range(len(games)):
        write_position(games[index], evidence, contexts[index], features[offsets[index] :])


@inner
def write_position(game: Game, evidence: Ints, context: Floats, moves: Floats) -> None:
    gather_evidence(game, evidence)
    write_context(game, evidence, context)
    index = 0
    move = first_move(game)
    while move != NO_MOVE:
        write_move(game, evidence, move, moves[index])
        index += 1
        move = next_move(game, move)
