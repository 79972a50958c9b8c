"""`numbers solutions`: on a quarter of the game, or with `--long` on the whole.

The peer `numbers` gets a file with a sample of selections, one a line. It lists their solutions on
two cores, and answers with the number of games that can be solved.
"""

import tempfile
from pathlib import Path

from benchmarks.harness import Bench
from benchmarks.scans import drain, kernel, pyarrow_alone
from pipeline.puzzles.numbers import Reach, Solutions
from pipeline.puzzles.numbers.selections import tiles_text

_WHOLE_GAME_ROWS = 180_724_799
_SAMPLE_SIZE = 100


def measure(bench: Bench) -> None:
    large = "0-4" if bench.long else "2"
    search = Solutions(large=large)
    count = search.estimate().size
    places = [count * (2 * n + 1) // (2 * _SAMPLE_SIZE) for n in range(_SAMPLE_SIZE)]
    shards = [range(place, place + 1) for place in places]
    sample = [tiles_text(each.tiles) for s in shards for each in search._selections.stretch(s)]
    rows = _WHOLE_GAME_ROWS if bench.long else _solution_rows(search)
    with tempfile.TemporaryDirectory() as scratch:
        listing = Path(scratch, "selections.txt")
        listing.write_text("\n".join(sample) + "\n")
        bench.compare(
            f"solutions, {count:,} selections",
            {
                "pyarrow writing as many rows": pyarrow_alone(search, shards, rows),
                **bench.commands(f"numbers solutions --large {large}", answer="rows.solutions"),
                "kernel, one core": kernel(search),
                **bench.peer("numbers", str(listing), scale=count / _SAMPLE_SIZE),
            },
            expect=rows,
            expect_of={
                "kernel, one core": rows + 900 * count,
                "peer numbers": drain(Reach(tiles=sample))["solved"],
            },
            work=(rows, "rows"),
        )


def _solution_rows(search: Solutions) -> int:
    """All rows but those of `counts`."""
    return drain(search)["rows"] - 900 * search.estimate().size
