"""A run's state, progress and rate, from its folder alone."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any, Literal, TypeAlias, TypedDict

from pipeline.locations import Location
from pipeline.options import merged, ranges_text
from pipeline.runs.format import Failure, Progress, ShardResult
from pipeline.runs.store import Store
from pipeline.wording import counted, listed

_RATE_WINDOW_SHARDS = 1000

State: TypeAlias = Literal["running", "stopped", "failed", "damaged", "finished", "unfinished"]
"""`unfinished` is running or stopped: the lock that tells them apart can't be seen."""


class RunStatus(TypedDict):
    """What `sweep status --json` prints."""

    search: str
    out: Location
    state: State
    reason: str | None
    """Why it is `failed` or `damaged`."""
    finished: bool
    began: str
    shards: int
    shards_done: int
    shards_left: int
    rows: dict[str, int]
    bytes: int
    shards_per_second: float | None
    seconds_left: float | None
    last_shard_ended: str | None
    failures: list[dict[str, Any]]


def run_status(store: Store) -> RunStatus:
    """It writes nothing, and keeps no command out."""
    latest: list[tuple[float, float]] = []

    def track(record: ShardResult) -> None:
        keep = heapq.heappush if len(latest) < _RATE_WINDOW_SHARDS else heapq.heappushpop
        keep(latest, (datetime.fromisoformat(record.ended).timestamp(), record.seconds))

    was_locked = store.folder.is_locked()
    progress = store.read_progress(track)
    failures = [
        each
        for each in store.failures()
        if 0 <= each.shard < len(progress.done) and not progress.done[each.shard]
    ]
    # A command may have ended, or begun, while the files were being read.
    state, reason = _state(store, progress, failures, was_locked or store.folder.is_locked())
    totals, busy = progress.totals, busy_seconds(latest)
    left, rate = len(progress.done) - totals.shards, len(latest) / busy if busy else None
    last_ended = datetime.fromtimestamp(max(latest)[0], UTC) if latest else None
    return {
        "search": store.manifest.spec.search,
        "out": store.folder.location,
        "state": state,
        "reason": reason,
        "finished": progress.finished,
        "began": store.manifest.began,
        "shards": len(progress.done),
        "shards_done": totals.shards,
        "shards_left": left,
        "rows": {table: totals.rows[table] for table in store.table_names},
        "bytes": totals.bytes,
        "shards_per_second": rate,
        "seconds_left": left / rate if rate else None,
        "last_shard_ended": last_ended.isoformat(timespec="milliseconds") if last_ended else None,
        "failures": [
            {"shard": each.shard, "error": each.error, "worker": each.worker} for each in failures
        ],
    }


def _state(
    store: Store, progress: Progress, failures: list[Failure], is_locked: bool | None
) -> tuple[State, str | None]:
    if progress.finished:
        return ("failed", reason) if (reason := store.rejection()) else ("finished", None)
    if is_locked:
        return "running", None
    if progress.marked_finished:
        others = progress.done.count(False) - 1
        more = f", and files of {counted(others, 'more shard')} are damaged" if others else ""
        return "damaged", _damaged_file(store, next(progress.left())) + more
    if error := store.error():
        return "failed", error
    if failures:
        return "failed", f"{counted(len(failures), 'shard')} failed"
    return "unfinished" if is_locked is None else "stopped", None


def _damaged_file(store: Store, shard: int) -> str:
    [record] = store.read_records([shard])
    for table, part in record.parts.items() if record else ():
        name = store.manifest.part_name(table, shard)
        if (size := store.folder.size(name)) != part.bytes:
            return f"{name} {'is missing' if size is None else 'has the wrong size'}"
    return f"{store.manifest.record_name(shard)} is missing or unreadable"


def failure_lines(failures: Iterable[tuple[int, str]]) -> Iterator[str]:
    """From each (shard, error), a line for each different error: `shards 0-5 and 9 failed: ...`."""
    shards_with = defaultdict(list)
    for shard, error in sorted(failures):
        shards_with[error].append(range(shard, shard + 1))
    for error, shards in shards_with.items():
        numbers = listed(ranges_text(merged(shards)).split(","))
        yield f"shard{'s' * (len(shards) > 1)} {numbers} failed: {error}"


def busy_seconds(shards: Iterable[tuple[float, float]]) -> float:
    """The time in which any of these (end, length) was under way: the day between nights is not."""
    total, earliest = 0.0, float("inf")
    for ended, seconds in sorted(shards, reverse=True):
        total += max(0.0, min(ended, earliest) - (ended - seconds))
        earliest = min(earliest, ended - seconds)
    return total
