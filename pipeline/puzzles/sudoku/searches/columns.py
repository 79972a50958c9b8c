"""The columns that several searches have, and their values for a page of puzzles."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from pipeline.puzzles.sudoku.notations.pages import Page
from pipeline.tables import Column, repeated, strings

WHERE = (
    Column("source", "string", "The file's path or URL, or `stdin`, or `typed`.", "dictionary"),
    Column("line", "int64", "Where the puzzle begins, from 1. In Parquet, its row."),
)
PUZZLE = Column(
    "puzzle",
    "string",
    "One line, in the file's own symbols, with `.` for a blank; "
    "or its pencil marks, nine to a cell; or, if it can't be read, its text.",
)
RATING = (
    Column("rating", "float64", "On Sudoku Explainer's scale, up to 4.4; else NaN.", "dictionary"),
    Column("technique", "string", "The hardest one needed, if it is known.", "dictionary"),
    Column("level", "string", "`easy`, `medium`, `hard` or `expert`.", "dictionary"),
)


def where(source: str, lines: NDArray[np.int64]) -> dict[str, Any]:
    return {"source": repeated(source, len(lines)), "line": lines}


def where_text(row: Mapping[str, Any]) -> str:
    """For a caption: `puzzles.txt, line 3`."""
    return f"{row['source'].rpartition('/')[2]}, line {row['line']}"


def puzzle_texts(page: Page) -> pa.Array:
    if page.marks:
        return sparse_strings(len(page.marks), dict(enumerate(page.marks)))
    texts = page.alphabet.column(page.grids, page.readable)
    if not page.broken:
        return texts
    import pyarrow.compute as pc

    unread = {row: each.text for row, each in page.broken.items()}
    return pc.coalesce(texts, sparse_strings(len(texts), unread))


def sparse_strings(count: int, texts: Mapping[int, str]) -> pa.Array:
    """A string column that is null but for these rows. An empty string is null too."""
    rows = sorted(texts)
    encoded = [texts[row].encode(errors="backslashreplace") for row in rows]
    lengths = np.zeros(count + 1, np.int32)
    lengths[1:][rows] = list(map(len, encoded))
    data = np.frombuffer(b"".join(encoded), np.uint8)
    return strings(np.cumsum(lengths, dtype=np.int32), data, lengths[1:] > 0)
