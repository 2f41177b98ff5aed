"""The one jit decorator."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from oddrow.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

if numba.config.DISABLE_JIT:  # type: ignore[attr-defined, unused-ignore]
    raise InputError("oddrow's kernels run only when compiled; unset NUMBA_DISABLE_JIT.")


class _QuickCache(FunctionCache):  # type: ignore[misc]
    """Loads machine code without first setting up the compiler, which takes a third of a second."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def _compile(function: Function, **options: Any) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
    # If no cache folder is writable, it compiles on each start instead.
    with suppress(RuntimeError):
        dispatcher._cache = _QuickCache(function)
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
