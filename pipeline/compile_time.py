"""The time that each thread has spent waiting for kernels to compile, which is no shard's own."""

import contextlib
import threading
import time
from collections.abc import Iterator

_thread = threading.local()


def compile_seconds() -> float:
    """This thread's total so far."""
    return getattr(_thread, "seconds", 0.0)


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    # A kernel's compilation may hold another's, so the total is set and not added to.
    before, began = compile_seconds(), time.perf_counter()
    try:
        yield
    finally:
        _thread.seconds = before + time.perf_counter() - began
