"""A disk cache of machine code that never serves stale rules, and is never fatal.

numba checks only a function's own file before it reuses machine code, so a cached search would
keep the rules it was compiled with. Here the cache folder is named after a hash of every source
file that a kernel may use: the engine's, and all in the kernel's package that compile something.
"""

import hashlib
import inspect
import os
import pickle
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import config
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps

_ENGINE = Path(__file__).parents[1]
_COMPILES = f"from {__package__}.decorators import".encode()
numba_config: Any = config


class _Checksummed(CompileResultCacheImpl):
    """Damaged machine code would crash the process, or quietly play another game."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        code = dumps(super().reduce(compiled))
        return zlib.crc32(code), code

    def rebuild(self, target_context: Any, payload: tuple[int, bytes]) -> Any:
        checksum, code = payload
        if zlib.crc32(code) != checksum:
            raise ValueError("the cached code is damaged")
        return super().rebuild(target_context, pickle.loads(code))


class _ForgivingCache(FunctionCache):
    """What cannot be read is compiled again, and what cannot be written is not kept."""

    _impl_class: Any = _Checksummed

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # A torn pickle may fail in any way.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):
            super().save_overload(sig, data)


def keep_on_disk(dispatcher: Any) -> None:
    """Let a kernel reuse its machine code in later processes, if any folder can be written."""
    function = dispatcher.py_func
    depth = max(function.__module__.count(".") - 1, 0)
    if folder := _cache_folder(Path(inspect.getfile(function)).parents[depth]):
        usual, numba_config.CACHE_DIR = numba_config.CACHE_DIR, folder
        try:
            # numba raises RuntimeError if it cannot make its own folder inside that one.
            with suppress(RuntimeError, OSError):
                dispatcher._cache = _ForgivingCache(function)
        finally:
            numba_config.CACHE_DIR = usual


def personal_cache() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(home, "scopa-env")


@cache
def _cache_folder(package: Path) -> str:
    """The first writable folder for a package's machine code, or "" if there is none."""
    digest = hashlib.sha256(repr(numba_config.BOUNDSCHECK).encode())
    for path in sorted({*_ENGINE.rglob("*.py"), *package.rglob("*.py")}):
        source = path.read_bytes()
        if path.is_relative_to(_ENGINE) or _COMPILES in source:
            digest.update(source)
    roots = [numba_config.CACHE_DIR, package / "__pycache__", personal_cache()]
    for root in filter(None, roots):
        folder = Path(root, f"kernels-{digest.hexdigest()[:16]}")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return str(folder)
    return ""
