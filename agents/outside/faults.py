"""What goes wrong with other people's players, in words."""

import traceback
from pathlib import Path

from scopa_env import InputError


class PlayerError(InputError):
    """A player crashed, hung, or answered with something other than a legal move."""


def describe(error: BaseException) -> str:
    """An exception on one line, with the place where it was raised."""
    if isinstance(error, InputError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return (
        f"It raised {type(error).__name__}: {error} ({Path(frame.filename).name}:{frame.lineno})."
    )


def too_slow(seconds: float) -> str:
    return f"It gave no answer within {seconds:g} s. Raise time_limit= if it needs longer."
