"""PettingZoo's parallel API. Every seat may send an action, and only the mover's counts."""

from typing import Any

import pettingzoo
from gymnasium import spaces

from scopa_env.arrays import Floats
from scopa_env.copies import NeverShared
from scopa_env.envs.aec import Info, ScopaEnv
from scopa_env.envs.attributes import fixed_keywords
from scopa_env.envs.options import episode_over
from scopa_env.errors import InputError
from scopa_env.game.rules import GameLike

ByAgent = dict[str, Any]


def _of_the_aec(name: str) -> property:
    return property(
        lambda env: getattr(env.aec, name), lambda env, new: setattr(env.aec, name, new)
    )


@fixed_keywords(ScopaEnv)
class ParallelEnv(NeverShared, pettingzoo.ParallelEnv):  # type: ignore[misc]
    """`scopa_env.parallel_env` makes one, with the keywords of `scopa_env.env`.

    PettingZoo's own converter puts text into the infos, which TorchRL cannot take.
    """

    metadata, render_mode = _of_the_aec("metadata"), _of_the_aec("render_mode")

    def __init__(self, game: GameLike = "scopa", **keywords: Any) -> None:
        self.aec = ScopaEnv(game, **keywords)
        self.possible_agents, self.state_space = self.aec.possible_agents, self.aec.state_space
        self.observation_spaces = self.aec.observation_spaces
        self.action_spaces = self.aec.action_spaces
        self.agents: list[str] = []

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.aec.observation_space(agent)

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.aec.action_space(agent)

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, dict[str, Info]]:
        self.aec.reset(seed, options)
        self.agents = self.possible_agents.copy()
        return self._observations(), self.aec.infos

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, dict[str, Info]]:
        aec = self.aec
        if not self.agents:
            aec.position()  # raises before the first reset
            raise episode_over()
        mover = aec.agent_selection
        if not hasattr(actions, "keys") or mover not in actions:
            raise InputError(f"It is {mover}'s turn. Give a dict with an action for {mover!r}.")
        aec.step(actions[mover])
        if aec.terminations[mover]:
            self.agents = []
        flags = dict(aec.terminations), dict(aec.truncations)
        return self._observations(), dict(aec.rewards), *flags, aec.infos

    def _observations(self) -> ByAgent:
        return {agent: self.aec.observe(agent) for agent in self.possible_agents}

    def state(self) -> Floats:
        return self.aec.state()

    def render(self) -> Any:
        return self.aec.render()

    def close(self) -> None:
        self.aec.close()
