"""Hydra's plugins: the joblib and submitit launchers, and the Optuna sweeper."""

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec

from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from joblib import effective_n_jobs
from omegaconf import DictConfig

from scopa_env import InputError

# By a choice on the command line: the plugin's module, and the extra that installs it.
_PLUGINS = {
    "hydra/launcher=joblib": ("hydra_joblib_launcher", "joblib"),
    "hydra/launcher=submitit_local": ("hydra_submitit_launcher", "submitit"),
    "hydra/launcher=submitit_slurm": ("hydra_submitit_launcher", "submitit"),
    "hydra/sweeper=optuna": ("hydra_optuna_sweeper", "optuna"),
}


def side_by_side(hydra: DictConfig) -> int:
    """How many jobs may run at once on this machine."""
    if "joblib" not in hydra.launcher.get("_target_", ""):
        return 1
    jobs = int(effective_n_jobs(hydra.launcher.n_jobs))
    # Optuna launches its trials in batches of its own n_jobs.
    return min(jobs, int(hydra.sweeper.get("n_jobs", jobs)))


def refuse_missing_plugin(words: Sequence[str]) -> None:
    for choice in {word.lstrip("+") for word in words} & _PLUGINS.keys():
        module, extra = _PLUGINS[choice]
        if not (find_spec("hydra_plugins") and find_spec(f"hydra_plugins.{module}")):
            raise InputError(f"{choice} needs a plugin. Run: pip install 'scopa-env[{extra}]'")


def suit_optuna() -> None:
    """Our scores are to be maximised, and a failed trial need not end the search.

    These are only defaults, so a file or the command line may still say otherwise.
    """
    # Or SQLAlchemy would tell the user of its version 2, which Optuna 2 cannot use.
    os.environ.setdefault("SQLALCHEMY_SILENCE_UBER_WARNING", "1")
    Plugins.instance()  # Finding the plugins stores their defaults.
    if stored := ConfigStore.instance().repo["hydra"]["sweeper"].get("optuna.yaml"):
        stored.node.direction, stored.node.max_failure_rate = "maximize", 1.0


@contextmanager
def plugins_heard() -> Iterator[None]:
    """Hydra's logs are off, but Optuna's sweeper names the best trial in one."""
    log, handler = logging.getLogger("hydra_plugins"), logging.StreamHandler(sys.stdout)
    handler.addFilter(lambda record: record.getMessage().startswith("Best "))
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    except ValueError as error:
        if isinstance(error, InputError) or "distribution" not in str(error).lower():
            raise
        raise InputError(
            f"Optuna cannot take these values ({error}). A study that has begun keeps its choices: "
            "give the old ones, or choose another out=."
        ) from None
    except RuntimeError as error:
        if not type(error).__module__.startswith("submitit"):
            raise
        cause = str(error).strip().partition("\n")[0].rstrip(":")
        raise InputError(
            f"A job ended before its time ({cause}). Its log is in .submitit, in the sweep's "
            "folder. To go on, run the command again with the same out=."
        ) from None
    finally:
        log.removeHandler(handler)
