"""The folder of a sweep. Hydra gives each job a folder inside it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import hydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import DictConfig, OmegaConf

from agents.cli.catalog import Catalog
from agents.cli.overrides import quoted
from agents.jobs.folders import dated_folder
from agents.jobs.settings import CONFIGS, user_path
from scopa_env import InputError

_SWEEP_FILE, _OPTUNAS_FILE = "multirun.yaml", "optimization_results.yaml"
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


@contextmanager
def sweep_folder(
    words: list[str], catalog: Catalog, asked: bool, parent: str
) -> Iterator[list[str]]:
    """The override, if any, that makes `out` or a dated folder the sweep's."""
    config = _common_config(words, catalog) if asked or catalog.folders else None
    if config is None or not (asked or config.hydra.mode == hydra.types.RunMode.MULTIRUN):
        yield []
        return
    typed_out = any(word.lstrip("+").startswith("out=") for word in words)
    typed_dir = any(word.lstrip("+").startswith("hydra.sweep.dir=") for word in words)
    sweep = cast(dict[str, Any], OmegaConf.to_container(config.hydra.sweep))
    # An `out` such as runs/${seed} is each job's own.
    out = None if OmegaConf.is_interpolation(config, "out") else config.get("out")
    if typed_dir or (sweep["dir"] != _HYDRAS_FOLDER and not (out and typed_out)):
        yield []
        return
    folder = user_path(str(out)) if out else dated_folder(parent, "sweep")
    if any((folder / name).exists() for name in (_SWEEP_FILE, _OPTUNAS_FILE)):
        raise InputError(
            f"{out} already holds a sweep. Choose another out=, or resume a job by its own folder."
        )
    before = set(folder.rglob("*"))
    try:
        yield [f"hydra.sweep.dir={quoted(str(folder))}"]
    finally:
        _remove_if_unused(folder, before)


def _remove_if_unused(sweep: Path, before: set[Path]) -> None:
    """Undo what Hydra wrote for a sweep in which no job left a file."""
    new = set(sweep.rglob("*")) - before - {sweep / _SWEEP_FILE}
    if all(path.is_dir() for path in new):
        with suppress(OSError):
            (sweep / _SWEEP_FILE).unlink(missing_ok=True)
            for path in [*sorted(new, reverse=True), sweep]:
                path.rmdir()
