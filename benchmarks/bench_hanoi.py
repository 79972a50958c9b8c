"""Hanoi: 2^26 − 1 moves, beside pyarrow writing the same rows with nothing to work out."""

from benchmarks.harness import Bench, command
from benchmarks.scans import kernel, pyarrow_alone
from pipeline.puzzles.hanoi import Hanoi

_DISKS = 26


def measure(bench: Bench) -> None:
    search, moves = Hanoi(disks=_DISKS), 2**_DISKS - 1
    # Holding every row would take more than a gigabyte, so one eighth is written eight times.
    sample = [range((moves + 1) // 8)]
    bench.compare(
        f"Hanoi: {_DISKS} disks",
        {
            "pyarrow, two cores": pyarrow_alone(search, sample, moves),
            "command": command(f"hanoi --disks {_DISKS}", answer="rows.moves"),
            "kernel": kernel(search),
        },
        expect=moves,
        work=(moves, "moves"),
    )
