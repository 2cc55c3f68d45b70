"""RLlib's action-mask module looks for the key `observations`, and wants floats."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from scopa_env.envs.base import Info, mask_space
from scopa_env.envs.single import SingleEnv
from scopa_env.envs.vector import VectorEnv

__all__ = ["make_env"]


def make_env(config: Mapping[str, Any]) -> SingleEnv | VectorEnv:
    """For RLlib's `register_env`. Its `env_config` holds `game` and the Gymnasium keywords.

    RLlib adds `num_envs` when it wants the native vector environment.
    """
    return _Vector(**config) if "num_envs" in config else _Single(**config)


def _space(flat: spaces.Space[Any]) -> spaces.Dict:
    return spaces.Dict(observations=flat, action_mask=mask_space(np.float32))


def _packed(rows: Any, env: SingleEnv | VectorEnv) -> dict[str, Any]:
    return {"observations": rows, "action_mask": env.action_masks().astype(np.float32)}


class _Single(SingleEnv):
    def __init__(self, **keywords: Any) -> None:
        super().__init__(flat=True, **keywords)
        self.observation_space = _space(self.observation_space)

    def _report(self) -> tuple[Any, Info]:
        row, info = super()._report()
        return _packed(row, self), info


class _Vector(VectorEnv):
    def __init__(self, **keywords: Any) -> None:
        super().__init__(flat=True, autoreset_mode="NextStep", **keywords)
        self.single_observation_space = _space(self.single_observation_space)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def _observe(self) -> Any:
        return _packed(super()._observe(), self)
