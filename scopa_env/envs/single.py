"""The Gymnasium environment: one seat learns, and players fill the others."""

import copy
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from scopa_env.arrays import Bools, Floats, Ints
from scopa_env.engine.rules.bits import CARDS
from scopa_env.envs.base import (
    VERSION,
    Environment,
    Info,
    check_options,
    episode_over,
    fixed_keywords,
    observation_space,
    state_space,
)
from scopa_env.envs.screen import OWN_SEAT, Screen, render_metadata
from scopa_env.envs.seated import (
    LEARNER_KEYS,
    SETTABLE,
    Seated,
    of_next_episodes,
    refuse_idle_attribute,
)
from scopa_env.envs.starts import ONE_GAME, Starts, reset_options
from scopa_env.errors import is_integer
from scopa_env.game.move_list import as_cards, not_an_action
from scopa_env.game.position import Position, View
from scopa_env.game.rewards import RewardLike
from scopa_env.game.rules import ALL_GAMES, GameLike, Rules, RulesLike
from scopa_env.pickling import Data
from scopa_env.players.base import PlayerLike
from scopa_env.seeds import check_seed


@fixed_keywords()
class SingleEnv(Environment, gymnasium.Env[Any, Any]):
    """A game for one learning seat. Make it with `gymnasium.make("scopa_env/Scopa-v0")`.

    Beside the keywords of `scopa_env.env`, it takes these. `opponent`, `partner` and `seat` can
    also be assigned to, and then hold from the next episode on.

    Args:
        opponent: A player, its name or its path, or a pool from which each episode draws one: a
            list such as `["3*greedy", "expert"]`, or a mapping from players to weights.
        partner: The same for the learner's partner, in a game of four. By default, `greedy`.
        seat: The learner's seat. By default, each episode draws one.
        flat: Whether an observation is the bare vector. `action_masks()` then gives the mask.

    Attributes:
        rules: The game and its house rules.
        state_space: The space of `state()`.
        render_mode: As the keyword. It can be assigned to.
        metadata: The render modes and their rate.

    Raises:
        InputError: If a keyword has a value that it cannot have.
    """

    public_name = "scopa_env.SingleEnv"
    _REBUILT = ("_flat", "_seated", "_legal")
    rules: Rules
    state_space: spaces.Box
    metadata = render_metadata()
    opponent, partner = of_next_episodes("opponent"), of_next_episodes("partner")

    def __init__(
        self,
        game: GameLike = "scopa",
        *,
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
    ) -> None:
        self._options = options = check_options(
            game, rules, episode, reward, illegal, version, observation, history, other_play
        )
        vars(self).update(rules=options.rules)
        self.metadata = copy.deepcopy(self.metadata)
        self._screen = Screen(render_mode, render_seat, self.rules)
        self.render_mode = self._screen.mode
        self._flat = flat
        self._set_spaces(
            observation_space=observation_space(options.observer, flat),
            action_space=spaces.Discrete(CARDS),
            state_space=state_space(),
        )
        self._legal: Bools = np.zeros(CARDS, bool)
        self._seated = Seated(options, 1, opponent, partner, seat)

    def _keywords(self) -> Data:
        return super()._keywords() | {"flat": self._flat}

    def _state(self) -> Data:
        return self._seated.to_data() | {"legal": self._legal}

    def _load_state(self, state: Data) -> None:
        self._seated.load_data(state)
        self._legal[:] = state["legal"]

    @property
    def seat(self) -> int:
        """The learner's seat in this episode. A new one, or None for any, is for the next."""
        self._seated.require_reset()
        return int(self._seated.seats[0])

    @seat.setter
    def seat(self, seat: int | None) -> None:
        self._seated.set_next("seat", [0], [seat])

    @property
    def opponent_names(self) -> tuple[str, ...]:
        """Who could be drawn as this episode's opponent. `info["opponent"]` is an index into it.

        They are the pool's members in order, with each mixture replaced by its own members.
        """
        return self._seated.names("opponent", 0)

    @property
    def partner_names(self) -> tuple[str, ...]:
        """The same for `info["partner"]`. With two seats there are none, and that info is -1."""
        return self._seated.names("partner", 0)

    def has_wrapper_attr(self, name: str) -> bool:
        """Whether the attribute exists. Those that can be set exist before the first reset."""
        return name in SETTABLE or super().has_wrapper_attr(name)

    def set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> bool:
        """Set `opponent`, `partner`, `seat`, `render_mode` or an attribute of your own."""
        refuse_idle_attribute(self, name)
        return super().set_wrapper_attr(name, value, force=force or name in SETTABLE)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, Info]:
        """Start an episode as `scopa_env.env` does. The others play up to the learner's turn."""
        starts = Starts.read(self._options, 1, reset_options(options, *ONE_GAME))
        seed = check_seed(seed)
        self._seated.check_seats(starts)
        super().reset(seed=seed)
        self._seated.reset(seed, self.np_random, starts)
        return self._report()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        """Touch a card, and let the others play. The reward covers their moves too."""
        if not is_integer(action):
            raise not_an_action(action)
        if self._seated.games["over"][0]:
            raise episode_over()
        [reward] = self._seated.step(as_cards(action)).tolist()
        observation, info = self._report()
        return observation, reward, bool(self._seated.games["over"][0]), False, info

    def _report(self) -> tuple[Any, Info]:
        rows, masks = self._seated.observe()
        row, mask = rows[0], masks[0]
        self._legal = mask != 0
        if self.render_mode == "human":
            self.render()
        info = dict(zip(LEARNER_KEYS, self._seated.info_rows()[0].tolist(), strict=True))
        return row if self._flat else {"observation": row, "action_mask": mask}, info

    def action_masks(self) -> Bools:
        """The cards that the learner may touch now."""
        self._seated.require_reset()
        return self._legal.copy()

    def view(self) -> View:
        """What the learner knows, as a `Player` takes it."""
        return self._seated.view(0)

    def suit_orders(self) -> Ints:
        """`[seats, 4]`: what each seat calls each suit in this episode. Not for a player's eyes."""
        return np.asarray(self._seated.suit_orders()[0])

    def position(self) -> Position:
        """The whole position, hidden cards included. Not for a player's eyes."""
        return self._seated.position(0)

    def state(self) -> Floats:
        """The whole position as a vector, from the learner's seat, for a centralised critic."""
        return self._seated.states().reshape(-1)

    def render(self) -> Any:
        """Text or a picture of the game, as `render_mode` asks. "human" draws in a window."""
        return self._screen.show(self.position(), self.seat, self.render_mode, self.metadata)

    def close(self) -> None:
        """Close the window, and the players that were loaded by name."""
        self._screen.close()
        self._seated.close()


def register() -> None:
    """Add the games to Gymnasium's registry. They check their input, and need no wrappers."""
    for game in ALL_GAMES:
        gymnasium.register(
            f"scopa_env/{game.title().replace('_', '')}-v{VERSION}",
            entry_point="scopa_env:SingleEnv",
            vector_entry_point="scopa_env:VectorEnv",
            order_enforce=False,
            disable_env_checker=True,
            kwargs={"game": game, "version": VERSION},
        )
