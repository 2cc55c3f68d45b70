"""Agents whose network is a user's own PyTorch class."""

import io
import warnings

import numpy as np
import torch
from torch import Tensor

from agents.jobs.settings import user_path
from agents.neural.agent import Agent, read_agent
from agents.neural.history import read_history
from agents.neural.player import DensePlayer
from agents.training.actor_critic import ActorCritic
from scopa_env import InputError, Moves, Rules, feature_layouts
from scopa_env.engine.compiling.arrays import Floats
from scopa_env.engine.encoding.features_v2.plays import PLAY
from scopa_env.engine.rules.bits import CARDS
from scopa_env.engine.rules.record import Games


class _OnePosition(torch.nn.Module):
    """The policy's logits, where every move belongs to the one position."""

    def __init__(self, model: ActorCritic) -> None:
        super().__init__()
        self.model = model

    def forward(self, context: Tensor, features: Tensor, *history: Tensor) -> Tensor:
        owner = torch.zeros_like(features[:, 0], dtype=torch.long)
        return self.model.score(context, features, owner, *history)[0]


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

    def traced(self, opset: int) -> bytes:
        """The policy as an ONNX model, for one position with any number of moves."""
        context, move = feature_layouts(self.agent.features)
        shapes: dict[str, tuple[int, ...]] = {
            "context": (1, context.size),
            "features": (3, move.size),
        }
        if self.agent.architecture.history:
            shapes |= {"plays": (1, CARDS, PLAY.size), "hiding": (1, 1, CARDS)}
        file = io.BytesIO()
        try:
            # What the tracer only warns of is found by running the result beside this player.
            with warnings.catch_warnings(action="ignore"):
                torch.onnx.export(
                    _OnePosition(self._model).eval(),
                    tuple(torch.zeros(shape) for shape in shapes.values()),
                    file,  # type: ignore[arg-type]
                    input_names=list(shapes),
                    dynamic_axes={"features": {0: "moves"}},
                    opset_version=opset,
                    dynamo=False,
                )
        except Exception as error:  # A user's class may fail in any way.
            cause = str(error).strip().partition("\n")[0]
            raise InputError(
                f"PyTorch cannot write {self.agent.architecture.custom} in ONNX ({cause}). "
                "Use other operations there, or serve the agent from Python with scopa-bot."
            ) from None
        return file.getvalue()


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
