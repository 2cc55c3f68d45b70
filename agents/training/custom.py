"""Agents whose network is a user's own PyTorch class."""

import numpy as np
import torch

from agents.jobs.settings import user_path
from agents.neural.agent import Agent, read_agent
from agents.neural.history import read_history
from agents.neural.player import DensePlayer
from agents.training.actor_critic import ActorCritic
from scopa_env import InputError, Moves, Rules
from scopa_env.engine.compiling.arrays import Floats
from scopa_env.engine.rules.record import Games


class TorchPlayer(DensePlayer):
    def __init__(self, agent: Agent) -> None:
        super().__init__(agent)
        with torch.random.fork_rng(devices=[]):
            self._model = ActorCritic(agent.architecture, agent.features).eval()
        self._model.start_from(agent.weights)

    @torch.no_grad()
    def think(self, games: Games, moves: Moves) -> tuple[Floats, Floats]:
        owner = np.repeat(np.arange(len(moves.context)), moves.counts)
        history = read_history(games) if self.agent.architecture.history else ()
        inputs = map(torch.from_numpy, (moves.context, moves.features, owner, *history))
        logits, summaries = self._model.score(*inputs)
        return logits.numpy(), summaries.numpy()


def load_custom(argument: str | None, rules: Rules) -> TorchPlayer:
    """The player net:module.Class:path. The user names the class, never the file alone."""
    named, _, path = (argument or "").partition(":")
    if not path:
        raise InputError("Write net:module.Class:path/to/agent.safetensors.")
    agent = read_agent(user_path(path), rules.game)
    if agent.architecture.custom != named:
        stored = agent.architecture.custom or "the standard network"
        raise InputError(f"{path} holds weights for {stored}, not {named}. Name that instead.")
    return TorchPlayer(agent)
