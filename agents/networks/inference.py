"""A trained agent as a search's `Model`: in NumPy, unless its network has no such form."""

import warnings
from abc import abstractmethod
from functools import cached_property
from importlib import import_module
from typing import Self

import numpy as np

from agents.networks import dense
from agents.networks.agent import Agent
from agents.networks.inputs import CLASS_OF, CLASSES, PACK, PLACES, Inputs, has_rounds
from agents.networks.sparse import SparseLayers, critic_applies
from agents.ragged import best_moves, log_softmax
from agents.search.model import POINTS_A_LOGIT, Model, finish_greedily
from agents.search.presets import HARD_1
from agents.search.solver import Budget, OverBudget, solve
from agents.search.utility import FOR_POINTS, MatchOdds, odds_of_play, scope_lead, seen_from
from scopa_env import CARDS, Positions, Rules, View, Views
from scopa_env.arrays import Floats, Ints
from scopa_env.pickling import Data, Pickled, restore


class NetworkModel(Pickled, Model):
    """What an agent's policy and heads say. Make one with `NetworkModel.of`.

    Attributes:
        agent: The agent.
        warns: Whether it will warn, once, when it is asked under other rules than its own.
    """

    public_name = "agents.players.NetworkModel"

    def __init__(self, agent: Agent, wraps: bool = False) -> None:
        self.agent, self.wraps, self.warns = agent, wraps, True
        self._odds: dict[Rules, MatchOdds] = {}

    @staticmethod
    def of(agent: Agent, wraps: bool = False) -> "NetworkModel":
        """The model of any agent. If that names a class of a user's own, this imports it.

        Args:
            agent: The agent.
            wraps: Whether a sparse network adds its rows in 16 bits, as the second levels do.
        """
        if agent.architecture.sparse:
            return SparseModel(agent, wraps)
        if agent.architecture.needs_torch:
            model: NetworkModel = import_module("agents.networks.torch_agents").TorchModel(agent)
            return model
        return DenseModel(agent)

    def to_data(self) -> Data:
        return {"agent": self.agent, "wraps": self.wraps, "warns": self.warns}

    @classmethod
    def from_data(cls, data: Data, version: int) -> Self:
        model = cls.of(data["agent"], data["wraps"])
        model.warns = data["warns"]
        return model  # type: ignore[return-value]

    def __reduce__(self) -> tuple[object, ...]:
        """The agent says which subclass it needs."""
        return restore, (self.public_name, self.data_version, self.to_data())

    @abstractmethod
    def _logits(self, games: Positions | Views) -> Floats: ...

    @abstractmethod
    def _values(self, games: Positions) -> Floats: ...

    def _belief_logits(self, views: Views) -> Floats | None:
        """`[PLACES * CLASSES]`, for a batch of one view."""
        return None

    def inputs(self, games: Positions | Views) -> Inputs:
        """What its network is shown of some games."""
        agent = self.agent
        if self.warns and games.rules != agent.rules:
            self.warns = False
            warnings.warn(
                f"This agent was trained for {agent.rules} and is used for {games.rules}. "
                "It plays legally, but may play badly. The shipped levels, such as medium and "
                "hard, were all trained without house rules.",
                stacklevel=2,
            )
        return Inputs(games, agent.features, agent.sees_score)

    def logits(self, games: Positions | Views) -> Floats:
        return self.in_batches(self._logits, games)

    def state_values(self, games: Positions) -> Floats | None:
        return None if "critic" in self.agent.untrained else self.in_batches(self._values, games)

    def belief(self, view: View) -> Floats | None:
        if (
            "belief" in self.agent.untrained
            or (logits := self._belief_logits(Views.of(view))) is None
        ):
            return None
        logits = logits.reshape(PLACES, CLASSES)
        by_place = np.exp(logits - logits.max(axis=0))
        by_place /= by_place.sum(axis=0)
        seats = view.rules.seats
        later = (view.seat + np.arange(1, seats)) % seats
        belief = np.zeros((CARDS, seats + 1), np.float32)
        belief[:, [*later, seats]] = by_place[[*range(seats - 1), PACK]][:, CLASS_OF].T
        return belief

    def best_moves(self, games: Positions | Views) -> Ints:
        """The index of the move with the highest logit in each game."""
        choices = self.in_batches(
            lambda part: best_moves(self._logits(part), part.move_list.offsets), games
        )
        return choices.astype(np.int64, copy=False)

    def match_odds(self, rules: Rules) -> MatchOdds:
        if rules not in self._odds:
            self._odds[rules] = odds_of_play(rules, self.best_moves)
        return self._odds[rules]

    @cached_property
    def _digest(self) -> str:
        return self.agent.digest()

    def network_hashes(self) -> list[str]:
        return [self._digest]


class DenseModel(NetworkModel):
    """The dense network in NumPy."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent)
        self._policy = dense.transposed_weights(agent.weights, "policy")
        self._heads = dense.transposed_weights(agent.weights, "heads")
        if agent.architecture.inputs == "plain":
            masks = dense.plain_masks(agent.features)
            self._policy["context.weight"] *= masks["context"][:, None]
            self._policy["scorer0.weight"] *= masks["features"][:, None]

    def _forward(self, inputs: Inputs) -> tuple[Floats, Floats]:
        layers, shape = dense.NumpyLayers(self._policy, inputs), self.agent.architecture
        summary = dense.summarise(layers, shape, inputs["context"])
        return dense.score_moves(layers, shape, summary, inputs["features"]).reshape(-1), summary

    def _logits(self, games: Positions | Views) -> Floats:
        return self._forward(self.inputs(games))[0]

    def _values(self, games: Positions) -> Floats:
        inputs, offsets = self.inputs(games), games.move_list.offsets
        logits, summary = self._forward(inputs)
        probabilities = np.exp(log_softmax(logits, offsets))
        likely_move = np.add.reduceat(inputs["features"] * probabilities[:, None], offsets[:-1])
        hidden = inputs["hidden"].reshape(len(games), -1) * ("oracle" not in self.agent.untrained)
        heads = dense.NumpyLayers(self._heads, inputs)
        rows = dense.critic_features(heads, summary, np.hstack([likely_move, hidden]))
        return heads.linear("critic2", rows).reshape(-1)

    def _belief_logits(self, views: Views) -> Floats:
        inputs = self.inputs(views)
        layers = dense.NumpyLayers(self._policy, inputs)
        summary = dense.summarise(layers, self.agent.architecture, inputs["context"])
        return dense.NumpyLayers(self._heads, inputs).linear("belief", summary[0])


class SparseModel(NetworkModel):
    """The sparse network in NumPy. Games that it values must all be at the same play."""

    batch_size, heavy = 2048, False

    def __init__(self, agent: Agent, wraps: bool = False) -> None:
        super().__init__(agent, wraps)
        self._policy = SparseLayers(agent.weights, "policy", wraps)
        self._critic = SparseLayers(agent.weights, "critic", wraps)

    def points(self, games: Positions | Views) -> Floats:
        """`[moves]`: the policy's score of each move, which is in points."""
        return self._policy(self.inputs(games)["picks"])

    def _logits(self, games: Positions | Views) -> Floats:
        return self.points(games) / np.float32(POINTS_A_LOGIT)

    def _values(self, games: Positions) -> Floats:
        applies = critic_applies(games.rules, games.plays[0])
        margins = self.critic_margin(games) if applies else self.outcomes(games)
        return seen_from(games.to_move, margins - scope_lead(games).astype(np.float32))

    def critic_margin(self, games: Positions) -> Floats:
        """The critic's prediction of side 0's margin in the deal."""
        ahead = self._critic(self.inputs(games)["position_picks"])
        return np.asarray(scope_lead(games).astype(np.float32) + seen_from(games.to_move, ahead))

    def outcomes(self, games: Positions) -> Floats:
        """Side 0's margin in the deal, if the policy plays until the critic or solver can judge."""
        rules, games = games.rules, games.copy()
        for ply in range(games.plays[0], solved_from(rules)):
            if critic_applies(rules, ply):
                return self.critic_margin(games)
            moves, choices = games.move_list, np.zeros(len(games), np.int64)
            if len(moves) > len(games):
                choices = best_moves(self.points(games), moves.offsets)
            games.play_in_place(choices)
        try:
            return solve(games, 0, FOR_POINTS.payoffs, Budget(HARD_1.steps)).astype(np.float32)
        except OverBudget:
            return finish_greedily(games).margin.astype(np.float32)


def solved_from(rules: Rules) -> int:
    """The first play at which hidden cards can hardly change a choice."""
    all_known = rules.seats == 2 and has_rounds(rules) and not rules.never_dealt
    return rules.deal_length - (rules.round_length if all_known else rules.seats)
