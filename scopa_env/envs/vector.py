"""The Gymnasium vector environment: many learners' games in arrays, with batched opponents."""

import copy
import math
from typing import Any

import gymnasium.vector
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from scopa_env.arrays import Bools, Flags, Floats, Ints
from scopa_env.copies import NeverShared
from scopa_env.engine.rules.bits import CARDS
from scopa_env.envs.attributes import fixed_keywords, of_next_episodes
from scopa_env.envs.batch_input import MAX_GAMES, check_mask, check_seeds
from scopa_env.envs.each_game import EachGame
from scopa_env.envs.lineup import Pool
from scopa_env.envs.options import INFO_KEYS, VERSION, check_options, reset_options
from scopa_env.envs.screen import OWN_SEAT, Screen, render_metadata
from scopa_env.envs.seated import Seated, Seeds
from scopa_env.envs.single import Info
from scopa_env.envs.spaces import observation_space
from scopa_env.envs.starts import MANY_GAMES, Starts
from scopa_env.errors import InputError, whole_number
from scopa_env.game.actions import check_integers
from scopa_env.game.position import Position
from scopa_env.game.rules import GameLike, Rules, RulesLike

_VALID_KEYS = [f"_{key}" for key in INFO_KEYS]


@fixed_keywords()
class VectorEnv(NeverShared, gymnasium.vector.VectorEnv[Any, Any, Any]):
    """`gymnasium.make_vec("scopa_env/Scopa-v0", 1024)` makes one. Game `i` is stream `i`."""

    rules: Rules
    metadata = render_metadata() | {"autoreset_mode": AutoresetMode.NEXT_STEP}
    opponent, partner = of_next_episodes("opponent"), of_next_episodes("partner")
    _restarts = True  # for a pickle that does not say
    _most_steps: float = math.inf

    def __init__(
        self,
        num_envs: int = 1,
        game: GameLike = "scopa",
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        opponent: Pool = "greedy",
        partner: Pool | None = None,
        seat: int | None = None,
        flat: bool = False,
        history: bool = False,
        episode: str = "deal",
        reward: str = "points",
        illegal: str = "random",
        render_mode: str | None = None,
        render_seat: int | str = OWN_SEAT,
        rules: RulesLike = None,
        version: int = VERSION,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,
    ) -> None:
        options = check_options(game, rules, episode, reward, illegal, version, history)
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
        self.single_observation_space = observation_space(history, flat)
        self.single_action_space = spaces.Discrete(CARDS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._seated = Seated(options, self.num_envs, opponent, partner, seat)
        self._kept: dict[str, dict[int, Any]] = {}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__({"_kept": {}, "_steps": np.zeros(state["num_envs"], np.int64)} | state)

    @property
    def seat(self) -> tuple[int, ...]:
        """Each learner's seat. A new one is for all games, from their next episodes on."""
        return self.get_attr("seat")

    @seat.setter
    def seat(self, seat: int | None) -> None:
        EachGame(self).set_all("seat", seat)

    def reset(
        self, *, seed: Seeds = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """Start every game, or those of the option `reset_mask`.

        The options `deck` and `position` are for all games; `decks` and `positions`, for each.
        """
        size, given = self.num_envs, reset_options(options, *MANY_GAMES, "reset_mask")
        starts, mask = Starts.read(self._seated.options, size, given), given["reset_mask"]
        seeds = check_seeds(seed, size)
        mask = np.ones(size, np.bool_) if mask is None else check_mask(mask, size)
        self._seated.check_seats(starts, mask)
        super().reset(seed=seeds[0] if isinstance(seeds, list) else seeds)
        self._seated.reset(seeds, self.np_random, starts, mask)
        self._steps[mask] = 0
        return self._observe(), self._infos(mask)

    def step(self, actions: Any) -> tuple[Any, Floats, Bools, Bools, Info]:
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

    def _packed(self, rows: Floats, masks: Flags) -> Any:
        return rows if self._flat else {"observation": rows, "action_mask": masks}

    def _observe(self) -> Any:
        rows, masks = self._seated.observe()
        self._legal: Bools = masks != 0
        if self.render_mode == "human":
            self.render()
        return self._packed(rows, masks)

    def _infos(self, valid: Bools) -> Info:
        columns = dict(zip(INFO_KEYS, self._seated.info_rows().T, strict=True))
        return columns | dict(zip(_VALID_KEYS, np.tile(valid, (len(INFO_KEYS), 1)), strict=True))

    def action_masks(self) -> Bools:
        """[games, 40]: the cards that each learner may touch now."""
        self._seated.require_reset()
        return self._legal.copy()

    def position(self, index: int) -> Position:
        """One game's whole position, hidden cards included. Not for a player's eyes."""
        return self._seated.position(whole_number("index", index, 0, self.num_envs - 1))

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
        self._screen.close()
        self._seated.close()
