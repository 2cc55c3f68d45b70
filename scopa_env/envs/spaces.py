"""The Gymnasium spaces of observations, masks and states."""

from typing import Any

import numpy as np
from gymnasium import spaces

from scopa_env.engine.encoding.history import observation_size
from scopa_env.engine.encoding.observation_v0 import BOUND, STATE
from scopa_env.engine.rules.bits import CARDS


def mask_space(dtype: Any = np.int8) -> spaces.Box:
    return spaces.Box(0, 1, (CARDS,), dtype)


def observation_space(history: bool, flat: bool = False) -> spaces.Space[Any]:
    vector = spaces.Box(-BOUND, BOUND, (observation_size(history),), np.float32)
    return vector if flat else spaces.Dict(observation=vector, action_mask=mask_space())


def state_space() -> spaces.Box:
    return spaces.Box(0, BOUND, (STATE.size,), np.float32)
