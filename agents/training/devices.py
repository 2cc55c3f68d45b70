"""Where a run computes: its device, its processes and threads, and PyTorch's global settings."""

import random
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import numpy as np
import torch
import torch.utils.deterministic

from agents.networks.actor_critic import ActorCritic
from agents.runtime.processes import LocalGroup, current_group
from agents.training.config import TrainConfig
from agents.training.hyperparameters import Descent
from scopa_env import InputError

# In multiplications, the step from which `auto` takes a GPU: the network's weights times the
# minibatch. The default run has 8e7, and a recipe 9e9.
_WORTH_A_GPU = 1e9


def pick_device(config: TrainConfig) -> torch.device:
    if config.device != "auto":
        try:
            return _usable(config.device)
        except _Unusable as error:
            in_stages = any(stage.device == config.device for stage in config.stages)
            raise InputError(f"{error}{' Its stages name the device too.' * in_stages}") from None
    try:
        worth_it = torch.cuda.is_available() and _size_of_a_step(config) >= _WORTH_A_GPU
        return _usable("cuda" if worth_it else "cpu")
    except _Unusable as error:
        warnings.warn(f"Training on the CPU. {error}", stacklevel=2)
        return torch.device("cpu")


def _size_of_a_step(config: TrainConfig) -> int:
    with torch.random.fork_rng(devices=[]):
        weights = ActorCritic.of(
            config.network, config.feature_version, config.resolved_rules()
        ).parameters()
    return _minibatch(config) * sum(map(torch.numel, weights))


def _minibatch(config: TrainConfig) -> int:
    """The decisions in a step. A user's algorithm tells only by an option of that name."""
    minibatch = config.stored()[config.section].get("minibatch")
    return minibatch if isinstance(minibatch, int) else Descent().minibatch


def where_it_trains(config: TrainConfig, device: torch.device, cores: int) -> str:
    """The choice in words."""
    if device.type != "cpu":
        return str(device)
    passed_over = config.device == "auto" and torch.cuda.is_available()
    why = " (device=auto takes the GPU only for larger steps; device=cuda insists)"
    return f"cpu with threads={cores}{why * passed_over}"


class _Unusable(InputError):
    pass


def _usable(name: str) -> torch.device:
    if name == "cuda" and torch.cuda.device_count() > 1:
        name = f"cuda:{current_group().local_index % torch.cuda.device_count()}"
    try:
        device = torch.device(name)
        # A GPU that is too old for this PyTorch takes memory gladly, and fails on arithmetic.
        (torch.ones(1, device=device) + 1).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).partition("\n")[0].partition(". ")[0][:200]
        raise _Unusable(
            f"PyTorch cannot use the device {name!r} here ({cause}). "
            "Give device=cpu, or install a PyTorch that supports the device."
        ) from None
    return device


@contextmanager
def torch_settings(threads: int, device: torch.device) -> Iterator[None]:
    with ExitStack() as stack:
        stack.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(threads)
        if threads > 1 and device.type == "cpu":
            stack.enter_context(_deterministic())
        # A confident policy has probabilities so near 0 that processors are slow to multiply them.
        stack.callback(torch.set_flush_denormal, bool(torch.tensor(1e-30) * 1e-10 == 0))
        torch.set_flush_denormal(True)
        if device.type == "cuda":
            # PyTorch refuses to tell the precision to a caller who set it through its newer names.
            with suppress(RuntimeError):
                before = torch.get_float32_matmul_precision()
                stack.callback(torch.set_float32_matmul_precision, before)
                torch.set_float32_matmul_precision("high")
        yield


@contextmanager
def _deterministic() -> Iterator[None]:
    """Otherwise threads add up the gradient of `summary[owner]` in any order."""
    filling: Any = torch.utils.deterministic
    before = torch.get_deterministic_debug_mode(), filling.fill_uninitialized_memory
    torch.set_deterministic_debug_mode(before[0] or "warn")
    filling.fill_uninitialized_memory = False
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(before[0])
        filling.fill_uninitialized_memory = before[1]


@contextmanager
def forked_generators(device: torch.device) -> Iterator[None]:
    """Put PyTorch's default generators, of the CPU and one device, back as they were."""
    others = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(others, device_type=device.type if others else "cuda"):
        yield


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed the default generators that a user's code may draw from, and restore them later."""
    with forked_generators(device), ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        random.seed(seed)
        np.random.seed(seed % 2**32)  # noqa: NPY002
        torch.default_generator.manual_seed(seed)  # `torch.manual_seed` would seed every device.
        if device.type != "cpu":
            state = torch.Generator(device).manual_seed(seed).get_state()
            torch.get_device_module(device).set_rng_state(state, device)
        yield


@contextmanager
def minding_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise InputError(
            f"The device ran out of memory ({str(error).partition('. ')[0]}). Free some, or give "
            "a smaller network, fewer games, a smaller minibatch or device=cpu."
        ) from None


# A process needs so much of an iteration, of a step and of the budget to be worth its start.
_LEAST_GAMES, _LEAST_ROWS = 32, 256
_LEAST_DEALS, _LEAST_SEARCHED_DEALS, _LEAST_MINUTES = 5000, 50, 0.05
_MOST_PROCESSES = 8


def processes_and_threads(config: TrainConfig, device: torch.device, games: int) -> tuple[int, int]:
    """The processes to share an iteration of so many games among, and the threads of each.

    A process for each core is by far the fastest. But a GPU has no use for it, and torchrun has
    started the processes already.
    """
    group = current_group()
    cores = config.threads or group.cores()
    if isinstance(group, LocalGroup):
        return 1, 1
    if device.type != "cpu" or group.size > 1:
        return 1, cores
    least_deals = _LEAST_DEALS
    useful = min(games // _LEAST_GAMES, _minibatch(config) // _LEAST_ROWS)
    if config.imitation.searches:  # The teacher's deals then take nearly all the time.
        least_deals, useful = _LEAST_SEARCHED_DEALS, games
    if (config.deals or least_deals) < least_deals or (config.minutes or 1) < _LEAST_MINUTES:
        return 1, 1
    return max(min(cores, useful, _MOST_PROCESSES), 1), 1
