"""TorchRL's own wrapper does not take the native vector environment."""

from typing import Any

import numpy as np

from scopa_env.engine.encoding.observation_v0 import BOUND
from scopa_env.engine.rules.bits import CARDS
from scopa_env.envs.vector import VectorEnv
from scopa_env.errors import needs

with needs("torchrl"):
    import torch
    from tensordict import TensorDict, TensorDictBase
    from torchrl.data import Binary, Bounded, Categorical, Composite, Unbounded
    from torchrl.envs import EnvBase

__all__ = ["Env"]


class Env(EnvBase):
    """`scopa_env.VectorEnv` as a TorchRL environment, with "observation" and "action_mask".

    Args:
        num_envs: The number of games. The batch size is `[num_envs]`.
        game: The name of a game.
        **keywords: Those of `scopa_env.VectorEnv`, but for `flat` and `autoreset_mode`.
    """

    def __init__(self, num_envs: int = 1, game: str = "scopa", **keywords: Any) -> None:
        games = VectorEnv(num_envs, game, flat=False, autoreset_mode="SameStep", **keywords)
        size = games.num_envs
        super().__init__(batch_size=torch.Size([size]))
        self._games = games
        self._next_seed: int | None = None
        self._fresh = np.zeros(size, np.bool_)
        space: Any = games.observation_space
        self.observation_spec = Composite(
            observation=Bounded(-BOUND, BOUND, space["observation"].shape, dtype=torch.float32),
            action_mask=Binary(CARDS, (size, CARDS), dtype=torch.bool),
            shape=(size,),
        )
        self.action_spec = Categorical(CARDS, (size,))
        self.reward_spec = Unbounded((size, 1))
        self.done_spec = Categorical(2, (size, 1), dtype=torch.bool)

    def _set_seed(self, seed: int | None) -> None:
        self._next_seed = seed

    def _reset(self, tensordict: TensorDictBase | None, **options: Any) -> TensorDictBase:
        asked = None if tensordict is None else tensordict.get("_reset", None)
        # A game that ended has started its next episode already, so that one is handed over.
        wanted = np.ones_like(self._fresh) if asked is None else asked.numpy().ravel()
        stale = wanted & ~self._fresh
        if asked is None or stale.any():
            if not wanted.all():
                options["reset_mask"] = stale
            self._seen = self._games.reset(seed=self._next_seed, options=options)[0]
            self._next_seed, self._fresh = None, np.zeros_like(self._fresh)
        return self._observed()

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        self._seen, rewards, self._fresh, _, infos = self._games.step(tensordict["action"].numpy())
        result, done = self._observed(), torch.tensor(self._fresh[:, None])
        for key in self._seen if self._fresh.any() else ():
            last = [seen[key] for seen in infos["final_obs"][self._fresh]]
            result[key].numpy()[self._fresh] = last
        reward = torch.from_numpy(rewards[:, None])
        return result.update({"reward": reward, "done": done, "terminated": done.clone()})

    def _observed(self) -> TensorDictBase:
        return TensorDict(
            observation=torch.tensor(self._seen["observation"]),
            action_mask=torch.from_numpy(self._seen["action_mask"] != 0),
            batch_size=self.batch_size,
        )

    def close(self, *, raise_if_closed: bool = True) -> None:
        self._games.close()
        super().close(raise_if_closed=raise_if_closed)
