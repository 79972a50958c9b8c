"""The two halves of a command, each alone in this process: the scan, and the writing."""

import tempfile
from collections import Counter
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import CORES, Contender, in_process
from pipeline.nights.warming import run_request, warm_ups
from pipeline.puzzles import search_names
from pipeline.runs.writer import parquet_writer
from pipeline.search import Batch, Search


def warm_up() -> None:
    """Have every kernel in the cache and in this process, so that no lap compiles or loads one."""
    with tempfile.TemporaryDirectory() as scratch:
        for name in search_names():
            for options in warm_ups(name):
                run_request(name, options, scratch)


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


def pyarrow_alone(search: Search[Any], sample: Iterable[object], rows: int) -> Contender:
    """Time pyarrow writing this many main rows, with our settings and cores. It answers with them.

    Some shards' rows are made beforehand, in row groups of a good size, and written over and over.
    """
    table = search.tables()[0]
    items = (item for shard in sample for item in search.scan(shard))
    batches = [item.rows for item in items if isinstance(item, Batch) and item.table == table.name]
    made = pa.Table.from_batches(batches).unify_dictionaries().combine_chunks()
    repeats = CORES * round(rows / len(made) / CORES)
    scale = rows / (repeats * len(made))

    def write_part(path: Path) -> int:
        with parquet_writer(path, table) as writer:
            writer.write_table(made)
        return pq.read_metadata(path).num_rows

    def write() -> int:
        with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(CORES) as pool:
            paths = (Path(scratch, str(number)) for number in range(repeats))
            return round(sum(pool.map(write_part, paths)) * scale)

    return in_process(write, scale=scale)
