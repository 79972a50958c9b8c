"""A user's search in plain Python: on the local cluster's threads, and with `--processes`."""

from pathlib import Path

from benchmarks.harness import Bench, Contender, command

_QUEENS = f"{Path(__file__).parents[1] / 'examples/queens.py'}:Queens"


def measure(bench: Bench) -> None:
    contenders = {
        "--processes": _twelve_queens("--processes"),
        "threads": _twelve_queens(),
        "--workers 1": _twelve_queens("--workers", "1"),
    }
    bench.compare("A search of your own: twelve queens, to distance 0", contenders, expect=14_200)


def _twelve_queens(*flags: str) -> Contender:
    request = ("search", _QUEENS, "--size", "12", "--near", "0", *flags)
    return command(*request, answer=lambda summary: summary["findings"]["solutions"])
