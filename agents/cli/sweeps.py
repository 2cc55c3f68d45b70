"""The folder of a sweep. Hydra gives each job a folder inside it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf

from agents.cli.catalog import Catalog
from agents.cli.overrides import quoted
from agents.cli.study import STUDY, Study
from agents.cli.sweep_index import HYDRAS_FILE, INDEX, INDEX_LOCK, Index, values_of
from agents.runtime.folders import dated_folder
from agents.runtime.settings import CONFIGS, user_path
from scopa_env import InputError

_HYDRAS_FOLDER = "multirun/${now:%Y-%m-%d}/${now:%H-%M-%S}"


def _common_config(words: list[str], catalog: Catalog) -> DictConfig:
    """What all jobs share. Only Hydra can tell what the files add up to."""
    parsed = OverridesParser.create().parse_overrides(words)
    fixed = []
    for word, one in zip(words, parsed, strict=True):
        if not one.is_sweep_override():
            fixed.append(word)
        elif one.get_key_element() in catalog.typed:
            # A file may insist on a choice in this group.
            fixed.append(f"{one.get_key_element()}={next(one.sweep_string_iterator())}")
    try:
        with hydra.initialize_config_dir(str(CONFIGS), version_base="1.3"):
            return hydra.compose(catalog.config_name, fixed, return_hydra_config=True)
    except RecursionError:
        raise InputError("A config file includes itself. Check the 'defaults' lists.") from None


@dataclass(frozen=True)
class Sweep:
    words: list[str]
    folder: Path
    study: Study | None  # under Optuna
    chosen_here: bool  # and not by Hydra's own settings

    def admit(self) -> list[str] | None:
        """Refuse a folder that holds another sweep. May give the overrides of a job to run first.

        A study does not come back to its finished jobs, which would notice a changed file.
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
        """For a launch. What an earlier one finished in the folder is left."""
        where = [f"hydra.sweep.dir={quoted(str(self.folder))}"] * self.chosen_here
        again = (self.folder / INDEX).exists()
        return where + (self.study.overrides(again) if self.study else [])


@contextmanager
def sweep_of(
    words: list[str], catalog: Catalog, asked: bool, parent: str
) -> Iterator[Sweep | None]:
    """None, unless the command is a sweep. Its folder is `out`, or a dated one."""
    config = _common_config(words, catalog) if asked or catalog.folders else None
    if config is None or not (asked or config.hydra.mode == hydra.types.RunMode.MULTIRUN):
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
        # A folder that is named after the swept settings is no one place.
        yield None if "${" in sweep["dir"] else in_folder(Path(sweep["dir"]), chosen_here=False)
        return
    folder = user_path(str(out)) if out else dated_folder(parent, "sweep")
    before = set(folder.rglob("*"))
    try:
        yield in_folder(folder, chosen_here=True)
    finally:
        _remove_what_is_unused(folder, before)


def _remove_what_is_unused(sweep: Path, before: set[Path]) -> None:
    """Empty folders, and all that was written for a sweep in which no job left a file."""
    new = set(sweep.rglob("*")) - before
    bookkeeping = {sweep / name for name in (HYDRAS_FILE, INDEX, INDEX_LOCK, STUDY)}
    if all(path.is_dir() for path in (new | before) - bookkeeping):
        for path in new & bookkeeping:
            path.unlink()
    for path in [*sorted(new, reverse=True), sweep]:
        with suppress(OSError):
            path.rmdir()
