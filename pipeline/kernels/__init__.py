"""How hot loops are compiled. Private.

Importing Numba is slow, so a search imports its kernel module only when it scans.

Compiled code here never allocates: Python makes every array and passes it in, alone or in a named
tuple. That lets Numba's reference counting be turned off, so that handing arrays to a small
function costs nothing. Division by zero and indexes are not checked.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
from numpy.typing import NDArray

from pipeline.kernels.cache import KernelCache
from pipeline.kernels.numba_internals import (
    NO_REFERENCE_COUNTING,
    KernelCompiler,
    compile_constants_as_variables,
    use_cache,
)

Array: TypeAlias = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])

_OPTIONS = {
    **NO_REFERENCE_COUNTING,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "pipeline_class": KernelCompiler,
}


def kernel(function: _Function) -> _Function:
    """Compile a function that Python calls. It releases the GIL, and is cached on disk."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        use_cache(dispatcher, KernelCache(function))
    return cast(_Function, dispatcher)


def step(function: _Function) -> _Function:
    """Compile a small function for kernels to call. It is inlined; Python must never call it."""
    dispatcher = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        compile_constants_as_variables(dispatcher)
    return cast(_Function, dispatcher)


def routine(function: _Function) -> _Function:
    """Like `step`, for a function that is large or recursive: inlining is left to the compiler."""
    return cast(_Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))
