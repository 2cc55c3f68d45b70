"""Many games at once: `Positions` with every card known, and `Views` of what one seat knows.

The trainer, the search and the evaluations are written with these two classes.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scopa_env.arrays import Bools, Floats, Ints
from scopa_env.engine import batch_kernels, kernels
from scopa_env.engine.encoding.cards import CARD_FACTS, write_card_facts
from scopa_env.engine.encoding.versions import DEFAULT_FEATURES
from scopa_env.engine.rules.bits import ALL, CARDS, SUITS
from scopa_env.engine.rules.randomness import DECK_DOMAINS
from scopa_env.engine.rules.record import GAME, Games
from scopa_env.errors import InputError, is_integer, one_of, whole_number
from scopa_env.game.actions import check_integers
from scopa_env.game.move_list import Moves, list_moves
from scopa_env.game.position import Position, View, require_turn
from scopa_env.game.rules import GameLike, Rules, new_games, resolve_rules
from scopa_env.game.snapshot import EPISODES, as_columns, from_columns, observe
from scopa_env.pickling import Data, Pickled
from scopa_env.seeds import to_key

# A game takes about 600 bytes.
MOST_GAMES = 2**24
Rows = slice | Sequence[int] | Sequence[bool] | NDArray[Any]
Seed = int | np.random.Generator | None


def _copy(games: Games) -> Games:
    """NumPy copies records field by field, and bytes all at once."""
    return games.view(np.uint8).copy().view(GAME)


def _key(seed: Seed) -> int:
    return to_key(int(seed.integers(2**63)) if isinstance(seed, np.random.Generator) else seed)


class MoveList:
    """The legal moves of a batch in one flat list, without the cost of their features.

    Attributes:
        offsets: `[games + 1]`. Game `i` has the moves from `offsets[i]` up to `offsets[i + 1]`.
        codes: `[moves]`. Each move as one integer, which is its `Move.code`.
    """

    # A code has at most so many bits: the card's id, above a bit for each card that it takes.
    CODE_BITS = CARDS + CARDS.bit_length()

    def __init__(self, offsets: Ints, codes: Ints) -> None:
        self.offsets, self.codes = offsets, codes

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def counts(self) -> Ints:
        """`[games]`: how many moves each game has."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def owner(self) -> Ints:
        """`[moves]`: the game that each move belongs to."""
        return np.arange(len(self.offsets) - 1).repeat(self.counts)

    @property
    def card(self) -> Ints:
        """`[moves]`: the card played."""
        return self.codes >> CARDS

    @property
    def taken(self) -> Ints:
        """`[moves]`, in which bit n is set if card n is taken."""
        return self.codes & ALL


class GameBatch(Pickled):
    """What `Positions` and `Views` share. Pairs are by side: even seats are side 0.

    Attributes:
        rules: The rules of all the games.
        raw: The engine's records, for compiled kernels. Their layout may change between releases.
    """

    def __init__(self, games: Games, rules: Rules) -> None:
        self.raw, self.rules = games, rules

    def to_data(self) -> Data:
        return {"rules": self.rules, "games": as_columns(self.raw)}

    @classmethod
    def from_data(cls, data: Data, version: int) -> Self:
        return cls(**data | {"games": from_columns(data["games"], data["rules"])})

    def __len__(self) -> int:
        return len(self.raw)

    def __repr__(self) -> str:
        return f"<{len(self):,} {type(self).__name__} of {self.rules}>"

    def _take(self, rows: Ints) -> Self:
        return type(self)(self.raw.take(rows), self.rules)

    def _rows(self, index: Any) -> Ints:
        """A slice, a mask or indices, as indices."""
        if isinstance(index, slice):
            return np.arange(*index.indices(len(self)))
        rows = np.asarray(index)
        if rows.ndim == 1 and rows.dtype == bool:
            if len(rows) != len(self):
                raise _BadIndex(f"The mask has {len(rows)} entries, for {len(self)} games.")
            return rows.nonzero()[0]
        if rows.ndim != 1 or (len(rows) and rows.dtype.kind not in "iu"):
            raise _BadIndex(
                f"Select games by an integer, a slice, a mask or integers, not {index!r:.80}."
            )
        return rows.astype(np.int64, copy=False)

    def _select(self, index: Any) -> Self:
        rows = self._rows([index] if is_integer(index) else index)
        try:
            return self._take(rows)
        except IndexError:
            wrong = rows[(rows >= len(self)) | (rows < -len(self))][0]
            raise _BadIndex(f"There is no game {wrong} in a batch of {len(self)}.") from None

    def copy(self) -> Self:
        """A batch that shares nothing with this one."""
        return self._take(np.arange(len(self)))

    def repeat(self, times: int) -> Self:
        """A batch with each game so many times in a row."""
        times = whole_number("times", times, 0, MOST_GAMES // max(len(self), 1))
        return self._take(np.arange(len(self)).repeat(times))

    @property
    def plays(self) -> Ints:
        """`[games]`: how many cards of the deal have been played."""
        return np.array(self.raw["plays"])

    @property
    def to_move(self) -> Ints:
        """`[games]`: the seat whose turn it is, or -1 after a deal's last card."""
        return np.where(self.raw["plays"] == self.rules.deal_length, -1, self.raw["seat"])

    @property
    def leader(self) -> Ints:
        """`[games]`: the seat that played first in this deal."""
        return np.array(self.raw["leader"])

    @property
    def last_taker(self) -> Ints:
        """`[games]`: the seat that captured last in this deal, or -1."""
        return np.array(self.raw["last_taker"])

    @property
    def table(self) -> Ints:
        """`[games]`, in which bit n is set if card n lies on the table."""
        return np.array(self.raw["table"])

    @property
    def piles(self) -> Ints:
        """`[games, 2]`, in which bit n is set if the side has taken card n."""
        return np.array(self.raw["piles"])

    @property
    def scope(self) -> Ints:
        """`[games, 2]`: each side's scope in this deal."""
        return np.array(self.raw["scope"])

    @property
    def score(self) -> Ints:
        """`[games, 2]`: each side's points from the episode's finished deals."""
        return np.array(self.raw["score"])

    @property
    def points(self) -> Ints:
        """`[games, 2, len(CATEGORIES)]`: the score by category, with a running deal's scope."""
        return np.array(self.raw["points"], np.int64)

    @property
    def margin(self) -> Ints:
        """`[games]`: side 0's points less side 1's in this deal, if it ended now."""
        return kernels.margins(self.raw)

    @property
    def history_codes(self) -> Ints:
        """`[games, rules.deal_length]`: each play's `Move.code`. Only those made so far count."""
        return np.array(self.raw["history"][:, : self.rules.deal_length])

    @property
    def done(self) -> Bools:
        """`[games]`: whether the episode is over."""
        return np.array(self.raw["over"])

    @cached_property
    def move_list(self) -> MoveList:
        """The legal moves, in the order of `moves()`. It is quicker, as it has no features."""
        return MoveList(*list_moves(self.raw))

    @property
    def move_counts(self) -> Ints:
        """`[games]`: how many legal moves each game has. A finished one has 0."""
        return self.move_list.counts

    def moves(self, *, features: int = DEFAULT_FEATURES) -> Moves:
        """The legal moves with their features, as the seat to move sees them.

        Args:
            features: The feature version.
        """
        return Moves.of(self.raw, features=features)

    def permute_suits(self, order: ArrayLike) -> Self:
        """The same games with the three plain suits renamed. The coins score, so they stay.

        The moves of a game are the same afterwards, but they may come in another order.

        Args:
            order: What the suits 1, 2 and 3 become, such as `[2, 3, 1]`. A 0 for the coins may
                come first. With the shape `[games, 3]` or `[games, 4]`, each game has its own.

        Raises:
            InputError: If an order is no permutation, or would change the game's pack.
        """
        orders = np.asarray(order)
        if orders.dtype.kind in "iu" and orders.shape[-1:] == (SUITS - 1,):
            orders = np.insert(orders, 0, 0, axis=-1)
        if (
            orders.dtype.kind not in "iu"
            or orders.shape not in ((SUITS,), (len(self), SUITS))
            or (np.sort(orders) != np.arange(SUITS)).any()
            or orders[..., 0].any()
        ):
            raise InputError(
                f"{order!r:.80} is no order of the plain suits. Give 1, 2 and 3 in some order, "
                f"once or for each of the {len(self)} games. Suit 0, the coins, cannot move."
            )
        result = self.copy()
        each = np.broadcast_to(orders, (len(self), SUITS))
        batch_kernels.permute_suits(result.raw, np.array(each, np.int64, order="C"))
        if (result.raw["pack"] != self.raw["pack"]).any():
            raise InputError(
                f"{self.rules} does not have the same ranks in the suits that this order swaps. "
                "Swap only suits that are alike in its pack."
            )
        return result

    def with_hands(self, hands: ArrayLike, seed: Seed = None) -> "Positions":
        """The games with these hands. The other cards that are not face up make the pack.

        Args:
            hands: `[games, seats]`, in which bit n is set if the seat holds card n.
            seed: Shuffles the packs.

        Raises:
            InputError: If a hand has the wrong size, or holds a card that is elsewhere.
        """
        given, rules, games = np.asarray(hands), self.rules, _copy(self.raw)
        if given.shape != (len(self), rules.seats) or given.dtype.kind not in "iu":
            raise InputError(f"Give the hands as integers of the shape {len(self), rules.seats}.")
        games["hands"][:, : rules.seats] = given
        if (wrong := batch_kernels.first_with_wrong_hands(games)) >= 0:
            raise InputError(
                f"Game {wrong}: these hands do not fit. Give each seat as many cards as it holds, "
                "of those that are not face up, and each card once."
            )
        kernels.shuffle_packs(games, _key(seed))
        return Positions(games, rules)


class _BadIndex(InputError, IndexError):
    """It is both, so that a batch is a sequence like any other."""


def _rules_of(items: Sequence[Any], kind: type, hint: str) -> Rules:
    """The rules that all of a list share."""
    name = kind.__name__
    if not items:
        raise InputError(f"There is no {name.lower()} in this list. Give at least one.")
    for index, item in enumerate(items):
        if not isinstance(item, kind):
            raise InputError(f"Item {index} is a {type(item).__name__}, not a {name}. {hint}")
        if items[index].rules != items[0].rules:
            raise InputError(
                f"{name} {index} is of {items[index].rules}, but {name.lower()} 0 is of "
                f"{items[0].rules}. Make a batch for each set of rules."
            )
    rules: Rules = items[0].rules
    return rules


def _joined(items: Sequence[Any]) -> Games:
    return np.concatenate([item.raw.view(np.uint8) for item in items]).view(GAME)


class Positions(GameBatch, Sequence[Position]):
    """A batch of game states with every card known. Make one with `deal` or `of`.

    `games[3]` is a `Position`. A slice, a mask or an array of indices gives a new batch. Only the
    methods whose names end in `_in_place` change a batch, and no game restarts by itself.
    """

    public_name = "scopa_env.Positions"

    def __init__(self, games: Games, rules: Rules, rewards: Ints | None = None) -> None:
        super().__init__(games, rules)
        self._rewards = rewards  # of side 0

    def to_data(self) -> Data:
        rewards = None if self._rewards is None else self._rewards.copy()
        return super().to_data() | {"rewards": rewards}

    @classmethod
    def deal(
        cls,
        rules: GameLike,
        size: int,
        seed: Seed = None,
        *,
        episode: str = "deal",
        reward: str = "points",
        domain: str = "play",
        first: int = 0,
    ) -> Self:
        """New games. They have the decks of `scopa_env.batch` after a reset with the same seed.

        Args:
            rules: `Rules`, or the name of a game.
            size: The number of games, up to 2**24.
            seed: Chooses the decks. None draws one from the operating system.
            episode: "deal", or "match" to play on to the rules' target.
            reward: "points" pays them as they are scored, and "win" pays 1, 0 or -1 at the end.
            domain: "play", "training", "selection" or "evaluation". No two share a deck.
            first: The number of the first game, so that a large batch can be dealt in parts.

        Raises:
            InputError: If an argument has a value that it cannot have.
        """
        rules, size = resolve_rules(rules), whole_number("size", size, 0, MOST_GAMES)
        games = new_games(rules, size, match=one_of("episode", episode, EPISODES) == "match")
        games["reward_wins"] = one_of("reward", reward, ("points", "win")) == "win"
        games["domain"] = DECK_DOMAINS.index(one_of("domain", domain, DECK_DOMAINS))
        games["seed"] = _key(seed)
        games["stream"] = whole_number("first", first, 0, 2**62) + np.arange(size)
        kernels.start_next_episodes(games)
        return cls(games, rules)

    @classmethod
    def of(cls, positions: "Position | Iterable[Position]") -> Self:
        """A batch of these positions.

        Raises:
            InputError: If there are none, or their rules differ.
        """
        given = list(positions) if isinstance(positions, Iterable) else [positions]
        rules = _rules_of(given, Position, "A view gives one with sample(seed).")
        games = _joined(given)
        # Positions that were typed in have no seed. Each gets later decks of its own.
        games["stream"] = np.where(games["seed"] == 0, np.arange(len(games)), games["stream"])
        return cls(games, rules)

    @classmethod
    def join(cls, batches: Iterable["Positions"]) -> Self:
        """Several batches as one, in order.

        Raises:
            InputError: If there are none, or their rules differ.
        """
        given = list(batches)
        rules = _rules_of(given, Positions, "For single positions, use Positions.of.")
        if all(batch._rewards is None for batch in given):
            return cls(_joined(given), rules)
        rewards = np.concatenate([batch.rewards[:, 0] for batch in given]).astype(np.int64)
        return cls(_joined(given), rules, rewards)

    def _take(self, rows: Ints) -> Self:
        rewards = None if self._rewards is None else self._rewards[rows]
        return type(self)(self.raw.take(rows), self.rules, rewards)

    @overload
    def __getitem__(self, index: int) -> Position: ...
    @overload
    def __getitem__(self, index: Rows) -> Self: ...
    def __getitem__(self, index: Any) -> Position | Self:
        games = self._select(index)
        return Position(games.raw, self.rules) if is_integer(index) else games

    def __iter__(self) -> Iterator[Position]:
        return (self[index] for index in range(len(self)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Positions) and tuple(self) == tuple(other)

    @property
    def hands(self) -> Ints:
        """`[games, seats]`, in which bit n is set if the seat holds card n."""
        return np.array(self.raw["hands"][:, : self.rules.seats])

    @property
    def decks(self) -> Ints:
        """`[games, len(rules.pack)]`: this deal's cards, in the order of dealing."""
        return np.array(self.raw["deck"][:, : len(self.rules.pack)], np.int64)

    @property
    def deal_number(self) -> Ints:
        """`[games]`: which deal of its episode each game is in, from 0."""
        return np.array(self.raw["deal"])

    def _by_seat(self, of_side_0: Ints) -> Floats:
        signs = np.array([1, -1] * (self.rules.seats // 2))
        return np.asarray(of_side_0[:, None] * signs, np.float32)

    @property
    def rewards(self) -> Floats:
        """`[games, seats]`: what the latest `play` paid each seat. Zeros before the first."""
        return self._by_seat(np.zeros(len(self), int) if self._rewards is None else self._rewards)

    @property
    def returns(self) -> Floats:
        """`[games, seats]`: the sum of each seat's rewards since the episode began."""
        return self._by_seat(batch_kernels.total_rewards(self.raw))

    def views(self, seat: ArrayLike | None = None) -> "Views":
        """What one seat knows of each game.

        Args:
            seat: A seat, or one for each game. By default, the seat to move.

        Raises:
            InputError: If there is no such seat.
        """
        if seat is None:
            seats = np.array(self.raw["seat"])
        else:
            seats = check_integers(
                np.broadcast_to(seat, len(self)) if is_integer(seat) else seat, "seat", len(self)
            ).copy()
            if len(wrong := np.flatnonzero((seats < 0) | (seats >= self.rules.seats))):
                whole_number(
                    f"Game {wrong[0]}: the seat", int(seats[wrong[0]]), 0, self.rules.seats - 1
                )
        known = np.empty(len(self), GAME)
        batch_kernels.copy_known(self.raw, seats, known)
        views = Views(known, self.rules, seats)
        if seat is None and "move_list" in vars(self):
            views.move_list = self.move_list
        return views

    def play(self, indices: ArrayLike) -> Self:
        """A new batch, after one move in each game.

        Args:
            indices: `[games]`, an index into each game's legal moves. A game that has no move,
                because its deal is over, ignores its index.

        Raises:
            InputError: If a game has no move of that index. The message names the game.
        """
        after = type(self)(_copy(self.raw), self.rules)
        after.play_in_place(indices)
        return after

    def play_in_place(self, indices: ArrayLike, where: Bools | None = None) -> None:
        """Like `play`, but it changes this batch, which saves a copy. An error changes nothing.

        Args:
            indices: As for `play`.
            where: `[games]`, a mask of the games that move. By default, all.
        """
        size = len(self)
        choices = check_integers(indices, "index", size)
        wanted = np.ones(size, bool) if where is None else np.array(where, bool)
        if wanted.shape != (size,):
            raise InputError(f"where needs an entry for each of the {size} games.")
        moves, rewards = np.empty((2, size), np.int64)
        if (wrong := batch_kernels.play_choices(self.raw, choices, wanted, moves, rewards)) >= 0:
            raise InputError(
                f"Game {wrong} has {self.move_counts[wrong]} legal moves, so it has none of index "
                f"{choices[wrong]}. No game was advanced."
            )
        self._has_changed(rewards)

    def play_forced_in_place(self) -> None:
        """Play each game on for as long as it has exactly one legal move."""
        batch_kernels.play_forced(self.raw, rewards := np.empty(len(self), np.int64))
        self._has_changed(rewards)

    def _has_changed(self, rewards: Ints) -> None:
        self._rewards = rewards
        vars(self).pop("move_list", None)

    def children(self, moves: Rows | None = None) -> Self:
        """A game for each legal move, after that move: the next level of a search tree.

        Args:
            moves: Indices into the flat `move_list`, or a mask over it. By default, all moves.

        Raises:
            InputError: If the list has no move of some index.
        """
        listed, wanted = self.move_list, slice(None) if moves is None else moves
        try:
            owners, codes = listed.owner[wanted], listed.codes[wanted]
        except IndexError as error:
            raise _BadIndex(
                f"These games have {len(listed)} legal moves in all: {error}."
            ) from None
        games, rewards = np.empty(len(codes), GAME), np.empty(len(codes), np.int64)
        owners, codes = np.ascontiguousarray(owners), np.ascontiguousarray(codes)
        batch_kernels.play_on_copies(self.raw, owners, codes, games, rewards)
        return type(self)(games, self.rules, rewards)

    def next_deal(self) -> Self:
        """A new batch, in which every match that is between two deals has begun the next."""
        games = _copy(self.raw)
        batch_kernels.deal_again(games)
        return type(self)(games, self.rules)

    def with_decks(self, decks: ArrayLike) -> Self:
        """A new batch, in which each game's current deal starts from another deck.

        Args:
            decks: `[games, len(rules.pack)]`, each with all the game's cards in dealing order.

        Raises:
            InputError: If a deck lacks a card, or a card has been played in some game's deal.
        """
        given, pack, games = np.asarray(decks), self.rules.pack, _copy(self.raw)
        if given.shape != (len(self), len(pack)) or given.dtype.kind not in "iu":
            raise InputError(f"Give the decks as integers of the shape {len(self), len(pack)}.")
        if len(wrong := np.flatnonzero((np.sort(given) != pack).any(axis=1) | (self.plays > 0))):
            raise InputError(
                f"Game {wrong[0]}: a deck must hold each of the {len(pack)} cards once, and can "
                "only be given before the deal's first play."
            )
        games["deck"][:, : len(pack)] = given
        kernels.deal_given_decks(games)
        return type(self)(games, self.rules)


class Views(GameBatch, Sequence[View]):
    """A batch of views, each of what one seat knows. It holds no hidden card and no seed.

    It is indexed like `Positions`. A view has no moves unless its seat is to move.
    """

    public_name = "scopa_env.Views"

    def __init__(self, _games: Games, rules: Rules, seats: Ints | None = None) -> None:
        super().__init__(_games, rules)
        self._seats = np.array(_games["seat"]) if seats is None else seats

    def to_data(self) -> Data:
        return super().to_data() | {"seats": self.seat}

    @classmethod
    def from_data(cls, data: Data, version: int) -> Self:
        rules = data["rules"]
        return cls(from_columns(data["games"], rules), rules, np.array(data["seats"]))

    @classmethod
    def of(cls, views: View | Iterable[View]) -> "Views":
        """A batch of these views, each of the seat to move.

        Raises:
            InputError: If there are none, their rules differ, or a seat is not to move.
        """
        if isinstance(views, Views):
            return views
        given = list(views) if isinstance(views, Iterable) else [views]
        rules = _rules_of(given, View, "A position gives one with view(seat).")
        for view in given:
            require_turn(view)
        return cls(_joined(given), rules)

    @classmethod
    def join(cls, batches: Iterable["Views"]) -> Self:
        """Several batches as one, in order.

        Raises:
            InputError: If there are none, or their rules differ.
        """
        given = list(batches)
        rules = _rules_of(given, Views, "For single views, use Views.of.")
        return cls(_joined(given), rules, np.concatenate([batch._seats for batch in given]))

    def _take(self, rows: Ints) -> Self:
        return type(self)(self.raw.take(rows), self.rules, self._seats[rows])

    @overload
    def __getitem__(self, index: int) -> View: ...
    @overload
    def __getitem__(self, index: Rows) -> Self: ...
    def __getitem__(self, index: Any) -> View | Self:
        views = self._select(index)
        return View(views.raw, self.rules, int(views._seats[0])) if is_integer(index) else views

    def __iter__(self) -> Iterator[View]:
        return (self[index] for index in range(len(self)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Views) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    @property
    def seat(self) -> Ints:
        """`[views]`: the seat whose view each is."""
        return self._seats.copy()

    def views(self) -> Self:
        """This batch itself, so that a function can take either kind."""
        return self

    def all_have_moves(self) -> bool:
        """Whether every view is of a seat that is to move."""
        return batch_kernels.first_without_move(self.raw) < 0

    def as_single_deals(self) -> Self:
        """The same views, as if each deal were played alone and not within a match."""
        views = self.copy()
        views.raw["match"], views.raw["score"] = False, 0
        return views

    def observation(self, *, history: bool = False) -> dict[str, Any]:
        """The environment's "observation" and "action_mask" of every view, stacked.

        Args:
            history: Whether to add the deal's plays, as the environments' option does.
        """
        rows, masks = observe(self.raw, self._seats, history)
        return {"observation": rows, "action_mask": masks}

    def card_facts(self) -> Floats:
        """`[views, 40, CARD_FACTS.size]`: where each card is, and who played it when."""
        rows = np.zeros((len(self), CARDS, CARD_FACTS.size), np.float32)
        write_card_facts(self.raw, self._seats, rows)
        return rows

    def sample(self, number: int, seed: Seed = None, belief: ArrayLike | None = None) -> Positions:
        """Determinizations, or worlds: whole positions that fit the views.

        Args:
            number: How many for each view. Those of view 0 come first, then those of view 1.
            seed: An integer or a NumPy generator. None draws one from the operating system.
            belief: `[views, 40, seats + 1]`, as `Player.belief` gives it, or one such table for
                all views. It weights each unseen card's place: a seat's hand, or last, the pack.
                A weight of 0 rules a place out. By default the cards are dealt uniformly.

        Returns:
            A batch of `number * len(views)` games.

        Raises:
            InputError: If the belief has the wrong shape, or leaves no way to fill the hands.
        """
        number = whole_number("number", number, 1, MOST_GAMES // max(len(self), 1))
        worlds, key = np.empty(number * len(self), GAME), _key(seed)
        if belief is None:
            batch_kernels.sample_uniformly(self.raw, self._seats, key, worlds)
        elif len(self):
            weights = self._checked_belief(belief)
            if (
                view := batch_kernels.sample_by_belief(self.raw, self._seats, weights, key, worlds)
            ) >= 0:
                raise InputError(
                    f"View {view}: the belief rules out every way to deal the unseen cards. "
                    "Give each of them a small weight in every place."
                )
        worlds["seed"], worlds["stream"] = key, np.arange(len(worlds))
        return Positions(worlds, self.rules)

    def _checked_belief(self, belief: ArrayLike) -> NDArray[np.float64]:
        shape = len(self), CARDS, self.rules.seats + 1
        try:
            weights = np.asarray(belief, np.float64)
        except (TypeError, ValueError):
            weights = np.empty(0)
        if weights.shape not in (shape, shape[1:]) or not ((weights >= 0) & (weights < 1e30)).all():
            raise InputError(
                f"A belief has the shape {shape} or {shape[1:]}, and finite weights of 0 or more. "
                f"This one has the shape {weights.shape}."
            )
        return np.array(np.broadcast_to(weights, shape), order="C")
