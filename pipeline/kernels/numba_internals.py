"""Every use of a name that Numba or llvmlite keeps private. A new version may move any of them.

`tests/test_numba_internals.py` says which has moved, and `pyproject.toml` caps the version.
"""

import atexit
import contextlib
import pickle
from collections.abc import Callable
from typing import Any, Protocol

from llvmlite.binding import ffi
from numba.core import cgutils, serialize
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.typing.templates import AbstractTemplate, infer_global

__all__ = ["NO_REFERENCE_COUNTING", "AbstractTemplate", "cgutils", "infer_global", "use_cache"]

NO_REFERENCE_COUNTING = {"_nrt": False}

# An interrupt can leave a worker's thread compiling, and a process that exits while a thread is
# inside LLVM crashes. Taking LLVM's lock for good waits for that call, and lets no other begin.
atexit.register(ffi.lib._lock.__enter__)


class Cache(Protocol):
    """Compiled code by key: the argument types, and the processor with its features."""

    def load(self, key: object) -> bytes | None: ...

    def save(self, key: object, code: bytes) -> None: ...

    def locked(self, key: object) -> contextlib.AbstractContextManager[None]: ...


def use_cache(dispatcher: Any, cache: Cache) -> None:
    """Have a Numba dispatcher look in the cache before it compiles, and store what it compiles."""
    load_or_compile: Callable[[Any], Any] = dispatcher.compile

    def compile_in_turn(signature: Any) -> Any:
        with global_compiler_lock, cache.locked(_key(signature, dispatcher.targetctx)):
            return load_or_compile(signature)

    dispatcher._cache, dispatcher.compile = _CacheAdapter(cache), compile_in_turn


class _CacheAdapter(NullCache):  # type: ignore[misc]
    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def load_overload(self, signature: Any, context: Any) -> Any:
        code = self._cache.load(_key(signature, context))
        return code and CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:
            name = compiled.fndesc.qualname
            raise TypeError(f"{name} holds an address in this process, so can't be cached")
        code = serialize.dumps(compiled._reduce())
        self._cache.save(_key(signature, compiled.target_context), code)


def _key(signature: Any, context: Any) -> object:
    return str(signature), context.codegen().magic_tuple()
