"""A user's search in plain Python: on the local cluster's threads, and with `--processes`."""

import shlex
from pathlib import Path

from benchmarks.harness import Bench, command

_QUEENS = f"{Path(__file__).parents[1] / 'examples/queens.py'}:Queens"


def measure(bench: Bench) -> None:
    request = f"search {shlex.quote(_QUEENS)} --size 12 --near 0"
    contenders = {
        "--processes": command(f"{request} --processes", answer="findings.solutions"),
        "threads": command(request, answer="findings.solutions"),
        "--workers 1": command(request, answer="findings.solutions", workers=1),
    }
    bench.compare("A search of your own: twelve queens, to distance 0", contenders, expect=14_200)
