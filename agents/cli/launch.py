"""Run a function of settings as a Hydra application."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import hydra
from hydra._internal.utils import get_args_parser
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from agents.cli.exits import clean_exit
from agents.cli.overrides import prepare, quoted
from agents.folders import dated_folder
from agents.ranks import current_team, joined_team
from agents.settings import GameSettings, user_path
from scopa_env import InputError

_SWEEP_FILE = "multirun.yaml"
_PACKAGE = Path(__file__).parents[1]
# A wheel carries the configs inside the package; a checkout has them beside it.
CONFIGS = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def _chosen(values: dict[str, Any], defaults: dict[str, Any], typed: set[str]) -> dict[str, Any]:
    """The settings that the user typed or a config file changed. `resume` must know which."""
    chosen = {}
    for key, value in values.items():
        default = defaults.get(key)
        if isinstance(value, dict) and isinstance(default, dict) and default and key not in typed:
            inner = {name.removeprefix(f"{key}.") for name in typed if name.startswith(f"{key}.")}
            if nested := _chosen(value, default, inner):
                chosen[key] = nested
        elif key in typed or key not in defaults or value != default:
            chosen[key] = value
    return chosen


def launch(
    name: str,
    schema: type[GameSettings],
    parent: str,
    work: Callable[..., object],
    assist: Callable[[], None],
) -> None:
    """Run a command. Under torchrun, rank 0 reads the command line and the others `assist`."""
    with joined_team():
        team = current_team()
        if team.rank == 0:
            _run(name, schema, parent, _announced(work))
            team.share(False)
        else:
            while team.share(None):
                assist()


def _announced(work: Callable[..., object]) -> Callable[..., None]:
    def job(**settings: Any) -> None:
        current_team().share(True)
        work(**settings)

    return job


def _run(name: str, schema: type[GameSettings], parent: str, work: Callable[..., object]) -> None:
    """Compose configs/NAME.yaml with the command line, and call `work` once for each job."""
    defaults = schema().model_dump()
    ConfigStore.instance().store(f"{name}_defaults", defaults)
    arguments = get_args_parser().parse_intermixed_args()
    roots = [CONFIGS, *map(Path, filter(None, [arguments.config_dir]))]
    groups: dict[str, list[str]] = {}
    for path in sorted(path for root in roots for path in root.glob("*/*.yaml")):
        if path.parent.name in schema.keys() or name == "train":  # noqa: SIM118
            groups.setdefault(path.parent.name, []).append(path.stem)
    overrides = prepare(arguments.overrides, schema.keys(), groups, arguments.multirun)
    flags = [word for word in sys.argv[1:] if word not in arguments.overrides]
    sweep = _sweep_folder(arguments.overrides, parent) if arguments.multirun else None
    if sweep is not None:
        overrides = [word for word in overrides if not word.startswith("out=")]
        overrides.append(f"hydra.sweep.dir={quoted(str(sweep))}")

    def job(config: DictConfig) -> None:
        context = HydraConfig.get()
        values = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
        typed = {word.partition("=")[0].lstrip("+~") for word in context.overrides.task}
        settings = _chosen(values, defaults, typed)
        if context.mode == RunMode.MULTIRUN and not settings.get("resume"):
            settings["out"] = context.runtime.output_dir
        # Hydra would hold an error back until a sweep's last job has run.
        with clean_exit():
            work(**settings)

    sys.argv[1:] = [*overrides, *flags]
    # Without this, Hydra prints errors itself, with advice about stack traces.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    try:
        hydra.main(str(CONFIGS), name, version_base="1.3")(job)()
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(str(error).split("\n\n")[0].strip()) from None
    finally:
        if sweep is not None:
            _remove_if_unused(sweep)


def _sweep_folder(words: list[str], parent: str) -> Path | None:
    """`out` is the sweep's folder. Hydra gives each job a numbered folder inside it."""
    given = dict(word.split("=", 1) for word in words)
    if "hydra.sweep.dir" in given:
        return None
    out = given.get("out", "").strip("'\"")
    if out and (user_path(out) / _SWEEP_FILE).exists():
        raise InputError(
            f"{out} already holds a sweep. Choose another out=, or resume a job by its own folder."
        )
    return user_path(out) if out else dated_folder(parent, "sweep")


def _remove_if_unused(sweep: Path) -> None:
    """Undo what Hydra wrote for a sweep whose first job was refused."""
    with suppress(OSError):
        (sweep / "0").rmdir()
    if not (sweep / "0").exists():
        with suppress(OSError):
            (sweep / _SWEEP_FILE).unlink(missing_ok=True)
            sweep.rmdir()
