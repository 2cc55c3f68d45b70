"""The shape of the standard network, shared by its PyTorch and NumPy forms."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from agents.jobs.settings import Idle, Settings, Whole
from agents.neural.hidden import CLASSES
from agents.search.beliefs import PLACES
from scopa_env.engine.compiling.arrays import Floats
from scopa_env.engine.compiling.rows import LANES
from scopa_env.engine.encoding.features_v2.plays import PLAY
from scopa_env.engine.encoding.versions import ENCODERS
from scopa_env.engine.rules.bits import CARDS

# The heads of the attention over the history.
QUERIES = 4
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
    # The width in which each of the deal's plays is read; 0 reads none.
    history: Annotated[Whole, Field(ge=0, le=256)] = 0
    inputs: Literal["all", "plain"] = "all"
    # The width of a sparse network, which has none of the layers above; 0 is a dense one.
    sparse: Annotated[Whole, Field(ge=0, le=512, multiple_of=LANES)] = 0
    # A PyTorch class of the user's own, and its keyword arguments.
    custom: str | None = None
    options: dict[str, Any] = {}

    def idle(self) -> list[Idle]:
        standard = "trunk blocks scorer gate history"
        return [
            (
                f"{standard} critic inputs custom options",
                self.sparse,
                "a sparse network has no setting but its width",
            ),
            (standard, self.custom, "network.custom takes the place of the standard network"),
            ("options", not self.custom, "it is for the class that network.custom names"),
        ]

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A pickle of release 0.1.0 has neither `history` nor `sparse`."""
        super().__setstate__(state | {"__dict__": {"history": 0, "sparse": 0} | state["__dict__"]})

    def layers(self, features: int) -> dict[str, tuple[int, int]]:
        """Each linear layer's inputs and outputs, for a feature version."""
        context, move = ENCODERS[features].context.size, ENCODERS[features].move.size
        layers = {"policy.context": (context, self.trunk)}
        if self.history:
            layers["policy.play"] = (PLAY.size, self.history)
            layers["policy.age"] = (CARDS, self.history)
            layers["policy.query"] = (self.trunk, QUERIES * self.history)
            layers["policy.recall"] = (QUERIES * self.history, self.trunk)
        for block in range(self.blocks):
            layers[f"policy.block{block}_in"] = (self.trunk, self.trunk)
            layers[f"policy.block{block}_out"] = (self.trunk, self.trunk)
        layers["policy.situation"] = (self.trunk, self.scorer[0])
        if self.gate:
            layers["policy.gate"] = (self.trunk, move)
        sizes = [move, *self.scorer, 1]
        for depth in range(len(sizes) - 1):
            layers[f"policy.scorer{depth}"] = (sizes[depth], sizes[depth + 1])
        return layers | self.head_layers(self.trunk, features)

    def head_layers(self, summary: int, features: int) -> dict[str, tuple[int, int]]:
        """The layers that read a policy's summary of the position."""
        move = ENCODERS[features].move.size
        return {
            "heads.critic0": (summary + move + PLACES * CLASSES, self.critic),
            "heads.critic1": (self.critic, self.critic),
            "heads.critic2": (self.critic, 1),
            "heads.belief": (summary, PLACES * CLASSES),
        }


def plain_inputs(features: int) -> tuple[Floats, Floats]:
    """Ones at the context and the move features that `inputs="plain"` keeps."""
    encoder = ENCODERS[features]
    context, move = (np.zeros(part.size, np.float32) for part in (encoder.context, encoder.move))
    for name in _PLAIN_CONTEXT:
        context[encoder.context[name]] = 1
    for name in _PLAIN_FEATURES:
        move[encoder.move[name]] = 1
    return context, move
