"""`show`, `stats`, `report` and `diff` on the whole game, from the shell, beside plain pandas."""

import functools
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import SWEEP, Bench, json_at, program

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
        diff, show = "diff, sharded in two ways", "show, the furthest 20"
        sweep = functools.partial(program, *SWEEP)
        contenders = {
            "stats": sweep("stats", run, "--json", answer=json_at("findings", finding)),
            "report": sweep("report", run, answer=_headline_figure),
            diff: sweep("diff", run, other, "--json", answer=json_at("same")),
            show: sweep("show", run, "--sort=-distance", "--json", answer=json_at(0, "distance")),
        }
        if search == "reach":
            pandas = program(sys.executable, "-c", _PANDAS, run, answer=int)
            contenders["pandas, by target only"] = pandas
        bench.compare(
            f"Analysis: the whole game's {search}",
            contenders,
            expect=expect,
            expect_of={diff: True, show: furthest},
        )


def _headline_figure(path: str) -> int | None:
    found = re.search(r'class="lead">([0-9,]+)', Path(path.strip()).read_text(encoding="utf-8"))
    return int(found[1].replace(",", "")) if found else None
