"""The games of a vector environment, as if each were an environment of its own."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from scopa_env.envs.attributes import NoSuchAttribute, refuse_idle_attribute
from scopa_env.envs.lineup import ROLES
from scopa_env.envs.screen import check_mode
from scopa_env.envs.seated import SETTABLE
from scopa_env.errors import InputError, whole_number
from scopa_env.game.position import Position

_SPACES = ("observation_space", "action_space")
_METHODS = (
    "action_masks",
    "view",
    "position",
    "render",
    "get_wrapper_attr",
    "has_wrapper_attr",
    "set_wrapper_attr",
)


class EachGame:
    """`vector` is a `VectorEnv`. What users set for their own use is kept in its `_kept`."""

    def __init__(self, vector: Any, games: Iterable[int] | None = None) -> None:
        every = range(vector.num_envs)
        self._vector, self._seated = vector, vector._seated
        self._games = every if games is None else [self._index(game, len(every)) for game in games]

    @staticmethod
    def _index(game: int, size: int) -> int:
        return whole_number("index", game, -size, size - 1) % size

    def get(self, name: str) -> list[Any]:
        """Each game's attribute. A method is given uncalled."""
        vector, kept = self._vector, self._vector._kept.get(name, {})
        if name in _METHODS:
            return [partial(EachGame(vector, [game])._call_one, name) for game in self._games]
        if name in ROLES:
            return [self._seated.lineup.given(name, game) for game in self._games]
        if name == "seat":
            self._seated.require_reset()
            return [int(self._seated.seats[game]) for game in self._games]
        if name == "np_random_seed":
            return [int(seed) % 2**64 for seed in self._seated.games["seed"][self._games]]
        if kept and all(game in kept for game in self._games):
            return [kept[game] for game in self._games]
        shared = f"single_{name}" if name in _SPACES else name
        if not hasattr(vector, shared) or callable(getattr(vector, shared)):
            raise NoSuchAttribute(
                f"These games are rows of one array, and have no {name!r} of their own. They offer "
                f"{', '.join([*SETTABLE, *_METHODS])}. For more, make separate environments."
            )
        return [getattr(vector, shared)] * len(self._games)

    def set(self, name: str, values: Sequence[Any]) -> None:
        refuse_idle_attribute(self._vector, name)
        vector = self._vector
        if name in SETTABLE:
            self._seated.want(name, self._games, values)
        elif name == "render_mode" and len(self._games) == vector.num_envs and len({*values}) == 1:
            vector.render_mode = check_mode(values[0])
        elif name in _METHODS or hasattr(vector, name):
            raise InputError(
                f"All the games share one {name}, so it cannot be set game by game. "
                "Make separate environments for that."
            )
        else:
            vector._kept.setdefault(name, {}).update(zip(self._games, values, strict=True))

    def set_all(self, name: str, value: Any) -> None:
        self.set(name, [value] * len(self._games))

    def call(self, name: str, *args: Any, **keywords: Any) -> list[Any]:
        """Each game's method's result, or its attribute."""
        if name in _METHODS:
            results: list[Any] = getattr(self, f"_{name}")(*args, **keywords)
            return results
        return [
            one(*args, **keywords) if callable(one) and name not in ROLES else one
            for one in self.get(name)
        ]

    def _call_one(self, name: str, *args: Any, **keywords: Any) -> Any:
        return self.call(name, *args, **keywords)[0]

    def _action_masks(self) -> list[Any]:
        return list(self._vector.action_masks()[self._games])

    def _position(self) -> list[Any]:
        return [self._seated.position(game) for game in self._games]

    def _view(self) -> list[Any]:
        return list(map(Position.view, self._position(), self.get("seat")))

    def _render(self) -> list[Any]:
        if self._vector.render_mode == "human":
            return [self._vector.render()] * len(self._games)
        return [self._vector._show(game) for game in self._games]

    def _get_wrapper_attr(self, name: str) -> list[Any]:
        return self.get(name)

    def _has_wrapper_attr(self, name: str) -> list[Any]:
        try:
            found = name in SETTABLE or bool(self.get(name))
        except NoSuchAttribute:
            found = False
        return [found] * len(self._games)

    def _set_wrapper_attr(self, name: str, value: Any, *, force: bool = True) -> list[Any]:
        refuse_idle_attribute(self._vector, name)
        if allowed := force or all(self._has_wrapper_attr(name)):
            self.set_all(name, value)
        return [allowed] * len(self._games)
