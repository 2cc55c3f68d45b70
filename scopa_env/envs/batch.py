"""Many games at once, in arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scopa_env.arrays import Bools, Flags, Floats, Ints, Points
from scopa_env.copies import NeverShared
from scopa_env.engine import kernels, learner_kernels
from scopa_env.engine.encoding.history import append_histories, observation_size
from scopa_env.engine.encoding.observation_v0 import STATE
from scopa_env.engine.encoding.versions import DEFAULT_FEATURES
from scopa_env.engine.rules.bits import CARDS
from scopa_env.engine.rules.record import CATEGORIES, Games
from scopa_env.envs.attributes import fixed_keywords
from scopa_env.envs.batch_input import MAX_GAMES
from scopa_env.envs.options import VERSION, check_options, not_reset, reset_options, screen_touches
from scopa_env.envs.screen import ALL_SEATS, Screen, render_metadata
from scopa_env.envs.starts import MANY_GAMES, Starts
from scopa_env.errors import InputError, whole_number
from scopa_env.game.actions import check_integers
from scopa_env.game.batches import Views
from scopa_env.game.move_list import Moves
from scopa_env.game.position import Position
from scopa_env.game.rules import GameLike, Rules, RulesLike
from scopa_env.game.snapshot import known_to
from scopa_env.seeds import to_key
from scopa_env.threads import cores, in_parallel

MAX_THREADS = 1024


@dataclass(frozen=True, eq=False, slots=True)
class Step:
    """Where `done`, `rewards` and `points` are of the game that ended; the rest, of the next."""

    observation: Floats  # [games, OBSERVATION.size], of the seat to move
    action_mask: Flags  # [games, 40]
    seat: Ints  # [games]
    rewards: Floats  # [games, seats], by absolute seat
    done: Bools  # [games]
    points: Points  # [games, 2, len(CATEGORIES)]: the episode's so far, by side
    illegal: Bools  # [games]: a random action replaced the one given


@fixed_keywords()
class Batch(NeverShared):
    """Games that step together. One that ends starts its next episode at once."""

    rules: Rules
    _seeded = True  # for a pickle that does not say

    def __init__(
        self,
        game: GameLike = "scopa",
        size: int = 1024,
        *,
        seed: int | None = None,
        episode: str = "deal",
        reward: str = "points",
        illegal: str = "raise",
        history: bool = False,
        render_mode: str | None = None,
        render_seat: int | str = ALL_SEATS,
        rules: RulesLike = None,
        version: int = VERSION,
        threads: int | None = 1,
        copy: bool = True,
        domain: str = "play",
    ) -> None:
        """`threads=None` uses every core. With `copy=False` each step reuses the same arrays."""
        self._options = check_options(
            game, rules, episode, reward, illegal, version, history, domain
        )
        vars(self).update(rules=self._options.rules)
        self._screen = Screen(render_mode, render_seat, self.rules)
        self._games = self._options.new_games(whole_number("size", size, 1, MAX_GAMES))
        # Without a seed the first reset draws one, so that copies deal different cards.
        self._seeded = seed is not None
        self._games["seed"] = to_key(seed) if self._seeded else 0
        self._threads = whole_number(
            "threads", cores() if threads is None else threads, 1, MAX_THREADS
        )
        self._reused = None if copy else self._allocate()
        self._started = self._warned = False

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._reused = self._reused and self._allocate()

    def __len__(self) -> int:
        return len(self._games)

    def _allocate(self) -> Step:
        size = len(self)
        return Step(
            np.empty((size, observation_size(self._options.history)), np.float32),
            np.empty((size, CARDS), np.int8),
            np.empty(size, np.int64),
            np.empty((size, self.rules.seats), np.float32),
            np.empty(size, np.bool_),
            np.empty((size, 2, len(CATEGORIES)), np.int32),
            np.empty(size, np.bool_),
        )

    @property
    def _dealt(self) -> Games:
        if not self._started:
            raise not_reset()
        return self._games

    def reset(
        self,
        seed: int | None = None,
        decks: Any = None,
        *,
        positions: Any = None,
        options: dict[str, Any] | None = None,
    ) -> Step:
        """Start episode 0 of a seed, or without one each game's next episode.

        `decks` gives each game's first deck, and `positions` a point for each to play on from.
        `options` may hold either, or one `deck` or `position` for all games.
        """
        given = reset_options(options, *MANY_GAMES)
        for name, value in (("decks", decks), ("positions", positions)):
            if value is not None and given[name] is not None:
                raise InputError(f"Give {name} as a keyword or as an option, not both.")
            given[name] = given[name] if value is None else value
        starts = Starts.read(self._options, len(self), given)
        key = None if seed is None and self._seeded else to_key(seed)
        starts.start(self._games, key)
        self._started = self._seeded = True
        out = self._reused or self._allocate()
        for array in (out.rewards, out.done, out.illegal):
            array.fill(0)
        out.seat[:], out.points[:] = self._games["seat"], self._games["points"]
        learner_kernels.observe_seats(self._games, out.seat, out.observation, out.action_mask)
        return self._finish(out)

    def _finish(self, out: Step) -> Step:
        if self._options.history:
            append_histories(self._games, out.seat, out.observation)
        if self._screen.mode == "human":
            self.render()
        return out

    def step(self, actions: Any) -> Step:
        """Touch one card in each game."""
        games = self._dealt
        cards = check_integers(actions, "action", len(self))
        self._warned = self._warned or screen_touches(self._options, games, cards)
        return self._advance(cards, whole_moves=False)

    def step_moves(self, choices: Any) -> Step:
        """Make one whole move in each game, given by its index among that game's legal moves."""
        games = self._dealt
        indices = check_integers(choices, "move index", len(self))
        moves = np.empty_like(indices)
        index = kernels.find_moves(games, indices, moves)
        if index >= 0:
            last = len(self.position(index).legal_moves) - 1
            raise InputError(
                f"Game {index} has no move {indices[index]}: its legal moves are 0 to {last}. "
                "No game was advanced."
            )
        return self._advance(moves, whole_moves=True)

    def _advance(self, actions: Ints, whole_moves: bool) -> Step:
        out = self._reused or self._allocate()

        def advance(part: slice) -> None:
            kernels.step_all(
                self._games[part],
                actions[part],
                whole_moves,
                out.observation[part],
                out.action_mask[part],
                out.seat[part],
                out.rewards[part],
                out.done[part],
                out.points[part],
                out.illegal[part],
            )

        in_parallel(advance, len(self), self._threads)
        return self._finish(out)

    def moves(self, *, features: int = DEFAULT_FEATURES) -> Moves:
        """Every game's legal moves, with their features, in fresh arrays."""
        return Moves.of(self._dealt, self._threads, features)

    def views(self) -> Views:
        """What the seat to move knows in each game, for a player's `choose_batch`."""
        return Views(known_to(self._dealt), self.rules)

    def position(self, index: int) -> Position:
        """One game's whole position, hidden cards included. Not for a player's eyes."""
        index = whole_number("index", index, 0, len(self) - 1)
        return Position(self._dealt[index : index + 1].copy(), self.rules)

    def state(self) -> Floats:
        """Every whole position as a vector, for a centralised critic."""
        games = self._dealt
        rows = np.empty((len(self), STATE.size), np.float32)
        in_parallel(
            lambda part: kernels.write_states(games[part], rows[part]), len(self), self._threads
        )
        return rows

    def render(self, index: int = 0) -> Any:
        """Show one game."""
        position, own = self.position(index), int(self._games["seat"][index])
        return self._screen.show(position, own, self._screen.mode, render_metadata())

    def close(self) -> None:
        self._screen.close()
