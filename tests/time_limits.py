"""What the tests of `--stop-after` share."""

import dataclasses
import importlib.util
import time
from pathlib import Path

from tests.searches import Squares


def stop_once(condition, cluster, monkeypatch):
    """Have `--stop-after` run out at a chosen point, however busy the machine. Gives its value."""
    check_time, has_run_out = cluster.check_time, False

    def check():
        nonlocal has_run_out
        if not has_run_out and condition():
            has_run_out = True
            cluster.enter_context(cluster.time_limit(0))
        check_time()

    monkeypatch.setattr(cluster, "check_time", check)
    return 3600


def ran_out_of_time(outcome):
    return not (outcome.finished or outcome.errors or outcome.interrupted)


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


@dataclasses.dataclass(frozen=True, kw_only=True)
class Loading(Spinning):
    """Before it spins, it calls `wait` from inside an import or a compilation."""

    inside: str = "import"

    def wait(self):
        from tests.commands import wait_until  # It imports pandas, which `Spinning` is spared.

        Path(self.script, "loading").touch()
        wait_until(Path(self.script, "go-on").exists)
        Path(self.script, "loaded").touch()

    def scan(self, shard):
        try:
            self._import() if self.inside == "import" else self._compile()
            yield from super().scan(shard)
        finally:
            Path(self.script, "left").touch()

    def _import(self):
        module = Path(self.script, "slow.py")
        module.write_text("wait()")
        spec = importlib.util.spec_from_file_location("slow", module)
        loaded = importlib.util.module_from_spec(spec)
        loaded.wait = self.wait
        spec.loader.exec_module(loaded)

    def _compile(self):
        import numba.extending

        def step():
            pass

        numba.extending.overload(step)(lambda: self.wait() or (lambda: None))
        numba.njit(lambda: step())()
