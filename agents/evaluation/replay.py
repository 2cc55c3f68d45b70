"""Are the players of a resumed evaluation still those whose games it holds? Play some again.

That catches an edit to any kind of player, wherever its code or its data may lie.
"""

from contextlib import closing
from dataclasses import dataclass

import numpy as np

from agents.evaluation.chunks import Cast, play_chunks
from agents.evaluation.config import EvaluateConfig
from agents.evaluation.duplicate import Outcomes
from agents.evaluation.results import is_finished
from agents.evaluation.statistics import Numbers
from scopa_env import InputError

# The least samples to play again, with a user's own player and with only ours, which may be slow.
_OF_USERS, _OF_OURS = 32, 8
# Another processor rounds a network's scores differently, which may change a game now and then.
_ROUNDING = 1 / 8


@dataclass(frozen=True)
class Stored:
    """The end of a pairing's games, in the chunks in which they were played."""

    starts: range
    points: Numbers

    @classmethod
    def of(cls, config: EvaluateConfig, cast: Cast, outcomes: Outcomes, edited: bool) -> "Stored":
        """All of them, if a player's code is known to have been edited."""
        size, finished = cast.chunk_size, is_finished(config, outcomes)
        # A part of a chunk does not count unless it is the last: it is replaced anyway.
        end = len(outcomes) if finished else len(outcomes) - len(outcomes) % size
        wanted = _OF_USERS if any(player.is_users_code for player in cast.players) else _OF_OURS
        first = 0 if edited else max(end - wanted, 0) // size * size
        stop = min(-(-end // size) * size, config.samples)
        # A view would keep all of every pairing's outcomes in memory.
        return cls(range(first, stop, size), outcomes["points"][first:end].copy())


def shows_same_play(config: EvaluateConfig, cast: Cast, stored: Stored, edited: list[str]) -> bool:
    """Refuses a change. False if these players never repeat a game, so that nothing is shown.

    `edited` names those of them whose code has another hash.
    """
    config = config.model_copy(update={"records": False, "luck": False})

    def play() -> Numbers:
        with closing(play_chunks(config, Cast(cast.a, cast.b, None), stored.starts)) as chunks:
            return np.concatenate([chunk[0]["points"] for chunk in chunks])[: len(stored.points)]

    points = play()
    differ = (points != stored.points).reshape(len(points), -1).any(axis=1)
    rounds = not edited and any(player.weights for player in cast.players)
    if differ.mean() <= _ROUNDING * rounds:
        return True
    users = [player.name for player in cast.players if player.is_users_code]
    if users and not np.array_equal(play(), points):
        return False
    raise has_changed(
        " or ".join(edited or users or [player.name for player in cast.players]),
        f"{differ.sum():,} of {len(differ):,} stored samples now end differently",
    )


def has_changed(who: str, evidence: str) -> InputError:
    return InputError(
        f"{who} has changed since this evaluation was started: {evidence}, and old and new games "
        "would be pooled. Put the old version back, or start afresh in another folder."
    )
