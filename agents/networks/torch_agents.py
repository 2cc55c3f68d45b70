"""Between agents and PyTorch modules: playing through a module, and each as the other."""

import copy
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from agents.networks import dense
from agents.networks.actor_critic import ActorCritic, NetworkOutput, TensorBatch
from agents.networks.agent import Agent
from agents.networks.architecture import Architecture
from agents.networks.custom import as_tensor, inputs_of
from agents.networks.inference import NetworkModel
from agents.networks.inputs import Inputs
from agents.runtime.code import digest_of_object
from agents.runtime.imports import name_object
from scopa_env import (
    FEATURE_VERSIONS,
    InputError,
    Positions,
    Rules,
    View,
    Views,
    feature_layouts,
)
from scopa_env.arrays import Floats


def _model_of(agent: Agent) -> ActorCritic:
    with torch.random.fork_rng(devices=[]):
        model = ActorCritic.of(agent.architecture, agent.features, agent.rules)
    model.start_from(agent.weights)
    return model


def network_of(agent: Agent) -> nn.Module:
    """An agent's policy in evaluation mode. It blanks the inputs that the agent is not shown."""
    model = _model_of(agent)
    network, masks = model.policy, {}
    if agent.architecture.inputs == "plain":
        masks = dict(dense.plain_masks(agent.features))
    elif not agent.sees_score and (
        score := (layout := feature_layouts(agent.features)[0]).get("match")
    ):
        masks["context"] = np.ones(layout.size, np.float32)
        masks["context"][score] = 0
    if masks := {name: masks[name] for name in model.policy_inputs if name in masks}:
        hook = partial(_blanked, model.policy_inputs, masks)
        network.register_forward_pre_hook(hook, with_kwargs=True)
    vars(network).update(feature_version=agent.features, sees_score=agent.sees_score)
    return network


def _blanked(
    names: tuple[str, ...],
    masks: dict[str, Floats],
    _: nn.Module,
    arguments: tuple[Tensor, ...],
    keywords: dict[str, Tensor],
) -> tuple[tuple[Tensor, ...], dict[str, Tensor]]:
    def masked(name: str, tensor: Tensor) -> Tensor:
        return tensor * tensor.new_tensor(masks[name]) if name in masks else tensor

    return tuple(map(masked, names, arguments)), {
        key: masked(key, keywords[key]) for key in keywords
    }


def feature_version_of(network: nn.Module) -> int:
    """The version of the features that a module reads: the newest, unless it says otherwise."""
    return int(getattr(network, "feature_version", max(FEATURE_VERSIONS)))


def network_inputs(network: nn.Module, views: Views | View) -> tuple[Tensor, ...]:
    """Compute a network's arguments, as in `network(*network_inputs(network, views))`.

    Args:
        network: A module with the network interface. Its attribute `inputs` names the arguments.
            If it has an attribute `feature_version`, the hand-made features are of that version.
        views: The decisions. Each must have a move to make.

    Returns:
        A tensor for each input, on the network's device. Its moves are those of `views.moves()`.

    Raises:
        InputError: If a view has no move, or the network names an unknown input.
    """
    if not (views := Views.of(views)).all_have_moves():
        raise InputError("A network scores moves. Leave out the views that have none.")
    inputs = Inputs(views, feature_version_of(network))
    device = next(network.parameters(), torch.empty(0)).device
    return tuple(as_tensor(inputs[name]).to(device, copy=True) for name in inputs_of(network))


@dataclass(frozen=True)
class Copies:
    """Stands in for a class in `network.custom`, and makes copies of one module."""

    network: nn.Module

    def __call__(self, **_: object) -> nn.Module:
        """It ignores the options of a class that it stands in for, since it is made already."""
        return copy.deepcopy(self.network)


def name_module(network: nn.Module) -> str:
    """A name for `network.custom` that makes copies of a module as it is now."""
    try:
        frozen = copy.deepcopy(network).cpu()
    except Exception as error:  # A user's module may hold anything.
        raise InputError(
            f"Cannot copy {type(network).__name__} ({error}). Give its class."
        ) from None
    stem = f"{type(network).__module__}.{type(network).__name__}"
    digest = digest_of_object(frozen, with_weights=False)
    return name_object(stem, digest, Copies(frozen))


def agent_of(network: nn.Module, rules: Rules) -> Agent:
    """A copy of a bare module as an agent, which has neither a critic nor a belief."""
    if not isinstance(network, nn.Module):
        raise InputError(f"{network!r:.100} is not an instance of torch.nn.Module. Give one.")
    shape, features = Architecture(custom=name_module(network)), feature_version_of(network)
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)  # so that the unused heads leave its hash alone
        weights = ActorCritic.of(shape, features, rules).exported()
    origin = {"untrained": dict.fromkeys(("critic", "belief"), "a loop of your own")}
    sees_score = bool(getattr(network, "sees_score", True))
    return Agent(rules, shape, weights, origin, features, sees_score=sees_score)


class TorchModel(NetworkModel):
    """An agent that plays through PyTorch, as a transformer and a user's own network must."""

    def __init__(self, agent: Agent) -> None:
        super().__init__(agent)
        self.module = _model_of(agent)

    def _batch(self, games: Positions | Views) -> TensorBatch:
        inputs = self.inputs(games)
        return TensorBatch(games.move_counts, as_tensor, lambda name: as_tensor(inputs[name]))

    @torch.no_grad()
    def _logits(self, games: Positions | Views) -> Floats:
        return self.module.run_policy(self._batch(games).input)[0].numpy()

    @torch.no_grad()
    def _values(self, games: Positions) -> Floats:
        output: NetworkOutput = self.module(
            self._batch(games), "oracle" not in self.agent.untrained
        )
        return output.margin.numpy()

    @torch.no_grad()
    def _belief_logits(self, views: Views) -> Floats:
        logits: Tensor = self.module.heads["belief"](
            self.module.run_policy(self._batch(views).input)[1]
        )
        return logits[0].numpy()
