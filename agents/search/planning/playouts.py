"""Far from the end: play each world on for a while, and judge where that leads."""

from collections.abc import Callable

import numpy as np

from agents.ragged import best_moves, moves_at
from agents.search.model import Model
from agents.search.planning.forecast import Forecast
from agents.search.planning.styles import logits_of
from scopa_env.engine import kernels
from scopa_env.engine.compiling.arrays import Doubles, Ints
from scopa_env.engine.rules.record import Games
from scopa_env.internal import list_moves


def play_out(
    forecast: Forecast,
    moves: Ints,
    end: int,
    judge: Callable[[Games], Doubles],
    own: Model,
    generator: np.random.Generator,
) -> Doubles:
    """The value of each of our moves, if positions are judged at the ply `end`.

    We play on by our `own` model. The other seats draw their moves, with the same random numbers
    after each of ours, so that luck does not tell ours apart.
    """
    ours = forecast.worlds["seat"][0]
    games, origins = forecast.after(moves)
    for _ in range(games["plays"][0], end):
        forecast.effort.read(games)
        offsets, options = list_moves(games)
        if games["seat"][0] == ours:
            choices = best_moves(logits_of(own, games, forecast.rules), offsets)
        else:
            marks = generator.random(len(forecast.worlds))[origins]
            choices = moves_at(forecast.replies(games, origins, offsets), offsets, marks)
        kernels.play_moves(games, options[offsets[:-1] + choices])
    return np.asarray(judge(games).reshape(len(moves), -1) @ forecast.chances)
