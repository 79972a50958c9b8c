"""Feeds shards to a cluster through a bounded window, and tries again those that fail."""

import functools
import itertools
import time
from collections import Counter, deque
from collections.abc import Generator, Iterator, Sequence

from pipeline.clusters.cluster import Cluster
from pipeline.clusters.tasks import MissingPackageError, TaskPool, ask_workers
from pipeline.engine.assignment import Assignment, dumps, worker_mismatch
from pipeline.engine.task import sweep_shard
from pipeline.errors import SweepError
from pipeline.runs.format import Failure, Record

TRIES = 3

# Three shards a core are enough that it has its next before it ends this one. Short shards get
# more: they are cheaper to submit in batches, and an adaptive cluster grows by the work in hand.
_FEWEST_SHARDS_PER_CORE, _MAX_SHARDS_PER_CORE = 3, 32
_SECONDS_IN_HAND = 15
_MAX_EXTRA_SHARDS = 2000


def check_workers(cluster: Cluster, assignment: Assignment, *, with_folder: bool) -> None:
    """Refuse a cluster with an unfit worker. Each task checks again, for those that join later."""
    question = functools.partial(worker_mismatch, assignment.pickled(), with_folder=with_folder)
    for address, answer in sorted(ask_workers(cluster, question).items()):
        if answer is not None:
            raise SweepError(f"worker {address}: {answer}")
    cluster.check_time()


def dispatch(
    cluster: Cluster,
    assignment: Assignment,
    shards: Sequence[object],
    wanted: Iterator[int],
    deadline: float,
) -> Generator[Record | Failure, None, None]:
    """Yield each wanted shard's record as it ends, or its failure once it has had all its tries.

    No shard starts after the deadline, on the monotonic clock. Closing the iterator cancels the
    shards under way.
    """
    task = functools.partial(sweep_shard, assignment.pickled())
    again: deque[int] = deque()
    failures: Counter[int] = Counter()
    shard_seconds = float(_SECONDS_IN_HAND)
    with TaskPool[Record | Failure | None](cluster) as pool:
        while True:
            window = _window(pool.cores, shard_seconds)
            if time.monotonic() >= deadline:
                pool.start_no_more()
            elif (room := window - len(pool)) >= window / 4:
                batch = [again.popleft() for _ in range(min(room, len(again)))]
                batch += itertools.islice(wanted, room - len(batch))
                pool.submit({n: functools.partial(task, n, dumps(shards[n])) for n in batch})
            if not len(pool):
                return
            for index, result in pool.ended():
                if isinstance(result, Exception):
                    result = _failure(index, result)
                if isinstance(result, Record):
                    shard_seconds = (shard_seconds + result.seconds) / 2
                elif result and not result.fatal:
                    failures[index] += 1
                    result = result if failures[index] == TRIES else None
                if result is None:
                    again.append(index)
                else:
                    yield result


def _window(cores: int, shard_seconds: float) -> int:
    """How many shards the cluster should have in hand."""
    cores = max(cores, 1)
    per_core = int(min(_SECONDS_IN_HAND / max(shard_seconds, 1e-3), _MAX_SHARDS_PER_CORE))
    return max(cores * _FEWEST_SHARDS_PER_CORE, min(cores * per_core, _MAX_EXTRA_SHARDS))


def _failure(index: int, error: Exception) -> Failure:
    """A task reports its own errors, so this one is the cluster's."""
    if isinstance(error, MissingPackageError):
        return Failure(index, str(error), fatal=True)
    return Failure(index, f"{type(error).__name__}: {error}")
