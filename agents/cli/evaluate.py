"""scopa-evaluate"""

from statistics import fmean
from typing import Any

from agents.cli.exits import clean_exit
from agents.cli.launch import launch
from agents.evaluation.config import EvaluateConfig
from agents.evaluation.tables import unmixed
from agents.evaluation.tournament import evaluate, help_evaluate


def _evaluate(**settings: Any) -> float:
    """Gives the score that Hydra's sweepers ask for: the first player's margin.

    That is over the second player, or else its mean over the references.
    """
    results = evaluate(**settings)
    met = [one["margin"] for one in unmixed(results) if one["between"][0] == 0]
    return fmean(met if "against" in results["settings"] else met[:1])


def main() -> None:
    with clean_exit():
        launch("evaluate", EvaluateConfig, "results", _evaluate, help_evaluate)
