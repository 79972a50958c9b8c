"""Runs shards on a cluster's workers. Nothing here waits without a limit.

A task publishes its start and its result as Dask events. Futures don't say which tasks have
started, and fetching their results costs more. `as_completed(with_results=True)` also never yields
a future whose result was lost with its worker, if the task then fails.
"""

import contextlib
import functools
import logging
import pickle
import queue
import time
import uuid
from collections.abc import Iterator, Mapping
from typing import Any, Generic, TypeVar

from pipeline.clusters.cluster import Cluster, TimeLimitError
from pipeline.clusters.on_worker import Task, interrupt, pickled_call, run_task
from pipeline.errors import SweepError
from pipeline.wording import counted, time_text

_log = logging.getLogger(__name__)

_Result = TypeVar("_Result")

_CHECK_SECONDS = 1.0
_POLL_SECONDS = 0.1
_CANCEL_SECONDS = _INTERRUPT_SECONDS = 1.5
_FIRST_NOTE_SECONDS = 60.0
_MIN_IDLE_CHECKS = 30


class TaskPool(Generic[_Result]):
    """The shards that a cluster has been given, by number. Leaving it cancels them."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._client = cluster, cluster.client()
        self._workers = cluster.workers()
        self._topic = f"sweep-{uuid.uuid4().hex}"
        self._tasks: dict[str, tuple[int, Any]] = {}
        """Each shard's number and future, by its key."""
        self._withdrawn: set[str] = set()
        """The keys of those whose futures we have released, and which may have started even so."""
        self._started_on: dict[str, str] = {}
        self._results: queue.SimpleQueue[tuple[str, bytes]] = queue.SimpleQueue()
        self._may_start, self._idle_checks = True, 0
        self._last_result = time.monotonic()
        self._next_check, self._note_after = self._last_result + _CHECK_SECONDS, _FIRST_NOTE_SECONDS
        self._client.subscribe_topic(self._topic, self._on_event)

    def __len__(self) -> int:
        return len(self._tasks)

    @property
    def cores(self) -> int:
        return sum(self._workers.values())

    def submit(self, tasks: Mapping[int, Task[_Result]]) -> None:
        if not tasks:
            return
        # Equal keys would share a result, with another run or with an earlier attempt.
        keys = [f"shard-{uuid.uuid4().hex}" for _ in tasks]
        calls = [
            pickled_call(functools.partial(run_task, self._topic, key, task))
            for key, task in zip(keys, tasks.values(), strict=True)
        ]
        try:
            futures = self._client.map(pickle.loads, calls, key=keys, fifo_timeout="0s")
        except Exception:
            self._cluster.workers()  # If the scheduler is gone, that is the error to report.
            raise
        self._tasks.update(zip(keys, zip(tasks, futures, strict=True), strict=True))

    def stop_starting(self) -> None:
        """Withdraw the tasks that have not started, and any whose worker dies from now on."""
        if self._may_start:
            self._may_start, self._next_check = False, 0.0

    def completed(self) -> Iterator[tuple[int, _Result | Exception | None]]:
        """The tasks that have ended, after a short wait if there are none.

        Each comes with its result, or the cluster's error, or None if it was withdrawn.
        """
        self._cluster.check_time()
        if time.monotonic() >= self._next_check:
            yield from self._check()
        else:
            yield from self._take_results(_POLL_SECONDS)

    def __enter__(self) -> "TaskPool[_Result]":
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        for key in list(self._tasks):
            self._tasks.pop(key)[1].release()
        try:
            self._await_cancelled()
            if kind is TimeLimitError:
                self._force_stop()
        finally:
            with contextlib.suppress(Exception):  # The client may be closed.
                self._client.unsubscribe_topic(self._topic)

    def _on_event(self, event: tuple[float, dict[str, Any]]) -> None:
        """Called in the client's thread."""
        message = event[1]
        if "result" in message:
            self._results.put((message["key"], message["result"]))
            self._started_on.pop(message["key"], None)
        else:
            self._started_on[message["key"]] = message["worker"]

    def _take_results(self, timeout: float) -> Iterator[tuple[int, _Result]]:
        with contextlib.suppress(queue.Empty):
            for _ in range(max(1, self._results.qsize())):
                key, result = self._results.get(timeout=timeout)
                self._last_result, self._note_after = time.monotonic(), _FIRST_NOTE_SECONDS
                self._idle_checks = 0
                if key in self._tasks:
                    yield self._release(key), pickle.loads(result)

    def _release(self, key: str) -> int:
        number, future = self._tasks.pop(key)
        future.release()
        self._withdrawn.discard(key)
        return number

    def _running(self) -> dict[str, str]:
        """The worker of each task that is running."""
        started = self._started_on.copy()
        return {key: worker for key, worker in started.items() if worker in self._workers}

    def _check(self) -> Iterator[tuple[int, _Result | Exception | None]]:
        """Find the tasks that will publish no result, and withdraw those that are not to start."""
        # In this order, since a result comes before its future is done, or its task seems idle.
        done = [key for key, (_, future) in self._tasks.items() if future.done()]
        self._workers = self._cluster.workers()
        running = self._running()
        yield from self._take_results(0)
        for key in self._withdrawn - running.keys():
            yield self._release(key), None
        for key in (set(done) & self._tasks.keys()) - self._withdrawn:
            error = _error_of(self._tasks[key][1])
            self._started_on.pop(key, None)
            self._client.subscribe_topic(self._topic, self._on_event)  # If it has reconnected.
            yield self._release(key), error
        unwanted = self._on_paused_workers() if self._may_start else self._tasks.keys()
        withdrawn = (unwanted & self._tasks.keys()) - self._running().keys()
        for key in withdrawn:
            self._tasks[key][1].release()
        # They are given up only at the next check, in case one has just started.
        self._withdrawn |= withdrawn
        self._next_check = time.monotonic() + (_POLL_SECONDS if withdrawn else _CHECK_SECONDS)
        self._watch_progress({key: running[key] for key in running.keys() & self._tasks.keys()})

    def _on_paused_workers(self) -> set[str]:
        """Dask would leave these tasks there for as long as their workers stay paused."""
        from pipeline.clusters.dask_internals import keys_by_worker

        if all(self._workers.values()):
            return set()
        keys = self._cluster.ask_scheduler(keys_by_worker)
        paused = (worker for worker, threads in self._workers.items() if not threads)
        return {key for worker in paused for key in keys.get(worker, ())}

    def _watch_progress(self, running: dict[str, str]) -> None:
        # Counted in checks, so that the time for which this process was suspended doesn't count.
        self._idle_checks = self._idle_checks + 1 if self.cores and not running else 0
        wait = max(self._cluster.options.wait, _MIN_IDLE_CHECKS * _CHECK_SECONDS)
        if self._idle_checks * _CHECK_SECONDS > wait:
            raise SweepError(
                f"the cluster's workers have started no shard for {time_text(wait)}: they are "
                "frozen, or busy with other work (see --wait)"
            )
        quiet = time.monotonic() - self._last_result
        if self.cores and quiet > self._note_after:
            self._note_after = 2 * quiet
            awaited = "a worker to start one"
            if running:
                first, worker = min((self._tasks[key][0], at) for key, at in running.items())
                others = f", and {counted(len(running) - 1, 'other')}" * (len(running) > 1)
                awaited = f"shard {first} on {worker}{others}"
            _log.info("No shard has ended for %s. Waiting for %s.", time_text(quiet), awaited)

    def _await_cancelled(self) -> None:
        deadline = time.monotonic() + _CANCEL_SECONDS
        while self._running() and time.monotonic() < deadline:
            time.sleep(0.01)

    def _force_stop(self) -> None:
        """Every worker is asked, since a start event may still be on its way."""
        self._interrupt()
        deadline = time.monotonic() + _INTERRUPT_SECONDS
        while stuck := self._interrupt():
            if time.monotonic() > deadline:
                self._cluster.restart(stuck)
                return
            time.sleep(_POLL_SECONDS)

    def _interrupt(self) -> set[str]:
        """Returns the workers on which a task is still running."""
        answers = self._cluster.ask_workers(functools.partial(interrupt, self._topic))
        if not answers:  # A task that holds the GIL keeps its worker from answering.
            return set(self._running().values())
        return {worker for worker, answer in answers.items() if answer is True}


def _error_of(future: Any) -> Exception:
    try:
        error = future.exception(_CHECK_SECONDS) if future.status == "error" else None
    except Exception as unreadable:
        error = unreadable
    return error if isinstance(error, Exception) else SweepError("the cluster lost the task")
