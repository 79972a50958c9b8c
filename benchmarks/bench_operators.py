"""`numbers reach` with other operators or a peak, beside the same command with the usual rules."""

from benchmarks.harness import Bench, command

_SOLVED = {
    "": 10_871_986,
    '--operators "+ - *"': 10_369_563,
    # No step can pass this peak, so the general kernel must find what the usual ones do.
    f"--max-peak {2**63 - 1}": 10_871_986,
}


def measure(bench: Bench) -> None:
    requests = {f"reach {flags}".strip(): solved for flags, solved in _SOLVED.items()}
    bench.compare(
        "reach with other rules, the whole game: command",
        {each: command(f"numbers {each}", answer="findings.solved") for each in requests},
        expect_of=requests,
        work=(11_918_700, "games"),
    )
