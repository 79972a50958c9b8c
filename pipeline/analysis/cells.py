"""How often each symbol stands in each cell, for grids that are written on one line."""

from collections import Counter
from collections.abc import Iterable, Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc


def cell_counts(grids: Iterable[pa.ChunkedArray], side: int, called: str) -> pd.DataFrame:
    """`row` and `column`, from 1, `symbol`, and the count."""
    counts: Counter[tuple[int, str]] = Counter()
    for chunk in filter(len, grids):
        for cell, symbols in enumerate(_cells(chunk, side**2)):
            for found in pc.value_counts(symbols).to_pylist():
                counts[cell, found["values"]] += found["counts"]
    rows = [
        (cell // side + 1, cell % side + 1, symbol, count)
        for (cell, symbol), count in sorted(counts.items())
    ]
    types = {"row": "int64", "column": "int64", "symbol": "str", called: "int64"}
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def symbols_of(grid: str) -> list[str]:
    """They are spaced, or else a character each."""
    return grid.split() if " " in grid else list(grid)


def _cells(grids: pa.ChunkedArray, area: int) -> Iterator[pa.ChunkedArray]:
    if " " in grids[0].as_py():
        split = pc.split_pattern(grids, " ")
        return (pc.list_element(split, cell) for cell in range(area))
    return (pc.utf8_slice_codeunits(grids, cell, cell + 1) for cell in range(area))
