"""Hashes of a user's code, which tell when a class or a program was edited under the same name."""

import ast
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib.util import find_spec, resolve_name
from pathlib import Path

from agents.players.outside.program import split_command
from agents.runtime.imports import import_class
from scopa_env.players import PlayerName

_LIBRARIES = {"agents", "scopa_env", *sys.stdlib_module_names}


def digest_of(texts: Iterable[str]) -> str:
    """A hash of some texts that does not depend on their order."""
    return hashlib.sha256("\0".join(sorted(texts)).encode(errors="replace")).hexdigest()


def code_of_player(name: str) -> list[str]:
    """A hash for each class and each program in a player's name, and for a class's file ARG."""
    hashes = []
    for single in PlayerName.parse(name).walk():
        if single.kind == "cmd":
            hashes += _code_of_program(single.argument or "")
        elif single.class_path is not None:
            hashes += code_of_class(import_class(single.class_path))
            hashes += _hash_of_file(single.class_argument or "")
    return hashes


def code_of_class(kind: object) -> list[str]:
    """A hash of a class's module and of the user's modules that it imports, in a list.

    Comments and layout do not count. For a class without a file, as in a notebook, the list is
    empty.
    """
    first = getattr(kind, "__module__", "")
    own_file = Path(getattr(sys.modules.get(first), "__file__", None) or "")
    sources, unread = dict[str, str](), {first}
    while unread:
        name = unread.pop()
        path = own_file if name == first else _file_of(name)
        if name in sources or not _is_users(name, path, first):
            continue
        # The file may have been moved or spoilt after it was imported.
        with suppress(OSError, SyntaxError, ImportError):
            tree = ast.parse(path.read_bytes())
            sources[name] = ast.unparse(tree)
            unread.update(
                _imports(tree, name if path.stem == "__init__" else name.rpartition(".")[0])
            )
    return [digest_of(sources.values())] if sources else []


def _file_of(module: str) -> Path:
    """A module's file, found without importing it."""
    top, *inner = module.split(".")
    spec = None
    with suppress(ValueError):  # A module such as __main__ was not found by its name.
        spec = None if top in _LIBRARIES else find_spec(top)
    if spec is None or not inner:
        return Path((spec and spec.origin) or "")
    places = (Path(folder, *inner) for folder in spec.submodule_search_locations or ())
    files = (file for place in places for file in (place.with_suffix(".py"), place / "__init__.py"))
    return next(filter(Path.is_file, files), Path())


def _is_users(module: str, path: Path, first: str) -> bool:
    """Whether a module is the user's own: not installed, or in the same package as `first`."""
    package = module.partition(".")[0]
    installed = {"site-packages", "dist-packages"} & {*path.parts}
    foreign = package in _LIBRARIES or (installed and package != first.partition(".")[0])
    return not foreign and path.suffix == ".py"


def _imports(tree: ast.AST, package: str | None) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield from (origin, *(f"{origin}.{alias.name}" for alias in node.names))


def _code_of_program(command: str) -> list[str]:
    """A hash of a command's first file argument, as in `node bot.js`, or else of the program."""
    program, *arguments = split_command(command, windows=os.name == "nt")
    return next(filter(None, map(_hash_of_file, (*arguments, program))), [])


def _hash_of_file(word: str) -> list[str]:
    """A hash of the file that a word names, in a list that is empty if it names none."""
    path = os.path.expanduser(word)  # noqa: PTH111 (never raises)
    if not os.path.isfile(path):  # noqa: PTH113 (never raises)
        return []
    with Path(path).open("rb") as file:
        return [hashlib.file_digest(file, "sha256").hexdigest()]
