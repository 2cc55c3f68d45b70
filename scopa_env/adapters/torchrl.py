"""Batches of games for TorchRL, whose own wrappers take one environment at a time."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box

from scopa_env.adapters import as_floats, with_pass
from scopa_env.engine.rules.bits import CARDS
from scopa_env.envs.aec import ParallelEnv
from scopa_env.envs.base import MAX_GAMES
from scopa_env.envs.vector import VectorEnv
from scopa_env.errors import needs, whole_number
from scopa_env.seeds import sub_seed

with needs("torchrl"):
    import torch
    from tensordict import TensorDict, TensorDictBase
    from torchrl.data import Binary, Bounded, Categorical, Composite, Unbounded
    from torchrl.envs import EnvBase

__all__ = ["Env", "MultiAgentEnv"]
_KEYS = ("observation", "action_mask")


def _spec_of(space: Box, *batch: int) -> Bounded:
    """The spec of a vector, as floats."""
    floats = as_floats(space)
    shape = (*batch, *floats.shape)
    low, high = (torch.from_numpy(bound).expand(shape) for bound in (floats.low, floats.high))
    return Bounded(low, high, shape, dtype=torch.float32)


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
        space: Any = games.single_observation_space
        self.observation_spec = Composite(
            observation=_spec_of(space["observation"], size),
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
        if self._fresh.any():
            last = infos["final_obs"][self._fresh]
            rows, masks = (np.stack([seen[key] for seen in last]) for key in _KEYS)
            result["observation"].numpy()[self._fresh] = rows
            result["action_mask"].numpy()[self._fresh] = with_pass(masks)
        reward = torch.from_numpy(rewards[:, None])
        return result.update({"reward": reward, "done": done, "terminated": done.clone()})

    def _observed(self) -> TensorDictBase:
        return TensorDict(
            observation=torch.tensor(self._seen["observation"], dtype=torch.float32),
            action_mask=torch.from_numpy(self._seen["action_mask"] != 0),
            batch_size=self.batch_size,
        )

    def close(self, *, raise_if_closed: bool = True) -> None:
        self._games.close()
        super().close(raise_if_closed=raise_if_closed)


class MultiAgentEnv(EnvBase):
    """Copies of `scopa_env.parallel_env` as one TorchRL environment, in which every seat learns.

    The seats are the group "player", of the shape `[num_envs, seats]`. It has "observation",
    "action_mask", "action", "reward", and "to_move", which marks the one seat whose action counts.
    The others may only [pass][scopa_env.adapters.with_pass]. At the root are "state", which is
    relative to the seat to move, and "done" and "terminated".

    Args:
        num_envs: The number of games. The batch size is `[num_envs]`.
        game: The name of a game.
        **keywords: Those of `scopa_env.env`.

    Attributes:
        envs: The PettingZoo environments.
    """

    def __init__(self, num_envs: int = 1, game: str = "scopa", **keywords: Any) -> None:
        size = whole_number("num_envs", num_envs, 1, MAX_GAMES)
        envs = [ParallelEnv(game, **keywords) for _ in range(size)]
        super().__init__(batch_size=torch.Size([size]))
        self.envs, self._agents = envs, envs[0].possible_agents
        self._next_seed: int | None = None
        # The latest observations: by game, and then by agent.
        self._seen: list[dict[str, Any]] = [{}] * size
        seats = size, len(self._agents)
        space: Any = envs[0].observation_space(self._agents[0])

        def by_seat(**specs: Any) -> Composite:
            return Composite(player=Composite(specs, shape=seats), shape=(size,))

        observation_spec = by_seat(
            observation=_spec_of(space["observation"], *seats),
            action_mask=Binary(CARDS, (*seats, CARDS), dtype=torch.bool),
            to_move=Categorical(2, seats, dtype=torch.bool),
        )
        observation_spec["state"] = _spec_of(envs[0].state_space, size)
        self.observation_spec = observation_spec
        self.action_spec = by_seat(action=Categorical(CARDS, seats))
        self.reward_spec = by_seat(reward=Unbounded((*seats, 1)))
        self.done_spec = Categorical(2, (size, 1), dtype=torch.bool)

    def _set_seed(self, seed: int | None) -> None:
        self._next_seed = seed

    def _reset(self, tensordict: TensorDictBase | None, **options: Any) -> TensorDictBase:
        asked = None if tensordict is None else tensordict.get("_reset", None)
        seed, self._next_seed = self._next_seed, None
        for index in (
            range(len(self.envs)) if asked is None else asked.numpy().nonzero()[0].tolist()
        ):
            own_seed = None if seed is None else sub_seed(seed, index)
            self._seen[index] = self.envs[index].reset(own_seed, options)[0]
        return self._observed()

    def _step(self, tensordict: TensorDictBase) -> TensorDictBase:
        rewards = []
        for index, actions in enumerate(tensordict["player", "action"].tolist()):
            by_agent = dict(zip(self._agents, actions, strict=True))
            self._seen[index], paid, *_ = self.envs[index].step(by_agent)
            rewards.append([paid[agent] for agent in self._agents])
        done = torch.tensor([[not env.agents] for env in self.envs])
        result = self._observed().update({"done": done, "terminated": done.clone()})
        return result.set(("player", "reward"), torch.tensor(rewards)[..., None])

    def _observed(self) -> TensorDictBase:
        rows, masks = (
            np.array([[seen[agent][key] for agent in self._agents] for seen in self._seen])
            for key in _KEYS
        )
        seats = TensorDict(
            observation=torch.from_numpy(rows).float(),
            action_mask=torch.from_numpy(with_pass(masks) != 0),
            to_move=torch.from_numpy(masks.any(axis=-1)),
            batch_size=masks.shape[:2],
        )
        states = torch.from_numpy(np.array([env.state() for env in self.envs]))
        return TensorDict(player=seats, state=states, batch_size=self.batch_size)

    def rand_action(self, tensordict: TensorDictBase | None = None) -> TensorDictBase:
        """Draw a legal action for each seat, as a rollout without a policy does."""
        masks = self._observed()["player", "action_mask"]
        actions = torch.distributions.Categorical(masks.float()).sample()
        given = TensorDict(batch_size=self.batch_size) if tensordict is None else tensordict
        return given.update(self.full_action_spec.zero().set(("player", "action"), actions))

    def close(self, *, raise_if_closed: bool = True) -> None:
        for env in self.envs:
            env.close()
        super().close(raise_if_closed=raise_if_closed)
