"""The settings that choose a network, and the sizes of its layers."""

from typing import Annotated, Any, Literal

from pydantic import Field

from agents.networks.inputs import CLASSES, PLACES, PLAY_SIZE
from agents.runtime.settings import Idle, Settings, Whole
from scopa_env import CARDS, feature_layouts

# The heads of the attention over the history.
QUERIES = 4
Width = Annotated[Whole, Field(gt=0, le=4096)]
LayerSizes = dict[str, tuple[int, int]]


class Architecture(Settings):
    """The network: dense by default, or sparse, or a transformer, or a class of your own."""

    trunk: Width = 96
    """The width of the trunk, which sums up what the seat knows."""
    blocks: Annotated[Whole, Field(ge=0, le=16)] = 0
    """The trunk's residual blocks."""
    scorer: Annotated[list[Width], Field(min_length=1, max_length=16)] = [64, 32]
    """The widths of the layers that score each move."""
    critic: Width = 64
    """The width of the critic's two layers."""
    gate: bool = True
    """Whether the trunk scales each move feature before the move is scored."""
    history: Annotated[Whole, Field(ge=0, le=256)] = 0
    """The width in which attention reads each of the deal's plays. 0 reads none."""
    inputs: Literal["all", "plain"] = "all"
    """Of the features, `plain` shows only the hand, the table and what a move does to them."""
    sparse: Annotated[Whole, Field(ge=0, le=512, multiple_of=64)] = 0
    """The width of a sparse network, a multiple of 64. 0 is a dense one."""
    tokens: Annotated[Whole, Field(ge=0, le=1024)] = 0
    """The width of a transformer over the cards, which reads no hand-made feature. 0 is none."""
    layers: Annotated[Whole, Field(ge=1, le=16)] = 1
    """The layers of that transformer."""
    custom: str | None = None
    """A PyTorch class of your own, as module.Class."""
    options: dict[str, Any] = {}
    """The keyword arguments of that class."""

    @property
    def needs_torch(self) -> bool:
        """Whether it plays through PyTorch. The dense and the sparse network have a NumPy form."""
        return not self.sparse and bool(self.custom or self.tokens)

    def idle(self) -> list[Idle]:
        standard = "trunk blocks scorer gate history"
        return [
            (
                f"{standard} critic inputs tokens layers custom options",
                self.sparse,
                "a sparse network has no setting but its width",
            ),
            (
                f"{standard} tokens layers",
                self.custom,
                "network.custom takes the place of the standard network",
            ),
            (
                f"{standard} inputs",
                self.tokens,
                "network.tokens takes the place of the dense network",
            ),
            ("layers", not self.tokens, "it is for the transformer of network=tokens"),
            ("options", not self.custom, "it is for the class that network.custom names"),
        ]

    def policy_layers(self, features: int) -> LayerSizes:
        """The inputs and outputs of each of the dense policy's layers, for a feature version."""
        context, move = (layout.size for layout in feature_layouts(features))
        layers = {"context": (context, self.trunk)}
        if self.history:
            layers["play"] = (PLAY_SIZE, self.history)
            layers["age"] = (CARDS, self.history)
            layers["query"] = (self.trunk, QUERIES * self.history)
            layers["recall"] = (QUERIES * self.history, self.trunk)
        for block in range(self.blocks):
            layers[f"block{block}_in"] = (self.trunk, self.trunk)
            layers[f"block{block}_out"] = (self.trunk, self.trunk)
        layers["situation"] = (self.trunk, self.scorer[0])
        if self.gate:
            layers["gate"] = (self.trunk, move)
        sizes = [move, *self.scorer, 1]
        for depth in range(len(sizes) - 1):
            layers[f"scorer{depth}"] = (sizes[depth], sizes[depth + 1])
        return layers

    def head_layers(self, summary: int, move: int) -> LayerSizes:
        """The layers that read a policy's summary. `move` is the size of a move's features."""
        return {
            "critic0": (summary + move + PLACES * CLASSES, self.critic),
            "critic1": (self.critic, self.critic),
            "critic2": (self.critic, 1),
            "belief": (summary, PLACES * CLASSES),
        }
