"""Grading: `check` as a reward function, beside one that calls `eval`; and `grade` on a file."""

import json
import random
import re
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import pipeline
from benchmarks.harness import Bench, Contender, command, in_process, program
from pipeline.puzzles import sudoku
from pipeline.puzzles.numbers import check

_CALLS, _COPIES, _SAMPLES = 20_000, 10, 8
_FLAGS = "--use-all --negatives --fractions --processes"
_THOUGHT = "Let me try 44 + 19, which is 63, and then see what is left. " * 17

_Task = tuple[str, list[int], int]


def measure(bench: Bench) -> None:
    _sudoku(bench)
    tasks = _tasks()
    completions = [
        (f"<think>{_THOUGHT}</think>\n<answer>{answer}</answer>", tiles, target)
        for answer, tiles, target in tasks
    ]
    boxed = [
        (f"<think>{_THOUGHT}</think>\nSo we get ${answer} = \\boxed{{{target}}}$.", tiles, target)
        for answer, tiles, target in tasks
    ]
    bench.compare(
        "check: four tiles, half the answers right, one core",
        {
            "regex and eval, 1 kB completions": _calls(_evaluated, completions),
            "check, 1 kB completions": _calls(_checked, completions),
            "check, 1 kB that end in a boxed equation": _calls(_checked, boxed),
            "check, bare expressions": _calls(_checked, tasks),
        },
        expect=_CALLS // 2,
        work=(_CALLS, "calls"),
    )
    bench.compare(
        "check: starting Python",
        {
            "alone": _started("pass"),
            "and importing check": _started("from pipeline.puzzles.numbers import check"),
        },
        expect="",
    )
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "completions.jsonl")
        rows = (dict(zip(("completion", "nums", "target"), c, strict=True)) for c in completions)
        path.write_text("".join(f"{json.dumps(row)}\n" for row in rows) * _COPIES)
        bench.compare(
            "grade: 1 kB completions from JSON Lines",
            {
                "a loop over check": in_process(lambda: _right_in(path)),
                "command": command(f"numbers grade {_FLAGS}", path, answer="findings.right"),
            },
            expect=_CALLS * _COPIES // 2,
            work=(_CALLS * _COPIES, "answers"),
        )


def _sudoku(bench: Bench) -> None:
    made = pipeline.scan(sudoku.MakeSudoku(count=_CALLS // _SAMPLES))["puzzles"]
    tasks = [
        (f"<think>{_THOUGHT}</think>\n<answer>\n{_in_rows(grid)}\n</answer>", puzzle)
        for puzzle, solution in zip(made["puzzle"], made["solution"], strict=True)
        for grid in [solution, solution[:-1] + solution[-2]] * (_SAMPLES // 2)
    ]
    bench.compare(
        f"sudoku.check: {_SAMPLES} answers to a puzzle, half of them right, one core",
        {"1 kB completions": in_process(lambda: sum(sudoku.check(*each).right for each in tasks))},
        expect=_CALLS // 2,
        work=(_CALLS, "calls"),
    )


def _in_rows(grid: str) -> str:
    return "\n".join(" ".join(grid[start : start + 9]) for start in range(0, 81, 9))


def _tasks() -> list[_Task]:
    seeded, tasks = random.Random(0), []
    for place in range(_CALLS):
        d, c, b, a = tiles = sorted(seeded.sample(range(1, 100), 4))
        tasks.append((f"({a} - {c}) * {b} + {d}", tiles, (a - c) * b + d + place % 2))
    return tasks


def _checked(text: str, tiles: list[int], target: int) -> bool:
    return check(text, tiles, target, use_all=True, negatives=True, fractions=True).right


def _evaluated(text: str, tiles: list[int], target: int) -> bool:
    """The usual reward function. It is only given text that this module wrote."""
    answer = re.findall(r"<answer>(.*?)</answer>", text)[-1]
    if sorted(map(int, re.findall(r"\d+", answer))) != sorted(tiles):
        return False
    return bool(re.fullmatch(r"[\d+\-*/() ]+", answer)) and abs(eval(answer) - target) < 1e-5


def _calls(reward: Callable[[str, list[int], int], bool], tasks: list[_Task]) -> Contender:
    return in_process(lambda: sum(reward(*task) for task in tasks))


def _started(code: str) -> Contender:
    return program(sys.executable, "-c", code, answer=str)


def _right_in(path: Path) -> int:
    with path.open() as file:
        rows = map(json.loads, file)
        return sum(_checked(row["completion"], row["nums"], row["target"]) for row in rows)
