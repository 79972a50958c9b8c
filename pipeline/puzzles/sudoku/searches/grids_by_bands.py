"""`sudoku grids --side 9 --count-only`. A shard is a range of the classes of top bands."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pipeline.puzzles.sudoku.bands import (
    GRIDS_FOR_A_REDUCED_ONE,
    band_classes,
    reduced_completions,
)
from pipeline.search import Batch, Column, Estimate, Results, Table, split

CLASSES = Table(
    "classes",
    "A row for each class of top bands. The grids number 9! × 72² × sum(bands × completions).",
    (
        Column("band", "string", "The class's least reduced band: its three rows, as 27 digits."),
        Column("bands", "int64", "How many reduced bands the class has."),
        Column("completions", "int64", "How many reduced completions each of them has."),
    ),
)

_SECONDS_FOR_A_CLASS, _BYTES_FOR_A_CLASS = 5e-3, 40


def estimate() -> Estimate:
    count = len(band_classes())
    return Estimate(
        size=count,
        unit="classes of top bands",
        rows=count,
        bytes=count * _BYTES_FOR_A_CLASS,
        seconds=count * _SECONDS_FOR_A_CLASS,
    )


def shards(about: int) -> Sequence[range]:
    return split(len(band_classes()), about)


def scan(shard: range) -> Iterator[Batch | Counter[str]]:
    for band, bands in band_classes()[shard.start : shard.stop]:
        completions = reduced_completions(band)
        yield CLASSES.batch(band=[band], bands=[bands], completions=[completions])
        yield Counter(reduced_grids=bands * completions)


def grid_count(results: Results) -> int:
    """It is beyond int64, so a run stores only the count of reduced grids."""
    return results.tally["reduced_grids"] * GRIDS_FOR_A_REDUCED_ONE
