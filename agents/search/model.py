"""What a search asks of a network or a player: a policy, a critic and a belief."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from agents.search.utility import MatchOdds, greedy_odds, scope_lead, seen_from
from scopa_env import InputError, Player, Positions, Rules, View, Views
from scopa_env.arrays import Floats
from scopa_env.errors import NotOffered
from scopa_env.pickling import Data, Pickled
from scopa_env.players import GreedyPlayer, checked_belief, checked_probabilities, checked_values

# About what one unit of a network's logit is worth, in points.
POINTS_A_LOGIT = 0.06
# A logit so far below another is a probability of 0.
NEVER = -1e4
Games = TypeVar("Games", bound=Positions | Views)


class Model(ABC):
    """Guides a search. A subclass implements `logits`, and the others if it can.

    Attributes:
        batch_size: It is asked about at most so many games at once, to stay in the CPU's cache.
        heavy: Whether scoring a move costs as much as with a dense network.
        greedy: Whether it plays as `greedy` does. The solver then expects such replies of it.
    """

    batch_size = 256
    heavy = True
    greedy = False

    @abstractmethod
    def logits(self, games: Positions | Views) -> Floats:
        """`[moves]`: the policy of the seat to move, from nothing but that seat's knowledge."""

    def state_values(self, games: Positions) -> Floats | None:
        """`[games]`: the margin still to come for the side to move, or None without a critic.

        All the games are at the same play of their deal.
        """
        return None

    def belief(self, view: View) -> Floats | None:
        """`[40, seats + 1]`: weights on each unseen card's place, or None if it cannot tell."""
        return None

    def match_odds(self, rules: Rules) -> MatchOdds:
        """The probability of winning a match from each score."""
        return greedy_odds(rules)

    def network_hashes(self) -> list[str]:
        """As for a `Player`."""
        return []

    def close(self) -> None:  # noqa: B027
        """Release what the model holds."""

    def in_batches(self, ask: Callable[[Games], NDArray[Any]], games: Games) -> NDArray[Any]:
        """The answers of a function for `batch_size` games at a time, joined."""
        if len(games) <= self.batch_size:
            return ask(games) if len(games) else np.empty(0, np.float32)
        starts = range(0, len(games), self.batch_size)
        return np.concatenate([ask(games[start : start + self.batch_size]) for start in starts])  # type: ignore[arg-type]


def require_model(model: object) -> None:
    """Refuse anything but a `Model`."""
    if not isinstance(model, Model):
        raise InputError(
            f"A search asks a Model, not a {type(model).__name__}. "
            "Any player becomes one as PlayerModel(player)."
        )


def finish_greedily(games: Positions) -> Positions:
    """The games after `greedy` has played every seat to the end of the deal."""
    games, greedy = games.copy(), GreedyPlayer()
    while (games.to_move >= 0).any():
        games.play_in_place(greedy.choose_batch(games.views()))
    return games


class GreedyModel(Pickled, Model):
    """The `greedy` player as a model. Its critic plays the deal out."""

    public_name = "agents.search.GreedyModel"
    batch_size, heavy, greedy = 2048, False, True

    def to_data(self) -> Data:
        return {}

    def logits(self, games: Positions | Views) -> Floats:
        moves = games.move_list
        logits = np.full(len(moves), NEVER, np.float32)
        logits[moves.offsets[:-1] + GreedyPlayer().choose_batch(games.views())] = 0
        return logits

    def state_values(self, games: Positions) -> Floats:
        ahead = finish_greedily(games).margin - scope_lead(games)
        return seen_from(games.to_move, ahead).astype(np.float32)


class PlayerModel(Pickled, Model):
    """Any player as a model.

    The policy is its `move_logits`, or without them its `probabilities`. The critic is its
    `state_values`, or without them its `values`. It is asked for its `belief` too.

    Args:
        player: It is reseeded before each question, so that the search's seed alone decides a game.
        epsilon: The share of its `probabilities` that is spread evenly, so that every move is
            tried. With 0 the model is the player exactly as it plays, and its logits are not asked.
    """

    public_name = "agents.search.PlayerModel"

    def __init__(self, player: Player, epsilon: float = 0.1) -> None:
        self.player, self.epsilon = player, epsilon
        self._has_values = self._has_belief = True  # until the player says that it has none

    def to_data(self) -> Data:
        return {"player": self.player, "epsilon": self.epsilon}

    def _probabilities(self, views: Views) -> np.ndarray:
        self.player.reseed(0)
        return checked_probabilities(self.player, views)

    def _stated_logits(self, views: Views) -> Floats:
        logits, moves = np.asarray(self.player.move_logits(views), np.float32), views.move_list
        if logits.shape == (len(moves),):
            highest = np.maximum.reduceat(logits, moves.offsets[:-1])
            if np.isfinite(highest).all():
                return np.asarray((logits - highest[moves.owner]).clip(NEVER))
        raise InputError(
            f"{type(self.player).__name__}.move_logits must give one flat array with a number for "
            "each move. None may be NaN, and each view needs a finite one."
        )

    def _stated_values(self, views: Views) -> Floats:
        values = np.asarray(self.player.state_values(views.as_single_deals()), np.float32)
        if values.shape != (len(views),) or not np.isfinite(values).all():
            raise InputError(
                f"{type(self.player).__name__}.state_values must give one flat array with a finite "
                "number for each view."
            )
        return values

    def _logits(self, views: Views) -> Floats:
        if self.epsilon:
            with suppress(NotOffered):
                return self._stated_logits(views)
        uniform = self.epsilon / np.repeat(views.move_counts, views.move_counts)
        mixed = (1 - self.epsilon) * self._probabilities(views) + uniform
        return np.asarray(np.log(mixed.clip(1e-30)), np.float32)

    def logits(self, games: Positions | Views) -> Floats:
        return self.in_batches(self._logits, games.views())

    def state_values(self, games: Positions) -> Floats | None:
        if not self._has_values:
            return None
        views = games.views()
        with suppress(NotOffered):
            return self.in_batches(self._stated_values, views)
        probabilities = self._probabilities(views)
        try:
            # Asked about a match, the player would answer in probabilities and not in points.
            values = [checked_values(self.player, view) for view in views.as_single_deals()]
        except NotImplementedError:
            self._has_values = False
            return None
        starts = views.move_list.offsets[:-1]
        margins = np.add.reduceat(np.concatenate(values) * probabilities, starts)
        return np.asarray(margins - seen_from(games.to_move, scope_lead(games)), np.float32)

    def belief(self, view: View) -> Floats | None:
        if self._has_belief:
            self.player.reseed(0)
            try:
                return checked_belief(self.player, view).astype(np.float32)
            except NotImplementedError:
                self._has_belief = False
        return None

    def network_hashes(self) -> list[str]:
        return self.player.network_hashes()

    def close(self) -> None:
        self.player.close()
