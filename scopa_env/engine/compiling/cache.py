"""A disk cache of machine code that never serves stale rules, and is never fatal.

numba checks only a function's own file before it reuses machine code, so a cached search would
keep the rules and the constants that it was compiled with. Here the cache folder is named after a
hash of the kernel's module and of all that it imports, directly or not, from the project.
"""

import hashlib
import inspect
import os
import pickle
import re
import tempfile
import zlib
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from numba.core import config
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps

# The folder that holds `scopa_env`.
_PROJECT = Path(__file__).parents[3]
# Parsing every module would add a fifth of a second to each start.
_IMPORT = re.compile(r"^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|.*)", re.MULTILINE)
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
    if folder := _cache_folder(Path(inspect.getfile(function)), function.__module__):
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
def _source_and_imports(path: Path, top: Path) -> tuple[bytes, frozenset[Path]]:
    """A module's source, and the files that it imports from its own package or from ours."""
    source, modules = path.read_bytes(), set()
    package = ".".join(path.parent.relative_to(top if path.is_relative_to(top) else _PROJECT).parts)
    for origin, listed in _IMPORT.findall(source.decode(errors="replace")):
        names = re.findall(r"[\w.]+", listed)
        with suppress(ImportError):  # It was a line of prose.
            origin = resolve_name(origin, package)
            modules |= {origin, *(f"{origin}.{name}" for name in names)} if origin else {*names}
    packages = {_PROJECT / "scopa_env", _PROJECT / "agents", top / package.partition(".")[0]}
    files = (
        folder.parent / f"{module.replace('.', '/')}{ending}"
        for folder in packages
        for module in modules
        if module.partition(".")[0] == folder.name
        for ending in (".py", "/__init__.py")
    )
    return source, frozenset(file for file in files if file.is_file())


def _hash_of_sources(path: Path, top: Path) -> str:
    sources, unread = {}, {path}
    while unread:
        file = unread.pop()
        sources[file], imported = _source_and_imports(file, top)
        unread |= imported - sources.keys()
    digest = hashlib.sha256(repr(numba_config.BOUNDSCHECK).encode())
    for file in sorted(sources):
        digest.update(sources[file])
    return digest.hexdigest()[:16]


@cache
def _cache_folder(path: Path, module: str) -> str:
    """The first writable folder for a module's machine code, or "" if there is none."""
    top = path.parents[module.count(".") + (path.name == "__init__.py")]
    package, digest = top / path.relative_to(top).parts[0], _hash_of_sources(path, top)
    roots = [numba_config.CACHE_DIR, package / "__pycache__", personal_cache()]
    for root in filter(None, roots):
        folder = Path(root, f"kernels-{digest}")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        except OSError:
            continue
        return str(folder)
    return ""
