"""A training run, from its settings to its exported agent."""

import threading
import time
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from agents.jobs.folders import SNAPSHOTS, dated_folder, locked, resume_hint
from agents.jobs.local import helped_by
from agents.jobs.processes import current_group
from agents.jobs.progress import ProgressBar
from agents.jobs.settings import user_path
from agents.jobs.signals import deferred_stop, stopping_like_ctrl_c
from agents.neural.agent import AGENT_FILE, is_outdated, write_agent
from agents.outside.faults import PlayerError
from agents.training.checkpoint import Checkpoint, save_checkpoint
from agents.training.config import TrainConfig
from agents.training.description import (
    CONFIG_FILE,
    RESULT_FILE,
    complete,
    free_to_write,
    read_result,
    write_config,
    write_result,
)
from agents.training.devices import minding_memory, where_it_trains
from agents.training.events import logging_events
from agents.training.learner import Learner, passes_mark
from agents.training.measuring import (
    Strength,
    exact_exploitability,
    selection_score,
    strength_of,
    summary,
)
from agents.training.metrics import EVENTS, METRICS_FILE, MetricsFile
from agents.training.provenance import versions
from agents.training.starting import FILES, again, holds_run, resume, start


@dataclass(frozen=True)
class Run:
    """A finished run. `strength` has a pairing's figures, as in results.json, by opponent."""

    folder: Path
    agent: Path
    deals: int
    strength: Strength
    exploitability: float | None = None  # exact, in a small game
    score: float | None = None  # the margin against greedy on selection decks


def train(**settings: Any) -> Run:
    """Train and export an agent. The settings are those of the command."""
    with stopping_like_ctrl_c(), minding_memory(), ExitStack() as stack:
        resuming = settings.get("resume") is not None
        config = None if resuming else TrainConfig.parse(settings)
        given = config.out if config else settings["resume"]
        folder = user_path(given) if given else None
        if folder and holds_run(folder):
            # What is read from the folder must stay true.
            stack.enter_context(locked(folder))
            learner = (again if config else resume)(settings, stack)
            if learner is None:
                assert config is not None
                return _left_as_it_is(folder, config)
            _prepare(learner, stack)
        else:
            learner = (start if config else resume)(settings, stack)
            _prepare(learner, stack)
            folder = folder or dated_folder("runs", learner.config.game)
            stack.enter_context(locked(folder, FILES))
        try:
            run = _train_a_stage(learner, folder)
        except KeyboardInterrupt:
            raise KeyboardInterrupt(f"Stopped. {resume_hint(folder)}") from None
        except PlayerError as error:
            raise PlayerError(f"{error} The checkpoint is kept. {resume_hint(folder)}") from error
    if run is None:
        return train(**settings | {"out": folder})
    _say(learner.config, summary(run.strength, learner.config.evaluation_deals, run.exploitability))
    return run


def _left_as_it_is(folder: Path, config: TrainConfig) -> Run:
    current_group().share(False)  # The other processes have nothing to do.
    result = read_result(folder) or {}
    figures = (result[key] for key in ("strength", "exploitability", "score"))
    run = Run(folder, folder / AGENT_FILE, result["used"]["deals"], *figures)
    _say(config, f"{folder} has finished already, after {run.deals:,} deals.")
    _say(config, summary(run.strength, config.evaluation_deals, run.exploitability))
    return run


def _prepare(learner: Learner, stack: ExitStack) -> None:
    _say(learner.config, "Loading the engine. The first time, this compiles it.")
    stack.enter_context(learner.at_work())
    learner.compile()
    if learner.processes > 1 and not learner.is_done:
        stack.enter_context(helped_by(help_train, learner.processes - 1))
    learner.group.share(Checkpoint.of(learner))


def _train_a_stage(learner: Learner, folder: Path) -> Run | None:
    """None, unless it was the last stage."""
    config, machine = learner.config, learner.machine
    # With this first, a folder that holds anything can be resumed.
    save_checkpoint(folder, learner)
    writable = free_to_write(folder)
    if CONFIG_FILE in writable:
        used = {} if learner.stage else {"device": machine.device, "threads": machine.threads}
        under_torchrun = learner.group.size // learner.processes
        write_config(folder, complete(learner.run) | used, under_torchrun)
    table = MetricsFile(folder, learner.progress.deals) if METRICS_FILE in writable else None
    if not learner.is_done:
        where = where_it_trains(config, learner.device, machine.threads)
        _say(config, f"Training {config.resolved_rules()} on {where}, into {folder}")
    last = _learn(learner, folder, table)
    if table is not None:
        table.finish()
    if learner.stage is not None:
        return None
    with learner.group.kept_waiting():
        run = _finish(learner, folder, last)
    if RESULT_FILE in writable:
        write_result(folder, _result(learner, run))
    return run


def _finish(learner: Learner, folder: Path, last: dict[str, float]) -> Run:
    """Export and measure the agent. The `last` iteration's metrics may hold some of its figures."""
    agent, deals = folder / AGENT_FILE, learner.progress.deals
    if last or not agent.is_file() or is_outdated(folder):
        write_agent(agent, learner.agent())
        _say(learner.config, f"Wrote {agent} after {deals:,} deals.")
    else:
        _say(learner.config, f"{folder} has finished already, after {deals:,} deals.")
    if "strength/greedy" in last:
        score, exploitable = last["strength/greedy"], last.get("strength/exploitability")
    else:
        score, exploitable = selection_score(learner), exact_exploitability(learner)
    return Run(folder, agent, deals, strength_of(learner, "evaluation"), exploitable, score)


def _result(learner: Learner, run: Run) -> dict[str, Any]:
    config, digest, old = learner.config, learner.agent().digest(), read_result(run.folder) or {}
    trained_with = old.get("versions") if old.get("weights_sha256") == digest else None
    return config.model_dump(include={"game", "rules", "seed"}) | {
        "weights_sha256": digest,
        "strength": run.strength,
        "exploitability": run.exploitability,
        "score": run.score,
        "budget": config.budget,
        "used": asdict(learner.progress),
        "inputs": learner.inputs,
        "versions": trained_with or versions(learner.feeder.features),
        "hardware": learner.machine.hardware,
    }


def help_train() -> None:
    """What the processes after the first do. They get the settings and the weights from it."""
    checkpoint: Checkpoint | None = current_group().share(None)
    while checkpoint and _help_with_a_stage(checkpoint):
        checkpoint = current_group().share(None)


def _help_with_a_stage(checkpoint: Checkpoint) -> bool:
    """Gives whether another stage follows."""
    config = TrainConfig.of_stored(checkpoint.config | {"progress": False})
    with (
        minding_memory(),
        closing(Learner(config, checkpoint.levels, checkpoint.progress)) as learner,
        learner.at_work(),
    ):
        checkpoint.restore(learner)
        learner.compile()
        with deferred_stop() as interrupted:
            while _goes_on(learner, interrupted):
                learner.iterate()
    return learner.stage is not None


def _goes_on(learner: Learner, interrupted: threading.Event) -> bool:
    """An interrupt of any process stops all, after the same iteration."""
    if any(learner.group.gather(interrupted.is_set())):
        interrupted.set()
        return False
    return not learner.is_done


def _say(config: TrainConfig, text: str) -> None:
    if config.progress:
        print(text, flush=True)


def _measurements(learner: Learner) -> dict[str, float]:
    strength = strength_of(learner, "selection")
    metrics = {f"strength/{name}": float(one["margin"]) for name, one in strength.items()}
    if (exploitable := exact_exploitability(learner)) is not None:
        metrics["strength/exploitability"] = exploitable
    return metrics


def _learn(learner: Learner, folder: Path, table: MetricsFile | None) -> dict[str, float]:
    """Gives the last iteration's metrics."""
    config, progress, metrics = learner.config, learner.progress, {}
    with (
        deferred_stop() as interrupted,
        # Points logged after the checkpoint belong to a lost attempt.
        logging_events(folder / EVENTS, progress.deals) as log,
        ProgressBar(
            total=1.0,
            initial=learner.share_used,
            disable=not config.progress or learner.is_done,
            mininterval=0.5,
            bar_format="{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}",
        ) as bar,
    ):
        saved, standing = time.monotonic(), ""
        while _goes_on(learner, interrupted):
            before = learner.share_used
            metrics = learner.iterate()
            if passes_mark(before, learner.share_used, config.evaluations):
                with learner.group.kept_waiting():
                    metrics |= _measurements(learner)
                standing = f", {metrics['strength/greedy']:+.2f} against greedy"
            log(progress.deals, metrics)
            if table is not None:
                table.add(progress.deals, progress.seconds, metrics)
            if snapshot := passes_mark(before, learner.share_used, config.snapshots):
                (folder / SNAPSHOTS).mkdir(exist_ok=True)
                write_agent(
                    folder / SNAPSHOTS / f"{progress.deals:010}.safetensors", learner.agent()
                )
            # A checkpoint follows each snapshot, so that a resumed run does not take it again.
            if snapshot or time.monotonic() - saved >= config.checkpoint_seconds:
                save_checkpoint(folder, learner)
                saved = time.monotonic()
            bar.set_postfix_str(f"{progress.deals:,} deals{standing}", refresh=False)
            bar.update(min(learner.share_used, 1) - bar.n)
        save_checkpoint(folder, learner)
    if interrupted.is_set():
        raise KeyboardInterrupt
    return metrics
