"""Classes that users name by import path."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

from scopa_env import InputError


def import_class(path: str) -> Any:
    """Import the class or function "module.Class". The module may lie in the current folder.

    Raises:
        InputError: If the import fails in any way, or what it gives cannot be called.
    """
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
