"""A user's own network: making it, and trying it out so that a mistake gets a clear message."""

import inspect
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

import scopa_env
from agents.networks.architecture import Architecture
from agents.networks.inputs import DEFAULT_INPUTS, HISTORY_INPUTS, POLICY_INPUTS, Inputs
from agents.runtime.imports import describe, import_class, without_hash
from scopa_env import FEATURE_VERSIONS, InputError, Positions, Rules, Views, feature_layouts

_EXAMPLES = 7


def as_tensor(array: NDArray[Any]) -> Tensor:
    """The array as a CPU tensor. A sparse network's 16-bit indices are widened for PyTorch."""
    return torch.from_numpy(array.astype(np.int32) if array.dtype == np.uint16 else array)


def inputs_of(network: nn.Module, history: int = 0) -> tuple[str, ...]:
    """The names of the arguments of a network's `forward`. `history` is `network.history`."""
    named = getattr(network, "inputs", None)
    if not isinstance(named, tuple | list | str):  # A layer may be called `inputs` too.
        return DEFAULT_INPUTS + HISTORY_INPUTS * bool(history)
    names = (named,) if isinstance(named, str) else tuple(named)
    for name in names:
        if name not in POLICY_INPUTS:
            raise InputError(
                f"{type(network).__name__} has the input {name!r}, which no network can be shown. "
                f"Choose from: {', '.join(POLICY_INPUTS)}."
            )
    return names


def custom_network(shape: Architecture, features: int, rules: Rules) -> nn.Module:
    """Make the network that `shape.custom` names, and run it once. That also sizes lazy layers.

    Raises:
        InputError: If it cannot be made, fails, or does not have a network's interface.
    """
    make, name = import_class(str(shape.custom)), without_hash(str(shape.custom))
    try:
        network = make(**shape.options)
    except TypeError as error:
        raise InputError(f"{name} does not take network.options={shape.options}: {error}") from None
    except Exception as error:  # A user's class may fail in any way.
        raise InputError(f"Cannot make {name}. {describe(error)} Mend its __init__.") from error
    if not isinstance(network, nn.Module) or not hasattr(network, "summary_size"):
        raise InputError(f"{name} must be a torch.nn.Module with an attribute summary_size.")
    names, views = inputs_of(network.cpu(), shape.history), _example_views(rules)
    _check_signature(network, name, names)
    if names == DEFAULT_INPUTS and (other := _written_for(network, features, views)) != features:
        raise InputError(
            f"{name} is written for features {other}, and this agent or run has features "
            f"{features}. In its file, take the layouts from this line: "
            f"CONTEXT, MOVE_FEATURES = scopa_env.feature_layouts({features})"
        )
    _check_output(network, name, names, features, views)
    return network


@cache
def _example_views(rules: Rules) -> Views:
    """A few decisions from different deals and turns."""
    games, generator = (
        Positions.deal(rules, _EXAMPLES, 0, domain="training"),
        np.random.default_rng(0),
    )
    turns = np.arange(_EXAMPLES) * (rules.deal_length // 2) // _EXAMPLES
    for turn in range(turns.max()):
        games.play_in_place(generator.integers(games.move_counts), where=turns > turn)
    return games.views()


def _arguments(names: Sequence[str], features: int, views: Views) -> list[Tensor]:
    inputs = Inputs(views, features)
    return [as_tensor(inputs[name]).clone() for name in names]


@contextmanager
def in_mode(networks: Iterable[nn.Module], training: bool) -> Iterator[None]:
    """Put networks in training or evaluation mode, and each layer back as it was afterwards."""
    networks = list(networks)
    modes = {layer: layer.training for network in networks for layer in network.modules()}
    try:
        for network in networks:
            network.train(training)
        yield
    finally:
        for layer, mode in modes.items():
            layer.training = mode


@contextmanager
def _trying(network: nn.Module) -> Iterator[None]:
    """Run a network in evaluation mode, and leave PyTorch's generator as it was."""
    with torch.random.fork_rng(devices=[]), torch.no_grad(), in_mode([network], training=False):
        yield


def _check_signature(network: nn.Module, name: str, names: tuple[str, ...]) -> None:
    signature = inspect.signature(network.forward)
    own = tuple(
        key
        for key, about in signature.parameters.items()
        if about.default is about.empty and about.kind is about.POSITIONAL_OR_KEYWORD
    )
    try:
        signature.bind(*names)
        # Arguments that are all called after inputs would get the wrong ones without an error.
        if own == names[: len(own)] or not POLICY_INPUTS.keys() >= {*own}:
            return
    except TypeError:
        pass
    example = own if own and POLICY_INPUTS.keys() >= {*own} else ("cards", "move_card", "owner")
    raise InputError(
        f"{name} has forward(self, {', '.join(signature.parameters)}), but its inputs call for "
        f"forward(self, {', '.join(names)}). Write that, or list its arguments in order in the "
        f"class, as in inputs = {example}."
    )


def _check_output(
    network: nn.Module, name: str, names: tuple[str, ...], features: int, views: Views
) -> None:
    arguments, size = _arguments(names, features, views), network.summary_size
    decisions, moves = len(views), len(views.move_list)
    batch = f"{decisions} decisions with {moves} moves"
    try:
        with _trying(network):
            output = network(*arguments)
    except Exception as error:
        shapes = ", ".join(map("{} {}".format, names, map(_shape, arguments)))
        raise InputError(
            f"{name}.forward failed. {describe(error)} For {batch}, it was given {shapes}. "
            "Make its layers fit these."
        ) from error
    parts = output if isinstance(output, tuple | list) else [output]
    if [*map(_shape, parts)] != [f"[{moves}]", f"[{decisions}, {size}]"]:
        raise InputError(
            f"{name}.forward must return a score for each move and a summary of each decision, "
            f"as tensors [moves] and [decisions, summary_size]. For {batch} that is [{moves}] and "
            f"[{decisions}, {size}], but it returned {' and '.join(map(_shape, parts))}."
        )
    if any(part.dtype != torch.float32 for part in parts):
        raise InputError(f"{name}.forward must return float32 tensors. Call .float() on them.")


def _shape(thing: object) -> str:
    return str([*thing.shape]) if isinstance(thing, Tensor) else f"a {type(thing).__name__}"


def _written_for(network: nn.Module, features: int, views: Views) -> int:
    """The feature version whose layouts its methods name, or else whose sizes it takes."""
    named = _versions_named(type(network))
    if named and features not in named:
        return min(named)
    for version in (features, *FEATURE_VERSIONS):
        with suppress(Exception), _trying(network):  # If it takes none, `_check_output` says why.
            network(*_arguments(DEFAULT_INPUTS, version, views))
            return version
    return features


def _versions_named(kind: type) -> set[int]:
    """A network that only slices its inputs would take another version's without an error."""
    things = [
        method.__globals__.get(name, getattr(scopa_env, name, None))
        for _, method in inspect.getmembers(kind, inspect.isfunction)
        for name in method.__code__.co_names
    ]
    return {
        version
        for version in FEATURE_VERSIONS
        if any(thing is layout for thing in things for layout in feature_layouts(version))
    }


def is_noisy_in_training(
    network: nn.Module, names: Sequence[str], features: int, rules: Rules
) -> bool:
    """Whether training mode changes what a network computes, as dropout and batch norm do."""
    arguments = _arguments(names, features, _example_views(rules))
    buffers = [buffer.clone() for buffer in network.buffers()]
    with _trying(network):
        plain, generator = network(*arguments), torch.get_rng_state()
        noisy = network.train()(*arguments)
        draws = not torch.equal(generator, torch.get_rng_state())
        for buffer, before in zip(network.buffers(), buffers, strict=True):
            buffer.copy_(before)
    return draws or not all(map(_close, plain, noisy))


def warn_if_decisions_mix(
    network: nn.Module, names: Sequence[str], features: int, rules: Rules
) -> None:
    """Warn if a decision's output depends on the others in its batch."""
    views = _example_views(rules)
    with _trying(network):
        together, again, fewer = (
            network(*_arguments(names, features, some)) for some in (views, views, views[3:])
        )
    same = (_close(whole[-len(part) :], part) for whole, part in zip(together, fewer, strict=True))
    if all(map(_close, together, again)) and not all(same):
        warnings.warn(
            f"What {type(network).__name__} says of a decision depends on the other decisions in "
            "its batch, so it will play otherwise than it trains. Look for a layer without "
            "batch_first=True, a sum over the first axis, or padding without a mask.",
            stacklevel=1,
        )


def _close(first: Tensor, second: Tensor) -> bool:
    return torch.allclose(first, second, rtol=1e-3, atol=1e-4)
