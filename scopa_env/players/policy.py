"""A policy that was trained on observations and masks, as a player."""

from collections.abc import Callable
from typing import Any

import numpy as np

from scopa_env.engine import kernels, learner_kernels
from scopa_env.engine.compiling.arrays import Flags, Floats, Ints
from scopa_env.errors import InputError
from scopa_env.game.actions import check_integers, describe_illegal
from scopa_env.game.views import Views
from scopa_env.players.base import BatchPlayer


class PolicyPlayer(BatchPlayer):
    """Asks `policy(observations, masks)` for one action a row, until each move is complete."""

    _draws_randomly = False
    _probabilities_are_exact = False  # The policy may sample with a generator of its own.

    def __init__(
        self, policy: Callable[[Floats, Flags], Any], name: str = "policy", *, history: bool = False
    ) -> None:
        self.policy, self.name, self._history = policy, name, history

    def choose_batch(self, views: Views) -> Ints:
        choices, unfinished = np.empty(len(views), np.int64), np.arange(len(views))
        scratch = views._games.copy()
        while len(unfinished):
            seen = Views(scratch, views.rules).observation(history=self._history)
            actions = self.policy(seen["observation"], seen["action_mask"])
            cards = check_integers(actions, "action", len(scratch))
            if (index := kernels.first_illegal_touch(scratch, cards)) >= 0:
                reason = describe_illegal(scratch[index:][:1], int(cards[index]))
                raise InputError(f"{self.name} ignored the action mask: {reason}")
            found = np.empty_like(cards)
            learner_kernels.touch_views(scratch, views._games[unfinished], cards, found)
            choices[unfinished] = found
            scratch, unfinished = scratch[found < 0], unfinished[found < 0]
        return choices
