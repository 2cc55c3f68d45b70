"""A user's own network class: made, and checked against the features that it will be shown."""

import inspect

import torch
from torch import nn

import scopa_env
from agents.jobs.imports import import_class
from agents.neural.architecture import Architecture
from scopa_env import InputError, feature_layouts
from scopa_env.engine.encoding.versions import ENCODERS


def custom_policy(shape: Architecture, features: int) -> nn.Module:
    path = str(shape.custom)
    try:
        policy = import_class(path)(**shape.options)
    except TypeError as error:
        raise InputError(f"{path} does not take network.options={shape.options}: {error}") from None
    if not isinstance(policy, nn.Module) or not hasattr(policy, "summary_size"):
        raise InputError(f"{path} must be a torch.nn.Module with an attribute summary_size.")
    if (other := _written_for(policy, features)) != features:
        raise InputError(
            f"{path} is written for features {other}, and this agent or run has features "
            f"{features}. In its file, take the layouts from this line: "
            f"CONTEXT, MOVE_FEATURES = scopa_env.feature_layouts({features})"
        )
    return policy


def _written_for(policy: nn.Module, features: int) -> int:
    """The feature version whose layouts its methods name, or else whose sizes it takes."""
    named = _versions_named(type(policy))
    if named and features not in named:
        return min(named)
    return next((version for version in (features, *ENCODERS) if _takes(policy, version)), features)


def _versions_named(kind: type) -> set[int]:
    """A network that only slices its inputs would take another version's without an error."""
    things = [
        method.__globals__.get(name, getattr(scopa_env, name, None))
        for _, method in inspect.getmembers(kind, inspect.isfunction)
        for name in method.__code__.co_names
    ]
    return {
        version
        for version in ENCODERS
        if any(thing is layout for thing in things for layout in feature_layouts(version))
    }


@torch.no_grad()
def _takes(policy: nn.Module, version: int) -> bool:
    context, move = (torch.zeros(2, layout.size) for layout in feature_layouts(version))
    modes = {module: module.training for module in policy.modules()}
    try:
        with torch.random.fork_rng(devices=[]):
            policy.eval()(context, move, torch.arange(2))
    except Exception:  # A user's class may fail in any way, and will again on real inputs.
        return False
    finally:
        for module, training in modes.items():
            module.training = training
    return True
