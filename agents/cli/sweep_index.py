"""sweep.json: a sweep's command, and which job has which folder.

Hydra numbers the jobs afresh each time, so one more seed would send them to each other's folders.
"""

import itertools
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

import yaml
from filelock import FileLock
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.override_parser.overrides_parser import OverridesParser

from agents.runtime.formats import too_new
from agents.runtime.settings import refuse_other_settings
from scopa_env import InputError
from scopa_env.files import write_atomically

INDEX, INDEX_LOCK, HYDRAS_FILE = "sweep.json", ".sweep.lock", "multirun.yaml"
FORMAT = 1
# These change nothing that a job makes, unless they are swept.
_INCIDENTAL = {"out", "progress", "workers", "threads", "device", "checkpoint_seconds"}


def values_of(words: Sequence[str]) -> dict[str, Any]:
    """The settings on a command line, apart from their spelling. A swept one has None."""
    return {
        override.key_or_group: None
        if override.is_sweep_override()
        else override.get_value_element_as_str().strip("'\"")
        for override in OverridesParser.create().parse_overrides(list(words))
        if not override.key_or_group.startswith("hydra")
    }


def _of_a_job(words: Sequence[str], command: dict[str, Any]) -> dict[str, Any]:
    fixed = {key for key in _INCIDENTAL if command.get(key) is not None}
    return {key: value for key, value in values_of(words).items() if key not in fixed}


@dataclass
class Index:
    command: dict[str, Any]
    # By folder: its job's settings, and who took it last, as the launch and the job's number.
    jobs: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def read(cls, sweep: Path) -> Self | None:
        try:
            stored = json.loads((sweep / INDEX).read_bytes())
            if stored["format"] <= FORMAT:
                return cls(dict(stored["command"]), dict(stored["jobs"]))
        except FileNotFoundError:
            return None
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"{sweep / INDEX} is damaged. Put it back, or choose another out=."
            ) from None
        raise too_new(sweep / INDEX, "format", stored["format"], FORMAT)

    @classmethod
    def from_hydras_file(cls, sweep: Path) -> Self | None:
        """Before release 0.3.0, a sweep kept only its command line."""
        try:
            hydra = yaml.safe_load((sweep / HYDRAS_FILE).read_bytes())["hydra"]
            words, basic = hydra["overrides"]["task"], "Basic" in hydra["sweeper"]["_target_"]
        except (OSError, yaml.YAMLError, KeyError, TypeError):
            return None
        index = cls(values_of(words))
        parsed = OverridesParser.create().parse_overrides(words)
        [jobs] = BasicSweeper.split_arguments(parsed, None) if basic else [[]]
        for number, job in enumerate(jobs):
            index.jobs[str(number)] = {"settings": _of_a_job(job, index.command), "taken": None}
        return index

    def write(self, sweep: Path) -> None:
        text = json.dumps({"kind": "sweep", "format": FORMAT, **asdict(self)}, indent=2)
        write_atomically(sweep / INDEX, text + "\n")

    def folder_with(self, words: Sequence[str]) -> str | None:
        """That of a job which had these overrides."""
        wanted = values_of(words).items()
        return next(
            (name for name, job in self.jobs.items() if wanted <= job["settings"].items()), None
        )

    def admit(self, sweep: Path, command: dict[str, Any]) -> None:
        """What either command sweeps over may have other values, and nothing else may."""
        swept = {key for words in (self.command, command) for key in words if words[key] is None}
        old, new = (
            {key: value for key, value in words.items() if key not in swept | _INCIDENTAL}
            for words in (self.command, command)
        )
        refuse_other_settings(sweep, old, new, "sweep")


def folder_of_job(sweep: Path, command: dict[str, Any], job: Any, launch: str) -> Path:
    """The folder in which these settings were run before, or else a free one.

    `job` is Hydra's config of it. Two jobs of one launch never share a folder.
    """
    number, settings = int(job.job.num), _of_a_job(job.overrides.task, command)
    me = f"{launch} {number}"
    with FileLock(sweep / INDEX_LOCK):
        index = Index.read(sweep) or Index(command)
        alike = {
            name: old["taken"] for name, old in index.jobs.items() if old["settings"] == settings
        }
        names = itertools.chain(
            (name for name, taken in alike.items() if taken == me),
            (name for name, taken in alike.items() if not str(taken).startswith(launch)),
            (
                name
                for name in map(str, itertools.chain([number], itertools.count()))
                if name not in index.jobs and not any((sweep / name).glob("*"))
            ),
        )
        name = next(names)
        index.command |= {key: None for key in command if command[key] is None}
        index.jobs[name] = {"settings": settings, "taken": me}
        index.write(sweep)
    return sweep / name
