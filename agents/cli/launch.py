"""Run a function of settings as a Hydra application."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from typing import Any, cast

import hydra
from hydra._internal.utils import get_args_parser
from hydra.core.config_store import ConfigStore
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from joblib.externals.loky.process_executor import TerminatedWorkerError
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from agents.cli.catalog import Catalog
from agents.cli.exits import clean_exit
from agents.cli.hydra_source import offered_to_hydra
from agents.cli.overrides import prepare
from agents.cli.plugins import plugins_heard, refuse_missing_plugin, suit_optuna
from agents.cli.sweeps import Sweep, sweep_of
from agents.cli.swept import Launch, SweptJob, launching
from agents.runtime.processes import ProcessGroup, current_group, working_in
from agents.runtime.settings import CONFIGS, GameSettings
from scopa_env import InputError

_FILE_FLAGS = ("config_name", "config_path", "config_dir")
_ONLY_PRINTING = ("cfg", "help", "hydra_help", "info")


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
    """Run a command. Under torchrun, process 0 reads the command line and the others `assist`."""
    with working_in(_started_group()):
        group = current_group()
        if group.index == 0:
            _run(name, schema, parent, _announced(work))
            group.share(False)
        else:
            while group.share(None):
                assist()


def _started_group() -> ProcessGroup:
    """All the processes that a launcher started, or just this one."""
    if os.environ.get("WORLD_SIZE", "1") == "1" or "RANK" not in os.environ:
        return ProcessGroup()
    from agents.runtime.gloo import GlooGroup

    return GlooGroup()


def _announced(work: Callable[..., object]) -> Callable[..., object]:
    def job(**settings: Any) -> object:
        current_group().share(True)
        return work(**settings)

    return job


def _run(name: str, schema: type[GameSettings], parent: str, work: Callable[..., object]) -> None:
    """Compose configs/NAME.yaml with the command line, and call `work` once for each job."""
    defaults = schema().model_dump()
    ConfigStore.instance().store(f"{name}_defaults", defaults)
    flags = vars(get_args_parser().parse_intermixed_args())
    words = flags.pop("overrides")
    catalog = Catalog(name, schema, {key: flags.pop(key) for key in _FILE_FLAGS})

    def job(config: DictConfig) -> object:
        context = HydraConfig.get()
        swept_job = SweptJob(context, words) if context.mode == RunMode.MULTIRUN else None
        # Under torchrun the processes go in step, so a job that fails ends the sweep.
        with (
            launched.noting_failure(swept_job)
            if swept_job and current_group().size == 1
            else clean_exit()
        ):
            values = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
            values |= dict.fromkeys(_beaten_budgets(context.overrides.task, schema))
            settings = _chosen(values, defaults, _keys(context.overrides.task))
            if swept_job is None:
                return work(**settings)
            if not (settings.get("resume") or OmegaConf.is_interpolation(config, "out")):
                settings["out"] = swept_job.folder(launched.name)
            with launched.watching(swept_job, settings):
                return swept_job.run(work, settings)

    # Without this, Hydra prints errors itself, with advice about stack traces.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    try:
        with offered_to_hydra(catalog), plugins_heard(), ExitStack() as stack:
            launched, sweep = stack.enter_context(launching()), None
            refuse_missing_plugin(words)
            suit_optuna()
            if not flags["shell_completion"]:
                swept = flags["multirun"] or "hydra.mode=multirun" in map(str.lower, words)
                words = prepare(words, catalog, swept)
                if not any(flags[flag] for flag in _ONLY_PRINTING):
                    sweep = stack.enter_context(sweep_of(words, catalog, swept, parent))
            if flags["cfg"]:
                # A job does without these words, which would end up in a sweep's folder names.
                words += [f"{key}=null" for key in _beaten_budgets(words, schema)]
            main = hydra.main(str(CONFIGS), catalog.config_name, version_base="1.3")(job)
            if sweep and (finished_job := sweep.admit()):
                sys.argv[1:] = finished_job
                main()
            _outliving_kills(main, words, _as_words(flags), sweep, launched)
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(str(error).split("\n\n")[0].strip()) from None


def _outliving_kills(
    main: Callable[[], None],
    words: list[str],
    flags: list[str],
    sweep: Sweep | None,
    launch: Launch,
) -> None:
    """If one of its processes is killed, joblib ends all. The sweep is then launched again."""
    while True:
        sys.argv[1:] = [*words, *(sweep.overrides() if sweep else ()), *flags]
        try:
            return main()
        except TerminatedWorkerError:
            if not launch.restart() or sweep is None:
                raise InputError(
                    "A process of the sweep was killed, perhaps for memory. Lower "
                    "hydra.launcher.n_jobs, and run the command again with the same out=."
                ) from None
            print("A job's process was killed. Going on from the checkpoints.", file=sys.stderr)


def _keys(words: Iterable[str]) -> set[str]:
    return {word.partition("=")[0].lstrip("+") for word in words}


def _beaten_budgets(words: Iterable[str], schema: type[GameSettings]) -> set[str]:
    """A budget on the command line beats one of the other kind in a file."""
    given = [word for word in words if not word.endswith("=null")]
    return {*schema.rivals} - _keys(given) if _keys(given) & {*schema.rivals} else set()


def _as_words(flags: Mapping[str, Any]) -> list[str]:
    given = {f"--{key.replace('_', '-')}": value for key, value in flags.items() if value}
    return [flag if value is True else f"{flag}={value}" for flag, value in given.items()]
