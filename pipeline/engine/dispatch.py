"""Feeds shards to a cluster through a bounded window, and tries again those that fail."""

import contextlib
import functools
import pickle
import queue
import time
import uuid
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence
from typing import Any

from pipeline.clusters.cluster import Cluster
from pipeline.engine.assignment import Assignment, pack, sealed, worker_mismatch
from pipeline.engine.task import sweep_shard
from pipeline.errors import SweepError
from pipeline.runs.format import Failure, Record

TRIES = 3
_TASKS_PER_CORE = 3  # Enough that a core has its next shard before it ends this one.
_LOOK_SECONDS = 1.0

_Result = Record | Failure | None


def check_workers(cluster: Cluster, assignment: Assignment, *, with_folder: bool) -> None:
    """Refuse a cluster with an unfit worker. Each task checks again, for those that join later."""
    question = functools.partial(worker_mismatch, assignment.packed(), with_folder=with_folder)
    for address, answer in sorted(cluster.ask_workers(sealed(question)).items()):
        if answer is not None and not isinstance(answer, OSError):  # That one has just left.
            reason = _lacks_package(answer) if isinstance(answer, Exception) else answer
            raise SweepError(f"worker {address}: {reason}")


def dispatch(
    cluster: Cluster, assignment: Assignment, shards: Sequence[object], wanted: Iterator[int]
) -> Generator[Record | Failure, None, None]:
    """Yield each wanted shard's record as it ends, or its failure once it has had all its tries.

    Closing the iterator cancels the shards under way.
    """
    again: deque[int] = deque()
    failures: Counter[int] = Counter()
    with contextlib.closing(_Window(cluster, assignment)) as window:
        while True:
            cores = window.cores()
            in_time = time.time() <= assignment.deadline
            while in_time and len(window.running) < _TASKS_PER_CORE * max(cores, 1):
                index = again.popleft() if again else next(wanted, None)
                if index is None:
                    break
                window.submit(index, shards[index])
            if not window.running or not (in_time or cores):
                return
            for index, result in window.ended():
                if isinstance(result, Failure) and not result.fatal:
                    cluster.cores()  # If the scheduler is gone, that is the fault to report.
                    failures[index] += 1
                    result = result if failures[index] == TRIES else None
                if result is None:
                    again.append(index)
                else:
                    yield result


class _Window:
    """The shards that the cluster has been given. Nothing here waits long for the scheduler."""

    def __init__(self, cluster: Cluster, assignment: Assignment) -> None:
        self._cluster = cluster
        self._client: Any = cluster.client()
        self._parcel = assignment.packed()
        self._ended: queue.SimpleQueue[tuple[int, _Result]] = queue.SimpleQueue()
        self._cores, self._looked = cluster.cores(), time.monotonic()
        self.running: dict[int, Any] = {}

    def cores(self) -> int:
        if time.monotonic() - self._looked >= _LOOK_SECONDS:
            self._cores, self._looked = self._cluster.cores(), time.monotonic()
        return self._cores

    def submit(self, index: int, shard: object) -> None:
        call = sealed(functools.partial(sweep_shard, self._parcel, index, pack(shard)))
        try:
            # Equal keys would share a result, with another run or with an earlier try.
            future = self._client.submit(pickle.loads, call, key=f"shard-{uuid.uuid4().hex}")
        except Exception:
            self._cluster.cores()
            raise
        self.running[index] = future
        self._client.loop.add_callback(self._collect, index, future)

    def ended(self) -> Iterator[tuple[int, _Result]]:
        """The shards that have ended, after a short wait if there are none."""
        with contextlib.suppress(queue.Empty):
            for _ in range(max(1, self._ended.qsize())):
                index, result = self._ended.get(timeout=_LOOK_SECONDS)
                self.running.pop(index).release()  # Or its result stays on the cluster.
                yield index, result

    def close(self) -> None:
        if self.running and self._client.status == "running":
            self._client.cancel(list(self.running.values()))

    async def _collect(self, index: int, future: Any) -> None:
        try:
            result = await future
        # The task reports its own errors, so these are the cluster's.
        except ImportError as error:
            result = Failure(index, _lacks_package(error), fatal=True)
        except Exception as error:
            result = Failure(index, f"{type(error).__name__}: {error}")
        self._ended.put((index, result))


def _lacks_package(error: Exception) -> str:
    return f"it can't import puzzle-sweep ({error}): install the client's version there"
