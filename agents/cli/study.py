"""An Optuna study that goes on where it stopped. Left alone, the sweeper would start another."""

import warnings
from pathlib import Path
from typing import Any

from agents.cli.overrides import quoted

STUDY = "study.db"


def study_overrides(sweeper: Any, folder: Path, again: bool) -> list[str]:
    """What the sweeper must be told. `again` is whether the folder holds this sweep already."""
    if "optuna" not in sweeper.get("_target_", ""):
        return []
    storage = sweeper.storage or f"sqlite:///{folder.resolve() / STUDY}"
    name = sweeper.study_name or (str(folder.resolve()) if sweeper.storage else "sweep")
    told: dict[str, object] = {"study_name": quoted(name)}
    if not sweeper.storage:
        folder.mkdir(parents=True, exist_ok=True)
        told["storage"] = quoted(storage)
    if again and isinstance(storage, str):
        done, asked = _take_up(storage, name, folder if sweeper.study_name else None)
        told["n_trials"] = max(sweeper.n_trials - done, 0)
        if (seed := sweeper.sampler.get("seed")) is not None:
            told["sampler.seed"] = seed + asked  # Or it would suggest the first trials again.
    return [f"hydra.sweeper.{key}={value}" for key, value in told.items()]


def _take_up(storage: str, name: str, only_of: Path | None) -> tuple[int, int]:
    """Queue the trials that were cut short or failed. Gives how many are complete, and all.

    A study that the user has named may be shared with other sweeps.
    """
    import optuna
    from optuna.trial import TrialState

    try:
        study = optuna.load_study(name, storage)
    except KeyError:
        return 0, 0
    trials = [
        trial
        for trial in study.trials
        if only_of is None or Path(str(trial.user_attrs.get("out", only_of)).strip("'")) == only_of
    ]
    done = [trial.params for trial in trials if trial.state == TrialState.COMPLETE]
    waiting = (trial for trial in study.trials if trial.state == TrialState.WAITING)
    covered = [*done, *(trial.system_attrs["fixed_params"] for trial in waiting)]
    for trial in trials:
        if trial.state in (TrialState.RUNNING, TrialState.FAIL):
            if trial.params and trial.params not in covered:
                covered.append(trial.params)
                with warnings.catch_warnings(action="ignore"):  # Optuna 2 calls it experimental.
                    study.enqueue_trial(trial.params)
            if trial.state == TrialState.RUNNING:
                study.tell(trial.number, state=TrialState.FAIL)
    return len(done), len(trials)
