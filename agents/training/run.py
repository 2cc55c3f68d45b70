"""A training run, from its settings to its exported agent."""

import threading
import time
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from agents.evaluation.quick import measure
from agents.evaluation.tables import columns, plus_minus, shares
from agents.exact.measures import exploitability
from agents.exact.size import Size
from agents.lockstep import Decks
from agents.networks.agent import AGENT_FILE, is_outdated, write_agent
from agents.runtime.folders import SNAPSHOTS, dated_folder, locked, resume_hint
from agents.runtime.processes import current_group, helped_by
from agents.runtime.settings import user_path
from agents.runtime.terminal import ProgressBar, deferred_stop, stopping_like_ctrl_c
from agents.training.checkpoint import Checkpoint, save_checkpoint
from agents.training.config import BASELINES, TrainConfig
from agents.training.devices import minding_memory, where_it_trains
from agents.training.learner import Learner, passes_mark, versions
from agents.training.metrics import EVENTS, METRICS_FILE, MetricsFile, logging_events
from agents.training.run_files import (
    CONFIG_FILE,
    RESULT_FILE,
    complete,
    free_to_write,
    read_result,
    write_config,
    write_result,
)
from agents.training.starting import FILES, again, holds_run, resume, start
from scopa_env import Player
from scopa_env.errors import PlayerError
from scopa_env.players import Pair, load

Strength = dict[str, dict[str, Any]]
# A game with more endings takes too long to measure again and again. scopa_small has 10 million.
_MOST_ENDINGS = 20_000_000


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
        "versions": trained_with or versions(learner.encoder.features),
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
    metrics = {f"strength/{name}": float(figures["margin"]) for name, figures in strength.items()}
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


def strength_of(learner: Learner, domain: str) -> Strength:
    config, player = learner.config, learner.player()
    decks = Decks(config.resolved_rules(), config.seed, domain=domain)
    pairings: dict[str, tuple[Player, Player]] = {
        name: (player, load(name, config.game, rules=config.rules)) for name in BASELINES
    }
    # A member of a pool may be slow, so it is measured only once.
    if domain == "evaluation":
        named, members = learner.seats.named, config.named_players()
        pairings |= {name: (player, named[name]) for name in members["opponent"]}
        expert = load("expert", config.game, rules=config.rules)
        for name in members["partner"]:
            pairings[f"expert, beside {name}"] = Pair(player, named[name]), expert
    return {name: measure(decks, config.evaluation_deals, *two) for name, two in pairings.items()}


def selection_score(learner: Learner) -> float:
    """What a sweeper maximises. Choosing by it leaves the last table's decks untouched."""
    config = learner.config
    decks = Decks(config.resolved_rules(), config.seed, domain="selection")
    greedy = load("greedy", config.game, rules=config.rules)
    return float(measure(decks, config.evaluation_deals, learner.player(), greedy)["margin"])


def exact_exploitability(learner: Learner) -> float | None:
    """None, unless the game is small."""
    rules = learner.config.resolved_rules()
    size = Size.of(rules)
    if not size.fits or size.tables * size.endings > _MOST_ENDINGS:
        return None
    return exploitability(learner.player(), rules, progress=False)


def summary(strength: Strength, decks: int, exploitable: float | None) -> str:
    rows = [[name, plus_minus(figures), *shares(figures)] for name, figures in strength.items()]
    lines = [
        f"\nPoints a deal on {decks:,} duplicate decks, 95% intervals:",
        columns([["against", "margin", "wins", "ties", "losses"], *rows]),
    ]
    if exploitable is not None:
        lines.append(f"Exact exploitability: {exploitable:.4f} points a deal")
    return "\n".join(lines)
