"""All that a run needs to go on, in one safetensors file."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from agents.neural.tensors import Format, Tensors
from agents.training.learner import Learner, Progress
from scopa_env import InputError

CHECKPOINT_FILE = "checkpoint.safetensors"
_FORMAT = Format("checkpoint", 1, "Give the out= folder of a training run as resume=.")


@dataclass(frozen=True)
class Checkpoint:
    config: dict[str, Any]
    progress: Progress
    opponent_weights: list[str]
    tensors: Tensors

    @classmethod
    def of(cls, learner: Learner) -> Self:
        config = learner.config.model_dump(exclude={"out", "resume", "progress"})
        tensors = {f"model/{name}": array for name, array in learner.model.arrays().items()}
        tensors |= {f"optimizer/{name}": one for name, one in learner.optimizer.arrays().items()}
        return cls(config, learner.progress, learner.opponent_weights, tensors)

    def _part(self, prefix: str) -> Tensors:
        return {k.removeprefix(prefix): v for k, v in self.tensors.items() if k.startswith(prefix)}

    def restore(self, learner: Learner) -> None:
        if learner.opponent_weights != self.opponent_weights:
            raise InputError(
                f"The weights of {learner.config.opponent} have changed since the run was started. "
                "Put the old file back, or start afresh."
            )
        learner.model.load_arrays(self._part("model/"))
        learner.optimizer.load_arrays(self._part("optimizer/"))
        learner.progress = self.progress


def save_checkpoint(folder: Path, learner: Learner) -> None:
    checkpoint = Checkpoint.of(learner)
    header = {
        "config": checkpoint.config,
        "progress": asdict(checkpoint.progress),
        "opponent_weights": checkpoint.opponent_weights,
    }
    _FORMAT.write(folder / CHECKPOINT_FILE, header, checkpoint.tensors)


def read_checkpoint(folder: Path) -> Checkpoint:
    path = folder / CHECKPOINT_FILE
    header, tensors = _FORMAT.read(path)
    try:
        progress = Progress(**header["progress"])
        return Checkpoint(dict(header["config"]), progress, header["opponent_weights"], tensors)
    except (KeyError, TypeError, ValueError):
        raise _FORMAT.refuse(path, "has a damaged header") from None
