"""A trained agent as a player, and the names `file:`, `net:` and `sample:`."""

import os
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from typing import Any, Self

import numpy as np

from agents.networks.agent import Agent, OtherGame, read_agent, read_standard_agent, write_agent
from agents.networks.inference import NetworkModel
from agents.players.onnx.player import OnnxPlayer
from agents.ragged import draw_moves, softmax
from agents.runtime.formats import is_onnx
from agents.runtime.imports import is_nameless
from agents.runtime.settings import user_path
from agents.search.determinization import fitted_belief
from agents.search.presets import ONE_PLY, Models
from agents.search.search import move_values
from scopa_env import (
    ALL_GAMES,
    CARDS,
    GameLike,
    InputError,
    Player,
    Rules,
    RulesLike,
    View,
    Views,
    resolve_rules,
)
from scopa_env.arrays import Doubles, Ints
from scopa_env.files import refuse_existing
from scopa_env.pickling import Data
from scopa_env.players import PickledPlayer, PlayerName, not_offered


class NetworkPlayer(PickledPlayer):
    """Makes the move that a trained network scores highest, or draws one by its probabilities.

    Args:
        agent: The trained agent.
        samples: Whether it draws its moves. By default, it does if the agent's method needs that.
    """

    public_name = "agents.players.NetworkPlayer"
    draws_as_stated = True

    def __init__(self, agent: Agent, samples: bool | None = None) -> None:
        self.agent, self.model = agent, NetworkModel.of(agent)
        self.draws_randomly = agent.mixed if samples is None else samples

    @classmethod
    def of_module(
        cls,
        network: Any,
        game: GameLike = "scopa",
        *,
        rules: RulesLike = None,
        samples: bool = False,
    ) -> Self:
        """Make a player of a PyTorch network that you trained in a loop of your own.

        It plays with a copy of the weights as they are now, and has no critic and no belief.

        Args:
            network: A module with `summary_size`, and with `inputs` unless it reads the features.
            game: The name of a game, or whole `Rules`.
            rules: House rules.
            samples: Whether it draws its moves from the softmax of the scores.

        Raises:
            InputError: If the module does not have a network's interface.
        """
        agent_of = import_module("agents.networks.torch_agents").agent_of
        return cls(agent_of(network, resolve_rules(game, rules)), samples)

    def keywords(self) -> Data:
        return {"agent": self.agent, "samples": self.draws_randomly}

    def choose_batch(self, views: Views) -> Ints:
        if not self.draws_randomly:
            return self.model.best_moves(views)
        generator = np.random.default_rng(self.roll())
        return draw_moves(self.probabilities(views), views.move_list.offsets, generator)

    def probabilities(self, views: Views) -> Doubles:
        views = Views.of(views)
        if not self.draws_randomly:
            return super().probabilities(views)
        return softmax(self.model.logits(views), views.move_list.offsets)

    def move_logits(self, views: Views) -> Doubles:
        return self.model.logits(Views.of(views)).astype(np.float64)

    def start_sampling(self) -> None:
        self.draws_randomly = True

    def values_batch(self, views: Views) -> Doubles:
        """The critic's, one choice later, over worlds that only `reseed` changes."""
        if setting := self.agent.untrained.get("critic"):
            raise not_offered(f"An agent trained with {setting}", "values")
        each = (move_values(view, Models(self.model), ONE_PLY, self._seed) for view in views)
        return np.concatenate([np.empty(0), *each])

    def belief_batch(self, views: Views) -> Doubles:
        beliefs = [self._belief(view) for view in views]
        return np.reshape(beliefs, (len(views), CARDS, views.rules.seats + 1))

    def _belief(self, view: View) -> Doubles:
        if (weights := self.model.belief(view)) is None:
            setting = self.agent.untrained.get("belief", "network=sparse")
            raise not_offered(f"An agent trained with {setting}", "belief")
        return fitted_belief(view, weights)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the agent to a file, whose path is then the player's name.

        Args:
            path: The file, such as "best.safetensors". Its folder is made if need be.
            overwrite: Whether it may replace a file.

        Raises:
            InputError: If the file exists and may not be replaced.
        """
        if not overwrite:
            refuse_existing(user_path(path))
        user_path(path).parent.mkdir(parents=True, exist_ok=True)
        write_agent(user_path(path), replace(self.agent, mixed=self.draws_randomly))

    def network_hashes(self) -> list[str]:
        return self.model.network_hashes()


def load_file(path: str | None, rules: Rules) -> NetworkPlayer | OnnxPlayer:
    """file:PATH, or the path alone: a run's folder, an agent's file or an ONNX file."""
    if path and is_onnx(user_path(path)):
        return OnnxPlayer.read(user_path(path), rules)
    return NetworkPlayer(read_standard_agent(path, rules.game))


def load_in_own_game(name: PlayerName) -> Player:
    """A network for the game that it was trained for. A shipped one is loaded for Scopa."""
    for game in ALL_GAMES[:-1]:
        with suppress(OtherGame):
            return name.load(Rules(game))
    return name.load(Rules(ALL_GAMES[-1]))


def load_custom(argument: str | None, rules: Rules) -> NetworkPlayer:
    """net:module.Class:PATH. The user names the class, since a file may not choose code to run."""
    name = PlayerName.of("net", argument)
    if not name.file:
        raise InputError("Write net:module.Class:path/to/agent.safetensors.")
    agent = read_agent(user_path(name.file), rules.game)
    stored = agent.architecture.custom or "the standard network"
    if stored != name.class_path and not is_nameless(stored):
        raise InputError(
            f"{name.file} holds weights for {stored}, not {name.class_path}. Name that instead."
        )
    shape = agent.architecture.model_copy(update={"custom": name.class_path})
    return NetworkPlayer(replace(agent, architecture=shape))


def load_sampler(argument: str | None, rules: Rules) -> Player:
    """sample:NAME"""
    if (name := PlayerName.of("sample", argument).inner) is None:
        raise InputError("Name the network to draw from, as in sample:hard_net.")
    player = name.load(rules)
    try:
        player.start_sampling()
    except NotImplementedError as error:
        player.close()
        raise InputError(
            f"sample: draws from a network, and {name} is not a bare one. {error}"
        ) from None
    return player
