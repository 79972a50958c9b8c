"""`numbers brute` and `numbers solve` on one round, and the count of the whole game."""

from benchmarks.harness import SWEEP, Bench, command, in_process, json_at, program
from benchmarks.scans import drain, kernel
from pipeline.puzzles.numbers import Brute
from tests.reference import numbers as plain

_TILES, _TARGET = "25 50 75 100 3 6", "952"
_ROUND = f"--tiles '{_TILES}' --target {_TARGET}"
_CANDIDATES, _LEGAL = 33_665_406, 4_675_753
_SELECTIONS, _GAME_SOLUTIONS = 13_243, 22_576_140_568
_WITH_ROWS = "the kernel that writes rows, from one game"


def measure(bench: Bench) -> None:
    search = Brute(tiles=_TILES, targets=_TARGET)
    sample = Brute(tiles="3 6 25 50", targets=_TARGET)
    bench.compare(
        "brute, one selection and target",
        {
            "kernel": kernel(search, "legal"),
            "command": command(f"numbers brute {_ROUND}", answer="findings.legal"),
            "triple loop, from a sample": in_process(
                lambda: sum(1 for value, *_ in plain.candidates((3, 6, 25, 50)) if value),
                scale=_CANDIDATES / sample.estimate().size,
            ),
        },
        expect=_LEGAL,
        expect_of={"triple loop, from a sample": drain(sample)["legal"]},
        work=(_CANDIDATES, "candidates"),
    )
    bench.compare(
        "brute --count-only, the whole game",
        {
            "command": command("numbers brute --count-only", answer="findings.solutions"),
            "kernel, one core": kernel(Brute(count_only=True), "solutions"),
            _WITH_ROWS: in_process(lambda: drain(search)["legal"], scale=_SELECTIONS),
        },
        expect=_GAME_SOLUTIONS,
        expect_of={_WITH_ROWS: _LEGAL},
        work=(_CANDIDATES * _SELECTIONS, "candidates"),
    )
    solve = ("numbers", "solve", _TILES, "--target", _TARGET, "--json")
    contenders = {"command": program(*SWEEP, *solve, answer=json_at("solutions"))}
    bench.compare("solve, from the shell", contenders, expect=2)
