"""What the tests of `--stop-after` share."""

import dataclasses
import time
from pathlib import Path

from tests.searches import Squares


def stop_once(condition, cluster, monkeypatch):
    """Have `--stop-after` run out at a chosen point, however busy the machine. Gives its value."""
    check_time = cluster.check_time

    def check():
        if cluster._stop_at < float("inf") and condition():
            cluster._stop_at = 0
        check_time()

    monkeypatch.setattr(cluster, "check_time", check)
    return 3600


@dataclasses.dataclass(frozen=True, kw_only=True)
class Spinning(Squares):
    """Its first shard loops in Python, and never yields."""

    def scan(self, shard):
        try:
            while shard.start == 0:
                Path(self.script, "began").touch()
                time.sleep(0.01)
        finally:
            Path(self.script, f"ended-{shard.start}").touch()
        yield from super().scan(shard)
