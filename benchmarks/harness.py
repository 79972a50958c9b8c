"""Times contenders in turns, checks that each gives the right answer, and reports the ratios."""

import functools
import json
import operator
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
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


def in_process(work: Callable[[], object], *, scale: float = 1.0) -> Contender:
    """Time a function that returns its answer. `scale` projects a sample's time to the whole."""

    def lap() -> Lap:
        # In a new thread, since a kernel may remember what its thread last worked out.
        with ThreadPoolExecutor(1) as thread:
            began = time.perf_counter()
            answer = thread.submit(work).result()
            return Lap((time.perf_counter() - began) * scale, answer)

    return lap


def program(*arguments: str, answer: Callable[[str], object], **process: Any) -> Contender:
    """Time any program, with the peak memory of its largest process. `answer` reads its output."""

    def lap() -> Lap:
        watched = [sys.executable, "-S", "-c", _STOPWATCH, *arguments]
        done = subprocess.run(watched, capture_output=True, text=True, **process)
        if done.returncode:
            raise SystemExit(f"{shlex.join(arguments)} failed:\n{done.stderr}")
        seconds, peak = map(float, done.stderr.split()[-2:])
        bytes_per_unit = 1 if sys.platform == "darwin" else 1024
        return Lap(seconds, answer(done.stdout), peak * bytes_per_unit / 1e6)

    return lap


def json_at(*keys: str | int) -> Callable[[str], object]:
    """What reads the value at some nested keys of a JSON text."""
    return lambda text: functools.reduce(operator.getitem, keys, json.loads(text))


def command(
    request: str,
    *files: str | Path,
    answer: str,
    workers: int | None = CORES,
    cold: bool = False,
    checkout: Path | None = None,
) -> Contender:
    """Time a search from the shell, into a new folder. `answer` is a key of its JSON: `rows.moves`.

    A `cold` command begins with no compiled kernel. By default it runs the code of this checkout.
    """
    words = [*shlex.split(request), *map(str, files)]
    words += ["--workers", str(workers)] if workers else []

    def lap() -> Lap:
        with tempfile.TemporaryDirectory() as scratch:
            arguments = [*SWEEP, *words, "--out", str(Path(scratch, "run")), "--json"]
            env = os.environ | ({"NUMBA_CACHE_DIR": scratch} if cold else {})
            return program(*arguments, answer=json_at(*answer.split(".")), cwd=checkout, env=env)()

    return lap


@dataclass(frozen=True)
class Bench:
    """What a benchmark is handed: the peers that the user named, and how thorough to be."""

    peers: Mapping[str, str]
    rounds: int
    long: bool
    """Whether to include the measurements that take minutes."""
    other_checkout: Path | None = None

    def commands(
        self, request: str, *files: str | Path, answer: str, cold: bool = False
    ) -> dict[str, Contender]:
        """A `command` of this checkout, and of the other if one was given, already warmed up."""
        of = functools.partial(command, request, *files, answer=answer, cold=cold)
        if self.other_checkout is None:
            return {"command": of()}
        other = of(checkout=self.other_checkout)
        if not cold:
            other()
        return {"command": of(), f"command of {self.other_checkout.name}": other}

    def peer(self, name: str, *arguments: str, scale: float = 1.0) -> dict[str, Contender]:
        """The peer of this name, if one was given, called with these further arguments.

        It must print `answer=N`. If it prints `seconds=S` too, that stands for its wall time.
        """
        if name not in self.peers:
            return {}

        def lap() -> Lap:
            done = program(*shlex.split(self.peers[name]), *arguments, answer=str)()
            said = dict(re.findall(r"\b(answer|seconds)=(\S+)", str(done.answer)))
            seconds = float(said.get("seconds", done.seconds)) * scale
            return Lap(seconds, int(said["answer"]), done.peak_megabytes)

        return {f"peer {name}": lap}

    def compare(
        self,
        title: str,
        contenders: Mapping[str, Contender],
        *,
        expect: object = None,
        expect_of: Mapping[str, object] | None = None,
        work: tuple[int, str] | None = None,
    ) -> dict[str, float]:
        """Print and return each contender's median seconds. The first is the one compared against.

        Every lap must give `expect`, or that contender's own entry in `expect_of`.
        """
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
