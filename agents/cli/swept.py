"""The jobs of a sweep. They share the cores, and when one fails the others go on."""

import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser

from agents.cli.plugins import side_by_side
from scopa_env import InputError
from scopa_env.internal import cores


class SweptJob:
    def __init__(self, hydra: Any, words: list[str]) -> None:
        """From the job's `hydra` config, and the sweep's command line."""
        parse = OverridesParser.create().parse_overrides
        fixed = {one.key_or_group for one in parse(words) if not one.is_sweep_override()}
        own = (one for one in parse(list(hydra.overrides.task)) if one.key_or_group not in fixed)
        self.number, self._neighbours = int(hydra.job.num), side_by_side(hydra)
        self.title = " ".join([f"Job {self.number}", *(str(one.input_line) for one in own)])

    def run(self, work: Callable[..., object], settings: dict[str, Any], cores_key: str) -> object:
        """Side by side, progress bars would overwrite one another. Each job gets two lines."""
        shown = settings.get("progress", True)
        if shown:
            print(self.title, flush=True)
        if self._neighbours == 1:
            return work(**settings)
        share = {cores_key: max(cores() // self._neighbours, 1)}
        score = work(**share | settings | {"progress": False})
        if shown:
            folder = settings.get("resume") or settings["out"]
            print(f"Job {self.number} is done, with the score {score:+.3f}: {folder}", flush=True)
        return score


@dataclass(frozen=True)
class Failures:
    """Each is a file: jobs may run in other processes, and a sweeper may swallow errors."""

    folder: Path

    @contextmanager
    def noted(self, job: SweptJob) -> Iterator[None]:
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
                (self.folder / str(job.number)).write_text(reason, "utf-8", "replace")
            # Unlike the error itself, this is sure to cross between processes.
            raise InputError(reason) from None

    def refuse_any(self) -> None:
        jobs: dict[str, list[str]] = {}
        for path in sorted(self.folder.iterdir(), key=lambda path: int(path.name)):
            jobs.setdefault(path.read_text("utf-8"), []).append(path.name)
        if count := sum(map(len, jobs.values())):
            lines = (f"Job {', '.join(numbers)}: {reason}" for reason, numbers in jobs.items())
            head = f"{count} of the sweep's jobs failed. What the others made is kept."
            raise InputError("\n".join([head, *lines])) from None


@contextmanager
def gathering_failures() -> Iterator[Failures]:
    with tempfile.TemporaryDirectory() as folder:
        failures = Failures(Path(folder))
        try:
            yield failures
        except Exception as error:
            # A job's error, or what Optuna raises if its last trial or all of them have failed.
            if type(error) in (InputError, ValueError, RuntimeError):
                failures.refuse_any()
            raise
        failures.refuse_any()
