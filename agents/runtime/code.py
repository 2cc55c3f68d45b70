"""Hashes of a user's code, which tell when a class was edited under the same name."""

import ast
import dis
import hashlib
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property, reduce
from importlib.util import find_spec, resolve_name
from pathlib import Path, PurePath
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_LIBRARIES = {"agents", "scopa_env", *sys.stdlib_module_names}
# Attributes that Python, pickling and PyTorch set, and that say nothing of the code.
_NOTES = {
    "__annotations__",
    "__firstlineno__",
    "__module__",
    "__slotnames__",
    "_abc_impl",
    "training",
}
# By its id, each object that a hash could not look into, with its number.
_opaque: dict[int, tuple[int, object]] = {}


def digest_of(texts: Iterable[str]) -> str:
    """A hash of some texts that does not depend on their order."""
    return hashlib.sha256("\0".join(sorted(texts)).encode(errors="replace")).hexdigest()


def code_of_class(kind: object) -> list[str]:
    """A hash of a class's module and of the user's modules that it imports, in a list.

    Comments and layout do not count. For a class without a file, as in a notebook, the list is
    empty.
    """
    return _code_of_module(getattr(kind, "__module__", ""))


def _code_of_module(first: str, installed_too: bool = True) -> list[str]:
    own_file = Path(getattr(sys.modules.get(first), "__file__", None) or "")
    sources, unread = dict[str, str](), {first}
    while unread:
        name = unread.pop()
        path = own_file if name == first else _file_of(name)
        if name in sources or not _is_users(name, path, first * installed_too):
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


def is_importable(thing: Any) -> bool:
    """Whether another program can import a class or a function by its name."""
    module, path = getattr(thing, "__module__", None), getattr(thing, "__qualname__", "")
    home = None if module == "__main__" else sys.modules.get(module or "")
    return reduce(lambda owner, name: getattr(owner, name, None), path.split("."), home) is thing


def users_modules(homes: Collection[str]) -> list[ModuleType]:
    """The loaded modules that are the user's own: those in the current folder, and the `homes`."""
    found = []
    for name, module in list(sys.modules.items()):
        path = Path(vars(module).get("__file__") or "") if type(module) is ModuleType else Path()
        near = name in homes or path.is_relative_to(Path.cwd())
        if near and _is_users(name, path, "") and name == module.__name__:
            found.append(module)
    return found


def digest_of_object(thing: object, with_weights: bool = True) -> str:
    """A hash of an object or a notebook's class, with the code and data that it refers to.

    A pickle would not do, because equal objects give different pickles.

    Args:
        thing: Any object. A part that cannot be looked into, such as a lock or an ONNX session,
            counts by its identity in this program.
        with_weights: False counts each array and tensor only by its shape.
    """
    digest, waiting = hashlib.sha256(), [thing]
    seen: dict[int, object] = {}  # It keeps them alive, so that no id is used twice.
    while waiting:
        part: Any = waiting.pop()
        if isinstance(part, str | bytes | int | float | complex | PurePath | range | None):
            digest.update(repr(part).encode(errors="replace"))
        elif isinstance(part, tuple):  # Python shares equal ones at will.
            waiting += [len(part), *part]
        elif id(part) not in seen:
            seen[id(part)] = part
            waiting += [type(part).__name__, *_parts_of(part, with_weights)]
    return digest.hexdigest()


def _parts_of(thing: Any, with_weights: bool) -> list[object]:
    """What decides how an object behaves."""
    torch: Any = sys.modules.get("torch")
    if torch and isinstance(thing, torch.nn.Module):
        return [type(thing), _without_notes(vars(thing))]
    if torch and isinstance(thing, torch.Tensor):
        if torch.nn.parameter.is_lazy(thing):
            return []
        thing = thing.detach().to_dense().cpu().double().numpy()
    match thing:
        case np.ndarray() | np.generic() if not thing.dtype.hasobject:
            return [thing.shape, hashlib.sha256(thing.tobytes()).digest() if with_weights else None]
        case ModuleType():
            return [thing.__name__, *_code_of_module(thing.__name__, installed_too=False)]
        case type() | FunctionType() if is_importable(thing):
            return [thing.__qualname__, sys.modules[thing.__module__]]
        case type():
            return [thing.__name__, thing.__bases__, _without_notes(vars(thing))]
        case FunctionType():
            names, known = _globals_read(thing.__code__), thing.__globals__
            used = {name: known[name] for name in sorted(names & known.keys())}
            cells = []
            for cell in thing.__closure__ or ():
                with suppress(ValueError):  # It is still empty.
                    cells.append(cell.cell_contents)
            return [thing.__code__, thing.__defaults__, thing.__kwdefaults__, used, cells]
        case CodeType():
            return [thing.co_code, thing.co_names, thing.co_consts]
        case BuiltinFunctionType():
            return [thing.__qualname__, thing.__self__]
        case MethodType():
            return [thing.__func__, thing.__self__]
        case property():
            return [thing.fget]
        case cached_property():
            return [thing.func]
        case Mapping():
            return [*thing.items()]
        case list():
            return [*thing]
        case set() | frozenset():
            return [*sorted(digest_of_object(item, with_weights) for item in thing)]
    try:
        if hasattr(thing, "__wrapped__"):  # a static method, or a decorated function
            return [thing.__wrapped__]
        pieces = thing.__reduce_ex__(2)  # what a pickle would be made of
    except Exception:
        number = _opaque.setdefault(id(thing), (len(_opaque), thing))[0]
        return [number]
    return [[*piece] if isinstance(piece, Iterator) else piece for piece in pieces]


def _without_notes(attributes: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in attributes.items() if name not in _NOTES}


def _globals_read(code: CodeType) -> set[str]:
    steps = dis.get_instructions(code)
    names = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
    return names.union(
        *(_globals_read(part) for part in code.co_consts if isinstance(part, CodeType))
    )
