"""Symmetric tiles: a puzzle of side 5 beside the plain solver, and one of side 7."""

from pathlib import Path

from benchmarks.harness import Bench, command, in_process
from benchmarks.scans import kernel
from pipeline.puzzles.tiles import Tiles
from tests.reference import tiles as plain

_ACROSS, _DOWN = "328 267 16", "28 14 704 543 467 19 92"
_SEVEN = str(Path(__file__).parents[1] / "data" / "tiles" / "seven.toml")


def measure(bench: Bench) -> None:
    across, down = _ACROSS.split(), _DOWN.split()
    bench.compare(
        "Tiles: side 5, to distance 3",
        {
            "kernel": kernel(Tiles(across=_ACROSS, down=_DOWN, near=3)),
            "plain solver": in_process(lambda: len(plain.boards(across, down, 3))),
        },
        expect=1 + 0 + 2 + 3,
    )
    seven = kernel(Tiles(files=_SEVEN, near=3))
    bench.compare(
        "Tiles: side 7, to distance 3",
        {"kernel": seven, "command": command("tiles --near 3", _SEVEN, answer="rows.boards")},
        expect=seven().answer,  # No count is published, so the shards must agree with one scan.
    )
