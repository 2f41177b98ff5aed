"""The one jit decorator."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from oddrow.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

if numba.config.DISABLE_JIT:  # type: ignore[attr-defined, unused-ignore]
    raise InputError("oddrow's kernels run only when compiled; unset NUMBA_DISABLE_JIT.")


def _compile(function: Function, **options: Any) -> Function:
    decorate = numba.njit(nogil=True, error_model="numpy", **options)
    dispatcher = decorate(function)
    try:
        dispatcher.enable_caching()
    except RuntimeError:
        # No cache folder is writable: compile on each start instead.
        return cast(Function, decorate(function))
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile on first call, cache on disk, and release the GIL while running.

    Arithmetic is strict IEEE, so a row gives the same bits in any batch and on any thread. The
    cache misses edits to a callee in another file: delete `__pycache__` after changing one.
    """
    return _compile(function)


def helper(function: Function) -> Function:
    """A step of other kernels that allocates nothing, inlined and free of reference counting."""
    return _compile(
        function, forceinline=True, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True
    )
