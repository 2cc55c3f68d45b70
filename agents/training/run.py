"""A training run, from its settings to its exported agent."""

import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from agents.evaluation.quick import measure
from agents.evaluation.tables import columns, plus_minus, shares
from agents.jobs.folders import dated_folder, locked, refuse_if_used, resume_hint
from agents.jobs.processes import current_group
from agents.jobs.resuming import refuse_missing_files, refuse_unnamed_code, same_but_for_files
from agents.jobs.settings import user_path
from agents.jobs.signals import deferred_stop, stopping_like_ctrl_c
from agents.lockstep import Decks
from agents.neural.agent import AGENT_FILE, read_agent, write_agent
from agents.training.checkpoint import CHECKPOINT_FILE, Checkpoint, read_checkpoint, save_checkpoint
from agents.training.config import TrainConfig
from agents.training.devices import torch_settings
from agents.training.learner import Learner
from scopa_env import InputError
from scopa_env.internal import load

FILES = (CHECKPOINT_FILE, AGENT_FILE)
_BASELINES = ("random", "greedy", "expert")
_FREE_ON_RESUME = {
    "minutes", "deals", "device", "threads", "checkpoint_seconds", "evaluations", "evaluation_deals"
}  # fmt: skip
Strength = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Run:
    """A finished run. `strength` has a pairing's figures, as in results.json, by opponent."""

    folder: Path
    agent: Path
    deals: int
    strength: Strength


def train(**settings: Any) -> Run:
    """Train by PPO and export the agent. The settings are those of the command."""
    with ExitStack() as stack:
        stack.enter_context(stopping_like_ctrl_c())
        learner = (_start if settings.get("resume") is None else _resume)(settings, stack)
        config = learner.config
        learner.group.share(Checkpoint.of(learner))
        _say(config, "Loading the engine. The first time, this compiles it.")
        learner.compile()
        given = config.resume or config.out
        folder = user_path(given) if given else dated_folder("runs", config.game)
        stack.enter_context(locked(folder, () if config.resume else FILES))
        stack.enter_context(torch_settings(learner.threads, learner.device))
        try:
            save_checkpoint(folder, learner)
            _say(config, f"Training {config.resolved_rules()} on {learner.device}, into {folder}")
            _learn(learner, folder)
            write_agent(folder / AGENT_FILE, learner.agent())
            _say(config, f"Wrote {folder / AGENT_FILE} after {learner.progress.deals:,} deals.")
            strength = _strength(learner, "evaluation")
        except KeyboardInterrupt:
            raise KeyboardInterrupt(f"Stopped. {resume_hint(folder)}") from None
    rows = [[name, plus_minus(figures), *shares(figures)] for name, figures in strength.items()]
    _say(config, f"\nPoints a deal on {config.evaluation_deals:,} duplicate decks, 95% intervals:")
    _say(config, columns([["against", "margin", "wins", "ties", "losses"], *rows]))
    return Run(folder, folder / AGENT_FILE, learner.progress.deals, strength)


def help_train() -> None:
    """What the processes after the first do. They get the settings and the weights from it."""
    checkpoint: Checkpoint = current_group().share(None)
    with closing(Learner(TrainConfig.parse(checkpoint.config), checkpoint.features)) as learner:
        checkpoint.restore(learner)
        learner.compile()
        with torch_settings(learner.threads, learner.device), deferred_stop() as interrupted:
            while _goes_on(learner, interrupted):
                learner.iterate()


def _goes_on(learner: Learner, interrupted: threading.Event) -> bool:
    """An interrupt of any process stops all, after the same iteration."""
    if any(learner.group.gather(interrupted.is_set())):
        interrupted.set()
        return False
    return learner.share_used < 1


def _say(config: TrainConfig, text: str) -> None:
    if config.progress:
        print(text, flush=True)


def _refuse_unnamed_class(stored: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    """A file may have come from anyone, so it never decides which code is imported or run."""
    given = settings.get("network")
    custom = stored.get("custom")
    if custom and not (isinstance(given, Mapping) and given.get("custom")):
        raise InputError(
            f"These weights need the network class {custom!r}. "
            f"If you trust it, add network.custom={custom}."
        )


def _start(settings: dict[str, Any], stack: ExitStack) -> Learner:
    config = TrainConfig.parse(settings)
    refuse_if_used(config.out, FILES)
    if config.init is None:
        return stack.enter_context(closing(Learner(config)))
    agent = read_agent(user_path(config.init), config.game)
    stored = agent.architecture.model_dump()
    _refuse_unnamed_class(stored, settings)
    network = stored | config.network.model_dump(exclude_unset=True)
    if network != stored:
        raise InputError(
            f"{config.init} brings its own network, {stored}. Drop the network settings."
        )
    learner = Learner(TrainConfig.parse({**settings, "network": network}), agent.features)
    stack.callback(learner.close)
    learner.algorithm.start_from(agent.weights)
    return learner


def _resume(settings: dict[str, Any], stack: ExitStack) -> Learner:
    checkpoint = read_checkpoint(user_path(settings["resume"]))
    stored = checkpoint.config
    before = TrainConfig.parse(stored)
    _refuse_unnamed_class(before.network.model_dump(), settings)
    refuse_unnamed_code([before.opponent or ""], "opponent", settings)
    refuse_missing_files([before.opponent or ""], "opponent", settings)
    if settings.get("minutes") is not None or settings.get("deals") is not None:
        stored = {**stored, "minutes": None, "deals": None}
    moved = same_but_for_files([before.opponent], [settings.get("opponent")])
    config = TrainConfig.resumed(
        stored, settings, _FREE_ON_RESUME | ({"opponent"} if moved else set())
    )
    learner = stack.enter_context(closing(Learner(config, checkpoint.features)))
    checkpoint.restore(learner)
    return learner


def _learn(learner: Learner, folder: Path) -> None:
    config, progress = learner.config, learner.progress
    with (
        deferred_stop() as interrupted,
        # Points logged after the checkpoint belong to a lost attempt.
        closing(SummaryWriter(folder / "tensorboard", purge_step=progress.deals + 1)) as log,
        tqdm(
            total=1.0,
            initial=learner.share_used,
            disable=not config.progress,
            mininterval=0.5,
            bar_format="{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
        ) as bar,
    ):
        saved, standing = time.monotonic(), ""
        while _goes_on(learner, interrupted):
            before = learner.share_used
            metrics = learner.iterate()
            if int(learner.share_used * config.evaluations) > int(before * config.evaluations):
                strength = _strength(learner, "selection")
                metrics |= {f"strength/{name}": one["margin"] for name, one in strength.items()}
                standing = f", {strength['greedy']['margin']:+.2f} against greedy"
            for name, value in metrics.items():
                log.add_scalar(name, value, progress.deals)
            if time.monotonic() - saved >= config.checkpoint_seconds:
                log.flush()
                save_checkpoint(folder, learner)
                saved = time.monotonic()
            bar.set_postfix_str(f"{progress.deals:,} deals{standing}", refresh=False)
            bar.update(min(learner.share_used, 1) - bar.n)
        save_checkpoint(folder, learner)
    if interrupted.is_set():
        raise KeyboardInterrupt


def _strength(learner: Learner, domain: str) -> Strength:
    config, player = learner.config, learner.player()
    decks = Decks(config.resolved_rules(), config.seed, domain=domain)
    rivals = {name: load(name, config.game, rules=config.rules) for name in _BASELINES}
    # An opponent may be slow, so it is measured only once.
    if config.opponent and learner.opponent and domain == "evaluation":
        rivals[config.opponent] = learner.opponent
    return {
        name: measure(decks, config.evaluation_deals, player, rival)
        for name, rival in rivals.items()
    }
