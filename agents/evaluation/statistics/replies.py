"""How often the language models in a pairing gave no legal move."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from agents.evaluation.duplicate import Chooser
from agents.evaluation.statistics.intervals import Numbers
from agents.players.members import Members
from scopa_env import Player, TextPlayer, Views
from scopa_env.arrays import Ints

# One side's counts. Journals store them as they are, so the layout must not change.
REPLIES = np.dtype([("given", "<i4"), ("illegal", "<i4"), ("random_moves", "<i4")])


class ReplyCounter:
    """Counts the replies of the `TextPlayer`s on each side, while some samples are played.

    Attributes:
        counts: `[samples, 2]`, of the dtype `REPLIES`. The samples are played together, so the
            first row has the counts of them all.
    """

    def __init__(self, samples: int, sides: Sequence[Player]) -> None:
        self.counts = np.zeros((samples, len(sides)), REPLIES)
        self._players = [
            {id(own): own for own in Members("", side).players if isinstance(own, TextPlayer)}
            for side in sides
        ]

    def _totals(self, side: int) -> Ints:
        players = self._players[side].values()
        each = [(own.replies, own.illegal_replies, own.random_moves) for own in players]
        return np.asarray(np.sum([(0, 0, 0), *each], axis=0))

    def counting(self, side: int, choose: Chooser) -> Chooser:
        """A side's `choose_batch`. Each call is counted apart, as one object may fill both."""

        def counted(views: Views) -> Ints:
            before, choices = self._totals(side), choose(views)
            for name, more in zip(REPLIES.names or (), self._totals(side) - before, strict=True):
                self.counts[name][0, side] += more
            return choices

        return counted


def reply_figures(counts: Numbers) -> dict[str, dict[str, Any]]:
    """What results.json has under a pairing's "replies": the totals of each side that gave any."""
    figures = {}
    for side, own in zip("ab", counts.T, strict=True):
        totals = {name: int(own[name].sum(dtype=np.int64)) for name in REPLIES.names or ()}
        if totals["given"]:
            figures[side] = totals | {"illegal_share": totals["illegal"] / totals["given"]}
    return figures
