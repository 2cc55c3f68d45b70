"""A user's policy over an environment's actions as a player, which makes whole moves."""

import copy
import inspect
import pkgutil
from collections.abc import Callable
from typing import Any

import numpy as np

from scopa_env.arrays import Doubles, Flags, Ints, Observations
from scopa_env.engine import kernels, learner_kernels
from scopa_env.engine.rules.bits import CARDS
from scopa_env.errors import InputError
from scopa_env.game.batches import Views
from scopa_env.game.cards import Card
from scopa_env.game.move_list import check_integers, describe_illegal
from scopa_env.game.observer import Observer
from scopa_env.pickling import Data
from scopa_env.players.base import PickledPlayer, not_offered

Policy = Callable[[Observations, Flags], Any]
Critic = Callable[[Observations], Any] | Policy
# The most observations in one call of a function. A crowded table has many half-made moves.
_MOST_ROWS = 4096
# Rounding varies with the batch. Log-probabilities this close are a tie, which the first move wins.
_TIE = 1e-4


class PolicyPlayer(PickledPlayer):
    """A policy that was trained on an environment's observations and masks, as a player.

    Give either `policy` or `logits`. Each function gets NumPy arrays: observations `[n, size]` and
    masks `[n, 40]`. It is asked again for the moves that need more touches.

    With `logits`, the player states its distribution over whole moves. A move's probability is the
    product of those of its touches, summed over the orders of touches that make the move.

    Args:
        policy: Gives `n` actions.
        name: What results and messages call the player.
        logits: Gives `[n, 40]` scores of the actions, as an array or a torch tensor. Those of
            illegal actions are ignored. It must not draw random numbers, so turn dropout off.
        value: A critic. It gives `[n]` or `[n, 1]`: the points that the observing seat's side will
            still gain, less the other side's. It gets the observations, and the masks too if it
            requires a second argument. With it the player has `values`, and a search has a critic.
        samples: With `logits`, whether moves are drawn by their probabilities, which is the
            default. With False, the player makes the likeliest whole move.
        observation: "default" or "cards": the kind that the functions get.
        history: Whether the observations include the deal's plays.

    Raises:
        InputError: If the arguments do not fit together, or later, if a function gives the wrong
            shape, NaN or an illegal action.
    """

    public_name = "scopa_env.PolicyPlayer"
    draws_randomly = False
    draws_as_stated = True
    # Release 0.2.0's pickles have none of these.
    _kind = "default"
    _logits: Policy | None = None
    _value: Critic | None = None

    def __init__(
        self,
        policy: Policy | None = None,
        name: str = "policy",
        *,
        logits: Policy | None = None,
        value: Critic | None = None,
        samples: bool | None = None,
        observation: str = "default",
        history: bool = False,
    ) -> None:
        if (policy is None) == (logits is None):
            raise InputError(
                "Give a PolicyPlayer either policy=, a function that chooses actions, or logits=, "
                "one that scores them."
            )
        for keyword, function in (("policy", policy), ("logits", logits), ("value", value)):
            if function is not None and not callable(function):
                raise InputError(
                    f"{keyword}= must be a function of the observations, not {function!r:.80}."
                )
        if logits is None and samples is not None:
            raise InputError("policy= chooses its actions itself. Drop samples=, or give logits=.")
        observer = Observer.of(observation, history)
        self.policy, self.name = policy, name
        self._kind, self._history = observer.kind, observer.history
        self._logits, self._value = logits, value
        if logits is not None:
            self.draws_randomly = samples is None or bool(samples)

    def keywords(self) -> Data:
        samples = None if self._logits is None else self.draws_randomly
        functions = {"policy": self.policy, "logits": self._logits, "value": self._value}
        seen = {"observation": self._kind, "history": self._history}
        return functions | {"name": self.name, "samples": samples} | seen

    def _observe(self, views: Views) -> tuple[Observations, Flags]:
        seen = views.observation(self._kind, history=self._history)
        return seen["observation"], seen["action_mask"]

    def choose_batch(self, views: Views) -> Ints:
        if self.policy is not None:
            return self._follow(self.policy, views)
        scores, moves = self.move_logits(views), views.move_list
        if self.draws_randomly:  # The Gumbel-max trick.
            scores = scores + np.random.default_rng(self.roll()).gumbel(size=len(scores))
        starts, tie = moves.offsets[:-1], 0 if self.draws_randomly else _TIE
        best = np.flatnonzero(scores >= np.maximum.reduceat(scores, starts)[moves.owner] - tie)
        return np.asarray(best[np.searchsorted(best, starts)] - starts)

    def _follow(self, policy: Policy, views: Views) -> Ints:
        """The moves that come of the policy's touches."""
        choices, unfinished = np.empty(len(views), np.int64), np.arange(len(views))
        scratch = views.raw.copy()
        while len(unfinished):
            actions = policy(*self._observe(Views(scratch, views.rules)))
            cards = check_integers(actions, "action", len(scratch))
            if (index := kernels.first_illegal_touch(scratch, cards)) >= 0:
                reason = describe_illegal(scratch[index:][:1], int(cards[index]))
                raise InputError(f"{self.name} ignored the action mask: {reason}")
            found = np.empty_like(cards)
            learner_kernels.touch_views(scratch, views.raw[unfinished], cards, found)
            choices[unfinished] = found
            scratch, unfinished = scratch[found < 0], unfinished[found < 0]
        return choices

    def probabilities(self, views: Views) -> Doubles:
        if self._logits is None or not self.draws_randomly:
            return super().probabilities(views)
        return np.exp(self.move_logits(views))

    def probabilities_are_exact(self) -> bool:
        return self._logits is not None  # A plain policy may sample with a generator of its own.

    def start_sampling(self) -> None:
        if self._logits is None:
            super().start_sampling()
        self.draws_randomly = True

    def move_logits(self, views: Views) -> Doubles:
        """The log-probability of each whole move."""
        if self._logits is None:
            return super().move_logits(views)
        views = Views.of(views)
        offsets, counts = views.move_list.offsets, views.move_counts
        log_probs = np.where(counts == 1, 0, -np.inf).repeat(counts)
        # The half-made moves after so many touches: each one's view, state and log-probability.
        owners = np.flatnonzero(counts > 1)
        states, reach = views[owners], np.zeros(len(owners))
        while len(owners):
            touches = np.concatenate(
                [self._touch_log_probs(self._logits, part) for part in _in_parts(states)]
            )
            rows, cards = np.argwhere(touches > -np.inf).T.copy()
            owners, states, reach = owners[rows], states[rows], reach[rows] + touches[rows, cards]
            found = np.empty_like(cards)
            learner_kernels.touch_views(states.raw, views.raw.take(owners), cards, found)
            made = found >= 0
            np.logaddexp.at(log_probs, offsets[owners[made]] + found[made], reach[made])
            owners, states, reach = _merged(owners[~made], states[~made], reach[~made])
        return log_probs

    def _touch_log_probs(self, logits: Policy, views: Views) -> Doubles:
        """`[views, 40]`: the log-softmax over the legal touches, and -inf for the others."""
        observations, masks = self._observe(views)
        legal = masks != 0
        scores = self._numbers("logits", logits(observations, masks), [(len(views), CARDS)])
        scores = np.where(legal, scores, -np.inf)
        highest = scores.max(axis=1, keepdims=True)
        if len(wrong := np.flatnonzero(~np.isfinite(highest))):
            row = int(wrong[0])
            cards = np.flatnonzero(legal[row]).tolist()
            given = (f"{Card(card)} {scores[row, card]:g}" for card in cards)
            raise InputError(
                f"{self.name}'s logits scored the legal cards as {', '.join(given)} at "
                f"{views[row]!r}. None may be NaN or +inf, and not all may be -inf."
            )
        scores -= highest
        return np.asarray(scores - np.log(np.exp(scores).sum(axis=1, keepdims=True)))

    def state_values(self, views: Views) -> Doubles:
        if self._value is None:
            return super().state_values(views)
        arguments, answers = 2 if _requires_masks(self._value) else 1, [np.empty(0)]
        for part in _in_parts(Views.of(views)):
            answer = self._value(*self._observe(part)[:arguments])
            values = self._numbers("value", answer, [(len(part),), (len(part), 1)]).reshape(-1)
            if len(wrong := np.flatnonzero(~np.isfinite(values))):
                raise InputError(
                    f"{self.name}'s value gave {values[wrong[0]]} at {part[int(wrong[0])]!r}. "
                    "It must give finite numbers."
                )
            answers.append(values)
        return np.concatenate(answers)

    def values_batch(self, views: Views) -> Doubles:
        """The critic's, one choice later, over worlds that only `reseed` changes."""
        if self._value is None:
            raise not_offered(f"{self.name}, a PolicyPlayer without value=,", "values")
        # Found by its name, because the search imports this package. It reseeds the player.
        look_ahead = pkgutil.resolve_name("agents.players.outside.python:values_by_critic")
        values: Doubles = look_ahead(copy.copy(self), views, self._seed)
        return values

    def _numbers(self, keyword: str, answer: Any, shapes: list[tuple[int, ...]]) -> Doubles:
        """What one of the user's functions gave, as an array of one of these shapes."""
        if hasattr(answer, "detach"):  # a torch tensor, on any device and with any gradient
            answer = answer.detach().cpu().double()
        try:
            numbers = np.asarray(answer, np.float64)
        except (TypeError, ValueError, RuntimeError):
            numbers = np.empty(())
        if numbers.shape not in shapes:
            given = f"the shape {numbers.shape}" if numbers.shape else f"a {type(answer).__name__}"
            raise InputError(
                f"For {shapes[0][0]} observations, {self.name}'s {keyword} must give one array or "
                f"tensor of the shape {' or '.join(map(str, shapes))}, not {given}."
            )
        return numbers


def _in_parts(views: Views) -> list[Views]:
    return [views[start : start + _MOST_ROWS] for start in range(0, len(views), _MOST_ROWS)]


def _merged(owners: Ints, states: Views, reach: Doubles) -> tuple[Ints, Views, Doubles]:
    """The half-made moves, with one entry for all the orders in which the same cards came."""
    keys = np.column_stack([owners, states.raw["touched"]])
    _, first, which = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    summed = np.full(len(first), -np.inf)
    np.logaddexp.at(summed, which.reshape(-1), reach)
    return owners[first], states[first], summed


def _requires_masks(critic: Critic) -> bool:
    """Whether a critic cannot be called with the observations alone."""
    try:
        # A torch module's own signature takes anything.
        inspect.signature(getattr(critic, "forward", critic)).bind(None)
    except TypeError:
        return True
    except ValueError:  # Compiled functions may have no signature.
        return False
    return False
