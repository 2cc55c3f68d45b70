"""An Optuna study that goes on where it stopped. Left alone, the sweeper would start another."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agents.cli.overrides import quoted
from agents.runtime.settings import user_path

STUDY = "study.db"


@dataclass(frozen=True)
class Study:
    sweeper: Any  # Hydra's config of it
    folder: Path  # the sweep's

    @property
    def _storage(self) -> Any:
        return self.sweeper.storage or f"sqlite:///{self.folder.resolve() / STUDY}"

    @property
    def _name(self) -> str:
        own = str(self.folder.resolve()) if self.sweeper.storage else "sweep"
        return str(self.sweeper.study_name or own)

    def overrides(self, again: bool) -> list[str]:
        """What the sweeper must be told. `again` is whether the folder holds this sweep already."""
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
        """Its swept overrides."""
        done = (trial for trial in self._load()[1] if trial.state.name == "COMPLETE")
        return next(
            ([f"{key}={value}" for key, value in trial.params.items()] for trial in done), None
        )

    def _load(self) -> tuple[Any, list[Any]]:
        """The study, and this sweep's trials. One that the user has named may serve others too."""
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
    """Queue the trials that were cut short or failed. Gives how many are complete."""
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
