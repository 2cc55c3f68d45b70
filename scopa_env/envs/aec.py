"""The PettingZoo environments. They check their own input, so they need no wrappers."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, ClassVar, SupportsIndex

import numpy as np
import pettingzoo
from gymnasium import spaces
from numpy import empty

from scopa_env.arrays import Flags, Floats, Ints, Observations, Points
from scopa_env.engine import kernels
from scopa_env.engine.compiling.decorators import unchecked
from scopa_env.engine.rules.bits import CARDS
from scopa_env.engine.rules.record import Games
from scopa_env.engine.rules.sizes import seat_after, side_of
from scopa_env.envs.base import (
    INFO_KEYS,
    VERSION,
    Environment,
    Info,
    check_options,
    check_touches,
    episode_over,
    fixed_keywords,
    not_reset,
    observation_space,
    state_space,
    states_of,
)
from scopa_env.envs.other_play import OtherPlay
from scopa_env.envs.screen import ALL_SEATS, Screen, render_metadata
from scopa_env.envs.starts import FROM_SEED, ONE_GAME, Starts, reset_options
from scopa_env.errors import InputError, is_integer, unknown
from scopa_env.game.move_list import as_cards, not_an_action
from scopa_env.game.position import Position, View
from scopa_env.game.rewards import RewardLike, weighted_lead, weights_of
from scopa_env.game.rules import ALL_GAMES, GameLike, Rules, RulesLike
from scopa_env.game.snapshot import as_columns, from_columns
from scopa_env.pickling import Data
from scopa_env.seeds import to_key

_BYTE = np.dtype(np.int8)
_USUAL_INTEGERS = (np.int64, int)
ByAgent = dict[str, Any]
# An observation's length and type, and the function that fills it.
_Writer = tuple[int, np.dtype[Any], Callable[[Games, int, Observations, Flags], None]]


def _touch(*arguments: Any) -> tuple[int, int, int]:
    """The first call replaces this function by the kernel's machine code, to save the dispatch."""
    globals()["_touch"] = unchecked(kernels.touch_one, *arguments)
    return _touch(*arguments)


@lru_cache(4096)
def _points_and_infos(raw: bytes) -> tuple[Points, list[Info]]:
    """A record's points, and each side's info. Environments share these, and hand out copies."""
    points = np.frombuffer(raw, np.int32).reshape(2, -1)
    even, odd = points.tolist()
    return points, [
        dict(zip(INFO_KEYS, [*row, 0], strict=True)) for row in (even + odd, odd + even)
    ]


@fixed_keywords()
class ScopaEnv(Environment, pettingzoo.AECEnv):  # type: ignore[misc]
    """Scopa or Scopone as a PettingZoo AEC environment. It is called `scopa_env.env`.

    An action is a card's id, and "touches" that card. Most moves take one touch, and a choice
    between captures takes more. The manual's page "Environments" describes actions and rewards.

    Args:
        game: The name of a game, from `GAMES` or `SMALL_GAMES`, or whole `Rules`.
        episode: "deal", or "match" to play on to the rules' target.
        reward: "points" pays them as they are scored, and "win" pays 1, 0 or -1 at the end.
            Weights such as `{"scope": 2}` multiply the points of some categories.
        illegal: "raise" refuses an illegal action, and "random" plays a legal one in its place.
        observation: "default" has hints on what each action would do. "cards" is the lean one: only
            the plain facts, as bytes.
        history: Whether the observation includes every play of the deal in order.
        other_play: Whether each seat sees and names the plain suits under its own permutation,
            which is drawn for the episode. Positions, states and pictures stay in the true suits.
        render_mode: None, "ansi" for text, "rgb_array" for a picture, or "human" for a window.
        render_seat: Whose hand is shown: "all", "own" for the seat to move, or a seat.
        rules: House rules, such as `{"napola": True}`.
        version: The environment's version.

    Attributes:
        rules: The game and its house rules.
        possible_agents: "player_0", "player_1" and so on, by seat.
        agents: Those that have not left this episode.
        observation_spaces: Each agent's.
        action_spaces: Each agent's.
        metadata: The render modes and their rate.

    Raises:
        InputError: If a keyword has a value that it cannot have.
    """

    public_name = "scopa_env.env"
    _REBUILT: ClassVar[tuple[str, ...]] = (
        "_games", "_writer", "_seats", "_no_rewards", "_infos", "_side_infos", "_mark",
        "_points", "_started", "_live", "_warned", "_other_play",
    )  # fmt: skip
    rules: Rules
    observation_spaces: dict[str, spaces.Space[Any]]
    action_spaces: dict[str, "spaces.Discrete[np.int64]"]

    def __init__(
        self,
        game: GameLike = "scopa",
        *,
        episode: str = "deal",
        reward: RewardLike = "points",
        illegal: str = "raise",
        observation: str = "default",
        history: bool = False,
        other_play: bool = False,
        render_mode: str | None = None,
        render_seat: int | str = ALL_SEATS,
        rules: RulesLike = None,
        version: int = VERSION,
    ) -> None:
        super().__init__()
        self._options = check_options(
            game, rules, episode, reward, illegal, version, observation, history, other_play
        )
        self._other_play = self._options.other_play
        self.__dict__.update(rules=self._options.rules)
        self._screen = Screen(render_mode, render_seat, self.rules)
        self.render_mode = self._screen.mode
        observer = self._options.observer
        self._writer: _Writer = observer.size, observer.dtype, self._write
        name = f"{self.rules.game}_v{VERSION}"
        self.metadata = render_metadata() | {"name": name, "is_parallelizable": False}
        self.possible_agents = [f"player_{seat}" for seat in range(self.rules.seats)]
        self._set_spaces(
            observation_spaces={
                agent: observation_space(observer) for agent in self.possible_agents
            },
            action_spaces={agent: spaces.Discrete(CARDS) for agent in self.possible_agents},
            state_space=state_space(),
        )
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._no_rewards = dict.fromkeys(self.possible_agents, 0.0)
        self._games = self._options.new_games(1)
        self._infos: dict[str, Info] | None = None
        self._started = self._live = self._warned = False

    def _state(self) -> Data:
        flags = {"started": self._started, "warned": self._warned}
        return {"games": as_columns(self._games), "infos": self._infos} | flags

    def _load_state(self, state: Data) -> None:
        self._games, self._infos = from_columns(state["games"], self.rules), state["infos"]
        self._started, self._warned = state["started"], state["warned"]
        self._live = self._started and not self._games["over"][0]
        self._read_points(-1)

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """A dict space with the keys "observation" and "action_mask"."""
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> "spaces.Discrete[np.int64]":
        """`Discrete(40)`: an action is a card's id."""
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start episode 0 of a seed, or without one the next episode.

        Args:
            seed: From 0 to 2**64 - 1. A first reset without one draws one.
            options: `{"deck": cards}` gives the first deal's deck, and `{"position": position}` a
                `Position` to play on from.
        """
        starts = FROM_SEED
        if options:
            starts = Starts.read(self._options, 1, reset_options(options, *ONE_GAME))
        # A seed is drawn only now, so that copies of a fresh environment deal different cards.
        key = None if seed is None and self._started else to_key(seed)
        starts.start(self._games, key)
        self._started = self._live = True
        self.agents = self.possible_agents.copy()
        self.agent_selection = self.agents[self._games["seat"][0]]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self._read_points(0)
        self._infos = None
        if self.render_mode == "human":
            self.render()

    def step(self, action: SupportsIndex | None) -> None:
        """Touch a card for `agent_selection`. An agent that has terminated gives None.

        Raises:
            InputError: If the action is no integer, or is illegal under `illegal="raise"`.
        """
        if not self._live:
            self._step_after_the_end(action)
            return
        if type(action) not in _USUAL_INTEGERS and not is_integer(action):
            raise not_an_action(action)
        card, mover = int(action), self.agent_selection  # type: ignore[arg-type]
        reward: float
        true = card if self._other_play is None else self._true_card(card, self._other_play)
        reward, seat, mark = _touch(self._games, true if 0 <= true < CARDS else -1)
        illegal = reward == kernels.ILLEGAL
        if illegal:
            reward, seat, mark = _touch(self._games, self._stand_in_for(card))

        if mark != self._mark or seat < 0:
            before = self._points
            self._read_points(mark)
            if (weights := weights_of(self._options.reward)) is not None:
                reward = weighted_lead(self._points - before, weights).item()
        self._cumulative_rewards[mover] = 0.0
        self.rewards = self._no_rewards.copy()
        if reward:
            paid = float(reward)
            for agent in self.possible_agents:  # The sides alternate.
                self.rewards[agent] = paid
                self._cumulative_rewards[agent] += paid
                paid = -paid
        self._infos = None
        if illegal:
            self.infos[mover]["illegal_action"] = 1
        if seat < 0:
            self._live = False
            self.terminations = dict.fromkeys(self.agents, True)
            seat = seat_after(self.rules, self._seats[mover], 1)
        self.agent_selection = self.agents[seat]
        if self.render_mode == "human":
            self.render()

    def _step_after_the_end(self, action: Any) -> None:
        if not self._started:
            raise not_reset()
        if not self.agents:
            raise episode_over()
        if action is not None:
            raise InputError(f"{self.agent_selection} has finished, so its only action is None.")
        # The agents leave in turn, as the base class has them, without its search for the next.
        agent = self.agent_selection
        self.agents.remove(agent)
        for by_agent in (self.terminations, self.truncations, self._cumulative_rewards):
            del by_agent[agent]
        self.rewards, self._infos = dict.fromkeys(self.agents, 0.0), None
        self.agent_selection = self.agents[0] if self.agents else agent

    def _true_card(self, action: int, other_play: OtherPlay) -> int:
        """The action in the true suits, or -1 if it is illegal."""
        [card], [illegal] = other_play.true_touches(self._games, as_cards(action))
        return -1 if illegal else int(card)

    def _stand_in_for(self, action: int) -> int:
        self._warned = self._warned or check_touches(self._options, self._games, as_cards(action))
        if self._other_play is not None:
            return int(self._other_play.true_touches(self._games, as_cards(action))[0][0])
        return kernels.stand_in_touch(self._games)

    def _read_points(self, mark: int) -> None:
        """Look up each side's info. The engine's `mark` changes whenever the points do."""
        self._points, self._side_infos = _points_and_infos(self._games["points"].tobytes())
        self._mark = mark

    @property
    def infos(self) -> dict[str, Info]:
        """Each agent's points by category. They are new after each step, but made on demand."""
        if self._infos is None:
            self._infos = {a: self._side_infos[side_of(self._seats[a])].copy() for a in self.agents}
        return self._infos

    @infos.setter
    def infos(self, infos: dict[str, Info]) -> None:
        self._infos = infos

    def _seat(self, agent: str) -> int:
        if not self._started:
            raise not_reset()
        try:
            return self._seats[agent]
        except KeyError:
            raise unknown("agent", agent, self._seats) from None

    def observe(self, agent: str) -> dict[str, Any]:
        """An agent's "observation" and "action_mask". The mask is empty out of turn."""
        seat = self._seats.get(agent) if self._live else None
        size, dtype, write = self._writer
        row, mask = empty(size, dtype), empty(CARDS, _BYTE)
        write(self._games, self._seat(agent) if seat is None else seat, row, mask)
        return {"observation": row, "action_mask": mask}

    def _write(self, games: Games, seat: int, row: Observations, mask: Flags) -> None:
        """Fill an observation. If one kernel does that alone, later calls go straight to it."""
        options, seats = self._options, np.array([seat])
        if options.other_play is None and not options.observer.history:
            self._writer = *self._writer[:2], unchecked(kernels.observe_one, games, seat, row, mask)
            self._writer[2](games, seat, row, mask)
        else:
            options.observer.write(options.seen(games, seat), seats, row[None], mask[None])

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, Info]:
        """The observation, reward, termination, truncation and info of `agent_selection`.

        The reward is all that the agent was paid since its last action.
        """
        if not self._started:
            raise not_reset()
        agent, infos = self.agent_selection, self._infos
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self._side_infos[self._seats[agent] % 2].copy() if infos is None else infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:
        """The agent to act, until all have left. This is PettingZoo's iterator, but faster."""
        while self.agents and max_iter > 0:
            max_iter -= 1
            yield self.agent_selection

    def view(self, agent: str) -> View:
        """What an agent knows, as a `Player` takes it."""
        seat = self._seat(agent)
        return View(self._options.seen(self._games, seat), self.rules, seat)

    def suit_orders(self) -> Ints:
        """`[seats, 4]`: what each seat calls each suit in this episode. Not for a player's eyes."""
        return np.asarray(self._options.suit_orders(self.position().raw)[0])

    def position(self) -> Position:
        """The whole position, hidden cards included. Not for a player's eyes."""
        if not self._started:
            raise not_reset()
        return Position(self._games.copy(), self.rules)

    def state(self) -> Floats:
        """The whole position as a vector, for a centralised critic."""
        if not self._started:
            raise not_reset()
        return states_of(self._games, self._games["seat"]).reshape(-1)

    def render(self) -> Any:
        """Text or a picture of the game, as `render_mode` asks. "human" draws in a window."""
        position, own = self.position(), self._seats[self.agent_selection]
        return self._screen.show(position, own, self.render_mode, self.metadata)

    def close(self) -> None:
        """Close the window, if one was opened."""
        self._screen.close()


def _of_the_aec(name: str) -> property:
    return property(
        lambda env: getattr(env.aec, name), lambda env, new: setattr(env.aec, name, new)
    )


@fixed_keywords(ScopaEnv)
class ParallelEnv(Environment, pettingzoo.ParallelEnv):  # type: ignore[misc]
    """The game under PettingZoo's parallel API. It is called `scopa_env.parallel_env`.

    It takes the keywords of `scopa_env.env`. Every agent may send an action, and only that of the
    seat to move counts. PettingZoo's own converter would put text into the infos, which TorchRL
    cannot take.

    Attributes:
        aec: The AEC environment inside.
        agents: All the agents during an episode, and none after its end.
    """

    public_name = "scopa_env.parallel_env"
    _SHARED = ("possible_agents", "observation_spaces", "action_spaces", "state_space")
    metadata, render_mode = _of_the_aec("metadata"), _of_the_aec("render_mode")

    def __init__(self, game: GameLike = "scopa", **keywords: Any) -> None:
        self.aec = ScopaEnv(game, **keywords)
        self.__dict__.update({name: getattr(self.aec, name) for name in self._SHARED})
        self.agents: list[str] = []

    def to_data(self) -> Data:
        """The environment inside, and the attributes that are not simply its own."""
        shared = {name for name in self._SHARED if getattr(self, name) is getattr(self.aec, name)}
        return {
            "attributes": {name: value for name, value in vars(self).items() if name not in shared}
        }

    def load_data(self, data: Data, version: int) -> None:
        aec = data["attributes"]["aec"]
        self.__dict__.update(
            {name: getattr(aec, name) for name in self._SHARED} | data["attributes"]
        )

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """A dict space with the keys "observation" and "action_mask"."""
        return self.aec.observation_space(agent)

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """`Discrete(40)`: an action is a card's id."""
        return self.aec.action_space(agent)

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[ByAgent, dict[str, Info]]:
        """Start an episode as `scopa_env.env` does, and return the observations and infos."""
        self.aec.reset(seed, options)
        self.agents = self.possible_agents.copy()
        return self._observations(), self.aec.infos

    def step(self, actions: ByAgent) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, dict[str, Info]]:
        """Touch a card for the seat to move. Other agents' actions are ignored, and optional."""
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
        """The whole position as a vector, for a centralised critic."""
        return self.aec.state()

    def render(self) -> Any:
        """Text or a picture of the game, as `render_mode` asks. "human" draws in a window."""
        return self.aec.render()

    def close(self) -> None:
        """Close the window, if one was opened."""
        self.aec.close()


def register() -> None:
    """Add the games to PettingZoo's registry, in the versions of it that have one."""
    if hasattr(pettingzoo, "register"):
        for game in ALL_GAMES:
            name, keywords = f"scopa_env/{game}-v{VERSION}", {"game": game, "version": VERSION}
            pettingzoo.register("aec", name, ScopaEnv, kwargs=keywords)
            pettingzoo.register("parallel", name, "scopa_env:parallel_env", kwargs=keywords)
