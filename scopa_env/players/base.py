"""The base class of all players, and the checks of what one answers."""

import inspect
import math
import os
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from typing import Any, Self, overload

import numpy as np

from scopa_env.arrays import Doubles, Ints
from scopa_env.engine.rules.bits import CARDS
from scopa_env.engine.rules.randomness import PLAYER_DOMAIN
from scopa_env.errors import InputError, NotOffered
from scopa_env.game.batches import Positions, Views
from scopa_env.game.cards import Card, Move
from scopa_env.game.position import View, next_touch, require_turn
from scopa_env.pickling import Data, Pickled
from scopa_env.seeds import sub_seed, to_key

_HAVE_LOGITS = (
    "Name easy, medium, hard_net, a trained or exported agent, or a PolicyPlayer with logits=."
)


class Player(ABC):
    """A bot. A subclass implements `choose`, and any of the other methods that it can do better.

    Its methods are only ever shown views that have a move, and its `values` and `belief` only one
    view at a time. This class takes care of finished games and of batches.

    Attributes:
        batch_size: The most games that an evaluation gives `choose_batch` at once.
        draws_randomly: False promises that no choice depends on `roll` or `reseed`.
        draws_as_stated: True promises that the moves are drawn by exactly `probabilities`, so
            that an evaluation may subtract the luck of those draws.
        loaded_as: The name that it was loaded by, or None if your own code made it.
    """

    batch_size = 1024
    draws_randomly = True
    draws_as_stated = False
    loaded_as: str | None = None

    # Class-level defaults, so that a subclass need not call `__init__`.
    _seed = 0
    _rolls = 0
    _plan: tuple[int, Move] | None = None

    def __init__(self, seed: int = 0) -> None:
        self.reseed(seed)

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        own = vars(cls)
        if own.keys() & {"choose", "choose_batch", "probabilities"}:
            # A promise of the parent class says nothing of the new methods.
            cls.draws_as_stated = own.get("draws_as_stated", False)
        for name, adapt in _ADAPTERS.items():
            if inspect.isfunction(own.get(name)):
                setattr(cls, name, wraps(own[name])(adapt(own[name])))

    @abstractmethod
    def choose(self, view: View) -> Move:
        """Choose one of `view.legal_moves`."""

    def choose_batch(self, views: Views) -> Ints:
        """Choose in many views at once.

        Returns:
            `[views]`: an index into each view's legal moves, or 0 for a view that has none.
        """
        _refuse_positions(views)
        indices = [view.index_of(self.choose(view)) if view.legal_moves else 0 for view in views]
        return np.array(indices, np.int64)

    def probabilities(self, views: Views) -> Doubles:
        """The probability with which the player makes each move. By default, 1 on its choice.

        Returns:
            `[moves]`, in the order of `views.moves()`.
        """
        views = Views.of(views)
        moves, choices = views.move_list, np.asarray(self.choose_batch(views))
        live = moves.counts > 0
        if not (
            choices.shape == (len(views),)
            and choices.dtype.kind in "iu"
            and ((choices >= 0) & (choices < moves.counts))[live].all()
        ):
            raise not_a_choice(self)
        probabilities = np.zeros(len(moves))
        probabilities[(moves.offsets[:-1] + choices.astype(np.int64))[live]] = 1
        return probabilities

    def probabilities_are_exact(self) -> bool:
        """Whether `probabilities` is how the player plays, and not just one draw of its choice.

        An outside program only tells by its answers, so ask this after `probabilities`.
        """
        return not self.draws_randomly or type(self).probabilities is not Player.probabilities

    def plays_mixed(self) -> bool:
        """Whether the player draws its moves by probabilities that it states."""
        return self.draws_randomly and self.probabilities_are_exact()

    def components(self) -> "list[tuple[float, Player]]":
        """The plain players that this one stands for, each with its probability.

        A plain player does not read `View.signal`, and is its own only component. A `Mixture`
        lists its members. Exact figures go through this list, so a player that wraps another
        should return `[(share, Wrapper(plain)) for share, plain in inner.components()]`.
        """
        return [(1.0, self)]

    def move_logits(self, views: Views) -> Doubles:
        """The policy behind the player's choices, even if it always makes the likeliest move.

        A search takes it as its prior.

        Returns:
            `[moves]`, in the order of `views.moves()`: log-probabilities, up to a constant for each
            view. A move that is never made may have -inf.

        Raises:
            NotImplementedError: If the player has no such policy. It is an `InputError` too.
        """
        raise NotOffered(f"{type(self).__name__} has no logits. {_HAVE_LOGITS}")

    def start_sampling(self) -> None:
        """From now on, draw the moves by `move_logits`. This is what `sample:NAME` does.

        Raises:
            NotImplementedError: If the player has no such policy. It is an `InputError` too.
        """
        raise NotOffered(f"It has no logits to draw from. {_HAVE_LOGITS}")

    def state_values(self, views: Views) -> Doubles:
        """A critic's estimates, by which a search judges positions.

        Returns:
            `[views]`: the points that the side to move will still gain in the deal, less the other
            side's. Scope that have been made no longer count.

        Raises:
            NotImplementedError: If the player has no such critic. It is an `InputError` too.
        """
        raise NotOffered(
            f"{type(self).__name__} has no critic of views. Make a PolicyPlayer with value=."
        )

    @overload
    def values(self, view: View) -> dict[Move, float]: ...
    @overload
    def values(self, view: Views) -> Doubles: ...
    def values(self, view: View | Views) -> dict[Move, float] | Doubles:
        """Each legal move's value: the deal's margin, or in a match the probability of winning.

        Args:
            view: A view of the seat to move, or a batch of views.

        Returns:
            For a view, a dict by move. For a batch, `[moves]` in the order of `views.moves()`.

        Raises:
            NotImplementedError: If the player has no values. It is an `InputError` too.
        """
        if isinstance(view, Views):
            return self.values_batch(view)
        if type(self).values_batch is Player.values_batch:
            raise not_offered(type(self).__name__, "values")
        require_turn(view)
        return dict(zip(view.legal_moves, self.values_batch(Views.of(view)).tolist(), strict=True))

    def values_batch(self, views: Views) -> Doubles:
        """What `values` gives for a batch. A subclass may implement either of the two."""
        each = (checked_values(self, view) for view in views if view.legal_moves)
        return np.concatenate([np.empty(0), *each])

    def belief(self, view: View | Views) -> Doubles:
        """The probability that a card is in each seat's hand, or last, in the pack.

        Args:
            view: A view of the seat to move, or a batch of views.

        Returns:
            `[40, seats + 1]`, or for a batch `[views, 40, seats + 1]`. A view in a batch that has
            no move gets zeros.

        Raises:
            NotImplementedError: If the player has no belief. It is an `InputError` too.
        """
        if isinstance(view, Views):
            return self.belief_batch(view)
        if type(self).belief_batch is Player.belief_batch:
            raise not_offered(type(self).__name__, "belief")
        require_turn(view)
        return np.asarray(self.belief_batch(Views.of(view))[0])

    def belief_batch(self, views: Views) -> Doubles:
        """What `belief` gives for a batch. A subclass may implement either of the two."""
        beliefs = np.zeros((len(views), CARDS, views.rules.seats + 1))
        for index in np.flatnonzero(views.move_counts).tolist():
            beliefs[index] = checked_belief(self, views[index])
        return beliefs

    def act(self, view: View) -> int | None:
        """The next card to touch in an environment, or None once the episode is over.

        It calls `choose` once for each move, however many touches that takes.

        Raises:
            InputError: If it is another seat's turn.
        """
        if view.to_move is None:
            return None
        legal = view.legal_moves
        if not legal:
            raise InputError(
                f"It is seat {view.to_move}'s turn, but this is seat {view.seat}'s view."
            )
        if (
            view.pending is None
            or not self._plan
            or self._plan[0] != view.plays
            or self._plan[1] not in legal
        ):
            self._plan = (view.plays, legal[view.index_of(self.choose(view))])
        return next_touch(view, self._plan[1])

    def reseed(self, seed: int) -> None:
        """Start the player's random numbers afresh, from a seed of 0 to 2**64 - 1."""
        self._seed, self._rolls = to_key(seed) % 2**64, 0

    def roll(self) -> int:
        """The next 64 random bits of the player's own generator, which no deck shares."""
        self._rolls += 1
        return sub_seed(PLAYER_DOMAIN, self._seed, self._rolls)

    def network_hashes(self) -> list[str]:
        """The SHA-256 of the weights of each network that it asks. Results record them."""
        return []

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the player to one file, whose path is then its name.

        That works for this project's named players, for trained networks, and for mixtures, pairs
        and searches of these. The file holds the networks, and so needs no other.

        Args:
            path: The file, such as "team.safetensors". Its folder is made if need be.
            overwrite: Whether it may replace a file.

        Raises:
            InputError: If the file exists and may not be replaced, or if the player, or a member
                of it, needs code of yours.
        """
        # As with the players' names, `agents` provides this and is not imported until then.
        pkgutil.resolve_name("agents.players.saving:save_player")(self, path, overwrite)

    def close(self) -> None:  # noqa: B027
        """Release what the player holds, such as an outside program."""


PlayerLike = str | os.PathLike[str] | Player | type[Player] | Sequence[Any] | Mapping[Any, float]
"""A player, its class, its name, or an agent's path. A list or mapping of these is a mixture."""
_Method = Callable[..., Any]


def instantiated(player: Any) -> Any:
    """Make a player from its class, without arguments. Anything else is returned as it is.

    Raises:
        InputError: If the class needs arguments, or is abstract.
    """
    if not (isinstance(player, type) and hasattr(player, "choose")):
        return player
    try:
        return player()
    except TypeError as error:
        raise InputError(f"Cannot make {player.__name__}() ({error}). Give an instance.") from None


def _refuse_positions(games: object) -> None:
    if isinstance(games, Positions):
        raise InputError("A player may not see hidden cards. Give it games.views().")


def _skipping_idle_views(method: _Method, row_for_each_view: bool) -> _Method:
    def adapted(player: Player, views: Any, *more: Any, **keywords: Any) -> Any:
        if not isinstance(views, Views):
            _refuse_positions(views)
            return method(player, views, *more, **keywords)
        if views.all_have_moves():
            return method(player, views, *more, **keywords)
        live = views.move_counts > 0
        answer = np.asarray(method(player, views[live], *more, **keywords))
        if not row_for_each_view:
            return answer
        rows = np.zeros((len(views), *answer.shape[1:]), answer.dtype)
        rows[live] = answer
        return rows

    return adapted


def _taking_batches(method: _Method, for_batches: str) -> _Method:
    def adapted(player: Player, view: Any, *more: Any, **keywords: Any) -> Any:
        _refuse_positions(view)
        if isinstance(view, Views):
            return getattr(player, for_batches)(view)
        return method(player, view, *more, **keywords)

    return adapted


# How the methods of a subclass are made to take any batch.
_ADAPTERS: dict[str, Callable[[_Method], _Method]] = {
    "choose_batch": lambda method: _skipping_idle_views(method, row_for_each_view=True),
    "belief_batch": lambda method: _skipping_idle_views(method, row_for_each_view=True),
    "probabilities": lambda method: _skipping_idle_views(method, row_for_each_view=False),
    "move_logits": lambda method: _skipping_idle_views(method, row_for_each_view=False),
    "state_values": lambda method: _skipping_idle_views(method, row_for_each_view=True),
    "values_batch": lambda method: _skipping_idle_views(method, row_for_each_view=False),
    "values": lambda method: _taking_batches(method, "values_batch"),
    "belief": lambda method: _taking_batches(method, "belief_batch"),
}


class BatchPlayer(Player):
    """A player that implements `choose_batch`. It answers one view as a batch of one."""

    @abstractmethod
    def choose_batch(self, views: Views) -> Ints: ...

    def choose(self, view: View) -> Move:
        require_turn(view)
        return view.legal_moves[int(self.choose_batch(Views(view.raw, view.rules))[0])]


class PickledPlayer(Pickled, BatchPlayer):
    """A player of this project. Its pickle holds its `keywords` and its generator's state."""

    def keywords(self) -> Data:
        """The arguments with which its constructor makes it again."""
        return {}

    def to_data(self) -> Data:
        state = {"seed": self._seed, "rolls": self._rolls, "plan": self._plan}
        return state | {"loaded_as": self.loaded_as, "keywords": self.keywords()}

    @classmethod
    def from_data(cls, data: Data, version: int) -> Self:
        player = cls(**data["keywords"])
        player._seed, player._rolls, player._plan = data["seed"], data["rolls"], data["plan"]
        player.loaded_as = data.get("loaded_as")
        return player


def not_offered(who: str, what: str) -> NotOffered:
    """The error for a player that was asked for values or a belief, and has none."""
    return NotOffered(
        f"{who} has no {what}. Ask a player that has, such as master or hard_net, "
        "or master:expert in a small game."
    )


def not_a_choice(player: Player, then: str = "Mend it.") -> InputError:
    """The error for a `choose_batch` whose answer is no index of a legal move."""
    return InputError(
        f"{type(player).__name__}.choose_batch must give the index of a legal move for each view. "
        f"{then}"
    )


# How far probabilities may be from their proper sum.
_ROUNDING = 1e-4


def _numbers(answer: object) -> Doubles:
    try:
        return np.asarray(answer, np.float64)
    except (TypeError, ValueError):
        return np.empty(0)


class NoDistribution(InputError):
    """A player's `probabilities` are no distribution over the legal moves."""

    def __init__(self, position: str, reason: str) -> None:
        super().__init__(position, reason)
        self.position, self.reason = position, reason

    def __str__(self) -> str:
        return f"At {self.position}: {self.reason}"


def checked_probabilities(player: Player, views: Views) -> Doubles:
    """A player's probabilities. Any that are no distribution are refused, with their position."""
    offsets, probabilities = views.move_list.offsets, _numbers(player.probabilities(views))
    who = f"{type(player).__name__}.probabilities"
    if probabilities.shape != (offsets[-1],):
        # The fault may lie in one view, which then shows it alone.
        for index in range(len(views) if len(views) > 1 else 0):
            checked_probabilities(player, views[index : index + 1])
        these = "this view" if len(views) == 1 else f"the {len(views)} views that begin with it"
        raise NoDistribution(
            repr(views[0]),
            f"{who} must give one flat array, with a number for each of the {offsets[-1]} moves of "
            f"{these}, not the shape {probabilities.shape}.",
        )
    sound = np.minimum.reduceat(probabilities, offsets[:-1]) >= 0
    sound &= np.abs(np.add.reduceat(probabilities, offsets[:-1]) - 1) < _ROUNDING
    if not sound.all():
        index = int(sound.argmin())
        raise NoDistribution(
            repr(views[index]),
            f"{who} gave {probabilities[offsets[index] : offsets[index + 1]][:20].tolist()}. "
            "None may be negative or NaN, and they must sum to 1.",
        )
    return probabilities


def checked_values(player: Player, view: View) -> Doubles:
    """A player's values, in the order of the legal moves."""
    return values_in_order(player.values(view), view, type(player).__name__)


def values_in_order(answer: object, view: View, who: str) -> Doubles:
    """What a `values` method gave, as an array. One that lacks a legal move is refused."""
    given = answer if isinstance(answer, Mapping) else {}
    values = _numbers([given.get(move, math.nan) for move in view.legal_moves])
    if values.shape != (len(view.legal_moves),) or not np.isfinite(values).all():
        raise InputError(
            f"{who}.values must map each legal move to a number. "
            f"At {view!r} it gave {answer!r:.200}."
        )
    return values


def checked_belief(player: Player, view: View) -> Doubles:
    """A player's belief. One that does not place each hidden card somewhere is refused."""
    belief, shape = _numbers(player.belief(view)), (CARDS, view.rules.seats + 1)
    who = f"{type(player).__name__}.belief"
    if belief.shape != shape:
        raise InputError(f"{who} must give the shape {shape}, not {belief.shape}, at {view!r}.")
    totals = np.isin(range(CARDS), view.hand + view.unseen)
    sound = (belief >= 0).all(axis=1) & (np.abs(belief.sum(axis=1) - totals) < _ROUNDING)
    if not sound.all():
        card = Card(int(sound.argmin()))
        raise InputError(
            f"{who} gave {belief[card].tolist()} for {card} at {view!r}. None may be negative or "
            "NaN. They must sum to 1 for a card in a hand or the pack, and to 0 for any other."
        )
    return belief
