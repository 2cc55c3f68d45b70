"""An exported agent as a player."""

import warnings
from abc import abstractmethod

import numpy as np

from agents.jobs.settings import user_path
from agents.neural.agent import Agent, read_agent
from agents.neural.network import Network
from agents.neural.ragged import best_moves
from scopa_env import InputError, Moves, Player, Rules, Views
from scopa_env.engine.compiling.arrays import Floats, Ints
from scopa_env.internal import BatchPlayer, encode_moves, games_of

# This many positions' activations stay in the processor's cache.
SLICE = 256


class ScoringPlayer(BatchPlayer):
    """Plays the move that a trained network scores highest."""

    _draws_randomly = False

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.weights_hash = agent.digest()
        self._warned = False

    @abstractmethod
    def scores(self, moves: Moves) -> Floats: ...

    def check_rules(self, rules: Rules) -> None:
        if rules != self.agent.rules and not self._warned:
            self._warned = True
            warnings.warn(
                f"This agent was trained for {self.agent.rules} and is used for {rules}. "
                "It plays legally, but may play badly.",
                stacklevel=2,
            )

    def choose_batch(self, views: Views) -> Ints:
        self.check_rules(views.rules)
        choices = np.empty(len(views), np.int64)
        for start in range(0, len(views), SLICE):
            moves = encode_moves(games_of(views)[start : start + SLICE], self.agent.features)
            choices[start : start + SLICE] = best_moves(self.scores(moves), moves.offsets)
        return choices


class NetworkPlayer(ScoringPlayer):
    def __init__(self, agent: Agent) -> None:
        super().__init__(agent)
        self.network = Network(agent)

    def scores(self, moves: Moves) -> Floats:
        return self.network.score(moves, self.network.summarise(moves.context))


def weights_of(*players: Player) -> list[str]:
    """The hashes of the networks among these players and their pairs."""
    members = [one for player in players for one in getattr(player, "members", [player])]
    return [one.weights_hash for one in members if isinstance(one, ScoringPlayer)]


def read_standard_agent(path: str | None, game: str | None = None) -> Agent:
    if not path:
        raise InputError("Name the exported file, as in file:runs/first/agent.safetensors.")
    agent = read_agent(user_path(path), game)
    if custom := agent.architecture.custom:
        raise InputError(
            f"{path} needs the network class {custom!r}, and a file may not choose code to run. "
            f"If you trust that class, name the player net:{custom}:{path}."
        )
    return agent


def load_file(path: str | None, rules: Rules) -> NetworkPlayer:
    return NetworkPlayer(read_standard_agent(path, rules.game))
