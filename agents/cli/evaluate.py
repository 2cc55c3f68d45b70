"""scopa-evaluate"""

from typing import Any

from agents.cli.exits import clean_exit
from agents.cli.launch import launch
from agents.evaluation.config import EvaluateConfig
from agents.evaluation.tournament import evaluate, help_evaluate


def _evaluate(**settings: Any) -> float:
    """Gives the score that Hydra's sweepers ask for: the first player's margin over the second."""
    return float(evaluate(**settings)["pairings"][0]["margin"])


def main() -> None:
    with clean_exit():
        launch("evaluate", EvaluateConfig, "results", _evaluate, help_evaluate)
