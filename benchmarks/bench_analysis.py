"""`show`, `stats`, `report` and `diff` on the whole game, from the shell, beside plain pandas."""

import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import SWEEP, Bench, Contender, Lap, timed

_PANDAS = """
import sys, pandas
games = pandas.read_parquet(sys.argv[1] + "/reach", columns=["target", "distance"])
print((games.distance == 0).groupby(games.target).sum().sum())
"""


def measure(bench: Bench) -> None:
    _measure(bench, "reach", "solved", 10_871_986, furthest=999 - 81)
    if bench.long:
        _measure(bench, "solutions", "solutions", 173_384_041, furthest=9)


def _measure(bench: Bench, search: str, finding: str, expect: int, furthest: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        run, other = (str(Path(scratch, name)) for name in ("run", "other"))
        for extra in (["--out", run], ["--out", other, "--shards", "37"]):
            subprocess.run([*SWEEP, "numbers", search, *extra], check=True, capture_output=True)
        contenders = {
            "stats": _shell(
                [*SWEEP, "stats", run, "--json"], lambda text: json.loads(text)["findings"][finding]
            ),
            "report": _shell([*SWEEP, "report", run], _headline_figure),
            "diff, sharded in two ways": _shell(
                [*SWEEP, "diff", run, other, "--json"], lambda text: json.loads(text)["same"]
            ),
            "show, the furthest 20": _shell(
                [*SWEEP, "show", run, "--sort", "-distance", "--json"],
                lambda text: json.loads(text)[0]["distance"],
            ),
        }
        if search == "reach":
            contenders["pandas, by target only"] = _shell([sys.executable, "-c", _PANDAS, run], int)
        bench.compare(
            f"Analysis: the whole game's {search}",
            contenders,
            expect=expect,
            expect_of={"diff, sharded in two ways": True, "show, the furthest 20": furthest},
        )


def _shell(arguments: list[str], answer: Callable[[str], object]) -> Contender:
    def lap() -> Lap:
        seconds, printed, peak = timed(arguments)
        return Lap(seconds, answer(printed), peak)

    return lap


def _headline_figure(path: str) -> int | None:
    found = re.search(r'class="lead">([0-9,]+)', Path(path.strip()).read_text(encoding="utf-8"))
    return int(found[1].replace(",", "")) if found else None
