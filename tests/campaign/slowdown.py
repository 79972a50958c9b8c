"""Makes every shard last long enough for a fault to fall inside it."""

import os
import time
from collections import Counter
from pathlib import Path

from pipeline.engine import task

_checked_scan = task.checked_scan


def _slow_scan(search, shard):
    yield from _checked_scan(search, shard)
    for _ in range(3):
        time.sleep(0.05)
        yield Counter()


def install():
    task.checked_scan = _slow_scan


def serve():
    """A worker of `--processes`, which leaves its number where the round will look."""
    from pipeline.clusters import processes

    Path(f"worker-{os.getpid()}.pid").touch()
    install()
    processes.serve()
