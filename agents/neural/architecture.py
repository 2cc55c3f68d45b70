"""The shape of the standard network, shared by its PyTorch and NumPy forms."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from agents.neural.hidden import CLASSES, PLACES
from agents.settings import Settings, Whole
from scopa_env import CONTEXT, MOVE_FEATURES
from scopa_env.engine.bits import Floats

Width = Annotated[Whole, Field(gt=0, le=4096)]
# All that a player without memory is shown: its hand, the table, what a move does.
_PLAIN_CONTEXT = ("hand", "table")
_PLAIN_FEATURES = ("rank", "wins", "left")


class Architecture(Settings):
    trunk: Width = 96
    blocks: Annotated[Whole, Field(ge=0, le=16)] = 0
    scorer: Annotated[list[Width], Field(min_length=1, max_length=16)] = [64, 32]
    critic: Width = 64
    gate: bool = True
    inputs: Literal["all", "plain"] = "all"
    # A PyTorch class of the user's own, and its keyword arguments.
    custom: str | None = None
    options: dict[str, Any] = {}

    def layers(self) -> dict[str, tuple[int, int]]:
        """Each linear layer's inputs and outputs."""
        layers = {"policy.context": (CONTEXT.size, self.trunk)}
        for block in range(self.blocks):
            layers[f"policy.block{block}_in"] = (self.trunk, self.trunk)
            layers[f"policy.block{block}_out"] = (self.trunk, self.trunk)
        layers["policy.situation"] = (self.trunk, self.scorer[0])
        if self.gate:
            layers["policy.gate"] = (self.trunk, MOVE_FEATURES.size)
        sizes = [MOVE_FEATURES.size, *self.scorer, 1]
        for depth in range(len(sizes) - 1):
            layers[f"policy.scorer{depth}"] = (sizes[depth], sizes[depth + 1])
        return layers | self.head_layers(self.trunk)

    def head_layers(self, summary: int) -> dict[str, tuple[int, int]]:
        """The layers that read a policy's summary of the position."""
        return {
            "heads.critic0": (summary + MOVE_FEATURES.size + PLACES * CLASSES, self.critic),
            "heads.critic1": (self.critic, self.critic),
            "heads.critic2": (self.critic, 1),
            "heads.belief": (summary, PLACES * CLASSES),
        }


def plain_inputs() -> tuple[Floats, Floats]:
    """Ones at the context and the move features that `inputs="plain"` keeps."""
    context, features = np.zeros(CONTEXT.size, np.float32), np.zeros(MOVE_FEATURES.size, np.float32)
    for name in _PLAIN_CONTEXT:
        context[CONTEXT[name]] = 1
    for name in _PLAIN_FEATURES:
        features[MOVE_FEATURES[name]] = 1
    return context, features
