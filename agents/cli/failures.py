"""The jobs of a sweep that failed. The others go on, and the command ends with the list."""

import sys
import tempfile
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from scopa_env import InputError


@dataclass(frozen=True)
class Failures:
    """Each is a file: jobs may run in other processes, and a sweeper may swallow errors."""

    folder: Path

    @contextmanager
    def noted(self, number: int, job: str) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            raise SystemExit(1) from None
        except Exception as error:
            expected = isinstance(error, InputError | OSError)
            if not expected:
                traceback.print_exc()
            reason = str(error) if expected else repr(error)
            print(f"{job} failed: {reason}", file=sys.stderr, flush=True)
            with suppress(OSError):  # A launcher may have sent the job to another machine.
                (self.folder / f"{number:09}").write_text(f"{job}\n{reason}", "utf-8", "replace")
            # Unlike the error itself, this is sure to cross between processes.
            raise InputError(reason) from None

    def refuse_any(self) -> None:
        jobs: dict[str, list[str]] = {}
        for path in sorted(self.folder.iterdir()):
            job, _, reason = path.read_text("utf-8").partition("\n")
            jobs.setdefault(reason, []).append(job)
        if count := sum(map(len, jobs.values())):
            lines = (f"{', '.join(names)}: {reason}" for reason, names in jobs.items())
            head = f"{count} of the sweep's jobs failed. What the others made is kept."
            raise InputError("\n".join([head, *lines])) from None


@contextmanager
def gathering_failures() -> Iterator[Failures]:
    with tempfile.TemporaryDirectory() as folder:
        failures = Failures(Path(folder))
        try:
            yield failures
        except ValueError:  # A job's InputError, or Optuna's when no trial is left to be the best.
            failures.refuse_any()
            raise
        failures.refuse_any()
