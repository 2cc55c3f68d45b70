"""scopa-evaluate"""

from agents.cli.exits import clean_exit
from agents.cli.launch import launch
from agents.evaluation.config import EvaluateConfig
from agents.evaluation.tournament import evaluate, help_evaluate


def main() -> None:
    with clean_exit():
        launch("evaluate", EvaluateConfig, "results", evaluate, help_evaluate)
