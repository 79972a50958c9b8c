"""NumPy's `.npy`: one grid or many, as cells, as rows of cells, or as strings. Never unpickled."""

import math
import tokenize
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from pipeline.errors import InputError
from pipeline.inputs.files import File, open_bytes
from pipeline.puzzles.sudoku.alphabets import numbers
from pipeline.puzzles.sudoku.reading.layout import Entry, Layout
from pipeline.puzzles.sudoku.reading.notation import Puzzle, read_cells, read_text
from pipeline.puzzles.sudoku.shapes import SHAPES, SIDE_OF_AREA

MAGIC = b"\x93NUMPY"

_BATCH_ROWS = 2**13
_MAX_BYTES_BY_COLUMNS = 2**28


def recognize(file: File, side: int | None) -> tuple[Layout, int]:
    """Also returns the number of puzzles. The layout's `column` is the values in each."""
    with open_bytes(file) as stream:
        shape, _, dtype = _header(stream, file)
    if dtype.kind in "SU" and len(shape) <= 1:
        first = next(entries(file, Layout("npy", column=1), range(1)), None) if all(shape) else None
        found = first.content.side if first and isinstance(first.content, Puzzle) else 9
        return Layout("npy", found, column=1), math.prod(shape)
    if shape == (16, 16) and side not in (4, 16):
        if (next(_batches(file, 16, range(16)))[1].astype(float) > 4).any():
            side = 16
        else:
            raise InputError(f"{file.name} could be sixteen 4×4s or one 16×16: add --side 4 or 16")
    is_square = len(shape) in (2, 3) and shape[-1] == shape[-2] and (shape, side) != ((16, 16), 4)
    if is_square and shape[-1] in SHAPES:
        return Layout("npy", shape[-1], column=shape[-1] ** 2), math.prod(shape[:-2])
    if len(shape) in (1, 2) and shape[-1] in SIDE_OF_AREA:
        return Layout("npy", SIDE_OF_AREA[shape[-1]], column=shape[-1]), math.prod(shape[:-1])
    raise InputError(
        f"{file.name} has the shape {shape}: puzzles have one such as (9, 9), (n, 9, 9) or (n, 81)"
    )


def entries(file: File, layout: Layout, rows: range) -> Iterator[Entry]:
    for first, values in _batches(file, layout.column, rows):
        if values.dtype.kind in "SU":
            texts = np.char.decode(values, "latin-1") if values.dtype.kind == "S" else values
            for line, cells in enumerate(texts.tolist(), first + 1):
                text = " ".join(cell or "." for cell in cells)
                yield Entry(line, read_text(text, layout.side))
            continue
        digits = np.where(np.isnan(values) | (values == -1), 0, values)
        are_sound = np.all(np.isin(digits, range(layout.side + 1)), axis=1)
        for at, is_sound in enumerate(are_sound):
            if is_sound:
                content = Puzzle(numbers(layout.side), digits[at].astype(np.uint8).tobytes())
                yield Entry(first + at + 1, content)
            else:
                cells = [f"{value:g}" for value in digits[at].tolist()]
                yield Entry(first + at + 1, read_cells(cells, " ".join(cells)))


def _batches(file: File, width: int, rows: range) -> Iterator[tuple[int, NDArray[Any]]]:
    """These puzzles' values, a row to a puzzle, with the first row of each batch."""
    with open_bytes(file) as stream:
        shape, by_columns, dtype = _header(stream, file)

        def read(count: int) -> NDArray[Any]:
            data = stream.read(count * dtype.itemsize)
            if len(data) < count * dtype.itemsize:
                raise InputError(f"{file.name} is cut short: it has less than its shape {shape}")
            return np.frombuffer(data, dtype)

        if by_columns:  # As `DataFrame.to_numpy` gives them. No puzzle lies in one place.
            whole = read(math.prod(shape)).reshape(shape, order="F").reshape(-1, width)
        else:
            stream.seek(stream.tell() + rows.start * width * dtype.itemsize)
        for first in rows[::_BATCH_ROWS]:
            count = min(_BATCH_ROWS, rows.stop - first)
            values = whole[first : first + count] if by_columns else read(count * width)
            yield first, values.reshape(count, width)


def _header(stream: IO[bytes], file: File) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    npy = np.lib.format
    try:
        version = npy.read_magic(stream)
        read = npy.read_array_header_1_0 if version == (1, 0) else npy.read_array_header_2_0
        shape, by_columns, dtype = read(stream)
    except (ValueError, tokenize.TokenError) as error:
        raise InputError(f"{file.name} is a damaged .npy file: {error}") from None
    if dtype.kind not in "iufSU" or not 0 < dtype.itemsize <= 2**13:
        what = "pickled objects, which are never loaded" if dtype.hasobject else f"{dtype} values"
        raise InputError(f"{file.name} holds {what}: save an array of numbers or of strings")
    if by_columns and math.prod(shape) * dtype.itemsize > _MAX_BYTES_BY_COLUMNS:
        raise InputError(
            f"{file.name} is large and in Fortran order: save np.ascontiguousarray(it)"
        )
    return shape, by_columns, dtype
