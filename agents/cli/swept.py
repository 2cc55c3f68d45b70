"""The jobs of a sweep. They share the machine, and when one fails the others go on."""

import hashlib
import secrets
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

from agents.cli.plugins import side_by_side
from agents.cli.sweep_index import folder_of_job, values_of
from agents.runtime.processes import ProcessGroup, working_in
from scopa_env import InputError

# A job is given up once a process was killed so many times while it ran.
_MOST_KILLS = 3


class SweptJob:
    def __init__(self, hydra: Any, words: list[str]) -> None:
        """From the job's `hydra` config, and the sweep's command line."""
        parse = OverridesParser.create().parse_overrides
        fixed = {one.key_or_group for one in parse(words) if not one.is_sweep_override()}
        own = (one for one in parse(list(hydra.overrides.task)) if one.key_or_group not in fixed)
        self.number, self.neighbours = int(hydra.job.num), side_by_side(hydra)
        self.title = " ".join([f"Job {self.number}", *(str(one.input_line) for one in own)])
        self._hydra, self._words = hydra, words

    def folder(self, launch: str) -> str:
        given = Path(self._hydra.runtime.output_dir)
        layout: Any = OmegaConf.to_container(self._hydra.sweep)
        if layout["subdir"] != "${hydra.job.num}":
            return str(given)
        return str(folder_of_job(given.parent, values_of(self._words), self._hydra, launch))

    def run(self, work: Callable[..., object], settings: dict[str, Any]) -> object:
        """Side by side, progress bars would overwrite one another. Each job gets two lines."""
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
class Launch:
    """How the jobs fare, in files: they may run in other processes, and a sweeper hides errors."""

    folder: Path
    name: str = field(default_factory=lambda: secrets.token_hex(4))

    def restart(self) -> bool:
        """After a process was killed. Gives False if no job was running that could be blamed."""
        running = list(self.folder.glob("*.running"))
        for path in running:
            path.rename(path.with_suffix(f".{self.name}.killed"))
        for path in self.folder.glob("*.failed"):
            path.unlink()
        self.name = secrets.token_hex(4)
        return bool(running)

    @contextmanager
    def watching(self, job: SweptJob, settings: dict[str, Any]) -> Iterator[None]:
        """joblib cannot say whose process was killed, so the suspects then run one at a time."""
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
        jobs: dict[str, list[str]] = {}
        for path in sorted(self.folder.glob("*.failed"), key=lambda path: int(path.stem)):
            jobs.setdefault(path.read_text("utf-8"), []).append(path.stem)
        if count := sum(map(len, jobs.values())):
            lines = (f"Job {', '.join(numbers)}: {reason}" for reason, numbers in jobs.items())
            head = f"{count} of the sweep's jobs failed. What the others made is kept."
            raise InputError("\n".join([head, *lines])) from None


@contextmanager
def launching() -> Iterator[Launch]:
    with tempfile.TemporaryDirectory() as folder:
        launch = Launch(Path(folder))
        try:
            yield launch
        except Exception as error:
            # A job's error, or what Optuna raises if its last trial or all of them have failed.
            if type(error) in (InputError, ValueError, RuntimeError):
                launch.refuse_failures()
            raise
        launch.refuse_failures()
