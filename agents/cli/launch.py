"""Run a function of settings as a Hydra application."""

import os
import sys
from collections.abc import Callable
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
from agents.cli.overrides import prepare
from agents.folders import dated_folder, refuse_if_used
from agents.settings import GameSettings, user_path
from scopa_env import InputError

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


def launch(name: str, schema: type[GameSettings], parent: str, work: Callable[..., object]) -> None:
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
    if arguments.multirun:
        overrides = _with_sweep_folder(arguments.overrides, overrides, parent)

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


def _with_sweep_folder(words: list[str], overrides: list[str], parent: str) -> list[str]:
    """Make `out` the sweep's folder. Hydra gives each job a numbered folder inside it."""
    given = dict(word.split("=", 1) for word in words)
    if "hydra.sweep.dir" in given:
        return overrides
    out = given.get("out", "").strip("'\"")
    refuse_if_used(out, ("multirun.yaml",))
    folder = user_path(out) if out else dated_folder(parent, "sweep")
    [quoted] = prepare([f"out={folder}"], ["out"], {}, sweep=False)
    return [word for word in overrides if not word.startswith("out=")] + [
        quoted.replace("out=", "hydra.sweep.dir=", 1)
    ]
