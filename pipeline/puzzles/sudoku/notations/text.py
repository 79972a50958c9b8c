"""Free text: a puzzle to a line or a row to a line, among titles, comments and borders."""

import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np

from pipeline.errors import InputError
from pipeline.inputs.files import File
from pipeline.inputs.splitting import SplitPoint, chunks_between, line_points
from pipeline.inputs.text import Chunk
from pipeline.puzzles.sudoku.notations.blocks import UnclearRowsError, blocks, entries
from pipeline.puzzles.sudoku.notations.lines import Layout
from pipeline.puzzles.sudoku.notations.pages import Page, merged, paged, pick


@dataclasses.dataclass(frozen=True)
class FreeText:
    layout: Layout

    @property
    def side(self) -> int:
        return self.layout.side

    @property
    def is_quick(self) -> bool:
        return bool(self.layout.list_start)

    def split_points(self, file: File, step: int) -> list[SplitPoint]:
        try:
            points = line_points(file, step, self._starts)
        except UnclearRowsError as error:
            raise InputError(f"{file.name}, {error}") from None
        # The top says which lines are titles, and in a saved game which are the puzzle.
        first = SplitPoint(0, 1)
        return [first, *points[-1 if self.layout.is_saved_game else 1 :]]

    def read(self, file: File, start: SplitPoint, stop: SplitPoint) -> Iterator[Page]:
        chunks = chunks_between(file, start, stop)
        waiting: list[tuple[int, str]] = []
        for chunk in chunks if self.layout.list_start and not self.layout.is_saved_game else ():
            picked, left = pick(chunk.data, chunk.starts, chunk.ends, self.side, among_words=True)
            picked = picked._replace(lines=picked.lines + chunk.line)
            waiting += chunk.lines(left)
            if not len(picked.lines):
                break  # This file is not for the kernel, and so much can't be kept waiting.
            # The lines after the last one picked may belong with those of the next chunk.
            due = [line for line in waiting if line[0] < picked.lines[-1]]
            yield from merged(picked, paged(entries(due, self.layout), self.side))
            del waiting[: len(due)]
        rest = itertools.chain(waiting, (line for chunk in chunks for line in chunk.lines()))
        yield from paged(entries(rest, self.layout), self.side)

    def _starts(self, chunks: Iterator[Chunk]) -> Iterator[tuple[int, int]]:
        """In a list, a chunk's first long line stands for them all: Python would be too slow."""
        counts: dict[int, int] = {}

        def lines() -> Iterator[tuple[int, str]]:
            for chunk in chunks:
                is_long = chunk.ends - chunk.starts >= self.side**2
                if chunk.line < self.layout.list_start or not self.is_quick or not is_long.any():
                    yield from chunk.lines()
                    continue
                first = int(is_long.argmax())
                counts[chunk.line + first], is_long[first] = int(is_long.sum()), False
                for number, text in chunk.lines(np.flatnonzero(~is_long).tolist()):
                    yield number, "1" * self.side**2 if number in counts else text

        return (
            (line.number, counts.pop(line.number, 1)) for line, *_ in blocks(lines(), self.layout)
        )
