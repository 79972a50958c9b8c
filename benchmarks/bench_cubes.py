"""Cubes: two beside the plain solver, and three from the shell."""

from benchmarks.harness import Bench, command, in_process
from benchmarks.scans import kernel
from pipeline.puzzles.cubes import Cubes
from tests.reference import cubes as plain


def measure(bench: Bench) -> None:
    squares = [root**2 for root in range(1, 10)]
    bench.compare(
        "Cubes: two",
        {
            "kernel": kernel(Cubes(near=0)),
            "plain solver": in_process(lambda: len(plain.rows(plain.arrangements(2), squares, 0))),
        },
        expect=1217,
        work=(22_155, "arrangements"),
    )
    bench.compare(
        "Cubes: three, with near misses",
        {
            "kernel": kernel(Cubes(cubes=3), "distance 0"),
            "command": command("cubes --cubes 3", answer="findings.solutions"),
        },
        expect=9600,
        work=(1_565_620, "arrangements"),
    )
