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
    from agents.comparison.compare import compare
    from agents.evaluation.tournament import evaluate
    from agents.exact.equilibrium import solve
    from agents.exact.measures import best_response, expected_margin, exploitability, weaknesses
    from agents.onnx.export import export_onnx
    from agents.training.algorithms.interface import Algorithm, Setup
    from agents.training.decisions import Decisions
    from agents.training.iteration import Iteration
    from agents.training.ladder import export_levels
    from agents.training.run import train

__all__ = [
    "Algorithm",
    "Decisions",
    "Iteration",
    "Player",
    "PlayerError",
    "Setup",
    "advise",
    "best_response",
    "compare",
    "evaluate",
    "expected_margin",
    "exploitability",
    "export_dataset",
    "export_levels",
    "export_onnx",
    "load",
    "review",
    "solve",
    "train",
    "weaknesses",
]

# Imported on first use, so that loading a player imports neither PyTorch nor the statistics.
_LAZY = {
    "Algorithm": "agents.training.algorithms.interface",
    "Decisions": "agents.training.decisions",
    "Iteration": "agents.training.iteration",
    "Setup": "agents.training.algorithms.interface",
    "advise": "agents.analysis.advice",
    "best_response": "agents.exact.measures",
    "compare": "agents.comparison.compare",
    "evaluate": "agents.evaluation.tournament",
    "expected_margin": "agents.exact.measures",
    "exploitability": "agents.exact.measures",
    "export_dataset": "agents.analysis.datasets.export",
    "export_levels": "agents.training.ladder",
    "export_onnx": "agents.onnx.export",
    "review": "agents.analysis.review",
    "solve": "agents.exact.equilibrium",
    "train": "agents.training.run",
    "weaknesses": "agents.exact.measures",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)
