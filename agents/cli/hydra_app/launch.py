"""Run a function of settings as a Hydra application."""

import argparse
import os
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any, cast

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from joblib.externals.loky.process_executor import TerminatedWorkerError
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from agents.cli.exits import clean_exit
from agents.cli.hydra_app.config_files import ConfigFiles
from agents.cli.hydra_app.jobs import Attempt, SweptJob, attempting, using_plugins
from agents.cli.hydra_app.overrides import prepare
from agents.cli.hydra_app.sweeps import Sweep, sweep_of
from agents.runtime.processes import ProcessGroup, current_group, working_in
from agents.runtime.settings import GameSettings
from scopa_env import InputError


def launch(
    name: str,
    schema: type[GameSettings],
    parent: str,
    work: Callable[..., object],
    assist: Callable[[], None],
) -> None:
    """Compose configs/NAME.yaml with the command line, and run each job.

    Args:
        name: "train" or "evaluate".
        schema: The command's settings.
        parent: The folder in which a sweep without `out` gets a dated folder.
        work: Runs a job and returns its score, for a sweeper. Its keyword arguments are the
            settings that the command line or a file chose.
        assist: Under torchrun, what every process but process 0 does for each job.

    Raises:
        InputError: For a mistake on the command line or in a file, or if a sweep's jobs failed.
    """

    def announced(**settings: object) -> object:
        current_group().share(True)
        return work(**settings)

    with working_in(_started_group()):
        group = current_group()
        if group.index == 0:
            _run(name, schema, parent, announced)
            group.share(False)
        else:
            while group.share(None):
                assist()


def _started_group() -> ProcessGroup:
    """All the processes that torchrun started, or just this one."""
    if os.environ.get("WORLD_SIZE", "1") == "1" or "RANK" not in os.environ:
        return ProcessGroup()
    from agents.runtime.gloo import GlooGroup

    return GlooGroup()


def _read_command_line() -> tuple[argparse.Namespace, list[str], list[str]]:
    """The flags that we act on, the flags to pass on to Hydra, and the overrides."""
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("--config-name", "-cn")
    parser.add_argument("--config-path", "-cp")
    parser.add_argument("--config-dir", "-cd")
    parser.add_argument("--package", "-p")
    parser.add_argument("--experimental-rerun")
    parser.add_argument("--help", "-h", action="store_true")
    parser.add_argument("--hydra-help", action="store_true")
    parser.add_argument("--resolve", action="store_true")
    # Hydra would answer two of these, or --resolve alone, with a traceback.
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--run", "-r", action="store_true")
    modes.add_argument("--multirun", "-m", action="store_true")
    modes.add_argument("--shell-completion", "-sc", action="store_true")
    modes.add_argument("--cfg", "-c")
    modes.add_argument("--info", "-i", nargs="?", const="all")
    known, rest = parser.parse_known_args()
    if known.resolve and not (known.cfg or known.help):
        raise InputError("--resolve only changes what --cfg prints. Add --cfg job, or drop it.")
    passed = [word for word in rest if word.startswith("-")]
    for key, value in vars(known).items():
        if value and not key.startswith("config_"):
            passed.append(f"--{key.replace('_', '-')}" + ("" if value is True else f"={value}"))
    return known, passed, [word for word in rest if not word.startswith("-")]


def _run(name: str, schema: type[GameSettings], parent: str, work: Callable[..., object]) -> None:
    known, flags, words = _read_command_line()
    files = ConfigFiles(name, schema, known.config_name, known.config_path, known.config_dir)
    # Without this, Hydra prints errors itself, with advice about stack traces.
    os.environ["HYDRA_FULL_ERROR"] = "1"
    try:
        with files.served(), using_plugins(words), attempting() as attempt, ExitStack() as stack:
            sweep = None
            if not known.shell_completion:
                swept = known.multirun or "hydra.mode=multirun" in map(str.lower, words)
                words = prepare(words, schema.describe(), files.options, files.our_groups, swept)
                files.follow(words)
                if not (known.cfg or known.help or known.hydra_help or known.info):
                    sweep = stack.enter_context(sweep_of(words, files, swept, parent))
            task = _task(work, schema, words, attempt)
            main = hydra.main(None, files.config_name, version_base="1.3")(task)
            if sweep and (finished_job := sweep.admit()):
                sys.argv[1:] = finished_job
                main()
            _run_until_done(main, words, flags, sweep, attempt)
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(str(error).split("\n\n")[0].strip()) from None


def _task(
    work: Callable[..., object], schema: type[GameSettings], words: list[str], attempt: Attempt
) -> Callable[[DictConfig], object]:
    """Hydra's task function. A launcher may pickle it, and call it in another process."""

    def task(config: DictConfig) -> object:
        context = HydraConfig.get()
        job = SweptJob(context, words) if context.mode == RunMode.MULTIRUN else None
        # Under torchrun the processes go in step, so a job that fails ends the sweep.
        with attempt.noting_failure(job) if job and current_group().size == 1 else clean_exit():
            values = cast(dict[str, Any], OmegaConf.to_container(config, resolve=True))
            settings = _chosen(values, schema().model_dump(), _keys(context.overrides.task))
            if job is None:
                return work(**settings)
            if not (settings.get("resume") or OmegaConf.is_interpolation(config, "out")):
                settings["out"] = job.folder(attempt.name)
            with attempt.watching(job, settings):
                return job.run(work, settings)

    return task


def _keys(words: Iterable[str]) -> set[str]:
    return {word.partition("=")[0].lstrip("+") for word in words}


def _chosen(values: dict[str, Any], defaults: dict[str, Any], typed: set[str]) -> dict[str, Any]:
    """The settings that the user typed or a file changed. A resumed job keeps all the others."""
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


def _run_until_done(
    main: Callable[[], None],
    words: list[str],
    flags: list[str],
    sweep: Sweep | None,
    attempt: Attempt,
) -> None:
    """Call Hydra. When one of joblib's processes is killed it ends them all, so call it again."""
    while True:
        sys.argv[1:] = [*words, *(sweep.overrides() if sweep else ()), *flags]
        try:
            return main()
        except TerminatedWorkerError:
            if not attempt.restart() or sweep is None:
                raise InputError(
                    "A process of the sweep was killed, perhaps for memory. Lower "
                    "hydra.launcher.n_jobs, and run the command again with the same out=."
                ) from None
            print("A job's process was killed. Going on from the checkpoints.", file=sys.stderr)
