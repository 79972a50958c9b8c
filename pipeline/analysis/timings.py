"""How a run went, from its shards' records: time, workers, and the slowest shards."""

import array
from collections import Counter
from collections.abc import Iterator
from datetime import UTC, datetime

import numpy as np
import pandas as pd

from pipeline.analysis.figures import MAX_BARS, Bars, Figure, Plot
from pipeline.runs.run import Run, records, store_of
from pipeline.runs.status import busy_seconds
from pipeline.wording import size_text, time_text

_SLOWEST = 8


class RunTimings:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._bytes = 0
        self._by_worker: Counter[str] = Counter()
        shards, seconds, self._ends = array.array("q"), array.array("d"), array.array("d")
        for record in records(run):
            self._bytes += sum(part.bytes for part in record.parts.values())
            self._by_worker[record.worker] += 1
            shards.append(record.shard)
            seconds.append(record.seconds)
            self._ends.append(datetime.fromisoformat(record.ended).timestamp())
        self._seconds = pd.Series(np.array(seconds), np.array(shards))

    def facts(self) -> dict[str, str]:
        run = self._run
        began = datetime.fromisoformat(store_of(run).manifest.began).astimezone(UTC)
        return {
            "Began": f"{began:%Y-%m-%d %H:%M} UTC",
            "Time at work": _brief_time(busy_seconds(zip(self._ends, self._seconds, strict=True))),
            "Summed over shards": _brief_time(self._seconds.sum()),
            "Shards": f"{run.shards_done:,}" + ("" if run.finished else f" of {run.shards:,}"),
            "Workers": f"{len(self._by_worker):,}",
            "Rows": f"{sum(run.rows.values()):,}",
            "Parquet": size_text(self._bytes),
        }

    def figures(self) -> Iterator[Figure]:
        if len(self._seconds) > _SLOWEST:
            caption = "The time to search and write each shard."
            series = {"seconds": self._seconds}
            yield Plot("Time by shard", caption, series, "shard", "seconds", is_minor=True)
        if len(slowest := self._seconds.nlargest(_SLOWEST)) > 1:
            yield Bars(
                "The slowest shards",
                "A cluster can't finish sooner than its slowest shard.",
                pd.DataFrame({"shard": slowest.index.astype(str), "seconds": slowest.to_numpy()}),
            )
        if len(busiest := self._by_worker.most_common(MAX_BARS)) > 1:
            yield Bars(
                "Workers" if len(busiest) == len(self._by_worker) else "The busiest workers",
                "Each is a process, named by its host and its id, and may have many cores.",
                pd.DataFrame(busiest, columns=["worker", "shards"]),
            )


def _brief_time(seconds: float) -> str:
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else time_text(seconds)
