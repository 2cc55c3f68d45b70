"""One pairing's figures, with no files and no workers."""

from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from agents.evaluation.duplicate import play_duplicate
from agents.evaluation.summary import summarise
from agents.lockstep import Decks
from scopa_env import Player
from scopa_env.seeds import sub_seed


def measure(decks: Decks, samples: int, a: Player, b: Player) -> dict[str, Any]:
    size = min(a.batch_size, b.batch_size)
    for place, player in enumerate((a, b)):
        player.reseed(sub_seed(decks.seed, place))
    with threadpool_limits(1, "blas"):
        parts = [
            play_duplicate(decks, range(samples)[start:][:size], a.choose_batch, b.choose_batch)
            for start in range(0, samples, size)
        ]
    return summarise(np.concatenate(parts), decks.rules, decks.match)
