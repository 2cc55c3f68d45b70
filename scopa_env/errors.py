"""The one error for bad input, and the checks that several modules share."""

import difflib
import operator
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import SupportsInt, cast


class InputError(ValueError):
    """Bad input. The message names the cause and the way out; nothing has been changed."""


class NotOffered(InputError, NotImplementedError):
    """A player was asked for values or a belief, and has none."""


class PlayerError(InputError):
    """A player crashed, hung, or answered with something other than a legal move."""


class MissingExtraError(InputError, ImportError):
    """An optional library is not installed."""


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """A context for the imports of an optional library.

    Args:
        extra: The extra of scopa-env that installs it, such as "sb3".

    Raises:
        MissingExtraError: If a module is not found.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"{error}. Run pip install '.[{extra}]' in the checkout of scopa-env."
        ) from None


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not among the known ones, with the nearest of those."""
    names = list(known)
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1, cutoff=0.5)
    guess = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return InputError(f"Unknown {kind} {name!r}.{guess} Choose from: {', '.join(names)}.")


def not_utf8(path: object, error: UnicodeDecodeError) -> InputError:
    """The error for a file that is not UTF-8, with the bytes near the fault."""
    near = error.object[max(error.start - 12, 0) : error.end + 4]
    return InputError(
        f"{path} is not text in UTF-8 (see {near!r}). It may have been saved as Windows-1252 or "
        "UTF-16. Save it as UTF-8."
    )


def one_of(kind: str, name: object, known: Iterable[str]) -> str:
    """One of the known names, given in any letter case. Any other raises an `InputError`."""
    names = list(known)
    if isinstance(name, str) and name.strip().lower() in names:
        return name.strip().lower()
    raise unknown(kind, name, names)


def is_integer(value: object) -> bool:
    """True for ints, NumPy integers and 0-d integer arrays, but not for booleans."""
    try:
        operator.index(value)  # type: ignore[arg-type]
    except TypeError:
        return False
    return not isinstance(value, bool)


def whole_number(name: str, value: object, low: int, high: int) -> int:
    """An integer from `low` to `high`, both included. Anything else raises an `InputError`."""
    if not is_integer(value) or not low <= (number := int(cast(SupportsInt, value))) <= high:
        raise InputError(f"{name} must be a whole number from {low:,} to {high:,}, not {value!r}.")
    return number
