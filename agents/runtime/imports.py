"""A user's classes by name: those that are imported, and those that were given as objects.

Settings and files hold only names. What cannot be imported, such as a notebook's class or an
instance, gets a name that ends in a hash of its code, as in `__main__.Net#1a2b3c4d`. So two
versions of one class never pass for each other. Such a name works in the program that gave the
object, and in the helper processes that it is sent to.
"""

import inspect
import pickle
import pkgutil
import re
import sys
import traceback
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import cloudpickle

from agents.runtime.code import code_of_class, digest_of_object, is_importable, users_modules
from scopa_env import InputError

_HASH = re.compile(r"#[0-9a-f]{8}$")
# By its name, each class or function that this program has given as an object.
_given: dict[str, Callable[..., Any]] = {}
# In a helper process: what it was sent, and what of that is not unpickled until it is needed.
_received: dict[str, Callable[..., Any]] = {}
_pickles: dict[str, bytes] = {}
# The key of the one pickle in which the classes that are needed go, so that they share variables.
_TOGETHER = ""


def import_class(path: str) -> Any:
    """Find the class or function "module.Class". The module may lie in the current folder.

    Raises:
        InputError: If the import fails in any way, or what it gives cannot be called.
    """
    if path in _pickles and path not in _received:
        _received[path] = pickle.loads(_pickles[path])
    if path in _received:
        return _received[path]
    if path in _given and is_nameless(path):
        return _given[path]
    if names_an_object(path):
        raise InputError(
            f"{without_hash(path)} was given to agents.train as an object, which this program "
            "does not have. Give that object again, or name its class as module.Class."
        )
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


def describe(error: BaseException) -> str:
    """An exception on one line, with the last place outside PyTorch that it passed through."""
    if isinstance(error, InputError):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    frame = [frame for frame in frames if "torch" not in Path(frame.filename).parts][-1]
    return (
        f"It raised {type(error).__name__}: {error} ({Path(frame.filename).name}:{frame.lineno})."
    )


def check_call(
    form: str, way_out: str, function: Callable[..., Any], /, *arguments: object, **options: object
) -> None:
    """Raise an `InputError` unless a function takes these arguments. `form` shows the call."""
    try:
        inspect.signature(function).bind(*arguments, **options)
    except TypeError as error:
        raise InputError(f"The call {form} fails: {error}. {way_out}") from None
    except ValueError:
        pass  # Some of Python's own functions do not tell.


def name_class(kind: Callable[..., Any]) -> str:
    """A name by which `import_class` finds a class, or a function that makes an instance."""
    named = getattr(kind, "func", kind)  # A partial is called after what it wraps.
    if is_importable(kind):
        _given[path := f"{named.__module__}.{named.__qualname__}"] = kind
        return path
    stem = f"{named.__module__}.{getattr(named, '__name__', type(named).__name__)}"
    return name_object(stem, digest_of_object(kind), kind)


def name_object(stem: str, digest: str, make: Callable[..., Any]) -> str:
    """A name, from a stem and a hash, for which `import_class` gives the function `make`."""
    name = re.sub(r"[^\w.]", "_", stem) + f"#{digest[:8]}"
    _given[name] = make
    return name


def was_given(path: str) -> bool:
    """Whether this program has given the class as an object, and so trusts it."""
    return path in _given or path in _pickles


def names_an_object(path: str) -> bool:
    """Whether a name stands for something that cannot be imported."""
    return _HASH.search(path) is not None


def is_nameless(path: str) -> bool:
    """Whether a stored name means nothing to another program, which must then name a stand-in."""
    return names_an_object(path) or path.startswith("__main__.")


def without_hash(path: str) -> str:
    """The name that all versions of an object share."""
    return _HASH.sub("", path)


def code_of_named(path: str) -> list[str]:
    """A hash of the code that a name stands for, in a list. It is empty if that has no file."""
    return [path] if names_an_object(path) else code_of_class(import_class(path))


def pickled_classes(needed: Iterable[str], by_value: bool) -> dict[str, bytes]:
    """A user's classes and objects for a helper process, which calls `receive_classes`.

    Args:
        needed: The names that it is sure to look up. Whatever else was given goes too if it can,
            because an agent's file may name it.
        by_value: Whether to send the code and the variables of the user's modules as they are in
            this process. Otherwise the helper imports them, and their files may have changed.

    Raises:
        Exception: Whatever pickling one of the `needed` raises.
    """
    classes = {path: import_class(path) for path in needed}
    modules = users_modules({kind.__module__ for kind in classes.values()}) if by_value else []
    with ExitStack() as stack:
        for module in modules:
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        pickles = {_TOGETHER: cloudpickle.dumps(classes)}
        for path, kind in _given.items():
            with suppress(Exception):
                pickles[path] = cloudpickle.dumps(kind)
    return pickles


def receive_classes(pickles: dict[str, bytes]) -> None:
    """Take the classes of the process that started this one."""
    _pickles.update(pickles)
    if _TOGETHER in _pickles:
        _received.update(pickle.loads(_pickles.pop(_TOGETHER)))
