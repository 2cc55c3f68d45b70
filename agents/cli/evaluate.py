"""scopa-evaluate: measure players. `agents.evaluate` does the work."""

from statistics import fmean
from typing import Any

from agents.cli.exits import clean_exit
from agents.cli.hydra_app.launch import launch
from agents.evaluation.config import EvaluateConfig
from agents.evaluation.reports.tables import unmixed
from agents.evaluation.tournament import evaluate, help_evaluate


def _evaluate(**settings: Any) -> float:
    """Evaluate, and return the score that Hydra's sweepers ask for: the first player's margin.

    That is over the second player, or else its mean over the references.
    """
    results = evaluate(**settings)
    met = [pairing["margin"] for pairing in unmixed(results) if pairing["between"][0] == 0]
    return fmean(met if "against" in results["settings"] else met[:1])


def main() -> None:
    with clean_exit():
        launch("evaluate", EvaluateConfig, "results", _evaluate, help_evaluate)
