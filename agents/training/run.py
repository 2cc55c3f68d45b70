"""A training run, from its settings to its exported agent."""

import threading
import time
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Unpack

from agents.evaluation.duplicate import Decks
from agents.evaluation.quick import measure
from agents.evaluation.reports.tables import Rows, columns, plus_minus, shares
from agents.exact.measures import exploitability
from agents.exact.tree import Size
from agents.networks.agent import AGENT_FILE, is_outdated, write_agent
from agents.runtime.folders import SNAPSHOTS, dated_folder, locked, resume_hint
from agents.runtime.markup import html_table, html_text
from agents.runtime.processes import current_group, helped_by
from agents.runtime.settings import user_path
from agents.runtime.terminal import ProgressBar, deferred_stop, stopping_like_ctrl_c
from agents.training.checkpoint import Checkpoint, save_checkpoint
from agents.training.config import BASELINES, TrainConfig
from agents.training.devices import minding_memory, where_it_trains
from agents.training.keywords import TrainKeywords
from agents.training.learner import Learner, passes_mark, versions
from agents.training.run_files import (
    CONFIG_FILE,
    EVENTS,
    METRICS_FILE,
    RESULT_FILE,
    MetricsFile,
    complete,
    free_to_write,
    logging_events,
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
    """A finished training run.

    Attributes:
        folder: The run's folder. Its path names the trained player, as in `agents.load`.
        agent: The exported agent's file.
        deals: The number of deals that it trained on.
        strength: For each opponent, the pairing's figures as in an evaluation's results.json.
        exploitability: The exact exploitability in points a deal. None unless the game is small.
        score: The margin against `greedy` on the selection decks, which `strength` does not use.
    """

    folder: Path
    agent: Path
    deals: int
    strength: Strength
    exploitability: float | None = None
    score: float | None = None

    def _repr_html_(self) -> str:
        """What a notebook shows."""
        caption = f"{self.folder}, after {self.deals:,} deals. Points a deal, with 95% intervals:"
        table = html_table(_strength_rows(self.strength))
        return html_text(caption) + table + html_text(*_exploitability_line(self.exploitability))


def train(**settings: Unpack[TrainKeywords]) -> Run:
    """Train an agent, export it and measure it, as `scopa-train` does.

    Args:
        **settings: The command's settings, with a dict for a section, as in
            `train(game="scopone", minutes=5, ppo={"lr": 0.003})`. `TrainConfig` describes
            them, and `scopa-train --help` prints that.

    Returns:
        The finished run. If `out` already holds it, nothing is trained.

    Raises:
        InputError: If a setting is unknown, bad or without effect, or `out` holds another run.
        PlayerError: If an opponent, a partner or a teacher fails. The checkpoint is kept.
        KeyboardInterrupt: On Ctrl-C or SIGTERM, once the checkpoint is written.
    """
    return _train(dict(settings))


def _train(settings: dict[str, Any]) -> Run:
    with stopping_like_ctrl_c(), minding_memory(), ExitStack() as stack:
        resuming = settings.get("resume") is not None
        config = None if resuming else TrainConfig.parse(settings)
        given = config.out if config else settings["resume"]
        folder = user_path(given) if given else None
        if folder and holds_run(folder):
            # Lock before reading, so that no other job changes the folder in between.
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
        return _train(settings | {"out": folder})
    _say(learner.config, summary(run.strength, learner.config.evaluation_deals, run.exploitability))
    return run


def _left_as_it_is(folder: Path, config: TrainConfig) -> Run:
    """Report a run that had finished before, from its result.json."""
    current_group().share(False)  # The other processes have nothing to do.
    result = read_result(folder) or {}
    figures = (result[key] for key in ("strength", "exploitability", "score"))
    run = Run(folder, folder / AGENT_FILE, result["used"]["deals"], *figures)
    _say(config, f"{folder} has finished already, after {run.deals:,} deals.")
    _say(config, summary(run.strength, config.evaluation_deals, run.exploitability))
    return run


def _prepare(learner: Learner, stack: ExitStack) -> None:
    """Compile the kernels, start the other processes and send them the learner's state."""
    _say(learner.config, "Loading the engine. The first time, this compiles it.")
    stack.enter_context(learner.at_work())
    learner.compile()
    if learner.processes > 1 and not learner.is_done:
        stack.enter_context(helped_by(help_train, learner.processes - 1))
    learner.group.share(Checkpoint.of(learner))


def _train_a_stage(learner: Learner, folder: Path) -> Run | None:
    """Train until the current stage ends. Returns the finished run, or None if a stage follows."""
    config, machine = learner.config, learner.machine
    # The checkpoint is written first, so that any folder with files in it can be resumed.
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
    """Export and measure the agent, reusing what the `last` iteration has measured."""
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
    """The content of result.json."""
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
    """Train as a process other than process 0, which sends the settings and the weights."""
    checkpoint: Checkpoint | None = current_group().share(None)
    while checkpoint and _help_with_a_stage(checkpoint):
        checkpoint = current_group().share(None)


def _help_with_a_stage(checkpoint: Checkpoint) -> bool:
    """Train from a checkpoint until its stage ends. Returns whether another follows."""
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
    """Whether to run another iteration. An interrupt of any process stops all at the same one."""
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
    """The training loop: iterate, measure, log and save. Returns the last iteration's metrics."""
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
    """Measure the learner against the baselines, on the "selection" or "evaluation" decks."""
    config, player = learner.config, learner.player()
    decks = Decks(config.resolved_rules(), config.seed, domain=domain)
    pairings: dict[str, tuple[Player, Player]] = {
        name: (player, load(name, config.game, rules=config.rules)) for name in BASELINES
    }
    # A named opponent or partner may be slow, so only the final table includes it.
    if domain == "evaluation":
        named, members = learner.seats.named, config.named_players()
        pairings |= {name: (player, named[name]) for name in members["opponent"]}
        expert = load("expert", config.game, rules=config.rules)
        for name in members["partner"]:
            pairings[f"expert, beside {name}"] = Pair(player, named[name]), expert
    return {name: measure(decks, config.evaluation_deals, *two) for name, two in pairings.items()}


def selection_score(learner: Learner) -> float:
    """The margin against `greedy` that a sweeper maximises, on decks that no final table uses."""
    config = learner.config
    decks = Decks(config.resolved_rules(), config.seed, domain="selection")
    greedy = load("greedy", config.game, rules=config.rules)
    return float(measure(decks, config.evaluation_deals, learner.player(), greedy)["margin"])


def exact_exploitability(learner: Learner) -> float | None:
    """The learner's exploitability in points a deal, or None if the game is too large."""
    rules = learner.config.resolved_rules()
    size = Size.of(rules)
    if not size.fits or size.tables * size.endings > _MOST_ENDINGS:
        return None
    return exploitability(learner.player(), rules, progress=False)


def summary(strength: Strength, decks: int, exploitable: float | None) -> str:
    """The table that a run prints at its end."""
    caption = f"\nPoints a deal on {decks:,} duplicate decks, 95% intervals:"
    table = columns(_strength_rows(strength))
    return "\n".join([caption, table, *_exploitability_line(exploitable)])


def _strength_rows(strength: Strength) -> Rows:
    rows = [[name, plus_minus(figures), *shares(figures)] for name, figures in strength.items()]
    return [["against", "margin", "wins", "ties", "losses"], *rows]


def _exploitability_line(exploitable: float | None) -> list[str]:
    return [] if exploitable is None else [f"Exact exploitability: {exploitable:.4f} points a deal"]
