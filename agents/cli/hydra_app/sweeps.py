"""The folder of a sweep, and what lets the same command finish it later.

Hydra numbers the jobs afresh each time, so one more seed would send them to each other's folders.
`Index` (sweep.json) therefore records which job has which folder. Under Optuna, `Study` makes the
sweeper go on with its study instead of starting another.
"""

import itertools
import json
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self, cast

import hydra
import yaml
from filelock import FileLock
from hydra.conf import HydraConf
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from agents.cli.hydra_app.config_files import ConfigFiles
from agents.cli.hydra_app.overrides import parse_overrides, quoted
from agents.runtime.folders import dated_folder
from agents.runtime.formats import too_new
from agents.runtime.settings import refuse_other_settings, user_path
from scopa_env import InputError
from scopa_env.files import write_atomically

INDEX, INDEX_LOCK, HYDRAS_FILE, STUDY = "sweep.json", ".sweep.lock", "multirun.yaml", "study.db"
# The version of sweep.json.
FORMAT = 1
# These settings do not change a job's results, so they may differ when a sweep is run again.
_INCIDENTAL = {"out", "progress", "workers", "threads", "device", "checkpoint_seconds"}
_HYDRAS_FOLDER = "multirun/${now:%Y-%m-%d}/${now:%H-%M-%S}"


def values_of(words: Sequence[str]) -> dict[str, Any]:
    """The value of each setting on a command line, without quotes. A swept setting has None."""
    return {
        override.key_or_group: None
        if override.is_sweep_override()
        else override.get_value_element_as_str().strip("'\"")
        for override in parse_overrides(words)
        if not override.key_or_group.startswith("hydra")
    }


def _of_a_job(words: Sequence[str], command: dict[str, Any]) -> dict[str, Any]:
    """The settings that identify a job: its overrides, less the incidental ones that are fixed."""
    fixed = {key for key in _INCIDENTAL if command.get(key) is not None}
    return {key: value for key, value in values_of(words).items() if key not in fixed}


@dataclass
class Index:
    """The content of sweep.json.

    Attributes:
        command: The sweep's command line, as `values_of` gives it.
        jobs: For each folder's name, its job's "settings", and under "taken" the attempt and the
            job number that used it last.
    """

    command: dict[str, Any]
    jobs: dict[str, dict[str, Any]] = field(default_factory=dict)

    @classmethod
    def read(cls, sweep: Path) -> Self | None:
        """The index in a sweep's folder, or None if there is none."""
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
        """The index of a sweep without sweep.json, worked out from Hydra's multirun.yaml."""
        try:
            hydra = yaml.safe_load((sweep / HYDRAS_FILE).read_bytes())["hydra"]
            words, basic = hydra["overrides"]["task"], "Basic" in hydra["sweeper"]["_target_"]
        except (OSError, yaml.YAMLError, KeyError, TypeError):
            return None
        index = cls(values_of(words))
        choices = (
            [f"{override.get_key_element()}={value}" for value in override.sweep_string_iterator()]
            if override.is_sweep_override()
            else [word]
            for word, override in zip(words, parse_overrides(words), strict=True)
        )
        for number, job in enumerate(itertools.product(*choices) if basic else ()):
            index.jobs[str(number)] = {"settings": _of_a_job(job, index.command), "taken": None}
        return index

    def write(self, sweep: Path) -> None:
        text = json.dumps({"kind": "sweep", "format": FORMAT, **asdict(self)}, indent=2)
        write_atomically(sweep / INDEX, text + "\n")

    def folder_with(self, words: Sequence[str]) -> str | None:
        """The folder of a job that had these overrides."""
        wanted = values_of(words).items()
        return next(
            (name for name, job in self.jobs.items() if wanted <= job["settings"].items()), None
        )

    def admit(self, sweep: Path, command: dict[str, Any]) -> None:
        """Refuse a command that differs from the stored one in a setting that neither sweeps."""
        swept = {key for words in (self.command, command) for key in words if words[key] is None}
        old, new = (
            {key: value for key, value in words.items() if key not in swept | _INCIDENTAL}
            for words in (self.command, command)
        )
        refuse_other_settings(sweep, old, new, "sweep")


def folder_of_job(sweep: Path, command: dict[str, Any], job: HydraConf, attempt: str) -> Path:
    """The folder in which these settings were run before, or else a free one.

    `job` is the job's `hydra` config. Two jobs of one attempt never share a folder.
    """
    number, settings = int(job.job.num), _of_a_job(job.overrides.task, command)
    me = f"{attempt} {number}"
    with FileLock(sweep / INDEX_LOCK):
        index = Index.read(sweep) or Index(command)
        alike = {
            name: old["taken"] for name, old in index.jobs.items() if old["settings"] == settings
        }
        names = itertools.chain(
            (name for name, taken in alike.items() if taken == me),
            (name for name, taken in alike.items() if not str(taken).startswith(attempt)),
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


@dataclass(frozen=True)
class Study:
    """The Optuna study of a sweep."""

    sweeper: DictConfig  # the config under hydra.sweeper
    folder: Path  # the sweep's

    @property
    def _storage(self) -> Any:
        return self.sweeper.storage or f"sqlite:///{self.folder.resolve() / STUDY}"

    @property
    def _name(self) -> str:
        own = str(self.folder.resolve()) if self.sweeper.storage else "sweep"
        return str(self.sweeper.study_name or own)

    def overrides(self, again: bool) -> list[str]:
        """The overrides that point the sweeper at this study. With `again`, it goes on with it."""
        told: dict[str, object] = {"study_name": quoted(self._name)}
        if not self.sweeper.storage:
            self.folder.mkdir(parents=True, exist_ok=True)
            told["storage"] = quoted(self._storage)
        if again:
            study, trials = self._load()
            told["n_trials"] = max(self.sweeper.n_trials - _take_up(study, trials), 0)
            if (seed := self.sweeper.sampler.get("seed")) is not None:
                told["sampler.seed"] = seed + len(trials)  # Or the first trials would come again.
        return [f"hydra.sweeper.{key}={value}" for key, value in told.items()]

    def a_complete_trial(self) -> list[str] | None:
        """The swept overrides of a complete trial, if there is one."""
        done = (trial for trial in self._load()[1] if trial.state.name == "COMPLETE")
        return next(
            ([f"{key}={value}" for key, value in trial.params.items()] for trial in done), None
        )

    def _load(self) -> tuple[Any, list[Any]]:
        """The study, and this sweep's trials. A study that the user named may hold others too."""
        import optuna

        try:
            study = optuna.load_study(self._name, self._storage)
        except KeyError:
            return None, []
        return study, [
            trial
            for trial in study.trials
            if not self.sweeper.study_name
            or user_path(str(trial.user_attrs.get("out", self.folder)).strip("'")) == self.folder
        ]


def _take_up(study: Any, trials: list[Any]) -> int:
    """Queue the trials that were cut short or failed. Returns how many are complete."""
    from optuna.trial import TrialState

    done = [trial.params for trial in trials if trial.state == TrialState.COMPLETE]
    waiting = (trial for trial in trials if trial.state == TrialState.WAITING)
    covered = [*done, *(trial.system_attrs["fixed_params"] for trial in waiting)]
    for trial in trials:
        if trial.state in (TrialState.RUNNING, TrialState.FAIL):
            if trial.params and trial.params not in covered:
                covered.append(trial.params)
                with warnings.catch_warnings(action="ignore"):  # Optuna 2 calls it experimental.
                    study.enqueue_trial(trial.params)
            if trial.state == TrialState.RUNNING:
                study.tell(trial.number, state=TrialState.FAIL)
    return len(done)


def _common_config(words: list[str], files: ConfigFiles) -> DictConfig:
    """The config without the swept values. A swept group has its first option."""
    fixed = []
    for word, override in zip(words, parse_overrides(words), strict=True):
        if not override.is_sweep_override():
            fixed.append(word)
        elif (group := override.get_key_element()) in files.chosen:
            fixed.append(f"{group}={next(override.sweep_string_iterator())}")
    try:
        with hydra.initialize(config_path=None, version_base="1.3"):
            return hydra.compose(files.config_name, fixed, return_hydra_config=True)
    except RecursionError:
        raise InputError("A config file includes itself. Check the 'defaults' lists.") from None


@dataclass(frozen=True)
class Sweep:
    """A sweep with one folder for all its jobs.

    Attributes:
        words: Its overrides.
        folder: The folder.
        study: Its study, under Optuna.
        chosen_here: Whether we chose the folder, rather than `hydra.sweep.dir`.
    """

    words: list[str]
    folder: Path
    study: Study | None
    chosen_here: bool

    def admit(self) -> list[str] | None:
        """Refuse a folder that holds another sweep.

        Returns:
            The overrides of a finished job to run again first, or None. That job refuses a config
            file that has changed, which a study would miss since it repeats no finished trial.
        """
        index = Index.read(self.folder) or Index.from_hydras_file(self.folder)
        if index is None:
            return None
        command = values_of(self.words)
        if not any(self.folder.glob("[!.]*/*")):  # No job has left anything, as after a typo.
            Index(command).write(self.folder)
            return None
        index.admit(self.folder, command)
        if not (self.folder / INDEX).exists():
            index.write(self.folder)
        trial = self.study and self.study.a_complete_trial()
        if not trial or not (name := index.folder_with(trial)):
            return None
        fixed = [word for word in self.words if [*values_of([word]).values()] not in ([], [None])]
        own = [f"out={quoted(str(self.folder / name))}", "progress=false", "hydra.mode=RUN"]
        return [*fixed, *trial, *own]

    def overrides(self) -> list[str]:
        """The overrides that send Hydra to this folder, and to its study."""
        where = [f"hydra.sweep.dir={quoted(str(self.folder))}"] * self.chosen_here
        again = (self.folder / INDEX).exists()
        return where + (self.study.overrides(again) if self.study else [])


@contextmanager
def sweep_of(
    words: list[str], files: ConfigFiles, asked: bool, parent: str
) -> Iterator[Sweep | None]:
    """Yield the command's sweep, or None if it is none or has no single folder.

    Args:
        words: The overrides.
        files: The config files, which may turn on `hydra.mode: MULTIRUN` too.
        asked: Whether the command line asks for a sweep.
        parent: Without `out`, the sweep gets a dated folder in this one.
    """
    config = _common_config(words, files) if asked or not files.are_all_ours else None
    if config is None or not (asked or config.hydra.mode == RunMode.MULTIRUN):
        yield None
        return
    sweeper = config.hydra.sweeper

    def in_folder(folder: Path, chosen_here: bool) -> Sweep:
        study = Study(sweeper, folder) if "optuna" in sweeper.get("_target_", "") else None
        return Sweep(words, folder, study, chosen_here)

    typed_out = any(word.lstrip("+").startswith("out=") for word in words)
    typed_dir = any(word.lstrip("+").startswith("hydra.sweep.dir=") for word in words)
    sweep = cast(dict[str, Any], OmegaConf.to_container(config.hydra.sweep))
    # An `out` such as runs/${seed} is each job's own.
    out = None if OmegaConf.is_interpolation(config, "out") else config.get("out")
    if typed_dir or (sweep["dir"] != _HYDRAS_FOLDER and not (out and typed_out)):
        # A folder whose name refers to other settings may differ from job to job.
        yield None if "${" in sweep["dir"] else in_folder(Path(sweep["dir"]), chosen_here=False)
        return
    folder = user_path(str(out)) if out else dated_folder(parent, "sweep")
    before = set(folder.rglob("*"))
    try:
        yield in_folder(folder, chosen_here=True)
    finally:
        _remove_what_is_unused(folder, before)


def _remove_what_is_unused(sweep: Path, before: set[Path]) -> None:
    """Remove new empty folders, and the sweep's own files too if no job has left a file."""
    new = set(sweep.rglob("*")) - before
    bookkeeping = {sweep / name for name in (HYDRAS_FILE, INDEX, INDEX_LOCK, STUDY)}
    if all(path.is_dir() for path in (new | before) - bookkeeping):
        for path in new & bookkeeping:
            path.unlink()
    for path in [*sorted(new, reverse=True), sweep]:
        with suppress(OSError):
            path.rmdir()
