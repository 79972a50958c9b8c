"""The worker's half of `tasks`: it runs a task, publishes its events, and can interrupt it."""

import ctypes
import dataclasses
import pickle
import sys
import threading
from collections.abc import Callable
from typing import TypeVar

from pipeline.signals import is_importing

_Result = TypeVar("_Result")
Task = Callable[[Callable[[], bool]], _Result]
"""A picklable function. It is given one that says whether it has been cancelled."""

_threads: set[tuple[str, int]] = set()
"""The topic and the thread of each task that is running."""
_interrupted: dict[str, set[int]] = {}
"""The topics that are to stop, each with the threads that have had their interrupt."""
_lock = threading.Lock()


class _Interrupt(BaseException):
    """Raised in a task's thread, from outside."""


def run_task(topic: str, key: str, task: Task[object]) -> None:
    from distributed import get_worker

    from pipeline.clusters.dask_internals import cancellation_check

    worker, entry, result = get_worker(), (topic, threading.get_ident()), None
    worker.log_event(topic, {"key": key, "worker": worker.address})
    try:
        try:
            _threads.add(entry)
            if topic not in _interrupted:
                result = task(cancellation_check())
        finally:
            with _lock:  # After this no interrupt can come, but one may have come just before.
                _threads.discard(entry)
    except _Interrupt:
        _threads.discard(entry)
    worker.log_event(topic, {"key": key, "result": pickle.dumps(result)})


def interrupt(topic: str) -> bool:
    """End this topic's tasks at their next line of Python, and start no more. True if any runs.

    A task that is importing or compiling is left for a later call.
    """
    raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
    with _lock:
        done = _interrupted.setdefault(topic, set())
        threads = {thread for each, thread in _threads.copy() if each == topic}
        for thread in threads - done:  # A second interrupt would cut its clean-up short.
            if not is_importing(sys._current_frames()[thread], "numba"):  # LLVM would drop it.
                raise_in(ctypes.c_ulong(thread), ctypes.py_object(_Interrupt))
                done.add(thread)
    return bool(threads)


@dataclasses.dataclass(frozen=True)
class _Call:
    function: Callable[[], object]

    def __reduce__(self) -> tuple[Callable[[], object], tuple[()]]:
        return self.function, ()


def pickled_call(function: Callable[[], object]) -> bytes:
    """Bytes whose unpickling calls the function, for a Dask task that is just `pickle.loads`.

    The scheduler then needs none of our code, and a worker that lacks it reports an ordinary error
    instead of losing its connection.
    """
    return pickle.dumps(_Call(function))
