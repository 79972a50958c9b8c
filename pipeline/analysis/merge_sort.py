"""An external merge sort. It holds a few runs, and the first row of each block.

DuckDB's sort holds a fixed number of rows as it merges, so it runs out of memory on wide ones.

Sorted runs go to a temporary file in small blocks, which are read back in the order of their first
rows. No row that is still in the file can precede the first row of the block that was read last.
So all before that row is final, and at most a block of each run has to wait.
"""

import itertools
import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.errors import SweepError
from pipeline.search import split

RUN_BYTES = 2**23
_BLOCKS_IN_A_RUN = 256

_Keys = Sequence[tuple[int, str]]


def merge_sort(stream: Iterator[pa.Table], order: Sequence[tuple[str, str]]) -> Iterator[pa.Table]:
    """Sort by columns, each `ascending` or `descending`. Both streams have at least one piece.

    Equal rows keep their order, and NaNs and nulls come last.
    """
    first = next(stream)
    names = first.column_names
    # By position, since Arrow takes a name that begins with a dot for a path.
    keys = [(names.index(name), direction) for name, direction in order]
    runs = (_sorted(run, keys) for run in _numbered_runs(itertools.chain([first], stream)))
    keys_and_number = [*keys, (len(names), "ascending")]
    try:
        with tempfile.TemporaryFile() as file:  # It has no name, so not even a kill leaves it.
            for rows in _merged(runs, keys_and_number, file):
                yield rows.remove_column(len(names))
    except OSError as error:
        folder = tempfile.gettempdir()
        raise SweepError(f"can't sort in {folder} ({error}): set TMPDIR to another") from error


def _numbered_runs(stream: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """The same rows, about `RUN_BYTES` at a time, with a last column that numbers them."""
    held, size, start = [], 0, 0
    for rows in itertools.chain.from_iterable(map(_slices, stream)):
        held.append(rows.append_column("", [np.arange(start, start + len(rows))]))
        start += len(rows)
        if (size := size + held[-1].nbytes) >= RUN_BYTES:
            yield pa.concat_tables(held)
            held, size = [], 0
    if held:
        yield pa.concat_tables(held)


def _slices(rows: pa.Table) -> Iterator[pa.Table]:
    """A piece of wide rows may be larger than a whole run."""
    return (
        rows[part.start : part.stop] for part in split(len(rows), 1 + 4 * rows.nbytes // RUN_BYTES)
    )


def _merged(runs: Iterator[pa.Table], keys: _Keys, file: IO[bytes]) -> Iterator[pa.Table]:
    waiting = next(runs)  # It stays in memory, so a short table is never written.
    heads = [waiting[:0]]
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.ipc.new_file(file, waiting.schema, options=options) as writer:
        for run in filter(len, runs):
            block_rows = math.ceil(len(run) / _BLOCKS_IN_A_RUN)
            writer.write_table(run.combine_chunks(), block_rows)
            heads.append(run.take(np.arange(0, len(run), block_rows)))
    order = pc.sort_indices(pa.concat_tables(heads), keys).to_pylist()
    stored = pa.ipc.open_file(file)
    step = max(_BLOCKS_IN_A_RUN, len(heads))  # No fewer than may be waiting, to be sorted again.
    for start in range(0, len(order), step):
        blocks = [stored.get_batch(each) for each in order[start : start + step]]
        rows = _sorted(pa.concat_tables([waiting, pa.Table.from_batches(blocks)]), keys)
        final = pc.index(rows.columns[-1], blocks[-1].columns[-1][0]).as_py()
        yield rows[:final]
        waiting = rows[final:]
    yield waiting


def _sorted(rows: pa.Table, keys: _Keys) -> pa.Table:
    rows = rows.combine_chunks()
    return rows.take(pc.sort_indices(rows, keys))
