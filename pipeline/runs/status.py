"""How far a run has come, and how fast it goes, from its folder alone."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from pipeline.options import merged, ranges_text
from pipeline.runs.format import Record
from pipeline.runs.store import Store
from pipeline.wording import listed

_SHARDS_FOR_THE_RATE = 1000


def run_status(store: Store) -> dict[str, Any]:
    """What `sweep status --json` prints. It takes no lock, and writes nothing."""
    latest: list[tuple[float, float]] = []

    def note(record: Record) -> None:
        keep = heapq.heappush if len(latest) < _SHARDS_FOR_THE_RATE else heapq.heappushpop
        keep(latest, (datetime.fromisoformat(record.ended).timestamp(), record.seconds))

    survey = store.survey(note)
    totals, busy = survey.totals, busy_seconds(latest)
    left, rate = len(survey.done) - totals.shards, len(latest) / busy if busy else None
    last_ended = datetime.fromtimestamp(max(latest)[0], UTC) if latest else None
    return {
        "search": store.manifest.question.search,
        "out": store.folder.location,
        "finished": survey.finished,
        "began": store.manifest.began,
        "shards": len(survey.done),
        "shards_done": totals.shards,
        "shards_left": left,
        "rows": {table: totals.rows[table] for table in store.table_names},
        "bytes": totals.bytes,
        "shards_per_second": rate,
        "seconds_left": left / rate if rate else None,
        "last_shard_ended": last_ended and last_ended.isoformat(timespec="milliseconds"),
        "failures": [
            {"shard": each.shard, "error": each.error, "worker": each.worker}
            for each in store.failures()
            if 0 <= each.shard < len(survey.done) and not survey.done[each.shard]
        ],
    }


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
