"""What goes wrong with other people's players, in words."""

import traceback
import warnings
from pathlib import Path

from scopa_env import InputError, Player

RAISE_LIMIT = "Raise time_limit= if it needs longer."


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


def too_slow(seconds: float, way_out: str = RAISE_LIMIT) -> str:
    return f"It gave no answer within {seconds:g} s. {way_out}"


def close_or_warn(name: str, player: Player) -> None:
    """One player's failure to close must cost neither the results nor the others' turn to close."""
    try:
        player.close()
    except (Exception, SystemExit) as error:
        warnings.warn(f"The player {name} could not close. {describe(error)}", stacklevel=2)
