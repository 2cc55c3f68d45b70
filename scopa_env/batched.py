"""Many games at once, in arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from scopa_env import text
from scopa_env.cards import parse_deck
from scopa_env.engine import kernels
from scopa_env.engine.bits import CARDS, Flags, Floats, Ints
from scopa_env.engine.observation import OBSERVATION, STATE
from scopa_env.engine.state import CATEGORIES, Games
from scopa_env.errors import InputError, is_integer, whole_number
from scopa_env.moves import Moves
from scopa_env.options import (
    VERSION,
    check_options,
    describe_illegal,
    not_reset,
    start_episodes,
    warn_of_stand_in,
)
from scopa_env.rules import RulesLike
from scopa_env.seeds import to_key
from scopa_env.threads import cores, in_parallel
from scopa_env.view import Position, Views, known_to

MAX_GAMES = 2**20
MAX_THREADS = 1024


@dataclass(frozen=True, eq=False, slots=True)
class Step:
    """Where `done`, `rewards` and `points` are of the game that ended; the rest, of the next."""

    observation: Floats  # [games, OBSERVATION.size], of the seat to move
    action_mask: Flags  # [games, 40]
    seat: Ints  # [games]
    rewards: Floats  # [games, seats], by absolute seat
    done: kernels.Bools  # [games]
    points: kernels.Points  # [games, 2, len(CATEGORIES)]: the episode's so far, by side
    illegal: kernels.Bools  # [games]: a random action replaced the one given


class Batch:
    """Games that step together. One that ends starts its next episode at once."""

    def __init__(
        self,
        game: str = "scopa",
        size: int = 1024,
        *,
        seed: int | None = None,
        episode: str = "deal",
        reward: str = "points",
        illegal: str = "raise",
        render_mode: str | None = None,
        rules: RulesLike = None,
        version: int = VERSION,
        threads: int | None = 1,
        copy: bool = True,
        domain: str = "play",
    ) -> None:
        """`threads=None` uses every core. With `copy=False` each step reuses the same arrays."""
        self._options = check_options(
            game, rules, episode, reward, illegal, render_mode, version, domain
        )
        self.rules = self._options.rules
        self._games = self._options.new_games(whole_number("size", size, 1, MAX_GAMES))
        self._games["seed"] = to_key(seed)
        self._threads = whole_number(
            "threads", cores() if threads is None else threads, 1, MAX_THREADS
        )
        self._reused = None if copy else self._allocate()
        self._started = self._warned = False

    def __len__(self) -> int:
        return len(self._games)

    def _allocate(self) -> Step:
        size = len(self)
        return Step(
            np.empty((size, OBSERVATION.size), np.float32),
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

    def reset(self, seed: int | None = None, decks: Any = None) -> Step:
        """Start episode 0 of a seed, or without one each game's next episode.

        `decks` gives each game's first deck.
        """
        key = None if seed is None else to_key(seed)
        start_episodes(self._games, key, None if decks is None else self._check_decks(decks))
        self._started = True
        out = self._reused or self._allocate()
        for array in (out.seat, out.rewards, out.done, out.points, out.illegal):
            array.fill(0)
        kernels.observe_all(self._games, out.observation, out.action_mask)
        return out

    def _check_decks(self, decks: Any) -> Any:
        if not hasattr(decks, "__len__") or len(decks) != len(self):
            raise InputError(f"decks must hold one deck for each of the {len(self)} games.")
        if (
            isinstance(decks, np.ndarray)
            and decks.dtype.kind in "iu"
            and decks.shape[1:] == (CARDS,)
            and (np.sort(decks) == np.arange(CARDS)).all()
        ):
            return decks
        checked = []
        for index, deck in enumerate(decks):
            try:
                checked.append(parse_deck(deck))
            except InputError as error:
                raise InputError(f"Game {index}: {error}") from None
        return checked

    def _integers(self, values: Any, what: str) -> Ints:
        try:
            array = np.asarray(values)
        except ValueError:
            array = np.empty(0)
        if array.shape != (len(self),):
            raise InputError(
                f"Give one {what} for each of the {len(self)} games, "
                f"not an array of shape {array.shape}."
            )
        if array.dtype.kind not in "iu":
            for index, value in enumerate(values):
                if not is_integer(value) or abs(int(value)) >= 2**63:
                    raise InputError(
                        f"Game {index}: the {what} must be a small integer, not {value!r}. "
                        "No game was advanced."
                    )
        return np.require(array, np.int64, ["C", "W", "A"])

    def step(self, actions: Any) -> Step:
        """Touch one card in each game."""
        games = self._dealt
        cards = self._integers(actions, "action")
        index = -1 if self._warned else kernels.first_illegal_touch(games, cards)
        if index >= 0:
            reason = f"in game {index}, {describe_illegal(games[index:][:1], int(cards[index]))}"
            if self._options.illegal == "raise":
                raise InputError(f"Illegal action: {reason} No game was advanced.")
            warn_of_stand_in(reason)
            self._warned = True
        return self._advance(cards, whole_moves=False)

    def step_moves(self, choices: Any) -> Step:
        """Make one whole move in each game, given by its index among that game's legal moves."""
        games = self._dealt
        indices = self._integers(choices, "move index")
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
        if self._options.render_mode == "human":
            self.render()
        return out

    def moves(self) -> Moves:
        """Every game's legal moves, with their features, in fresh arrays."""
        return Moves.of(self._dealt, self._threads)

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

    def render(self, index: int = 0) -> str | None:
        """One game as text, which render_mode="human" prints."""
        picture = text.render(self.position(index))
        if self._options.render_mode == "human":
            print(picture, end="\n\n")
            return None
        return picture
