"""Counts the different grids in a column exactly, in memory that doesn't grow with the column.

The grids are dealt into temporary files by a hash, so that equal ones meet in one file. Each file
is then small enough to count alone.
"""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pyarrow as pa

from pipeline.puzzles.sudoku.shapes import Cells

_AREA, _PACKED = 81, 41
_GRIDS_TO_A_FILE = 2**17


def count_distinct(columns: Iterable[pa.Array], rows: int) -> int:
    """Among about this many `rows` of 9×9 grids. Nulls are not counted."""
    with tempfile.TemporaryDirectory(prefix="sweep-") as folder:
        files = [Path(folder, str(number)) for number in range(1 + rows // _GRIDS_TO_A_FILE)]
        for column in columns:
            _deal(_packed(column.drop_null()), files)
        return sum(map(_count_in_file, Path(folder).iterdir()))


def _packed(texts: pa.Array) -> Cells:
    """Two cells to a byte: the digits and the dot all differ in their low four bits."""
    fixed = texts.cast(pa.binary(_AREA))
    cells = np.frombuffer(fixed.buffers()[1], np.uint8, len(fixed) * _AREA, fixed.offset * _AREA)
    cells = cells.reshape(-1, _AREA)
    return cells[:, :_PACKED] & np.uint8(15) | cells[:, -_PACKED:] * np.uint8(16)


def _deal(grids: Cells, files: list[Path]) -> None:
    hashes = np.zeros(len(grids), np.uint64)
    for words in grids[:, 1:].view(np.uint64).T:
        hashes = (hashes ^ hashes >> 32 ^ words) * np.uint64(0x9E3779B97F4A7C15)
    numbers = ((hashes >> 32) * len(files) >> 32).astype(np.min_scalar_type(len(files)))
    dealt = grids.take(numbers.argsort(kind="stable"), axis=0)
    for path, share in zip(files, np.split(dealt, np.bincount(numbers).cumsum()), strict=False):
        with path.open("ab") as file:
            file.write(share.data)


def _count_in_file(path: Path) -> int:
    """In pieces, since all the copies of a grid are in one file, however many they are."""
    kind = pa.binary(_PACKED)
    seen = pa.nulls(0, kind)
    with path.open("rb") as file:
        while data := file.read(2 * _GRIDS_TO_A_FILE * _PACKED):
            grids = pa.Array.from_buffers(kind, len(data) // _PACKED, [None, pa.py_buffer(data)])
            seen = pa.chunked_array([seen, grids]).unique()
    return len(seen)
