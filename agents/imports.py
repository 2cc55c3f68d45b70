"""Classes that users name by import path."""

import pkgutil
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from scopa_env import InputError
from scopa_env.names import split_name, split_pair


def import_class(path: str) -> Any:
    """The object called "module.Class". The module may lie in the current folder."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = pkgutil.resolve_name(path)
    except (Exception, SystemExit) as error:  # A user's module may fail in any way.
        raise InputError(
            f"Cannot import {path!r} ({type(error).__name__}: {error}). "
            "Write module.Class, with the module installed or in the current folder."
        ) from None
    if not callable(found):
        raise InputError(f"{path!r} is not a class. Write module.Class.")
    return found


def refuse_unnamed_code(players: Iterable[str], key: str, settings: Mapping[str, Any]) -> None:
    """A folder may have come from anyone, so resuming runs no code that only the folder names."""
    for name in players:
        kinds = {split_name(member)[0] for member in split_pair(name.strip())}
        if kinds & {"py", "cmd", "net"} and key not in settings:
            raise InputError(
                f"Resuming would run the code of {name!r}. "
                f"If you trust it, give {key}= again, as at the start."
            )
