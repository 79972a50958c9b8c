"""The worker's half of `tasks`: it runs a task, publishes its events, and can interrupt it."""

import ctypes
import dataclasses
import pickle
import threading
from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")
Task = Callable[[Callable[[], bool]], _Result]
"""A picklable function. It is given one that says whether it has been cancelled."""

_threads: set[tuple[str, int]] = set()
"""The topic and the thread of each task that is running."""
_interrupted_topics: set[str] = set()
_lock = threading.Lock()


class _Interrupt(BaseException):
    """Raised in a task's thread, from outside."""


def run_task(topic: str, key: str, task: Task[object]) -> None:
    from distributed import get_worker

    from pipeline.clusters.dask_internals import cancellation_check

    worker, entry, result = get_worker(), (topic, threading.get_ident()), None
    worker.log_event(topic, {"key": key})
    try:
        try:
            _threads.add(entry)
            if topic not in _interrupted_topics:
                result = task(cancellation_check())
        finally:
            with _lock:  # After this no interrupt can come, but one may have come just before.
                _threads.discard(entry)
    except _Interrupt:
        _threads.discard(entry)
    worker.log_event(topic, {"key": key, "result": pickle.dumps(result)})


def interrupt(topic: str) -> None:
    """End this topic's tasks as soon as they next run a line of Python, and start no others."""
    raise_in = ctypes.pythonapi.PyThreadState_SetAsyncExc
    with _lock:
        _interrupted_topics.add(topic)
        for each, thread in _threads.copy():
            if each == topic:
                raise_in(ctypes.c_ulong(thread), ctypes.py_object(_Interrupt))


def is_running(topic: str) -> bool:
    return any(each == topic for each, _ in _threads.copy())


@dataclasses.dataclass(frozen=True)
class _Call:
    function: Callable[[], object]

    def __reduce__(self) -> tuple[Callable[[], object], tuple[()]]:
        return self.function, ()


def sealed(function: Callable[[], object]) -> bytes:
    """Bytes whose unpickling calls the function, for a Dask task that is just `pickle.loads`.

    The scheduler then needs none of our code, and a worker that lacks it reports an ordinary error
    instead of losing its connection.
    """
    return pickle.dumps(_Call(function))
