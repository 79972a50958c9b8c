"""Every 9×9 sudoku grid, counted by classes of top bands."""

from benchmarks.harness import Bench, command

_GRIDS = 6_670_903_752_021_072_936_960


def measure(bench: Bench) -> None:
    bench.compare(
        "Sudoku: every grid of side 9, counted",
        {"command": command("sudoku grids --side 9 --count-only", answer="findings.grids")},
        expect=_GRIDS,
    )
