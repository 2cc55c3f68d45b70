"""Players for Scopa and Scopone, and the means to train and measure them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from agents.outside.faults import PlayerError
from scopa_env import Player
from scopa_env.internal import load

if TYPE_CHECKING:
    from agents.analysis.advice import advise
    from agents.analysis.datasets.export import export_dataset
    from agents.analysis.review import review
    from agents.evaluation.tournament import evaluate
    from agents.training.ladder import export_levels
    from agents.training.run import train

__all__ = [
    "Player",
    "PlayerError",
    "advise",
    "evaluate",
    "export_dataset",
    "export_levels",
    "load",
    "review",
    "train",
]

# Imported on first use, so that loading a player imports neither PyTorch nor the statistics.
_LAZY = {
    "advise": "agents.analysis.advice",
    "evaluate": "agents.evaluation.tournament",
    "export_dataset": "agents.analysis.datasets.export",
    "export_levels": "agents.training.ladder",
    "review": "agents.analysis.review",
    "train": "agents.training.run",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
