"""The jobs of a sweep, under Hydra's launchers (joblib, submitit) and its Optuna sweeper.

Jobs that run side by side share the machine's cores, and when one fails the others go on.
"""

import hashlib
import logging
import os
import secrets
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hydra.conf import HydraConf
from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from joblib import effective_n_jobs
from omegaconf import OmegaConf

from agents.cli.hydra_app.overrides import parse_overrides
from agents.cli.hydra_app.sweeps import folder_of_job, values_of
from agents.runtime.processes import ProcessGroup, working_in
from scopa_env import InputError

# A job is given up once a process was killed this many times while it ran.
_MOST_KILLS = 3
# By a choice on the command line: the plugin's module, and the extra that installs it.
_PLUGINS = {
    "hydra/launcher=joblib": ("hydra_joblib_launcher", "joblib"),
    "hydra/launcher=submitit_local": ("hydra_submitit_launcher", "submitit"),
    "hydra/launcher=submitit_slurm": ("hydra_submitit_launcher", "submitit"),
    "hydra/sweeper=optuna": ("hydra_optuna_sweeper", "optuna"),
}


class SweptJob:
    """One job of a sweep.

    Args:
        hydra: The job's `hydra` config.
        words: The sweep's overrides.
    """

    def __init__(self, hydra: HydraConf, words: list[str]) -> None:
        fixed = {key for key, value in values_of(words).items() if value is not None}
        overrides = parse_overrides(hydra.overrides.task)
        own = (
            str(override.input_line) for override in overrides if override.key_or_group not in fixed
        )
        self.number, self.neighbours = int(hydra.job.num), _side_by_side(hydra)
        self.title = " ".join([f"Job {self.number}", *own])
        self._hydra, self._words = hydra, words

    def folder(self, attempt: str) -> str:
        """The job's `out`. Unless `hydra.sweep.subdir` names it, the sweep's index does."""
        given = Path(self._hydra.runtime.output_dir)
        layout: Any = OmegaConf.to_container(self._hydra.sweep)
        if layout["subdir"] != "${hydra.job.num}":
            return str(given)
        return str(folder_of_job(given.parent, values_of(self._words), self._hydra, attempt))

    def run(self, work: Callable[..., object], settings: dict[str, Any]) -> object:
        """Call `work`. Side by side, a job prints two lines, since progress bars would collide."""
        shown = settings.get("progress", True)
        if shown:
            print(self.title, flush=True)
        if self.neighbours == 1:
            return work(**settings)
        # Its share of the cores, and the GPUs in turn.
        with working_in(ProcessGroup(self.number, self.neighbours)):
            score = work(**settings | {"progress": False})
        if shown:
            folder = settings.get("resume") or settings["out"]
            print(f"Job {self.number} is done, with the score {score:+.3f}: {folder}", flush=True)
        return score


@dataclass
class Attempt:
    """One attempt to run a sweep's jobs: which are running, were killed or have failed.

    That is kept in marker files, since jobs may run in other processes and a sweeper hides errors.

    Attributes:
        folder: A temporary folder for the markers.
        name: A random name, which is new after each `restart`.
    """

    folder: Path
    name: str = field(default_factory=lambda: secrets.token_hex(4))

    def restart(self) -> bool:
        """Start again after a process was killed. Returns False if no job was running."""
        running = list(self.folder.glob("*.running"))
        for path in running:
            path.rename(path.with_suffix(f".{self.name}.killed"))
        for path in self.folder.glob("*.failed"):
            path.unlink()
        self.name = secrets.token_hex(4)
        return bool(running)

    @contextmanager
    def watching(self, job: SweptJob, settings: dict[str, Any]) -> Iterator[None]:
        """Mark a job as running.

        joblib cannot say whose process was killed. So the jobs that were running at a kill then
        run one at a time, until the one at fault has been killed `_MOST_KILLS` times.
        """
        stem = hashlib.sha256(repr(settings).encode()).hexdigest()[:16]
        kills, running = (
            len([*self.folder.glob(f"{stem}.*.killed")]),
            self.folder / f"{stem}.running",
        )
        if kills >= _MOST_KILLS:
            raise InputError(
                f"Its process was killed {kills} times, perhaps for memory. Give it smaller "
                "batches, or lower hydra.launcher.n_jobs."
            )
        with ExitStack() as stack:
            if kills:
                stack.callback(self._wait_for_other_suspects().unlink)
            if job.neighbours > 1:
                running.touch()
                stack.callback(running.unlink, missing_ok=True)
            yield

    def _wait_for_other_suspects(self) -> Path:
        """Unlike a lock, this file outlives a killed job, so the next is not blamed with it."""
        turn = self.folder / f"{self.name}.turn"
        while True:
            with suppress(FileExistsError):
                turn.touch(exist_ok=False)
                return turn
            time.sleep(0.1)

    @contextmanager
    def noting_failure(self, job: SweptJob) -> Iterator[None]:
        """Report a job's error at once, and keep it for `refuse_failures`."""
        try:
            yield
        except BrokenPipeError:
            raise SystemExit(1) from None
        except Exception as error:
            expected = isinstance(error, InputError | OSError)
            if not expected:
                traceback.print_exc()
            reason = str(error) if expected else repr(error)
            print(f"{job.title} failed: {reason}", file=sys.stderr, flush=True)
            with suppress(OSError):  # A launcher may have sent the job to another machine.
                (self.folder / f"{job.number}.failed").write_text(reason, "utf-8", "replace")
            # Unlike the error itself, this is sure to cross between processes.
            raise InputError(reason) from None

    def refuse_failures(self) -> None:
        """If any job has failed, raise an InputError that lists them."""
        jobs: dict[str, list[str]] = {}
        for path in sorted(self.folder.glob("*.failed"), key=lambda path: int(path.stem)):
            jobs.setdefault(path.read_text("utf-8"), []).append(path.stem)
        if count := sum(map(len, jobs.values())):
            lines = (f"Job {', '.join(numbers)}: {reason}" for reason, numbers in jobs.items())
            head = f"{count} of the sweep's jobs failed. What the others made is kept."
            raise InputError("\n".join([head, *lines])) from None


@contextmanager
def attempting() -> Iterator[Attempt]:
    """Yield a new attempt, and raise InputError at its end if any job has failed."""
    with tempfile.TemporaryDirectory() as folder:
        attempt = Attempt(Path(folder))
        try:
            yield attempt
        except Exception as error:
            # A job's error, or what Optuna raises if its last trial or all of them have failed.
            if type(error) in (InputError, ValueError, RuntimeError):
                attempt.refuse_failures()
            raise
        attempt.refuse_failures()


def _side_by_side(hydra: HydraConf) -> int:
    """How many jobs may run at once on this machine."""
    if "joblib" not in hydra.launcher.get("_target_", ""):
        return 1
    jobs = int(effective_n_jobs(hydra.launcher.n_jobs))
    # Optuna launches its trials in batches of its own n_jobs.
    return min(jobs, int(hydra.sweeper.get("n_jobs", jobs)))


def _refuse_missing_plugin(words: Sequence[str]) -> None:
    for choice in {word.lstrip("+") for word in words} & _PLUGINS.keys():
        module, extra = _PLUGINS[choice]
        if not (find_spec("hydra_plugins") and find_spec(f"hydra_plugins.{module}")):
            raise InputError(f"{choice} needs a plugin. Run: pip install 'scopa-env[{extra}]'")


def _store_optuna_defaults() -> None:
    """Maximise the score, and go on after a failed trial. A user may still override both."""
    # Or SQLAlchemy would tell the user of its version 2, which Optuna 2 cannot use.
    os.environ.setdefault("SQLALCHEMY_SILENCE_UBER_WARNING", "1")
    Plugins.instance()  # Finding the plugins stores their defaults.
    store = ConfigStore.instance()
    if "optuna.yaml" in store.list("hydra/sweeper"):
        sweeper = store.load("hydra/sweeper/optuna.yaml").node
        sweeper.direction, sweeper.max_failure_rate = "maximize", 1.0
        store.store("optuna", sweeper, group="hydra/sweeper")


@contextmanager
def using_plugins(words: Sequence[str]) -> Iterator[None]:
    """Set up the plugins that the overrides choose, and turn their errors into InputError."""
    _refuse_missing_plugin(words)
    _store_optuna_defaults()
    # Hydra's logging is off, but Optuna's sweeper reports the best trial there.
    log, handler = logging.getLogger("hydra_plugins"), logging.StreamHandler(sys.stdout)
    handler.addFilter(lambda record: record.getMessage().startswith("Best "))
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    except ValueError as error:
        if isinstance(error, InputError) or "distribution" not in str(error).lower():
            raise
        raise InputError(
            f"Optuna cannot take these values ({error}). A study that has begun keeps its choices: "
            "give the old ones, or choose another out=."
        ) from None
    except RuntimeError as error:
        submitit = sys.modules.get("submitit.core.utils")  # It is optional.
        if not submitit or not isinstance(
            error,
            submitit.UncompletedJobError | submitit.FailedSubmissionError,
        ):
            raise
        cause = str(error).strip().partition("\n")[0].rstrip(":")
        raise InputError(
            f"A job ended before its time ({cause}). Its log is in .submitit, in the sweep's "
            "folder. To go on, run the command again with the same out=."
        ) from None
    finally:
        log.removeHandler(handler)
