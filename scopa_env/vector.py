"""The Gymnasium vector environment: many learners' games in arrays, with batched opponents."""

from typing import Any

import gymnasium.vector
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space

from scopa_env.batch_input import MAX_GAMES, check_decks, check_integers
from scopa_env.engine.bits import CARDS, Flags, Floats
from scopa_env.engine.kernels import Bools
from scopa_env.errors import InputError, whole_number
from scopa_env.options import INFO_KEYS, VERSION, check_options, observation_space
from scopa_env.rendering import OWN_SEAT, RENDER_METADATA, Screen
from scopa_env.rules import RulesLike
from scopa_env.seated import Pool, Seated
from scopa_env.seeds import to_key
from scopa_env.single import Info
from scopa_env.view import Position

_MODES = (AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP)


class VectorEnv(gymnasium.vector.VectorEnv[Any, Any, Any]):
    """`gymnasium.make_vec("scopa_env/Scopa-v0", 1024)` makes one. Game `i` is stream `i`."""

    metadata = RENDER_METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        num_envs: int = 1,
        game: str = "scopa",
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
    ) -> None:
        options = check_options(game, rules, episode, reward, illegal, version, history)
        if autoreset_mode not in (*_MODES, *(mode.value for mode in _MODES)):
            raise InputError(
                f"autoreset_mode must be 'NextStep' or 'SameStep', not {autoreset_mode!r}."
            )
        self.metadata = self.metadata | {"autoreset_mode": AutoresetMode(autoreset_mode)}
        self._same_step = self.metadata["autoreset_mode"] == AutoresetMode.SAME_STEP
        self.num_envs = whole_number("num_envs", num_envs, 1, MAX_GAMES)
        self.rules = options.rules
        self._screen = Screen(render_mode, render_seat, self.rules)
        self.render_mode = self._screen.mode
        self._flat = flat
        self.single_observation_space = observation_space(history, flat)
        self.single_action_space = spaces.Discrete(CARDS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._seated = Seated(options, self.num_envs, opponent, partner, seat)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """Start every game. `options={"decks": ...}` gives each one's first deck."""
        if "reset_mask" in (options or {}):
            raise InputError("These games restart by themselves. Drop reset_mask to reset all.")
        decks = (options or {}).get("decks")
        key = None if seed is None else to_key(seed)
        decks = None if decks is None else check_decks(decks, self.num_envs)
        super().reset(seed=None if seed is None else int(seed))
        self._seated.reset(key, self.np_random, decks)
        return self._observe(), self._infos(np.ones(self.num_envs, np.bool_))

    def step(self, actions: Any) -> tuple[Any, Floats, Bools, Bools, Info]:
        seated, over = self._seated, self._seated.games["over"]
        waiting = np.flatnonzero(over)
        rewards = seated.step(check_integers(actions, "action", self.num_envs))
        if len(waiting):
            seated.restart(waiting)
        ended, final = over.copy(), {}
        if self._same_step and ended.any():
            final = self._final(ended)
            seated.restart(np.flatnonzero(ended))
        infos = self._infos(np.ones_like(ended)) | final
        return self._observe(), rewards, ended, np.zeros_like(ended), infos

    def _final(self, ended: Bools) -> Info:
        """What Gymnasium's same-step mode reports of the episodes that ended."""
        last = np.full(self.num_envs, None, object)
        places = np.flatnonzero(ended)
        for place, row, mask in zip(places, *self._seated.observe(places), strict=True):
            last[place] = self._packed(row, mask)
        infos = self._infos(ended.copy())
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
        return columns | {f"_{key}": valid for key in INFO_KEYS}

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
        frames = tuple(
            self._screen.show(self.position(index), int(self._seated.seats[index]))
            for index in range(shown)
        )
        return None if frames[0] is None else frames

    def close_extras(self, **_: Any) -> None:
        self._screen.close()
        self._seated.close()
