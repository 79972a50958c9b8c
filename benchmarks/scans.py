"""The two halves of a command, each alone in this process: the scan, and the writing."""

import tempfile
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow as pa

from benchmarks.harness import CORES, Contender, in_process
from pipeline.runs.writer import parquet_writer
from pipeline.search import Batch, Search


def drain(search: Search[Any]) -> Counter[str]:
    """Scan the whole space as one shard. Return the tally, and the count of `rows` in it."""
    tally: Counter[str] = Counter()
    for shard in search.shards(1):
        for item in search.scan(shard):
            tally.update(item if isinstance(item, Counter) else {"rows": len(item.rows)})
    return tally


def kernel(search: Search[Any], answer: str = "rows") -> Contender:
    """Time a scan on one core. Its answer is one entry of the tally."""
    return in_process(lambda: drain(search)[answer])


def pyarrow_alone(
    search: Search[Any], shards: Iterable[object], *, repeats: int, scale: float = 1.0
) -> Contender:
    """Time pyarrow writing some shards' main rows `repeats` times, with our settings and cores.

    The rows are made beforehand, in row groups of a good size. Its answer is the rows written.
    """
    table = search.tables()[0]
    items = (item for shard in shards for item in search.scan(shard))
    batches = [item.rows for item in items if isinstance(item, Batch) and item.table == table.name]
    rows = pa.Table.from_batches(batches).unify_dictionaries().combine_chunks()

    def write_part(path: Path) -> int:
        with parquet_writer(path, table) as writer:
            writer.write_table(rows)
        return len(rows)

    def write() -> int:
        with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(CORES) as pool:
            return sum(pool.map(write_part, (Path(scratch, str(n)) for n in range(repeats))))

    return in_process(write, scale=scale)
