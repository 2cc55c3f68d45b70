"""All that a run needs to go on, in one safetensors file."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from agents.jobs.formats import Format, Tensors, all_finite
from agents.training.learner import Learner, Progress
from scopa_env import InputError

CHECKPOINT_FILE = "checkpoint.safetensors"
_FORMAT = Format("checkpoint", 1, "Give the out= folder of a training run as resume=.")


@dataclass(frozen=True)
class Checkpoint:
    config: dict[str, Any]
    features: int
    progress: Progress
    opponent_weights: list[str]
    tensors: Tensors

    @classmethod
    def of(cls, learner: Learner) -> Self:
        config = learner.config.model_dump(exclude={"out", "resume", "progress"})
        state = learner.algorithm.state()
        return cls(config, learner.features, learner.progress, learner.opponent_weights, state)

    def restore(self, learner: Learner) -> None:
        if learner.opponent_weights != self.opponent_weights:
            raise InputError(
                f"The weights of {learner.config.opponent} have changed since the run was started. "
                "Put the old file back, or start afresh."
            )
        learner.algorithm.restore(self.tensors)
        learner.progress = self.progress


def save_checkpoint(folder: Path, learner: Learner) -> None:
    checkpoint = Checkpoint.of(learner)
    header = {
        "config": checkpoint.config,
        "features": checkpoint.features,
        "progress": asdict(checkpoint.progress),
        "opponent_weights": checkpoint.opponent_weights,
    }
    _FORMAT.write(folder / CHECKPOINT_FILE, header, checkpoint.tensors)


def read_checkpoint(folder: Path) -> Checkpoint:
    path = folder / CHECKPOINT_FILE
    header, tensors = _FORMAT.read(path)
    # Release 0.1.0 had one feature version, and did not store it.
    features = _FORMAT.feature_version(path, header.get("features", 1))
    if not all_finite(tensors):
        raise InputError(
            f"{path} holds numbers that are not finite: that run had diverged. "
            "Start again in another folder."
        )
    try:
        progress = Progress(**header["progress"])
        return Checkpoint(
            dict(header["config"]), features, progress, header["opponent_weights"], tensors
        )
    except (KeyError, TypeError, ValueError):
        raise _FORMAT.refuse(path, "has a damaged header") from None
