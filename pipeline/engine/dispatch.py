"""Feeds shards to a cluster through a bounded window, and retries those that fail."""

import functools
import itertools
import time
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence

from pipeline.clusters.cluster import Cluster
from pipeline.clusters.tasks import TaskPool
from pipeline.engine.context import TaskContext, dumps, worker_mismatch
from pipeline.engine.task import sweep_shard
from pipeline.errors import SweepError
from pipeline.runs.format import Failure, ShardResult

_MAX_ATTEMPTS = 3

# Three shards a core are enough that it has its next before it ends this one. Short shards get
# more: they are cheaper to submit in batches, and an adaptive cluster grows with the queued work.
_MIN_SHARDS_PER_CORE, _MAX_SHARDS_PER_CORE = 3, 32
_QUEUED_SECONDS = 15
_MAX_EXTRA_SHARDS = 2000


def check_workers(cluster: Cluster, context: TaskContext) -> None:
    """Raise if a worker is incompatible. Each task checks again, for workers that join later."""
    check = functools.partial(worker_mismatch, context.pickled())
    for address, answer in sorted(cluster.ask_workers(check).items()):
        if answer is not None:
            reason = _missing_package(answer) if isinstance(answer, ImportError) else answer
            raise SweepError(f"worker {address}: {reason}")
    cluster.check_time()


def dispatch(
    cluster: Cluster,
    context: TaskContext,
    shards: Sequence[object],
    wanted: Iterator[int],
    deadline: float,
) -> Generator[ShardResult | Failure, None, None]:
    """Yield each wanted shard's record as it ends, or its failure after its last attempt.

    No shard starts after the deadline, on the monotonic clock. Closing the iterator cancels the
    running shards.
    """
    task = functools.partial(sweep_shard, context.pickled())
    retries = RetryQueue()
    shard_seconds = float(_QUEUED_SECONDS)
    with TaskPool[ShardResult | Failure | None](cluster) as pool:
        while True:
            window = _window(pool.cores, shard_seconds)
            if time.monotonic() >= deadline:
                pool.stop_starting()
            elif (room := window - len(pool)) >= window / 4:
                batch = retries.take(room)
                batch += itertools.islice(wanted, room - len(batch))
                pool.submit({n: functools.partial(task, n, dumps(shards[n])) for n in batch})
            if not len(pool):
                return
            for index, result in pool.completed():
                if isinstance(result, ShardResult):
                    shard_seconds = (shard_seconds + result.seconds) / 2
                if final := retries.settle(index, result):
                    yield final


class RetryQueue:
    """The shards that are to be retried.

    Dask blames a worker's death on every task that it held. So of the shards whose workers keep
    dying, one at a time has its last attempt, or one that crashes would fail its neighbour too.
    """

    def __init__(self) -> None:
        self._failures: Counter[int] = Counter()
        self._waiting: deque[int] = deque()
        self._suspects: deque[int] = deque()
        self._running_suspect: int | None = None

    def take(self, limit: int) -> list[int]:
        if self._suspects and self._running_suspect is None:
            self._running_suspect = self._suspects.popleft()
            self._waiting.appendleft(self._running_suspect)
        return [self._waiting.popleft() for _ in range(min(limit, len(self._waiting)))]

    def settle(
        self, index: int, result: ShardResult | Failure | Exception | None
    ) -> ShardResult | Failure | None:
        """A shard's final result after this attempt, or None if it is to be retried."""
        if result is None:  # It was withdrawn, which costs no attempt.
            self._waiting.append(index)
            return None
        if index == self._running_suspect:
            self._running_suspect = None
        outcome = _failure(index, result) if isinstance(result, Exception) else result
        if (
            isinstance(outcome, ShardResult)
            or outcome.fatal
            or self._failures[index] == _MAX_ATTEMPTS - 1
        ):
            return outcome
        self._failures[index] += 1
        is_suspect = isinstance(result, Exception) and self._failures[index] == _MAX_ATTEMPTS - 1
        (self._suspects if is_suspect else self._waiting).append(index)
        return None


def _window(cores: int, shard_seconds: float) -> int:
    """How many shards to keep queued or running on the cluster."""
    cores = max(cores, 1)
    per_core = int(min(_QUEUED_SECONDS / max(shard_seconds, 1e-3), _MAX_SHARDS_PER_CORE))
    return max(cores * _MIN_SHARDS_PER_CORE, min(cores * per_core, _MAX_EXTRA_SHARDS))


def _failure(index: int, error: Exception) -> Failure:
    """A task reports its own errors, so this one is the cluster's."""
    if isinstance(error, ImportError):
        return Failure(index, _missing_package(error), fatal=True)
    return Failure(index, f"{type(error).__name__}: {error}")


def _missing_package(error: ImportError) -> str:
    fix = "install the client's version there"
    if "'pipeline' is not a package" in str(error):
        fix = "a file called pipeline.py hides it there, so start the worker in another folder"
    return f"it can't import puzzle-sweep ({error}): {fix}"
