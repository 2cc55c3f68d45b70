"""The batched environment: many games in arrays, with every seat played by the caller."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from scopa_env.arrays import Bools, Flags, Floats, Ints, Observations, Points
from scopa_env.engine import kernels
from scopa_env.engine.encoding.history import append_histories
from scopa_env.engine.encoding.versions import DEFAULT_FEATURES
from scopa_env.engine.rules.bits import CARDS
from scopa_env.engine.rules.record import CATEGORIES, Games
from scopa_env.envs.base import (
    MAX_GAMES,
    VERSION,
    Environment,
    check_options,
    check_touches,
    fixed_keywords,
    not_reset,
    states_of,
)
from scopa_env.envs.screen import ALL_SEATS, Screen, render_metadata
from scopa_env.envs.starts import MANY_GAMES, Starts, reset_options
from scopa_env.errors import InputError, unknown, whole_number
from scopa_env.game.batches import Views
from scopa_env.game.move_list import Moves, check_integers, check_seats
from scopa_env.game.position import Position
from scopa_env.game.rewards import RewardLike, weighted_lead, weights_of
from scopa_env.game.rules import GameLike, Rules, RulesLike
from scopa_env.game.snapshot import as_columns, from_columns, known_to
from scopa_env.pickling import Data, Pickled
from scopa_env.seeds import to_key
from scopa_env.threads import cores, in_parts

MAX_THREADS = 1024


@dataclass(frozen=True, eq=False, slots=True)
class Step(Pickled):
    """What a batch gives after a reset or a step.

    A game that ends restarts at once. So where `done` is set, `rewards` and `points` are those of
    the episode that ended, and the other arrays are of the next.

    Attributes:
        observation: `[games, size]`, of the seat to move.
        action_mask: `[games, 40]`.
        seat: `[games]`, the seat to move.
        rewards: `[games, seats]`, by absolute seat.
        done: `[games]`, whether this step ended an episode.
        points: `[games, 2, len(CATEGORIES)]`, each side's so far in the episode.
        illegal: `[games]`, whether a random action replaced the one given.
    """

    public_name = "scopa_env.Step"

    observation: Observations
    action_mask: Flags
    seat: Ints
    rewards: Floats
    done: Bools
    points: Points
    illegal: Bools


Outputs = Step | Mapping[str, Any] | None
_Form = tuple[tuple[int, ...], DTypeLike]


def _by_name(out: object) -> dict[str, Any]:
    if isinstance(out, Step):
        return {field.name: getattr(out, field.name) for field in fields(out)}
    if not isinstance(out, Mapping):
        raise InputError(
            f"out must be a Step or a dict such as {{'observation': array}}, not a "
            f"{type(out).__name__}."
        )
    return dict(out)


def _writable(name: str, given: Any, form: _Form) -> NDArray[Any]:
    """A caller's array or tensor as an array in the same memory. The kernels check nothing."""
    shape, dtype = form[0], np.dtype(form[1])
    try:
        array = given.numpy() if hasattr(given, "numpy") else given
    except (TypeError, RuntimeError):
        raise InputError(
            f"out[{name!r}] must be a tensor of {dtype} on the CPU, with no gradient. "
            "For a GPU, give a pinned tensor, and copy from it."
        ) from None
    if not isinstance(array, np.ndarray):
        raise InputError(
            f"out[{name!r}] must be an array or a tensor, not a {type(given).__name__}."
        )
    if name == "action_mask" and array.dtype in (np.bool_, np.uint8):
        array = array.view(dtype)
    if (array.shape, array.dtype) != (shape, dtype):
        raise InputError(
            f"out[{name!r}] must have the shape {shape} and the type {dtype}, "
            f"not {array.shape} and {array.dtype}."
        )
    if not array.flags.carray:
        raise InputError(
            f"out[{name!r}] must be writable, aligned and contiguous. "
            "In a buffer of many steps, put the step first: buffer[t]."
        )
    return np.asarray(array)


def _arrays(forms: Mapping[str, _Form], given: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
    """An array of each form: the one that is given, once it is checked, or else a new one."""
    for name in given.keys() - forms.keys():
        raise unknown("array in out", name, forms)
    arrays = {name: _writable(name, array, forms[name]) for name, array in given.items()}
    for first, second in combinations(arrays, 2):
        if np.may_share_memory(arrays[first], arrays[second]):
            raise InputError(
                f"out[{first!r}] and out[{second!r}] overlap. Give each its own array."
            )
    return {name: arrays[name] if name in arrays else np.empty(*forms[name]) for name in forms}


@fixed_keywords()
class Batch(Environment):
    """Games that step together. It is called `scopa_env.batch`.

    A game that ends starts its next episode at once. To branch or search, see `Positions`. Beside
    the keywords of `scopa_env.env`, it takes these.

    Args:
        size: The number of games, up to 2**20.
        seed: The seed of a first reset that is given none.
        threads: How many threads step the games. None uses every core.
        copy: With False, each step writes into the same arrays.
        domain: "play", "training", "selection" or "evaluation". No two share a deck.

    Attributes:
        rules: The game and its house rules.

    Raises:
        InputError: If a keyword has a value that it cannot have.
    """

    public_name = "scopa_env.batch"
    _REBUILT = ("_games", "_allowed", "_threads", "_reused", "_seeded", "_started", "_warned")
    rules: Rules

    def __init__(
        self,
        game: GameLike = "scopa",
        size: int = 1024,
        *,
        seed: int | None = None,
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
        threads: int | None = 1,
        copy: bool = True,
        domain: str = "play",
    ) -> None:
        self._options = check_options(
            game, rules, episode, reward, illegal, version, observation, history, other_play, domain
        )
        vars(self).update(rules=self._options.rules)
        self._screen = Screen(render_mode, render_seat, self.rules)
        self._games = self._options.new_games(whole_number("size", size, 1, MAX_GAMES))
        # Each game's touchable cards, so that checking an action need not read its record.
        self._allowed = np.zeros(len(self), np.int64)
        # Without a seed the first reset draws one, so that copies deal different cards.
        self._seeded = seed is not None
        self._games["seed"] = to_key(seed) if self._seeded else 0
        self._threads = whole_number(
            "threads", cores() if threads is None else threads, 1, MAX_THREADS
        )
        self._reused = None if copy else Step(**_arrays(self._forms(), {}))
        self._started = self._warned = False

    def _keywords(self) -> Data:
        own = {"size": len(self), "threads": self._threads, "copy": self._reused is None}
        return super()._keywords() | own | {"domain": self._options.domain}

    def _state(self) -> Data:
        flags = {"seeded": self._seeded, "started": self._started, "warned": self._warned}
        return {"games": as_columns(self._games)} | flags

    def _load_state(self, state: Data) -> None:
        self._games = from_columns(state["games"], self.rules)
        kernels.list_touchable(self._games, self._allowed)
        self._seeded, self._started = state["seeded"], state["started"]
        self._warned = state["warned"]

    def __len__(self) -> int:
        return len(self._games)

    def _forms(self) -> dict[str, _Form]:
        """The shape and the type of each of a `Step`'s arrays."""
        size, observer = len(self), self._options.observer
        return {
            "observation": ((size, observer.size), observer.dtype),
            "action_mask": ((size, CARDS), np.int8),
            "seat": ((size,), np.int64),
            "rewards": ((size, self.rules.seats), np.float32),
            "done": ((size,), np.bool_),
            "points": ((size, 2, len(CATEGORIES)), np.int32),
            "illegal": ((size,), np.bool_),
        }

    def _outputs(self, out: Outputs) -> Step:
        """Where a step is written: in the caller's arrays, and else in new or reused ones."""
        if out is None:
            return self._reused or Step(**_arrays(self._forms(), {}))
        kept = _by_name(self._reused) if self._reused else {}
        return Step(**_arrays(self._forms(), kept | _by_name(out)))

    @property
    def _dealt(self) -> Games:
        if not self._started:
            raise not_reset()
        return self._games

    def reset(
        self,
        seed: int | None = None,
        decks: ArrayLike | Sequence[str] | None = None,
        *,
        positions: Sequence[Position | str | None] | None = None,
        options: dict[str, Any] | None = None,
        out: Outputs = None,
    ) -> Step:
        """Start episode 0 of a seed, or without one each game's next episode.

        Args:
            seed: From 0 to 2**64 - 1.
            decks: Each game's first deck.
            positions: For each game a `Position` to play on from, or None.
            options: May hold `decks` or `positions`, or one `deck` or `position` for all games.
            out: As for `step`.
        """
        step = self._outputs(out)
        given = reset_options(options, *MANY_GAMES)
        for name, value in (("decks", decks), ("positions", positions)):
            if value is not None and given[name] is not None:
                raise InputError(f"Give {name} as a keyword or as an option, not both.")
            given[name] = given[name] if value is None else value
        starts = Starts.read(self._options, len(self), given)
        key = None if seed is None and self._seeded else to_key(seed)
        starts.start(self._games, key)
        kernels.list_touchable(self._games, self._allowed)
        self._started = self._seeded = True
        for array in (step.rewards, step.done, step.illegal):
            array.fill(0)
        step.seat[:], step.points[:] = self._games["seat"], self._games["points"]
        self._observe(step.seat, step.observation, step.action_mask)
        return self._shown(step)

    def _observe(self, seats: Ints, rows: Observations, masks: Flags) -> None:
        seen = self._options.seen(self._games, seats)
        in_parts(self._options.observer.write, (seen, seats, rows, masks), self._threads)

    def _shown(self, out: Step) -> Step:
        if self._screen.mode == "human":
            self.render()
        return out

    def step(self, actions: ArrayLike, *, out: Outputs = None) -> Step:
        """Touch one card in each game.

        Args:
            actions: `[games]`, the cards' ids.
            out: Arrays to write into: a `Step`, or some of its arrays by name. Each is a contiguous
                NumPy array or CPU tensor of that shape and type. The mask may also be boolean.

        Raises:
            InputError: If an action is illegal under `illegal="raise"`, or an array does not fit.
                No game is advanced.
        """
        games, step = self._dealt, self._outputs(out)
        cards = check_integers(actions, "action", len(self))
        other_play = self._options.other_play
        if other_play is not None or not kernels.all_allowed(self._allowed, cards):
            self._warned = self._warned or check_touches(self._options, games, cards)
        if other_play is None:
            return self._advance(cards, step, whole_moves=False)
        cards, illegal = other_play.true_touches(games, cards)
        self._advance(cards, step, whole_moves=False)
        step.illegal[:] = illegal
        return step

    def step_moves(self, choices: ArrayLike, *, out: Outputs = None) -> Step:
        """Make one whole move in each game, given by its index among that game's legal moves.

        Args:
            choices: `[games]`, the moves' indices.
            out: As for `step`.

        Raises:
            InputError: If a game has no move of that index. No game is advanced.
        """
        games, step = self._dealt, self._outputs(out)
        indices = check_integers(choices, "move index", len(self))
        moves = np.empty_like(indices)
        other_play = self._options.other_play
        true = indices if other_play is None else other_play.true_choices(games, indices)
        index = kernels.find_moves(games, true, moves)
        if index >= 0:
            last = len(self.position(index).legal_moves) - 1
            raise InputError(
                f"Game {index} has no move {indices[index]}: its legal moves are 0 to {last}. "
                "No game was advanced."
            )
        return self._advance(moves, step, whole_moves=True)

    def _advance(self, actions: Ints, out: Step, whole_moves: bool) -> Step:
        weights = weights_of(self._options.reward)
        before = self._games["points"].copy() if weights else None
        inputs = self._games, self._allowed, actions
        outputs = out.observation, out.action_mask, out.seat, out.rewards, out.done, out.points
        step_all = partial(kernels.step_all, whole_moves)
        in_parts(step_all, (*inputs, *outputs, out.illegal), self._threads)
        if weights and before is not None:
            lead = weighted_lead(out.points - before, weights)[:, None]
            out.rewards[:, 0::2], out.rewards[:, 1::2] = lead, 0 - lead
        if self._options.other_play is not None:
            self._observe(out.seat, out.observation, out.action_mask)
        elif self._options.observer.history:
            append_histories(self._games, out.seat, out.observation)
        return self._shown(out)

    def observe(
        self, seat: ArrayLike, *, out: Mapping[str, Any] | None = None
    ) -> dict[str, NDArray[Any]]:
        """The "observation" and the "action_mask" of any seat, in fresh arrays or in `out`.

        Args:
            seat: A seat, or one for each game. The mask is empty where it is not to move.
            out: As for `step`, with these two names.

        Raises:
            InputError: If there is no such seat, or an array does not fit.
        """
        seats = check_seats(seat, len(self._dealt), self.rules.seats)
        every = self._forms()
        forms = {name: every[name] for name in ("observation", "action_mask")}
        arrays = _arrays(forms, {} if out is None else _by_name(out))
        self._observe(seats, *arrays.values())
        return arrays

    def moves(self, *, features: int = DEFAULT_FEATURES) -> Moves:
        """Every game's legal moves, with their features, in fresh arrays."""
        return Moves.of(self._options.seen(self._dealt), self._threads, features)

    def views(self) -> Views:
        """What the seat to move knows in each game, for a player's `choose_batch`."""
        return Views(known_to(self._options.seen(self._dealt)), self.rules)

    def suit_orders(self) -> Ints:
        """`[games, seats, 4]`: what each seat calls each suit. Not for a player's eyes."""
        return self._options.suit_orders(self._dealt)

    def position(self, index: int) -> Position:
        """One game's whole position, hidden cards included. Not for a player's eyes."""
        index = whole_number("index", index, 0, len(self) - 1)
        return Position(self._dealt[index : index + 1].copy(), self.rules)

    def state(self) -> Floats:
        """Every whole position as a vector, for a centralised critic."""
        return states_of(self._dealt, self._games["seat"], self._threads)

    def render(self, index: int = 0) -> Any:
        """Show one game."""
        position, own = self.position(index), int(self._games["seat"][index])
        return self._screen.show(position, own, self._screen.mode, render_metadata())

    def close(self) -> None:
        """Close the window, if one was opened."""
        self._screen.close()
