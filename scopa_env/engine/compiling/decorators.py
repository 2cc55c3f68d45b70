"""The decorators that compile code."""

from collections.abc import Callable, Mapping
from typing import Any, NoReturn, TypeVar, cast

import numba
from numba.extending import overload, register_jitable
from numba.np.numpy_support import as_dtype

from scopa_env.engine.compiling.cache import keep_on_disk, numba_config
from scopa_env.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])
_INLINE: Any = {"_nrt": False, "error_model": "numpy", "forceinline": True}


def inner(function: F) -> F:
    """Compile a function that only compiled code calls. It may not allocate arrays."""
    # Without the runtime, passing an array costs no atomic reference count.
    return register_jitable(_nrt=False, error_model="numpy")(function)


def inline(function: F) -> F:
    """Like `inner`, for a hot function that is worth copying into each caller."""
    return register_jitable(**_INLINE)(function)


def by_array_type(place: int, functions: Mapping[type, Callable[..., int]]) -> Callable[..., int]:
    """One name for some `inline` functions. The dtype of the argument at `place` picks one.

    That happens while a caller is compiled, so the caller holds only the code that it needs.
    """

    def chosen(*_: Any) -> int:
        raise NotImplementedError("Only compiled code can call this function.")

    def choose(*types: Any) -> Callable[..., int]:
        return functions[as_dtype(types[place].dtype).type]

    overload(chosen, jit_options=_INLINE, strict=False)(choose)
    return chosen


def kernel(function: F) -> F:
    """Compile a function that Python calls. It releases the GIL, and may not allocate arrays."""
    return _compiled(function, nogil=True, _nrt=False)


def allocating_kernel(function: F) -> F:
    return _compiled(function, nogil=True)


def summing_kernel(function: F) -> F:
    """A kernel that may add floats in any order, and so several at a time."""
    return _compiled(function, nogil=True, _nrt=False, fastmath={"reassoc", "contract"})


def brief_kernel(function: F) -> F:
    """A kernel that is over sooner than the GIL could be released and taken again."""
    return _compiled(function, _nrt=False)


def _refuse_to_run(*_: object) -> NoReturn:
    raise InputError(
        "NUMBA_DISABLE_JIT is set, and scopa-env's engine only runs compiled: it is written in "
        "processor instructions that Python cannot follow. Unset NUMBA_DISABLE_JIT."
    )


def _compiled(function: F, **options: Any) -> F:
    if numba_config.DISABLE_JIT:
        return cast(F, _refuse_to_run)
    dispatcher = numba.njit(error_model="numpy", **options)(function)
    keep_on_disk(dispatcher)
    return cast(F, dispatcher)


def unchecked(compiled: F, *example: Any) -> F:
    """A kernel's machine code, without the check of argument types that doubles a call's cost.

    It must only ever be given arguments of the same types as the example.
    """
    if numba_config.DISABLE_JIT:
        _refuse_to_run()
    return cast(F, cast(Any, compiled).compile(tuple(map(numba.typeof, example))))
