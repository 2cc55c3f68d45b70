"""Pickles that outlive a redesign.

Python's default pickle names the module of a class and its private attributes, so neither could
ever change again. Ours name only a function of this module and a class's public name, and hold
plain data with a version.
"""

import pkgutil
from dataclasses import fields
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np

from scopa_env.errors import InputError

Data = dict[str, Any]


class Pickled:
    """A base class for whatever users may pickle or copy.

    A subclass states its `public_name`. A dataclass needs no more. Any other class also overrides
    `to_data`, and `from_data` unless the data are the keywords of its constructor. A subclass
    without a name of its own, such as a user's, is pickled in Python's usual way.

    Attributes:
        public_name: The name by which users import the class, such as "scopa_env.Position".
        data_version: Raise it when the data change, and read the older ones in `from_data`.
    """

    __slots__ = ()

    public_name: ClassVar[str]
    data_version: ClassVar[int] = 1

    def to_data(self) -> Data:
        """The object's state: numbers, texts, arrays, containers and other `Pickled` objects."""
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]

    @classmethod
    def from_data(cls, data: Data, version: int) -> Self:
        """The object that `to_data` described, in this or an earlier `data_version`."""
        return cls(**data)

    def __reduce__(self) -> tuple[Any, ...]:
        if not has_public_name(type(self)):
            return allocate, (type(self),), self.__getstate__()
        return restore, (self.public_name, self.data_version, self.to_data())

    def __setstate__(self, state: Any) -> None:
        if has_public_name(type(self)):
            # Only the pickles of releases 0.1.0 and 0.2.0 come this way.
            _find("scopa_env.migrations").upgrade(self, state)
            return
        attributes, slots = state if isinstance(state, tuple) else (state, {})
        vars(self).update(attributes or {})
        for name, value in slots.items():
            object.__setattr__(self, name, value)


class PickledInPlace(Pickled):
    """A base class for a mutable object whose data may refer back to it, such as an environment.

    Its pickle makes a blank object first, and then calls `load_data`. A user's subclass is stored
    in the same way, so `to_data` must also keep the attributes that it does not know.
    """

    def load_data(self, data: Data, version: int) -> None:
        """Make a blank object into the one that `to_data` described."""
        raise NotImplementedError

    @classmethod
    def from_data(cls, data: Data, version: int) -> Self:
        blank = object.__new__(cls)
        blank.load_data(data, version)
        return blank

    def __reduce__(self) -> tuple[Any, ...]:
        kind = self.public_name if has_public_name(type(self)) else type(self)
        return allocate, (kind,), (self.data_version, self.to_data())

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, dict):  # from release 0.1.0 or 0.2.0
            state = 1, _find("scopa_env.migrations").environment_data(state)
        version, data = state
        self.load_data(data, _supported(version, type(self)))


def has_public_name(cls: type) -> bool:
    """Whether a class states a `public_name` itself, and does not just inherit it."""
    return "public_name" in vars(cls)


@cache
def _find(name: str) -> Any:
    return pkgutil.resolve_name(name)


def _supported(version: int, cls: type[Pickled]) -> int:
    if version > cls.data_version:
        raise InputError(f"This {cls.__name__} was pickled by a newer scopa-env. Upgrade it.")
    return version


def _owned(value: Any) -> Any:
    """Pickle's protocol 5 may lend arrays the caller's buffers, which may even be read-only."""
    if type(value) is dict:
        return {key: _owned(item) for key, item in value.items()}
    return value.copy() if isinstance(value, np.ndarray) and not value.flags.owndata else value


def restore(kind: str, version: int, data: Data) -> Pickled:
    """Build an object from what its pickle holds.

    Args:
        kind: The public name of its class, such as "scopa_env.Position".
        version: The version of the data.
        data: What `to_data` gave.

    Raises:
        InputError: If the data are from a newer release.
    """
    cls: type[Pickled] = _find(kind)
    return cls.from_data(_owned(data), _supported(version, cls))


def allocate(kind: str | type) -> object:
    """A blank object for a pickle to fill. `kind` is its class, or the public name of that."""
    return object.__new__(_find(kind) if isinstance(kind, str) else kind)
