"""Tianshou looks for the keys `obs` and `mask`."""

from typing import Any

from gymnasium import spaces

from scopa_env.adapters import with_pass
from scopa_env.envs.base import Info, mask_space
from scopa_env.envs.single import SingleEnv

__all__ = ["Env"]


class Env(SingleEnv):
    """`scopa_env.SingleEnv` with an observation of "obs" and "mask", as Tianshou expects.

    Args:
        game: The name of a game.
        **keywords: Those of `scopa_env.SingleEnv`, but for `flat`.
    """

    def __init__(self, game: str = "scopa", **keywords: Any) -> None:
        super().__init__(game, flat=True, **keywords)
        self.observation_space = spaces.Dict(obs=self.observation_space, mask=mask_space(bool))

    def _report(self) -> tuple[Any, Info]:
        row, info = super()._report()
        return {"obs": row, "mask": with_pass(self.action_masks())}, info
