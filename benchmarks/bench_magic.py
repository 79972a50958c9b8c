"""Magic squares: order 3 beside the plain solver, order 4 from the shell, and order 5 counts.

The peer `white` is S. Harry White's order 5 program. It is called with a centre number, and counts
the canonical squares that have it.
"""

from benchmarks.harness import CORES, Bench, command, in_process
from benchmarks.scans import kernel
from pipeline.puzzles.magic import Magic
from tests.reference import magic as plain

_ORDER_5 = "magic --order 5 --unique"
_ANSWER = "findings.solutions"
_WITH_CENTRE_1, _ALL = 4_365_792, 275_305_224


def measure(bench: Bench) -> None:
    _small_orders(bench)
    _one_centre(bench)
    if bench.long:
        request = f"{_ORDER_5} --count-only"
        contenders = {
            f"command, --workers {workers}": command(request, answer=_ANSWER, workers=workers)
            for workers in (CORES, 1)
        }
        title = "Magic squares: all of order 5, counted"
        bench.compare(title, contenders, expect=_ALL, work=(_ALL, "squares"))


def _small_orders(bench: Bench) -> None:
    bench.compare(
        "Magic squares: order 3, to distance 3",
        {
            "kernel": kernel(Magic(near=3)),
            "plain solver": in_process(lambda: len(list(plain.squares(3, range(1, 10), 15, 3)))),
        },
        expect=8 + 32 + 176 + 832,
    )
    bench.compare(
        "Magic squares: order 4, with near misses",
        {
            "kernel": kernel(Magic(order=4)),
            "command": command("magic --order 4", answer="rows.squares"),
        },
        expect=7040 + 21_632,
    )


def _one_centre(bench: Bench) -> None:
    count = kernel(Magic(order=5, unique=True, given="r3c3=1", count_only=True), "distance 0")
    bench.compare(
        "Magic squares: order 5, with 1 in the centre",
        {
            "kernel, counting": count,
            "command, writing": command(f"{_ORDER_5} --given r3c3=1", answer=_ANSWER),
            **bench.peer("white", "1"),
        },
        expect=_WITH_CENTRE_1,
        work=(_WITH_CENTRE_1, "squares"),
    )
