"""An environment's attributes. Setting one changes the games, or else is refused."""

import difflib
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from scopa_env.envs.seated import SETTABLE
from scopa_env.errors import InputError, unknown

Env = TypeVar("Env", bound=type)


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


def fixed_keywords(*others: Callable[..., object]) -> Callable[[Env], Env]:
    """Decorates a class, so that assigning to one of its constructor's keywords is refused.

    `others` have more such keywords. One that is a property of the class can be assigned to.
    """

    def decorate(kind: Env) -> Env:
        makers: list[Callable[..., object]] = [kind, *others]
        for maker in makers:
            for name, parameter in inspect.signature(maker).parameters.items():
                settable = name == "render_mode" or isinstance(vars(kind).get(name), property)
                if not settable and parameter.kind is not parameter.VAR_KEYWORD:
                    setattr(kind, name, _Fixed(kind, name))
        return kind

    return decorate


def refuse_idle_attribute(env: object, name: str) -> None:
    """Refuse a name whose setting would look as if it changed the games, and would not."""
    if isinstance(getattr(type(env), name, None), _Fixed):
        raise _is_fixed(name)
    if name not in SETTABLE and difflib.get_close_matches(name.lower(), SETTABLE, cutoff=0.85):
        raise unknown("attribute", name, SETTABLE)


def of_next_episodes(role: str) -> property:
    """An environment's `opponent` or `partner`: as it was given, and for all its games."""

    def read(env: Any) -> Any:
        return env._seated.lineup.given(role, 0)

    def write(env: Any, pool: Any) -> None:
        size = len(env._seated.games)
        env._seated.want(role, range(size), [pool] * size)

    return property(read, write, doc=f"The {role}. A new one plays from the next episode on.")
