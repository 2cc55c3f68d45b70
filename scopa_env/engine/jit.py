"""The decorators that compile code, and a disk cache that never serves stale rules.

numba checks only a function's own file before it reuses machine code, so a cached search would
keep the rules it was compiled with. Here the cache folder is named after a hash of every source
file that a kernel may use: the engine's, and all in the kernel's package that compile something.
"""

import hashlib
import inspect
import os
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import config
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

_ENGINE = Path(__file__).parent
_numba_config: Any = config


def inner(function: F) -> F:
    """Compile a function that only compiled code calls. It may not allocate arrays."""
    # Without the runtime, passing an array costs no atomic reference count.
    return register_jitable(_nrt=False, error_model="numpy")(function)


def inline(function: F) -> F:
    """Like `inner`, for a hot function that is worth copying into each caller."""
    return register_jitable(_nrt=False, error_model="numpy", forceinline=True)(function)


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, and may not allocate arrays."""
    return _cached(function, nogil=True, _nrt=False)


def allocating_kernel(function: F) -> F:
    return _cached(function, nogil=True)


def brief_kernel(function: F) -> F:
    """A kernel that is over sooner than the GIL could be released and taken again."""
    return _cached(function, _nrt=False)


def _cached(function: F, **options: Any) -> F:
    folder = _cache_folder(
        Path(inspect.getfile(function)).parents[function.__module__.count(".") - 1]
    )
    usual = _numba_config.CACHE_DIR
    _numba_config.CACHE_DIR = folder
    try:
        return cast(F, numba.njit(cache=bool(folder), error_model="numpy", **options)(function))
    finally:
        _numba_config.CACHE_DIR = usual


def unchecked(compiled: F, *example: Any) -> F:
    """A kernel's machine code, without the check of argument types that doubles a call's cost.

    It must only ever be given arguments of the same types as the example.
    """
    return cast(F, cast(Any, compiled).compile(tuple(map(numba.typeof, example))))


@cache
def _cache_folder(package: Path) -> str:
    """The first writable folder for a package's machine code, or "" if there is none."""
    digest = hashlib.sha256(repr(_numba_config.BOUNDSCHECK).encode())
    for path in sorted({*_ENGINE.rglob("*.py"), *package.rglob("*.py")}):
        source = path.read_bytes()
        if path.is_relative_to(_ENGINE) or f"from {__name__} import".encode() in source:
            digest.update(source)
    personal = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    roots = [_numba_config.CACHE_DIR, package / "__pycache__", Path(personal, "scopa-env")]
    for root in filter(None, roots):
        folder = Path(root, f"kernels-{digest.hexdigest()[:16]}")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return str(folder)
    return ""
