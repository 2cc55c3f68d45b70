"""A training run, from its settings to its exported agent."""

import threading
import time
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from torch.utils.tensorboard import SummaryWriter

from agents.jobs.folders import SNAPSHOTS, dated_folder, locked, resume_hint
from agents.jobs.local import helped_by
from agents.jobs.processes import current_group
from agents.jobs.progress import ProgressBar
from agents.jobs.settings import user_path
from agents.jobs.signals import deferred_stop, stopping_like_ctrl_c
from agents.neural.agent import AGENT_FILE, write_agent
from agents.outside.faults import PlayerError
from agents.training.checkpoint import Checkpoint, save_checkpoint
from agents.training.config import TrainConfig
from agents.training.description import (
    CONFIG_FILE,
    RESULT_FILE,
    complete,
    free_to_write,
    write_config,
    write_result,
)
from agents.training.learner import Learner, passes_mark
from agents.training.measuring import (
    Strength,
    exact_exploitability,
    selection_score,
    strength_of,
    summary,
)
from agents.training.metrics import EVENTS, METRICS_FILE, MetricsFile
from agents.training.provenance import hardware, versions
from agents.training.starting import FILES, resume, start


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
    with ExitStack() as stack:
        stack.enter_context(stopping_like_ctrl_c())
        learner = (start if settings.get("resume") is None else resume)(settings, stack)
        config = learner.config
        _say(config, "Loading the engine. The first time, this compiles it.")
        stack.enter_context(learner.at_work())
        learner.compile()
        checkpoint = Checkpoint.of(learner)
        if learner.processes > 1:
            stack.enter_context(helped_by(help_train, learner.processes - 1))
            checkpoint.config.update(threads=1, device="cpu")
        learner.group.share(checkpoint)
        given = config.resume or config.out
        folder = user_path(given) if given else dated_folder("runs", config.game)
        stack.enter_context(locked(folder, () if config.resume else FILES))
        try:
            writable = free_to_write(folder)
            table = (
                MetricsFile(folder, learner.progress.deals) if METRICS_FILE in writable else None
            )
            save_checkpoint(folder, learner)
            if CONFIG_FILE in writable:
                write_config(folder, config)
            _say(config, f"Training {config.resolved_rules()} on {learner.device}, into {folder}")
            run = _finish(learner, folder, _learn(learner, folder, table))
            if RESULT_FILE in writable:
                write_result(folder, _result(learner, run))
        except KeyboardInterrupt:
            raise KeyboardInterrupt(f"Stopped. {resume_hint(folder)}") from None
        except PlayerError as error:
            raise PlayerError(f"{error} The checkpoint is kept. {resume_hint(folder)}") from error
    _say(config, summary(run.strength, config.evaluation_deals, run.exploitability))
    return run


def _finish(learner: Learner, folder: Path, last: dict[str, float]) -> Run:
    """Export and measure the agent. The `last` iteration's metrics may hold some of its figures."""
    agent, deals = folder / AGENT_FILE, learner.progress.deals
    write_agent(agent, learner.agent())
    _say(learner.config, f"Wrote {agent} after {deals:,} deals.")
    if "strength/greedy" in last:
        score, exploitable = last["strength/greedy"], last.get("strength/exploitability")
    else:
        score, exploitable = selection_score(learner), exact_exploitability(learner)
    return Run(folder, agent, deals, strength_of(learner, "evaluation"), exploitable, score)


def _result(learner: Learner, run: Run) -> dict[str, Any]:
    settings = complete(learner.config)
    return {key: settings[key] for key in ("game", "rules", "seed")} | {
        "weights_sha256": learner.agent().digest(),
        "strength": run.strength,
        "exploitability": run.exploitability,
        "score": run.score,
        "budget": {key: settings[key] for key in TrainConfig.rivals},
        "used": asdict(learner.progress),
        "versions": versions(learner),
        "hardware": hardware(learner),
    }


def help_train() -> None:
    """What the processes after the first do. They get the settings and the weights from it."""
    checkpoint: Checkpoint = current_group().share(None)
    config = TrainConfig.parse(checkpoint.config | {"progress": False})
    with closing(Learner(config, checkpoint.levels)) as learner, learner.at_work():
        checkpoint.restore(learner)
        learner.compile()
        with deferred_stop() as interrupted:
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
        closing(SummaryWriter(folder / EVENTS, purge_step=progress.deals + 1)) as log,
        ProgressBar(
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
            if passes_mark(before, learner.share_used, config.evaluations):
                metrics |= _measurements(learner)
                standing = f", {metrics['strength/greedy']:+.2f} against greedy"
            for name, value in metrics.items():
                log.add_scalar(name, value, progress.deals)
            if table is not None:
                table.add(progress.deals, progress.seconds, metrics)
            if snapshot := passes_mark(before, learner.share_used, config.snapshots):
                (folder / SNAPSHOTS).mkdir(exist_ok=True)
                write_agent(
                    folder / SNAPSHOTS / f"{progress.deals:010}.safetensors", learner.agent()
                )
            # A checkpoint follows each snapshot, so that a resumed run does not take it again.
            if snapshot or time.monotonic() - saved >= config.checkpoint_seconds:
                log.flush()
                save_checkpoint(folder, learner)
                saved = time.monotonic()
            bar.set_postfix_str(f"{progress.deals:,} deals{standing}", refresh=False)
            bar.update(min(learner.share_used, 1) - bar.n)
        save_checkpoint(folder, learner)
    if interrupted.is_set():
        raise KeyboardInterrupt
    return metrics
