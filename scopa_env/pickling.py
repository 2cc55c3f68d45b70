"""Pickles that outlive a redesign.

Python's default pickle names the module of a class and its private attributes, so both could never
change again. Ours hold a call to `restore`, with a public name, a version and plain data.
"""

import pkgutil
from dataclasses import fields
from typing import Any, ClassVar, Self

from scopa_env.errors import InputError

Data = dict[str, Any]


def restore(kind: str, version: int, data: Data) -> Any:
    """Build an object from what its pickle holds.

    Args:
        kind: The public name of its class, such as "scopa_env.Position".
        version: The version of the data.
        data: What `to_data` gave.

    Raises:
        InputError: If the data is from a newer release.
    """
    cls = pkgutil.resolve_name(kind)
    if version > cls.data_version:
        raise InputError(f"This {cls.__name__} was pickled by a newer scopa-env. Upgrade it.")
    return cls.from_data(data, version)


class Pickled:
    """A base class for whatever users may pickle or copy.

    A subclass states its `public_name`. A dataclass needs no more. Any other class also overrides
    `to_data`, and `from_data` unless the data are the keywords of its constructor.
    """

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
        if "public_name" not in vars(type(self)):
            # A user's subclass has attributes of its own, and they are all kept.
            return restore_subclass, (type(self), vars(self))
        return restore, (self.public_name, self.data_version, self.to_data())

    def __setstate__(self, state: Any) -> None:
        """Only the pickles of releases 0.1.0 and 0.2.0 come this way."""
        pkgutil.resolve_name("scopa_env.migrations").upgrade(self, state)


def restore_subclass(cls: type, attributes: Data) -> Any:
    """Build an object of a user's subclass of a `Pickled` class."""
    thing: Any = object.__new__(cls)
    vars(thing).update(attributes)
    return thing
