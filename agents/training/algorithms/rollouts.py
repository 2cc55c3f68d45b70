"""Policy iteration by rollouts (Tesauro and Galperin, 1996), for a sparse network.

An iteration plays a batch of deals. At some decisions it tries every move, lets the policy play on
to the next ply that the critic judges, and so gets a value for each move with the same hidden
cards. The policy learns those values less their mean, which leaves out most of the cards' luck.
With a teacher, it learns the teacher's probabilities instead. The critic learns by TD(lambda).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from time import perf_counter

import numpy as np

from agents.jobs.processes import current_group
from agents.lockstep import Decks
from agents.neural.sparse.moves import pick_moves
from agents.neural.sparse.network import has_rounds, solved_from
from agents.neural.sparse.positions import pick_positions
from agents.neural.sparse.tables import Picks
from agents.ragged import draw_moves, log_softmax, softmax
from agents.search.margins import scope_lead, seen_from
from agents.search.model import LOGIT
from agents.training.algorithms.interface import Algorithm, Setup
from agents.training.iteration import Iteration
from agents.training.sparse import Part, SparseModel
from scopa_env import InputError, Views
from scopa_env.engine import kernels
from scopa_env.engine.compiling.arrays import Floats, Ints
from scopa_env.engine.rules.record import Games
from scopa_env.engine.rules.sizes import deal_length
from scopa_env.internal import known_to, list_moves

# Gives each output's slope and the summed loss, from outputs, their targets and their offsets.
Loss = Callable[[Floats, Floats, Ints], tuple[Floats, float]]
# The share of moves that are made at random.
_EXPLORATION = 0.01
# A move that the policy rates this many points below its best counts e times less, down to a floor.
_FOCUS, _FLOOR = 0.15, 0.02
# The teacher's probabilities are softened by this temperature, so that its second thoughts count.
_SOFTENING = 1.5
_WARM_UP = 0.005  # of the budget
_GROUPS_AT_ONCE = 256


@dataclass(frozen=True)
class Examples:
    """Groups of outputs to learn: a decision's moves, or a position alone."""

    picks: Picks
    targets: Floats
    sizes: Ints


def _sums(values: Floats, offsets: Ints) -> Floats:
    return np.repeat(np.add.reduceat(values, offsets[:-1]), np.diff(offsets))


def _squares(outputs: Floats, targets: Floats, offsets: Ints) -> tuple[Floats, float]:
    errors = outputs - targets
    return errors, float(errors @ errors)


def _centred_squares(scores: Floats, values: Floats, offsets: Ints) -> tuple[Floats, float]:
    weights = np.exp(log_softmax(scores / np.float32(_FOCUS), offsets)) + np.float32(_FLOOR)
    weights /= _sums(weights, offsets)
    errors = scores - values - _sums(weights * (scores - values), offsets)
    return weights * errors, float(weights * errors @ errors)


def _divergence(scores: Floats, logits: Floats, offsets: Ints) -> tuple[Floats, float]:
    unit = np.float32(LOGIT * _SOFTENING)
    own, taught = log_softmax(scores / unit, offsets), log_softmax(logits, offsets)
    return (np.exp(own) - np.exp(taught)) * unit, float(np.exp(taught) @ (taught - own))


class RolloutIteration(Algorithm):
    model: SparseModel  # type: ignore[assignment]

    def __init__(self, setup: Setup) -> None:
        if current_group().size > 1:
            raise InputError("algorithm=rollouts runs in one process. Start it without torchrun.")
        self.settings, self.rules = setup.config.rollouts, setup.config.resolved_rules()
        self.games, self.untrained = self.settings.games, {"belief": "algorithm=rollouts"}
        self.model = SparseModel(setup.config.network.sparse)
        self.policy_adam = self.model.policy.dense_optimizer()
        self.critic_adam = self.model.critic.dense_optimizer()
        self.teacher = setup.player(name) if (name := self.settings.teacher) else None

    def with_hands_swapped(self, games: Games) -> Floats:
        """A new round's outcome if each side held the other's cards, whose luck is opposite."""
        twins, seats = games.copy(), self.rules.seats
        twins["hands"][:, :seats] = np.roll(games["hands"][:, :seats], 1, axis=1)
        return self.model.network.outcomes(twins, self.rules, knowing_hands=True)

    def decide(self, games: Games, temperature: float, generator: np.random.Generator) -> Examples:
        """Make a move in every game, and study some of the decisions."""
        offsets, moves = list_moves(games)
        picks, sizes = pick_moves(games, offsets, moves), np.diff(offsets)
        studied = (sizes > 1) & (generator.random(len(games)) < self.settings.studied)
        tried, targets = np.repeat(studied, sizes), np.empty(0, np.float32)
        if self.teacher is not None:
            chances = self.teacher.probabilities(Views(known_to(games), self.rules))
            targets = np.log(chances[tried] + 1e-30).astype(np.float32) / np.float32(_SOFTENING)
        else:
            chances = softmax(self.model.network.policy(picks) / np.float32(temperature), offsets)
            if studied.any():
                branches = games.take(np.repeat(np.arange(len(games)), sizes * studied))
                kernels.play_moves(branches, moves[tried])
                targets = seen_from(
                    games["seat"][0], self.model.network.outcomes(branches, self.rules)
                )
        chances = (1 - _EXPLORATION) * chances + _EXPLORATION / np.repeat(sizes, sizes)
        kernels.play_moves(games, moves[offsets[:-1] + draw_moves(chances, offsets, generator)])
        return Examples(picks[tried], targets, sizes[studied])

    def play(self, iteration: Iteration) -> tuple[list[Examples], list[Examples]]:
        """Gives the policy's examples and the critic's."""
        settings, rules, network = self.settings, self.rules, self.model.network
        temperature = settings.temperature * (1 - 0.6 * iteration.share_used)
        seed = int(iteration.generator.integers(2**63))
        games = Decks(rules, seed, domain="training").start(range(iteration.deals))
        decisions, judged, positions = [], [], []
        for ply in range(deal_length(rules)):
            if network.judges(rules, ply):
                judged.append(games.copy())
            decisions.append(self.decide(games, temperature, iteration.generator))

        ahead, ones = kernels.margins(games).astype(np.float32), np.ones(len(games), np.int64)
        for then in reversed(judged):
            if then["plays"][0] >= solved_from(rules):
                ahead = network.outcomes(then, rules)
            if has_rounds(rules):
                ahead = (ahead + self.with_hands_swapped(then)) / 2
            picks, lead = pick_positions(then, not has_rounds(rules)), scope_lead(then)
            positions.append(Examples(picks, seen_from(then["seat"], ahead - lead), ones))
            forecast = lead + seen_from(then["seat"], network.critic(picks))
            ahead = forecast + np.float32(settings.td_lambda) * (ahead - forecast)
        return decisions, positions

    def fit(
        self,
        part: Part,
        step: Callable[[], None],
        loss: Loss,
        examples: list[Examples],
        iteration: Iteration,
    ) -> float:
        """One pass in random order. Gives the mean loss of a group."""
        picks, targets, sizes = map(
            np.concatenate, zip(*(vars(one).values() for one in examples), strict=True)
        )
        starts, order, losses = (
            np.cumsum(sizes) - sizes,
            iteration.generator.permutation(len(sizes)),
            [],
        )

        def slopes(outputs: Floats, wanted: Floats, offsets: Ints, groups: int) -> Floats:
            found, total = loss(outputs, wanted, offsets)
            losses.append(total)
            return found / np.float32(groups)

        for batch in np.array_split(order, max(len(order) // self.settings.minibatch, 1)):
            for start in range(0, len(batch), _GROUPS_AT_ONCE):
                groups = batch[start : start + _GROUPS_AT_ONCE]
                offsets = np.concatenate([[0], np.cumsum(sizes[groups])])
                rows = np.repeat(starts[groups] - offsets[:-1], sizes[groups]) + np.arange(
                    offsets[-1]
                )
                part.backward(
                    picks[rows],
                    partial(slopes, wanted=targets[rows], offsets=offsets, groups=len(batch)),
                )
            step()
        return sum(losses) / max(len(order), 1)

    def learn(self, iteration: Iteration) -> dict[str, float]:
        used, policy, critic = iteration.share_used, self.model.policy, self.model.critic
        lr = self.settings.lr * (1 - used) * min(0.2 + used / _WARM_UP, 1)
        started = perf_counter()
        decisions, positions = self.play(iteration)
        iteration.tally.seconds += perf_counter() - started
        iteration.tally.decisions += sum(len(one.sizes) for one in decisions)
        loss = _centred_squares if self.teacher is None else _divergence
        return {
            "loss/policy": self.fit(
                policy, partial(policy.step, self.policy_adam, lr), loss, decisions, iteration
            ),
            "loss/value": self.fit(
                critic, partial(critic.step, self.critic_adam, lr), _squares, positions, iteration
            ),
            "schedule/lr": lr,
        }
