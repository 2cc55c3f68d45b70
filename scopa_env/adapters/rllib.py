"""RLlib's action-mask module looks for the key `observations`, and wants floats."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

from scopa_env.adapters import as_floats, with_pass
from scopa_env.envs.aec import ScopaEnv
from scopa_env.envs.base import Info, mask_space
from scopa_env.envs.single import SingleEnv
from scopa_env.envs.vector import VectorEnv
from scopa_env.errors import needs

__all__ = ["make_env", "make_multi_agent_env"]


def make_env(config: Mapping[str, Any]) -> SingleEnv | VectorEnv:
    """For RLlib's `register_env`. Its `env_config` holds `game` and the Gymnasium keywords.

    RLlib adds `num_envs` when it wants the native vector environment.
    """
    return _Vector(**config) if "num_envs" in config else _Single(**config)


def make_multi_agent_env(config: Mapping[str, Any]) -> Any:
    """For RLlib's `register_env`: the PettingZoo environment, in which every seat learns.

    Its `env_config` holds `game` and the keywords of `scopa_env.env`. Only the seat to move is
    given an observation, and all the seats at the end.

    Returns:
        RLlib's `PettingZooEnv`.
    """
    with needs("rllib"):
        from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv

    return PettingZooEnv(_Turns(**config))


def _space(flat: Any) -> spaces.Dict:
    return spaces.Dict(observations=as_floats(flat), action_mask=mask_space(np.float32))


def _packed(rows: Any, masks: Any) -> dict[str, Any]:
    return {
        "observations": rows.astype(np.float32, copy=False),
        "action_mask": with_pass(masks).astype(np.float32),
    }


class _Single(SingleEnv):
    def __init__(self, **keywords: Any) -> None:
        super().__init__(flat=True, **keywords)
        self.observation_space = _space(self.observation_space)

    def _report(self) -> tuple[Any, Info]:
        row, info = super()._report()
        return _packed(row, self.action_masks()), info


class _Vector(VectorEnv):
    def __init__(self, **keywords: Any) -> None:
        super().__init__(flat=True, autoreset_mode="NextStep", **keywords)
        self.single_observation_space = _space(self.single_observation_space)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def _observe(self) -> Any:
        return _packed(super()._observe(), self.action_masks())


class _Turns(ScopaEnv):
    def __init__(self, **keywords: Any) -> None:
        super().__init__(**keywords)
        usual: Any = self.observation_spaces
        self.observation_spaces = {agent: _space(usual[agent]["observation"]) for agent in usual}

    def observe(self, agent: str) -> dict[str, Any]:
        return _packed(*super().observe(agent).values())

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        super().reset(seed, options)
        self._yet_to_act = set(self.agents)

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, Info]:
        """RLlib would drop what a seat was paid before its first action, so that is paid later."""
        seen, reward, ended, *rest = super().last(observe)
        early = self.agent_selection in self._yet_to_act and not ended
        return seen, 0.0 if early else reward, ended, *rest  # type: ignore[return-value]

    def step(self, action: Any) -> None:
        mover = self.agent_selection
        early = self._cumulative_rewards[mover] if self._live and mover in self._yet_to_act else 0
        super().step(action)
        self._yet_to_act.discard(mover)
        if early:
            self._cumulative_rewards[mover] += early

    def render(self, _mode: object = None) -> Any:
        """RLlib's wrapper passes a mode, which PettingZoo no longer takes."""
        return super().render()
