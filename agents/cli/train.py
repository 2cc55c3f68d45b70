"""scopa-train: train an agent. `agents.train` does the work."""

from typing import Any

import agents
from agents.cli.exits import clean_exit
from agents.cli.hydra_app.launch import launch
from agents.training.config import TrainConfig


def _train(**settings: Any) -> float | None:
    """Train, and return the score that Hydra's sweepers ask for."""
    # A mistake is refused before the seconds that importing PyTorch takes.
    if "resume" not in settings:
        TrainConfig.parse(settings)
    return agents.train(**settings).score


def _help() -> None:
    from agents.training.parallel import help_train

    help_train()


def main() -> None:
    with clean_exit():
        launch("train", TrainConfig, "runs", _train, _help)
