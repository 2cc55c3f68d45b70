"""The environments in the shapes that other libraries expect, and two conversions for them all."""

from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

__all__ = ["with_pass"]


def with_pass(masks: NDArray[Any]) -> NDArray[Any]:
    """A copy of some action masks, in which each empty one allows action 0 and no other.

    A seat has an empty mask out of turn and after the end, and a softmax over no action is NaN.
    The environments ignore such a seat's action, so any may stand for a pass. As the only choice
    it has probability 1, entropy 0 and no gradient, and so teaches a policy nothing.

    Args:
        masks: `[..., 40]`, of any type.
    """
    passing = np.array(masks)
    passing[..., 0] += ~passing.any(axis=-1)
    return passing


def as_floats(space: spaces.Box) -> spaces.Box:
    """The space of the same numbers as float32, for a library whose networks take no bytes."""
    return spaces.Box(space.low.astype(np.float32), space.high.astype(np.float32))
