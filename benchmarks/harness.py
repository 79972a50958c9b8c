"""Times contenders in turns, checks that each gives the right answer, and reports the ratios."""

import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table

CORES = 2
SWEEP = [sys.executable, "-m", "jobs"]

# A child's peak memory starts at its parent's, so commands are started from this small one.
_STOPWATCH = """
import os, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - began, usage.ru_maxrss, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Lap:
    """One timed go of one contender."""

    seconds: float
    answer: object
    peak_megabytes: float | None = None


Contender = Callable[[], Lap]
Answer = Callable[[dict[str, Any]], object]


def in_process(work: Callable[[], object], *, scale: float = 1.0) -> Contender:
    """Time a function that returns its answer. `scale` projects a sample's time to the whole."""

    def lap() -> Lap:
        began = time.perf_counter()
        answer = work()
        return Lap((time.perf_counter() - began) * scale, answer)

    return lap


def command(
    *arguments: str, answer: Answer, cold: bool = False, checkout: Path | None = None
) -> Contender:
    """Time `sweep` as a shell would, into a new folder. `answer` reads its JSON summary.

    A `cold` command begins with no compiled kernel. By default it runs the code of this checkout.
    """

    def lap() -> Lap:
        with tempfile.TemporaryDirectory() as scratch:
            out = str(Path(scratch, "run"))
            cache = {"NUMBA_CACHE_DIR": scratch} if cold else {}
            seconds, printed, peak = timed(
                [*SWEEP, *arguments, "--out", out, "--json"], cwd=checkout, env=os.environ | cache
            )
        return Lap(seconds, answer(json.loads(printed)), peak)

    return lap


@dataclass(frozen=True)
class Bench:
    """What a benchmark is handed: the peers that the user named, and how thorough to be."""

    peers: Mapping[str, str]
    rounds: int
    long: bool
    """Whether to include the measurements that take minutes."""
    other_checkout: Path | None = None

    def other(self, *arguments: str, answer: Answer, cold: bool = False) -> dict[str, Contender]:
        """The same as `command` for the other checkout, if one was given, already warmed up."""
        if self.other_checkout is None:
            return {}
        contender = command(*arguments, answer=answer, cold=cold, checkout=self.other_checkout)
        if not cold:
            contender()
        return {f"command of {self.other_checkout.name}": contender}

    def peer(self, name: str, *arguments: str, scale: float = 1.0) -> dict[str, Contender]:
        """The peer of this name, if one was given, called with these further arguments.

        It must print `answer=N`. If it prints `seconds=S` too, that stands for its wall time.
        """
        if name not in self.peers:
            return {}

        def lap() -> Lap:
            seconds, printed, peak = timed([*shlex.split(self.peers[name]), *arguments])
            said = dict(re.findall(r"\b(answer|seconds)=(\S+)", printed))
            return Lap(float(said.get("seconds", seconds)) * scale, int(said["answer"]), peak)

        return {f"peer {name}": lap}

    def compare(
        self,
        title: str,
        contenders: Mapping[str, Contender],
        *,
        expect: object,
        expect_of: Mapping[str, object] | None = None,
        work: tuple[int, str] | None = None,
        warm_up: Iterable[Callable[[], object]] = (),
    ) -> dict[str, float]:
        """Print and return each contender's median seconds. The first is the one compared against.

        Every lap must give `expect`, or that contender's own entry in `expect_of`.
        """
        for prepare in warm_up:
            prepare()
        laps: dict[str, list[Lap]] = {name: [] for name in contenders}
        for _ in range(self.rounds):
            for name, contender in contenders.items():
                lap = contender()
                right = (expect_of or {}).get(name, expect)
                if lap.answer != right:
                    raise SystemExit(f"{title}: {name} answered {lap.answer}, not {right}")
                laps[name].append(lap)
        medians = {name: statistics.median(lap.seconds for lap in laps[name]) for name in laps}
        Console(width=120).print(_report(title, laps, medians, work))
        return medians


def _report(
    title: str,
    laps: Mapping[str, list[Lap]],
    medians: Mapping[str, float],
    work: tuple[int, str] | None,
) -> Table:
    table = Table("", title=title, title_justify="left", box=None)
    rate = f"{work[1]}/s" if work else ""
    for heading in ("median s", "range s", "× the first", rate, "peak MB"):
        table.add_column(heading, justify="right")
    first = next(iter(medians.values()))
    for name, median in medians.items():
        seconds = [lap.seconds for lap in laps[name]]
        peak = max(lap.peak_megabytes or 0 for lap in laps[name])
        table.add_row(
            name,
            f"{median:.4g}",
            f"{min(seconds):.3g}-{max(seconds):.3g}",
            f"{median / first:,.2f}",
            f"{work[0] / median:,.0f}" if work else "",
            f"{peak:,.0f}" if peak else "",
        )
    return table


def timed(arguments: list[str], **process: Any) -> tuple[float, str, float]:
    """A command's wall time, its output, and the peak memory of its largest process."""
    done = subprocess.run(
        [sys.executable, "-S", "-c", _STOPWATCH, *arguments],
        capture_output=True,
        text=True,
        **process,
    )
    if done.returncode:
        raise SystemExit(f"{shlex.join(arguments)} failed:\n{done.stderr}")
    seconds, peak = map(float, done.stderr.split()[-2:])
    bytes_per_unit = 1 if sys.platform == "darwin" else 1024
    return seconds, done.stdout, peak * bytes_per_unit / 1e6
