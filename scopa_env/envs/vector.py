"""The Gymnasium vector environment: many learners' games in arrays, with batched opponents."""

import copy
import math
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import gymnasium.vector
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from scopa_env.arrays import Bools, Flags, Floats, Ints, Observations
from scopa_env.engine.rules.bits import CARDS
from scopa_env.envs.base import (
    MAX_GAMES,
    VERSION,
    Environment,
    Info,
    NoSuchAttribute,
    check_options,
    fixed_keywords,
    observation_space,
    state_space,
)
from scopa_env.envs.opponents import ROLES
from scopa_env.envs.screen import OWN_SEAT, Screen, check_mode, render_metadata
from scopa_env.envs.seated import (
    LEARNER_KEYS,
    NAMES,
    SETTABLE,
    Seated,
    Seeds,
    of_next_episodes,
    refuse_idle_attribute,
)
from scopa_env.envs.starts import MANY_GAMES, Starts, check_mask, check_seeds, reset_options
from scopa_env.errors import InputError, whole_number
from scopa_env.game.move_list import check_integers
from scopa_env.game.position import Position
from scopa_env.game.rewards import RewardLike
from scopa_env.game.rules import GameLike, Rules, RulesLike
from scopa_env.pickling import Data
from scopa_env.players.base import PlayerLike

_VALID_KEYS = [f"_{key}" for key in LEARNER_KEYS]


@fixed_keywords()
class VectorEnv(Environment, gymnasium.vector.VectorEnv[Any, Any, Any]):
    """Many games with a learner each. Make it with `gymnasium.make_vec("scopa_env/Scopa-v0", 8)`.

    Beside the keywords of `SingleEnv`, it takes these.

    Args:
        num_envs: The number of games, up to 2**20.
        autoreset_mode: "NextStep", "SameStep" or "Disabled", as in Gymnasium.
        max_episode_steps: Truncates an episode after this many steps.
        disable_env_checker: Only None and True are accepted, as Gymnasium has no such checker.

    Attributes:
        rules: The game and its house rules.
        single_state_space: The space of one row of `state()`.
        render_mode: As the keyword. It can be assigned to.
        metadata: The render modes, their rate, and the autoreset mode.

    Raises:
        InputError: If a keyword has a value that it cannot have.
    """

    public_name = "scopa_env.VectorEnv"
    _REBUILT = (
        "metadata", "num_envs", "_same_step", "_restarts", "_most_steps", "_steps", "_flat",
        "_seated", "_legal", "_user_attributes",
    )  # fmt: skip
    rules: Rules
    single_state_space: spaces.Box
    metadata = render_metadata() | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    opponent, partner = of_next_episodes("opponent"), of_next_episodes("partner")

    def __init__(
        self,
        num_envs: int = 1,
        game: GameLike = "scopa",
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        opponent: PlayerLike = "greedy",
        partner: PlayerLike | None = None,
        seat: int | None = None,
        flat: bool = False,
        observation: str = "default",
        history: bool = False,
        other_play: bool = False,
        episode: str = "deal",
        reward: RewardLike = "points",
        illegal: str = "random",
        render_mode: str | None = None,
        render_seat: int | str = OWN_SEAT,
        rules: RulesLike = None,
        version: int = VERSION,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
    ) -> None:
        self._options = options = check_options(
            game, rules, episode, reward, illegal, version, observation, history, other_play
        )
        if autoreset_mode not in (*AutoresetMode, *(mode.value for mode in AutoresetMode)):
            raise InputError(
                f"autoreset_mode must be 'NextStep', 'SameStep' or 'Disabled', "
                f"not {autoreset_mode!r}."
            )
        self.metadata = copy.deepcopy(self.metadata) | {
            "autoreset_mode": AutoresetMode(autoreset_mode)
        }
        self._same_step = self.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP
        self._restarts = self.metadata["autoreset_mode"] != AutoresetMode.DISABLED
        vars(self).update(num_envs=whole_number("num_envs", num_envs, 1, MAX_GAMES))
        self._most_steps: float = math.inf
        # As in `gymnasium.make`, -1 stands for no limit.
        if max_episode_steps not in (None, -1):
            self._most_steps = whole_number("max_episode_steps", max_episode_steps, 1, 2**62)
        self._steps = np.zeros(self.num_envs, np.int64)
        if disable_env_checker is False:
            raise InputError(
                "Gymnasium's checker watches single environments only. "
                "Drop disable_env_checker=False, or give vectorization_mode='sync'."
            )
        vars(self).update(rules=options.rules)
        self._screen = Screen(render_mode, render_seat, self.rules)
        self.render_mode = self._screen.mode
        self._flat = flat
        seen, actions = observation_space(options.observer, flat), spaces.Discrete(CARDS)
        self._set_spaces(
            single_observation_space=seen,
            single_action_space=actions,
            single_state_space=state_space(),
            observation_space=batch_space(seen, self.num_envs),
            action_space=batch_space(actions, self.num_envs),
        )
        self._legal: Bools = np.zeros((self.num_envs, CARDS), bool)
        self._seated = Seated(options, self.num_envs, opponent, partner, seat)
        self._user_attributes: dict[str, dict[int, Any]] = {}

    def _keywords(self) -> Data:
        mode = "SameStep" if self._same_step else "NextStep" if self._restarts else "Disabled"
        limit = None if self._most_steps == math.inf else self._most_steps
        own = {"num_envs": self.num_envs, "flat": self._flat, "max_episode_steps": limit}
        return super()._keywords() | own | {"autoreset_mode": mode}

    def _state(self) -> Data:
        metadata = {key: value for key, value in self.metadata.items() if key != "autoreset_mode"}
        own = {"legal": self._legal, "steps": self._steps, "by_game": self._user_attributes}
        return self._seated.to_data() | own | {"metadata": metadata}

    def _load_state(self, state: Data) -> None:
        self._seated.load_data(state)
        self._legal[:], self._steps[:] = state["legal"], state["steps"]
        self._user_attributes = state["by_game"]
        self.metadata |= state["metadata"]

    @property
    def seat(self) -> tuple[int, ...]:
        """Each learner's seat. A new one is for all games, from their next episodes on."""
        return self.get_attr("seat")

    @seat.setter
    def seat(self, seat: int | None) -> None:
        EachGame(self).set_all("seat", seat)

    @property
    def opponent_names(self) -> tuple[tuple[str, ...], ...]:
        """Each game's `SingleEnv.opponent_names`, into which its `infos["opponent"]` points."""
        return self.get_attr("opponent_names")

    @property
    def partner_names(self) -> tuple[tuple[str, ...], ...]:
        """Each game's `SingleEnv.partner_names`."""
        return self.get_attr("partner_names")

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """Start every game, or those of the option `reset_mask`.

        The options `deck` and `position` are for all games; `decks` and `positions`, for each.
        """
        size, given = self.num_envs, reset_options(options, *MANY_GAMES, "reset_mask")
        starts, mask = Starts.read(self._options, size, given), given["reset_mask"]
        seeds = check_seeds(seed, size)
        mask = np.ones(size, np.bool_) if mask is None else check_mask(mask, size)
        self._seated.check_seats(starts, mask)
        super().reset(seed=seeds[0] if isinstance(seeds, list) else seeds)
        self._seated.reset(seeds, self.np_random, starts, mask)
        self._steps[mask] = 0
        return self._observe(), self._infos(mask)

    def step(self, actions: Any) -> tuple[Any, Floats, Bools, Bools, Info]:
        """Touch a card in each game, and let the others play. The rewards cover their moves too."""
        seated, over = self._seated, self._seated.games["over"]
        over |= self._steps >= self._most_steps  # The next step restarts a truncated episode.
        waiting = np.flatnonzero(over)
        if len(waiting) and not self._restarts:
            raise InputError(
                f"Game {waiting[0]} has ended, and autoreset is disabled. "
                "Call reset(options={'reset_mask': terminated | truncated}) first."
            )
        rewards = seated.step(check_integers(actions, "action", self.num_envs))
        self._steps += 1
        if len(waiting):
            self._restart(waiting)
        terminated, truncated, final = over.copy(), self._steps >= self._most_steps, {}
        if self._same_step and (ended := terminated | truncated).any():
            final = self._final(ended)
            self._restart(np.flatnonzero(ended))
        infos = self._infos(np.ones_like(terminated)) | final
        return self._observe(), rewards, terminated, truncated, infos

    def _restart(self, games: Ints) -> None:
        self._seated.restart(games)
        self._steps[games] = 0

    def _final(self, ended: Bools) -> Info:
        """What Gymnasium's same-step mode reports of the episodes that ended."""
        last = np.full(self.num_envs, None, object)
        places = np.flatnonzero(ended)
        for place, row, mask in zip(places, *self._seated.observe(places), strict=True):
            last[place] = self._packed(row, mask)
        infos = self._infos(ended)
        flags = {"_final_obs": ended.copy(), "_final_info": ended.copy()}
        return {"final_obs": last, "final_info": infos} | flags

    def _packed(self, rows: Observations, masks: Flags) -> Any:
        return rows if self._flat else {"observation": rows, "action_mask": masks}

    def _observe(self) -> Any:
        rows, masks = self._seated.observe()
        self._legal = masks != 0
        if self.render_mode == "human":
            self.render()
        return self._packed(rows, masks)

    def _infos(self, valid: Bools) -> Info:
        columns = dict(zip(LEARNER_KEYS, self._seated.info_rows().T, strict=True))
        return columns | dict(zip(_VALID_KEYS, np.tile(valid, (len(LEARNER_KEYS), 1)), strict=True))

    def action_masks(self) -> Bools:
        """`[games, 40]`: the cards that each learner may touch now."""
        self._seated.require_reset()
        return self._legal.copy()

    def position(self, index: int) -> Position:
        """One game's whole position, hidden cards included. Not for a player's eyes."""
        return self._seated.position(whole_number("index", index, 0, self.num_envs - 1))

    def state(self) -> Floats:
        """`[games, STATE.size]`: each game's `SingleEnv.state()`, for a centralised critic."""
        return self._seated.states()

    def suit_orders(self) -> Ints:
        """`[games, seats, 4]`: what each seat calls each suit. Not for a player's eyes."""
        return self._seated.suit_orders()

    def render(self) -> Any:
        """A picture of every game, or a window with the first."""
        shown = self.num_envs if self.render_mode in ("ansi", "rgb_array") else 1
        frames = tuple(map(self._show, range(shown)))
        return None if frames[0] is None else frames

    def _show(self, index: int) -> Any:
        position, own = self.position(index), int(self._seated.seats[index])
        return self._screen.show(position, own, self.render_mode, self.metadata)

    def call(self, name: str, *args: Any, **keywords: Any) -> tuple[Any, ...]:
        """What the single environment's method or attribute gives, for each game."""
        return tuple(EachGame(self).call(name, *args, **keywords))

    def get_attr(self, name: str) -> tuple[Any, ...]:
        """The single environment's attribute of this name, for each game."""
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        """As in Gymnasium, a list or a tuple has a value for each game, and all else is for all."""
        if not isinstance(values, list | tuple):
            values = [values] * self.num_envs
        if len(values) != self.num_envs:
            raise InputError(
                f"A list must hold one value for each of the {self.num_envs} games, not "
                f"{len(values)}. To give all games one pool, use set_wrapper_attr."
            )
        EachGame(self).set(name, values)

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """Give every game the same value."""
        return all(self.call("set_wrapper_attr", name, value, force=force))

    def close_extras(self, **_: Any) -> None:
        """Close the window, and the players that were loaded by name. `close` calls this."""
        self._screen.close()
        self._seated.close()


# What `EachGame` offers of a single environment.
_SPACES = ("observation_space", "action_space", "state_space")
_METHODS = (
    "action_masks",
    "view",
    "position",
    "state",
    "suit_orders",
    "render",
    "get_wrapper_attr",
    "has_wrapper_attr",
    "set_wrapper_attr",
)


class EachGame:
    """Some games of a vector environment, as if each were an environment of its own.

    This is behind `call`, `get_attr` and `set_attr`. Attributes that users set for their own use
    are kept in the vector environment's `_user_attributes`.
    """

    def __init__(self, vector: VectorEnv, games: Iterable[int] | None = None) -> None:
        every = range(vector.num_envs)
        self._vector, self._seated = vector, vector._seated
        self._games = every if games is None else [self._index(game, len(every)) for game in games]

    @staticmethod
    def _index(game: int, size: int) -> int:
        return whole_number("index", game, -size, size - 1) % size

    def get(self, name: str) -> list[Any]:
        """Each game's attribute. A method is given uncalled."""
        vector, kept = self._vector, self._vector._user_attributes.get(name, {})
        if name in _METHODS:
            return [partial(EachGame(vector, [game])._call_one, name) for game in self._games]
        if name in ROLES:
            return [self._seated.lineup.given(name, game) for game in self._games]
        if name in NAMES:
            return [self._seated.names(NAMES[name], game) for game in self._games]
        if name == "seat":
            self._seated.require_reset()
            return [int(self._seated.seats[game]) for game in self._games]
        if name == "np_random_seed":
            return [int(seed) % 2**64 for seed in self._seated.games["seed"][self._games]]
        if kept and all(game in kept for game in self._games):
            return [kept[game] for game in self._games]
        shared = f"single_{name}" if name in _SPACES else name
        if not hasattr(vector, shared) or callable(getattr(vector, shared)):
            raise NoSuchAttribute(
                f"These games are rows of one array, and have no {name!r} of their own. They offer "
                f"{', '.join([*SETTABLE, *NAMES, *_METHODS])}. For more, make separate "
                "environments."
            )
        return [getattr(vector, shared)] * len(self._games)

    def set(self, name: str, values: Sequence[Any]) -> None:
        refuse_idle_attribute(self._vector, name)
        vector = self._vector
        if name in SETTABLE:
            self._seated.set_next(name, self._games, values)
        elif name == "render_mode" and len(self._games) == vector.num_envs and len({*values}) == 1:
            vector.render_mode = check_mode(values[0])
        elif name in _METHODS or hasattr(vector, name):
            raise InputError(
                f"All the games share one {name}, so it cannot be set game by game. "
                "Make separate environments for that."
            )
        else:
            vector._user_attributes.setdefault(name, {}).update(
                zip(self._games, values, strict=True)
            )

    def set_all(self, name: str, value: Any) -> None:
        self.set(name, [value] * len(self._games))

    def call(self, name: str, *args: Any, **keywords: Any) -> list[Any]:
        """Each game's method's result, or its attribute."""
        if name in _METHODS:
            results: list[Any] = getattr(self, f"_{name}")(*args, **keywords)
            return results
        return [
            value(*args, **keywords) if callable(value) and name not in ROLES else value
            for value in self.get(name)
        ]

    def _call_one(self, name: str, *args: Any, **keywords: Any) -> Any:
        return self.call(name, *args, **keywords)[0]

    def _action_masks(self) -> list[Any]:
        return list(self._vector.action_masks()[self._games])

    def _position(self) -> list[Any]:
        return [self._seated.position(game) for game in self._games]

    def _state(self) -> list[Any]:
        return list(self._seated.states(np.asarray(self._games)))

    def _view(self) -> list[Any]:
        return [self._seated.view(game) for game in self._games]

    def _suit_orders(self) -> list[Any]:
        return list(self._vector.suit_orders()[self._games])

    def _render(self) -> list[Any]:
        if self._vector.render_mode == "human":
            return [self._vector.render()] * len(self._games)
        return [self._vector._show(game) for game in self._games]

    def _get_wrapper_attr(self, name: str) -> list[Any]:
        return self.get(name)

    def _has_wrapper_attr(self, name: str) -> list[Any]:
        try:
            found = name in SETTABLE or bool(self.get(name))
        except NoSuchAttribute:
            found = False
        return [found] * len(self._games)

    def _set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> list[Any]:
        refuse_idle_attribute(self._vector, name)
        if allowed := force or all(self._has_wrapper_attr(name)):
            self.set_all(name, value)
        return [allowed] * len(self._games)
