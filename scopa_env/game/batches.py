"""Many games at once: `Positions` with every card known, and `Views` of what one seat knows.

The trainer, the search and the evaluations are written with these two classes.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from scopa_env.arrays import Bools, Doubles, Floats, Ints, Points
from scopa_env.engine import batch_kernels, kernels
from scopa_env.engine.encoding.cards import CARD_FACTS, write_card_facts
from scopa_env.engine.rules.bits import CARDS
from scopa_env.engine.rules.randomness import DECK_DOMAINS
from scopa_env.engine.rules.record import GAME, NO_SIGNAL, NOBODY, Games
from scopa_env.errors import InputError, is_integer, one_of, whole_number
from scopa_env.game.game_batch import (
    MOST_GAMES,
    GameBatch,
    Rows,
    Seed,
    as_array,
    as_indices,
    checked_items,
    copy_records,
    join_records,
    key_of,
)
from scopa_env.game.move_list import MoveList, check_integers, check_seats
from scopa_env.game.observer import Observer
from scopa_env.game.position import Position, View, require_turn
from scopa_env.game.rewards import RewardLike, Weights, resolve_reward, weighted_lead, weights_of
from scopa_env.game.rules import GameLike, Rules, new_games, resolve_rules
from scopa_env.game.snapshot import EPISODES, from_columns, signals_of
from scopa_env.game.suit_orders import draw_orders
from scopa_env.pickling import Data

# The kernel adds up a belief's weights in 32 bits.
_MOST_WEIGHT = 1e30


class Positions(GameBatch, Sequence[Position]):
    """A batch of game states with every card known. Make one with `deal` or `of`.

    `games[3]` is a `Position`. A slice, a mask or an array of indices gives a new batch. Only the
    methods whose names end in `_in_place` change a batch, and no game restarts by itself.
    """

    public_name = "scopa_env.Positions"

    def __init__(
        self,
        games: Games,
        rules: Rules,
        rewards: Ints | Doubles | None = None,
        weights: Weights | None = None,
    ) -> None:
        super().__init__(games, rules)
        self._rewards = rewards  # of side 0
        self._weights = weights

    def to_data(self) -> Data:
        rewards = None if self._rewards is None else self._rewards.copy()
        weights = {"weights": self._weights} if self._weights else {}
        return super().to_data() | {"rewards": rewards} | weights

    def _like(self, games: Games, rewards: Ints | Doubles | None = None) -> Self:
        """A batch of other games, with this one's rules and reward."""
        return type(self)(games, self.rules, rewards, self._weights)

    @classmethod
    def deal(
        cls,
        rules: GameLike,
        size: int,
        seed: Seed = None,
        *,
        episode: str = "deal",
        reward: RewardLike = "points",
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
                Weights such as `{"scope": 2}` multiply the points of some categories.
            domain: "play", "training", "selection" or "evaluation". No two share a deck.
            first: The number of the first game, so that a large batch can be dealt in parts.

        Raises:
            InputError: If an argument has a value that it cannot have.
        """
        rules, size = resolve_rules(rules), whole_number("size", size, 0, MOST_GAMES)
        games = new_games(rules, size, match=one_of("episode", episode, EPISODES) == "match")
        batch = cls(games, rules)
        batch.set_reward_in_place(reward)
        games["domain"] = DECK_DOMAINS.index(one_of("domain", domain, DECK_DOMAINS))
        games["seed"] = key_of(seed)
        games["stream"] = whole_number("first", first, 0, 2**62) + np.arange(size)
        kernels.start_next_episodes(games)
        return batch

    @classmethod
    def of(
        cls, positions: "Position | Iterable[Position]", *, reward: RewardLike | None = None
    ) -> Self:
        """A batch of these positions. Any that has no signals gets some, by its place in the list.

        Args:
            positions: They must share their rules.
            reward: As for `deal`. A single position keeps "points" or "win", but no weights.

        Raises:
            InputError: If there are none, or their rules differ.
        """
        given, rules = checked_items(positions, Position, "A view gives one with sample(seed).")
        games = join_records(given)
        # Positions that were typed in have no seed or stream. Each gets later decks of its own.
        unseeded = np.flatnonzero((games["seed"] == 0) & (games["stream"] == 0))
        games["stream"][unseeded] = unseeded
        batch = cls(games, rules)
        # They have no signals either, so that all would meet the same member of a mixture.
        if (missing := games["signals"] == NO_SIGNAL).any():
            games["signals"][missing] = batch.with_new_signals(0).raw["signals"][missing]
        if reward is not None:
            batch.set_reward_in_place(reward)
        return batch

    @classmethod
    def join(cls, batches: Iterable["Positions"]) -> Self:
        """Several batches as one, in order.

        Raises:
            InputError: If there are none, or their rules or the weights of their rewards differ.
        """
        given, rules = checked_items(batches, Positions, "For single positions, use Positions.of.")
        weights = given[0]._weights
        for index, batch in enumerate(given):
            if batch._weights != weights:
                raise InputError(
                    f"Batch {index} has the reward {batch.reward!r}, but batch 0 has "
                    f"{given[0].reward!r}. Give them the same with set_reward_in_place."
                )
        if all(batch._rewards is None for batch in given):
            return cls(join_records(given), rules, None, weights)
        rewards = np.concatenate([batch._latest_rewards() for batch in given])
        return cls(join_records(given), rules, rewards, weights)

    def _take(self, rows: Ints) -> Self:
        rewards = None if self._rewards is None else self._rewards[rows]
        return self._like(self.raw.take(rows), rewards)

    @overload
    def __getitem__(self, index: int) -> Position: ...
    @overload
    def __getitem__(self, index: Rows) -> Self: ...
    def __getitem__(self, index: int | Rows) -> Position | Self:
        if not is_integer(index):
            return self._select(index)
        return Position(self.raw.take([self._row(index)]), self.rules)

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
        """`[games, len(rules.pack)]`: this deal's cards, in the order of dealing.

        After `sample`, `with_hands` or `Position.from_cards`, only the undealt part is meaningful.
        """
        return np.array(self.raw["deck"][:, : len(self.rules.pack)], np.int64)

    @property
    def deal_number(self) -> Ints:
        """`[games]`: which deal of its episode each game is in, from 0."""
        return np.array(self.raw["deal"])

    @property
    def reward(self) -> str | dict[str, float]:
        """What `rewards` and `returns` count: "points", "win", or the weights other than 1."""
        if self._weights:
            return dict(self._weights)
        return "win" if self.raw["reward_wins"].any() else "points"

    def set_reward_in_place(self, reward: RewardLike) -> None:
        """Choose what `returns` counts, and `rewards` from the next play on.

        Args:
            reward: As for `deal`.

        Raises:
            InputError: If it is no reward, or weights a category that the rules lack.
        """
        checked = resolve_reward(reward, self.rules)
        self.raw["reward_wins"], self._weights = checked == "win", weights_of(checked)

    def _by_seat(self, of_side_0: Ints | Doubles) -> Floats:
        signs = np.array([1, -1] * (self.rules.seats // 2))
        by_seat = np.asarray(of_side_0[:, None] * signs, np.float32)
        return by_seat + np.float32(0) if self._weights else by_seat  # Adding 0 mends -0.0.

    def _latest_rewards(self) -> Ints | Doubles:
        return np.zeros(len(self), np.int64) if self._rewards is None else self._rewards

    def _points_to_weigh(self, rows: Ints | slice = slice(None)) -> Points | None:
        """What `_paid` needs to know of the games before they are played."""
        return np.array(self.raw["points"][rows]) if self._weights else None

    def _paid(self, unweighted: Ints, before: Points | None, after: Games) -> Ints | Doubles:
        """Side 0's rewards: the engine's own, or else the weighted points that were scored."""
        if before is None or self._weights is None:
            return unweighted
        return weighted_lead(after["points"] - before, self._weights)

    @property
    def rewards(self) -> Floats:
        """`[games, seats]`: what the latest `play` paid each seat. Zeros before the first."""
        return self._by_seat(self._latest_rewards())

    @property
    def returns(self) -> Floats:
        """`[games, seats]`: the sum of each seat's rewards since the episode began."""
        totals = batch_kernels.total_rewards(self.raw)
        if not self._weights:
            return self._by_seat(totals)
        # A position that was typed in may have a score of no category, which weighs 1.
        points = self.raw["points"]
        return self._by_seat(
            totals - weighted_lead(points, {}) + weighted_lead(points, self._weights)
        )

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
            seats = check_seats(seat, len(self), self.rules.seats)
        known = np.empty(len(self), GAME)
        batch_kernels.copy_known(self.raw, seats, known)
        views = Views(known, self.rules, seats)
        if seat is None and "move_list" in vars(self):
            views.move_list = MoveList(self.move_list.offsets.copy(), self.move_list.codes.copy())
        return views

    def draw_suit_orders(self) -> Ints:
        """`[games, seats, 4]`: each seat's order for `permute_suits` in other-play.

        Each is one of `rules.symmetries`. They follow from the seed, last for the episode, and
        are those of an environment with `other_play=True` that has dealt these games.
        """
        return draw_orders(self.raw, self.rules)

    def play(self, indices: ArrayLike) -> Self:
        """A new batch, after one move in each game.

        Args:
            indices: `[games]`, an index into each game's legal moves. A game that has no move,
                because its deal is over, ignores its index.

        Raises:
            InputError: If a game has no move of that index. The message names the game.
        """
        after = self._like(copy_records(self.raw))
        after.play_in_place(indices)
        return after

    def play_in_place(self, indices: ArrayLike, where: Bools | None = None) -> None:
        """Like `play`, but it changes this batch, which saves a copy. An error changes nothing.

        Args:
            indices: As for `play`.
            where: `[games]`, a mask of the games that move. By default, all.

        Raises:
            InputError: If a game has no move of that index. The message names the game.
        """
        size = len(self)
        choices = check_integers(indices, "index", size)
        wanted = np.ones(size, bool) if where is None else as_array(where).copy()
        if wanted.shape != (size,) or wanted.dtype != bool:
            raise InputError(f"where must be an array of {size} booleans, one for each game.")
        moves, rewards = np.empty((2, size), np.int64)
        before = self._points_to_weigh()
        if (wrong := batch_kernels.play_choices(self.raw, choices, wanted, moves, rewards)) >= 0:
            raise InputError(
                f"Game {wrong} has {self.move_counts[wrong]} legal moves, so it has none of index "
                f"{choices[wrong]}. No game was advanced."
            )
        self._has_changed(self._paid(rewards, before, self.raw))

    def play_forced_in_place(self) -> None:
        """Play on in each game while it has exactly one legal move. `rewards` is the sum."""
        before = self._points_to_weigh()
        batch_kernels.play_forced(self.raw, rewards := np.empty(len(self), np.int64))
        self._has_changed(self._paid(rewards, before, self.raw))

    def _has_changed(self, rewards: Ints | Doubles) -> None:
        self._rewards = rewards
        vars(self).pop("move_list", None)

    def children(self, moves: Rows | None = None) -> Self:
        """A game for each legal move, after that move: the next level of a search tree.

        Args:
            moves: Indices into the flat `move_list`, or a mask over it. By default, all moves.

        Raises:
            InputError: If the list has no move of some index.
        """
        owners, codes = self.move_list.owner, self.move_list.codes
        if moves is not None:
            wanted = as_indices(moves, len(codes), "move")
            owners, codes = owners[wanted], codes[wanted]
        games, rewards = np.empty(len(codes), GAME), np.empty(len(codes), np.int64)
        batch_kernels.play_on_copies(self.raw, owners, codes, games, rewards)
        return self._like(games, self._paid(rewards, self._points_to_weigh(owners), games))

    def next_deal(self) -> Self:
        """A new batch, in which every match that is between two deals has begun the next."""
        games = copy_records(self.raw)
        batch_kernels.deal_again(games)
        return self._like(games)

    def with_hands(self, hands: ArrayLike, seed: Seed = None) -> Self:
        """A new batch with these hands. The other cards that are not face up make the pack.

        Args:
            hands: `[games, seats]`, in which bit n is set if the seat holds card n.
            seed: Shuffles the packs.

        Raises:
            InputError: If a hand has the wrong size, or holds a card that is elsewhere.
        """
        return self._like(self._with_hands(hands, key_of(seed)))

    def with_new_signals(self, seed: Seed = None) -> Self:
        """A new batch, in which each side of each game has another `Views.signal`.

        Copies of a game share its signals, and so meet the same members of mixtures. After this
        call they draw their members independently.

        Args:
            seed: An integer or a NumPy generator. None draws one from the operating system.
        """
        games = self.copy()
        kernels.draw_signals(games.raw, np.full(len(self), NOBODY), key_of(seed))
        return games

    def with_decks(self, decks: ArrayLike) -> Self:
        """A new batch, in which each game's current deal starts from another deck.

        Args:
            decks: `[games, len(rules.pack)]`, each with all the game's cards in dealing order.

        Raises:
            InputError: If a deck lacks a card, or a card has been played in some game's deal.
        """
        given, pack, games = as_array(decks), self.rules.pack, copy_records(self.raw)
        if given.shape != (len(self), len(pack)) or given.dtype.kind not in "iu":
            raise InputError(f"Give the decks as integers of the shape {len(self), len(pack)}.")
        if len(wrong := np.flatnonzero((np.sort(given) != pack).any(axis=1) | (self.plays > 0))):
            raise InputError(
                f"Game {wrong[0]}: a deck must hold each of the {len(pack)} cards once, and can "
                "only be given before the deal's first play."
            )
        games["deck"][:, : len(pack)] = given
        kernels.deal_given_decks(games)
        return self._like(games)


class Views(GameBatch, Sequence[View]):
    """A batch of views, each of what one seat knows. It holds no hidden card and no seed.

    It is indexed like `Positions`. A view has no moves unless its seat is to move.
    """

    public_name = "scopa_env.Views"

    def __init__(self, games: Games, rules: Rules, seats: Ints | None = None) -> None:
        super().__init__(games, rules)
        if seats is not None:
            self._seats = seats

    @cached_property
    def _seats(self) -> Ints:
        """By default, each view is of the seat to move."""
        return np.array(self.raw["seat"])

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
        given, rules = checked_items(views, View, "A position gives one with view(seat).")
        for view in given:
            require_turn(view)
        return cls(join_records(given), rules)

    @classmethod
    def join(cls, batches: Iterable["Views"]) -> Self:
        """Several batches as one, in order.

        Raises:
            InputError: If there are none, or their rules differ.
        """
        given, rules = checked_items(batches, Views, "For single views, use Views.of.")
        return cls(join_records(given), rules, np.concatenate([batch._seats for batch in given]))

    def _take(self, rows: Ints) -> Self:
        return type(self)(self.raw.take(rows), self.rules, self._seats[rows])

    @overload
    def __getitem__(self, index: int) -> View: ...
    @overload
    def __getitem__(self, index: Rows) -> Self: ...
    def __getitem__(self, index: int | Rows) -> View | Self:
        if not is_integer(index):
            return self._select(index)
        row = self._row(index)
        return View(self.raw[row : row + 1], self.rules, int(self._seats[row]))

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

    @property
    def hand(self) -> Ints:
        """`[views]`, in which bit n is set if the seat holds card n."""
        return np.asarray(self.raw["hands"][np.arange(len(self)), self._seats])

    @property
    def unseen(self) -> Ints:
        """`[views]`, in which bit n is set if card n is in another hand or in the pack."""
        piles = self.raw["piles"]
        return np.asarray(self.raw["pack"] & ~(self.hand | self.table | piles[:, 0] | piles[:, 1]))

    @property
    def signal(self) -> Ints:
        """`[views]`: each view's `View.signal`, or 0 where that is None.

        Raises:
            InputError: In the views of an exact computation, which stand for all episodes at once.
        """
        return signals_of(self.raw, self._seats)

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

    def observation(
        self, kind: str = "default", *, history: bool = False
    ) -> dict[str, NDArray[Any]]:
        """The environment's "observation" and "action_mask" of every view, stacked.

        Args:
            kind: "default" or "cards", as the environments' keyword `observation`.
            history: Whether to add the deal's plays, as the environments' option does.

        Returns:
            "observation" is `[views, size]`, and "action_mask" is `[views, 40]`.
        """
        rows, masks = Observer.of(kind, history).observe(self.raw, self._seats)
        return {"observation": rows, "action_mask": masks}

    def card_facts(self) -> Floats:
        """`[views, 40, CARD_FACTS.size]`: where each card is, and who played it when."""
        rows = np.zeros((len(self), CARDS, CARD_FACTS.size), np.float32)
        write_card_facts(self.raw, self._seats, rows)
        return rows

    def sample(self, number: int, seed: Seed = None, belief: ArrayLike | None = None) -> Positions:
        """Determinizations, or worlds: whole positions that fit the views.

        The viewer's side keeps its `signal`, and the other side's is drawn anew in each world.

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
        worlds, key = np.empty(number * len(self), GAME), key_of(seed)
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
        return self._as_positions(worlds, key)

    def with_hands(self, hands: ArrayLike, seed: Seed = None) -> Positions:
        """A world for each view, with hands that you choose. The other unseen cards make the pack.

        Args:
            hands: `[views, seats]`, in which bit n is set if the seat holds card n.
            seed: Shuffles the packs.

        Raises:
            InputError: If a hand has the wrong size, holds a card that is elsewhere, or is not the
                view's own at its seat.
        """
        key = key_of(seed)
        worlds = self._with_hands(hands, key)
        own = worlds["hands"][np.arange(len(self)), self._seats]
        if len(wrong := np.flatnonzero(own != self.hand)):
            raise InputError(f"View {wrong[0]}: its seat must keep its own hand, `views.hand`.")
        return self._as_positions(worlds, key)

    def _as_positions(self, worlds: Games, key: int) -> Positions:
        """A view has no seed, so each world gets one here, for the later deals of a match."""
        worlds["seed"], worlds["stream"] = key, np.arange(len(worlds))
        sides = np.repeat(self._seats % 2, len(worlds) // max(len(self), 1))
        kernels.draw_signals(worlds, sides.astype(np.int64, copy=False), key)
        return Positions(worlds, self.rules)

    def _checked_belief(self, belief: ArrayLike) -> NDArray[np.float64]:
        shape = len(self), CARDS, self.rules.seats + 1
        try:
            weights = np.asarray(belief, np.float64)
        except (TypeError, ValueError):
            weights = np.empty(0)
        if weights.shape not in (shape, shape[1:]):
            raise InputError(
                f"A belief holds numbers in the shape {shape} or {shape[1:]}, not {weights.shape}."
            )
        weights = np.array(np.broadcast_to(weights, shape), order="C")
        if not (sound := (weights >= 0) & (weights < _MOST_WEIGHT)).all():
            wrong = np.argwhere(~sound)[0]
            raise InputError(
                f"View {wrong[0]}: the belief has a weight of {weights[*wrong]}. "
                f"Give weights from 0 to {_MOST_WEIGHT:g}."
            )
        return weights
