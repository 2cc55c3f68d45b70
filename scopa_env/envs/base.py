"""What all environments share: their keywords, spaces, messages and pickling."""

import copy
import inspect
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self, TypeVar

import numpy as np
from gymnasium import spaces
from gymnasium.envs.registration import EnvSpec

from scopa_env.arrays import Floats, Ints
from scopa_env.engine import kernels
from scopa_env.engine.encoding.observation_v0 import BOUND, STATE
from scopa_env.engine.rules.bits import CARDS, SUITS
from scopa_env.engine.rules.randomness import DECK_DOMAINS
from scopa_env.engine.rules.record import CATEGORIES, Games
from scopa_env.envs.other_play import OtherPlay, renamed
from scopa_env.envs.screen import Screen
from scopa_env.errors import InputError, is_integer, one_of
from scopa_env.game import suit_orders
from scopa_env.game.move_list import describe_illegal
from scopa_env.game.observer import Observer
from scopa_env.game.rewards import RewardLike, Weights, resolve_reward
from scopa_env.game.rules import GameLike, Rules, RulesLike, new_games, resolve_rules
from scopa_env.game.snapshot import EPISODES
from scopa_env.pickling import Data, PickledInPlace, has_public_name
from scopa_env.threads import in_parts

VERSION = 0
"""The environments' version. A change to rules, observations or rewards gets the next."""
INFO_KEYS = [f"{side}_{name}" for side in ("own", "other") for name in CATEGORIES]
INFO_KEYS.append("illegal_action")
MAX_GAMES = 2**20
Info = dict[str, Any]
_Class = TypeVar("_Class", bound=type)


@dataclass(frozen=True)
class Options:
    """An environment's keywords, once they are checked."""

    rules: Rules
    episode: str
    reward: str | Weights
    illegal: str
    observer: Observer
    domain: str
    other_play: OtherPlay | None = None

    def seen(self, games: Games, seats: Ints | int | None = None) -> Games:
        """The games in the suits of one seat of each, by default of the seat to move."""
        if self.other_play is None:
            return games
        return renamed(games, self.other_play.orders(games, seats))

    def suit_orders(self, games: Games) -> Ints:
        """`[games, seats, 4]`: what each seat calls each suit."""
        if self.other_play is None:
            return np.tile(np.arange(SUITS), (len(games), self.rules.seats, 1))
        return suit_orders.draw_orders(games, self.rules)

    def new_games(self, size: int) -> Games:
        """Engine records that wait for their first reset. Record `i` is stream `i`."""
        games = new_games(self.rules, size, match=self.episode == "match")
        games["reward_wins"] = self.reward == "win"
        games["domain"] = DECK_DOMAINS.index(self.domain)
        games["stream"] = np.arange(size)
        return games


def check_options(
    game: GameLike,
    rules: RulesLike,
    episode: str,
    reward: RewardLike,
    illegal: str,
    version: int,
    observation: str,
    history: bool,
    other_play: bool,
    domain: str = "play",
) -> Options:
    if not is_integer(version) or version != VERSION:
        raise InputError(
            f"There is no environment version {version!r}. This release has version {VERSION}; "
            "upgrade scopa-env for a later one."
        )
    return Options(
        resolved := resolve_rules(game, rules),
        one_of("episode", episode, EPISODES),
        resolve_reward(reward, resolved),
        one_of("illegal", illegal, ("raise", "random")),
        Observer.of(observation, history),
        one_of("domain", domain, DECK_DOMAINS),
        _other_play(other_play, resolved),
    )


def _other_play(wanted: object, rules: Rules) -> OtherPlay | None:
    if not isinstance(wanted, bool | np.bool_):
        raise InputError(f"other_play must be True or False, not {wanted!r}.")
    if wanted and len(rules.symmetries) == 1:
        raise InputError(
            f"other_play would do nothing: {rules} has no two plain suits with the same cards. "
            "Drop other_play=."
        )
    return OtherPlay(rules) if wanted else None


def not_reset() -> InputError:
    return InputError("No game has been dealt yet. Call reset() first.")


def episode_over() -> InputError:
    return InputError("The episode is over. Call reset() for the next one.")


def check_touches(options: Options, games: Games, cards: Ints) -> bool:
    """Refuse an illegal action, or warn that it will be replaced. Returns whether it warned."""
    games = options.seen(games)
    index = kernels.first_illegal_touch(games, cards)
    if index < 0:
        return False
    reason = describe_illegal(games[index:][:1], int(cards[index]))
    where, spared = (f"in game {index}, ", " No game was advanced.") if len(games) > 1 else ("", "")
    if options.illegal == "raise":
        raise InputError(f"Illegal action: {where}{reason}{spared}")
    warnings.warn(
        f"Illegal action: {where}{reason} A random legal action was played instead, as it will be "
        "from now on without a warning. Choose by the action mask.",
        stacklevel=3,
    )
    return True


def mask_space(dtype: Any = np.int8) -> spaces.Box:
    return spaces.Box(0, 1, (CARDS,), dtype)


def observation_space(observer: Observer, flat: bool = False) -> spaces.Space[Any]:
    vector = spaces.Box(*observer.bounds(), (observer.size,), observer.dtype.type)
    return vector if flat else spaces.Dict(observation=vector, action_mask=mask_space())


def state_space() -> spaces.Box:
    return spaces.Box(0, BOUND, (STATE.size,), np.float32)


def states_of(games: Games, seats: Ints, threads: int = 1) -> Floats:
    """`[games, STATE.size]`: each whole position as a fresh vector, from one of its seats."""
    rows = np.empty((len(games), STATE.size), np.float32)
    in_parts(kernels.write_states, (games, np.ascontiguousarray(seats), rows), threads)
    return rows


class NoSuchAttribute(InputError, AttributeError):
    """Libraries ask whether an attribute exists by catching AttributeError."""


class _Fixed:
    """The attribute of a keyword that cannot change. A constructor writes it into `vars`."""

    def __init__(self, owner: type, name: str) -> None:
        self._owner, self._name = owner, name

    def __get__(self, env: Any, owner: type) -> Any:
        if env is None:
            return self
        try:
            return vars(env)[self._name]
        except KeyError:
            raise NoSuchAttribute(f"{owner.__name__} has no attribute {self._name!r}.") from None

    def __set__(self, env: Any, value: Any) -> None:
        if type(env) is self._owner:
            raise _is_fixed(self._name)
        vars(env)[self._name] = value  # A user's subclass may have its own use for the name.


def _is_fixed(name: str) -> InputError:
    return InputError(f"{name} is fixed when an environment is made. Make a new one to change it.")


def fixed_keywords(*others: Callable[..., object]) -> Callable[[_Class], _Class]:
    """Decorates a class, so that assigning to one of its constructor's keywords is refused.

    An assignment would look as if it changed the games, and would not. `render_mode` and the
    keywords that are properties of the class stay assignable.

    Args:
        others: Constructors to which the class passes further keywords on.
    """

    def decorate(kind: _Class) -> _Class:
        makers: list[Callable[..., object]] = [kind, *others]
        for maker in makers:
            for name, parameter in inspect.signature(maker).parameters.items():
                settable = name == "render_mode" or isinstance(vars(kind).get(name), property)
                if not settable and parameter.kind is not parameter.VAR_KEYWORD:
                    setattr(kind, name, _Fixed(kind, name))
        return kind

    return decorate


def refuse_fixed_keyword(env: object, name: str) -> None:
    """Raise an `InputError` if the name is one of the environment's fixed keywords."""
    if isinstance(getattr(type(env), name, None), _Fixed):
        raise _is_fixed(name)


def _spaces_in(value: object) -> list[spaces.Space[Any]]:
    """A space with all its parts, or those of a dict of spaces."""
    parts = value.values() if isinstance(value, Mapping) else ()
    whole = [value] if isinstance(value, spaces.Space) else []
    return whole + [space for part in parts for space in _spaces_in(part)]


class Environment(PickledInPlace):
    """The base class of all environments. It copies and pickles them.

    An environment is stored in three parts: its constructor's keywords, the state of its games, and
    its other attributes. Those are the ones that PettingZoo and Gymnasium define, and a user's own.
    """

    # The attributes that the constructor and `_load_state` make again, and that are not stored.
    _REBUILT: ClassVar[tuple[str, ...]]
    _options: Options
    _screen: Screen

    def _keywords(self) -> Data:
        """The arguments with which the constructor makes this environment again."""
        options, screen = self._options, self._screen
        shared = {name: getattr(options, name) for name in ("episode", "reward", "illegal")}
        shared |= {"observation": options.observer.kind, "history": options.observer.history}
        shared |= {"other_play": True} if options.other_play else {}
        shown = {"render_mode": screen.mode, "render_seat": screen.seat}
        return {"game": options.rules, "version": VERSION} | shared | shown

    def _state(self) -> Data:
        """What has changed since the constructor ran."""
        raise NotImplementedError

    def _load_state(self, state: Data) -> None:
        raise NotImplementedError

    def _set_spaces(self, **by_attribute: object) -> None:
        """Set the spaces. Unless a user replaces one, only its random generator is stored."""
        # Once `vars` has been read, Python looks attributes up slowly, except in a new dict.
        self.__dict__ = dict(vars(self), **by_attribute)
        self._spaces = {name: _spaces_in(value) for name, value in by_attribute.items()}

    def to_data(self) -> Data:
        rebuilt = {"rules", "_options", "_screen", "_spaces", *self._REBUILT}
        attributes = {name: value for name, value in vars(self).items() if name not in rebuilt}
        generators = {}
        for name, made in vars(self).get("_spaces", {}).items():
            if [*map(id, _spaces_in(attributes.get(name)))] == [*map(id, made)]:
                del attributes[name]
                generators[name] = [space._np_random for space in made]
        data = {"keywords": self._keywords(), "state": self._state(), "spaces": generators}
        if type(attributes.get("spec")) is EnvSpec:
            spec = attributes.pop("spec")
            data["spec"] = {
                item.name: getattr(spec, item.name) for item in fields(spec) if item.init
            }
        return data | {"attributes": attributes}

    def load_data(self, data: Data, version: int) -> None:
        # A subclass's own constructor is not called: what it set is among the attributes.
        ours: Any = next(filter(has_public_name, type(self).__mro__))
        ours.__init__(self, **data["keywords"])
        vars(self).update(data["attributes"])
        if "spec" in data:
            vars(self)["spec"] = EnvSpec(**data["spec"])
        for name, generators in data["spaces"].items():
            for space, generator in zip(self._spaces[name], generators, strict=True):
                space._np_random = generator
        self._load_state(data["state"])

    def __copy__(self) -> Self:
        """A shallow copy would play in the original's game."""
        return copy.deepcopy(self)
