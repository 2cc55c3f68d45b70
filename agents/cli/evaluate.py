"""scopa-evaluate"""

from agents.cli.exits import clean_exit
from agents.cli.launch import launch
from agents.evaluation.config import EvaluateConfig
from agents.evaluation.tournament import evaluate


def main() -> None:
    with clean_exit():
        launch("evaluate", EvaluateConfig, "results", evaluate)
