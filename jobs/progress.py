"""Shows a run's progress on stderr: a bar on a terminal, and a line now and then elsewhere."""

import contextlib
import copy
import sys
import time
from collections.abc import Callable, Iterator

from jobs.terminal import echo_err
from pipeline.engine.runner import OnProgress
from pipeline.runs.format import Totals
from pipeline.wording import counted, time_text

_SECONDS_BETWEEN_LINES = 10
_MIN_ROWS_PER_SHARD = 20  # With fewer, as in a count, rows are no measure of the work.


@contextlib.contextmanager
def progress(title: str) -> Iterator[OnProgress]:
    throughput = _Throughput()
    with (_bar if sys.stderr.isatty() else _lines)(title) as show:
        yield lambda totals, shards: show(
            totals.shards, shards, throughput.describe(totals, shards)
        )


class _Throughput:
    """Rate and time left, from this command's own shards: not those that it resumed."""

    def __init__(self) -> None:
        self._before: Totals | None = None
        self._began = 0.0

    def describe(self, totals: Totals, shards: int) -> str:
        now, text = time.monotonic(), f"{totals.shards:,} of {counted(shards, 'shard')}"
        before = self._before = self._before or copy.deepcopy(totals)
        done, rows = totals.shards - before.shards, totals.rows.total() - before.rows.total()
        if done <= 1:  # The work began with this shard: compiling, or a queue, came before.
            self._began = max(self._began or now, now - (totals.seconds - before.seconds))
        if not done or (spent := now - self._began) <= 0:
            return text
        rate = f"{done / spent:,.2f} shards/s"
        if rows > _MIN_ROWS_PER_SHARD * done:
            rate = f"{rows / spent:,.0f} rows/s"
        return f"{text}, {rate}, {time_text(spent * (shards - totals.shards) / done)} left"


@contextlib.contextmanager
def _bar(title: str) -> Iterator[Callable[[int, int, str], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn

    with Progress(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[status]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    ) as bar:
        task = bar.add_task(title, total=None, status="starting")
        yield lambda done, total, status: bar.update(
            task, completed=done, total=total, status=status
        )


@contextlib.contextmanager
def _lines(title: str) -> Iterator[Callable[[int, int, str], None]]:
    last_shown = -float("inf")

    def show(done: int, total: int, status: str) -> None:
        nonlocal last_shown
        if done == total or time.monotonic() - last_shown >= _SECONDS_BETWEEN_LINES:
            last_shown = time.monotonic()
            echo_err(f"{title}: {status}")

    yield show
