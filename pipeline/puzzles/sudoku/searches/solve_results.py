"""The tables of `sudoku solve`, and what a finished run found, as data and in words."""

import itertools
from collections.abc import Iterator
from typing import Any

from pipeline.puzzles.examples import MAX_SHOWN_IN_FULL, in_rows
from pipeline.puzzles.sudoku.notations.drawing import drawn, side_by_side
from pipeline.puzzles.sudoku.notations.marks import are_marks
from pipeline.puzzles.sudoku.searches.base import first_problems, problem_lines
from pipeline.puzzles.sudoku.searches.columns import PUZZLE, WHERE, where_text
from pipeline.puzzles.sudoku.shapes import SHAPES, Variant
from pipeline.search import Column, Findings, Results, Table
from pipeline.wording import counted

STATUSES = ["unique", "multiple", "unsolvable", "invalid", "gave_up", "solved"]

PUZZLES = Table(
    "puzzles",
    "A row for each puzzle, in input order.",
    (
        *WHERE,
        PUZZLE,
        Column("side", "int32", "From 4 to 25; 0 if it can't be read.", "dictionary"),
        Column("clues", "int32", "How many cells are given.", "dictionary"),
        Column(
            "status",
            "string",
            "`unique`, `multiple`, `unsolvable`, `invalid` (clues clash, or it can't be read) or "
            "`gave_up`. Under `--limit 1`, `solved` stands for the first two.",
            "dictionary",
        ),
        Column("solutions", "int64", "How many were found, up to the limit.", "dictionary"),
        Column("solution", "string", "One of them."),
        Column(
            "guesses", "int64", "How many were made; 0 if elimination was enough.", "dictionary"
        ),
        Column("problem", "string", "Why it is invalid."),
    ),
)

NEAR_MISSES = Table(
    "near_misses",
    "For each puzzle with no solution, a row for each one clue whose removal gives it one.",
    (
        *WHERE,
        Column("dropped", "string", "The clue's cell, such as `r3c4`.", "dictionary"),
        Column("solution", "string", "A solution of the puzzle without that clue."),
        Column("distance", "int32", "How many clues were dropped: 1.", "dictionary"),
    ),
)

SOLUTIONS = Table(
    "solutions",
    "A row for each solution of each puzzle, up to the limit.",
    (*WHERE, Column("solution", "string", "The filled grid, written as its puzzle is.")),
)

UNDECIDED = "undecided_near_misses"

_STATUS_WORDS = {
    "unique": "with a unique solution",
    "multiple": "with multiple solutions",
    "unsolvable": "with no solution",
    "invalid": "invalid",
    "gave_up": "stopped at the guess limit",
    "solved": "solved",
}
_CLUES_SHOWN = 12
_MAX_CLUES = 625


def findings(results: Results, limit: int | None, lists_solutions: bool) -> Findings:
    tally, puzzles = results.tally, results.rows[PUZZLES.name]
    found: Findings = {
        **{status: tally[status] for status in STATUSES},
        "limit": limit,
        "near_misses": results.rows[NEAR_MISSES.name],
        UNDECIDED: tally[UNDECIDED],
        "first_invalid": first_problems(results, PUZZLES, tally["invalid"], status="invalid"),
        "puzzle": None,
        "examples": [],
    }
    if puzzles == 1:
        dropped = [row["dropped"] for row in results.head(NEAR_MISSES.name, _MAX_CLUES)]
        found["puzzle"] = results.head(PUZZLES.name, 1)[0] | {"dropped": dropped}
        if lists_solutions and 1 < results.rows[SOLUTIONS.name] <= MAX_SHOWN_IN_FULL:
            found["examples"] = results.head(SOLUTIONS.name, MAX_SHOWN_IN_FULL)
    elif puzzles <= MAX_SHOWN_IN_FULL:
        rows = results.head(PUZZLES.name, MAX_SHOWN_IN_FULL)
        columns = [column.name for column in SOLUTIONS.columns]
        found["examples"] = [
            {name: row[name] for name in columns} for row in rows if row["solution"]
        ]
    return found


def describe(found: Findings, variant: Variant) -> Iterator[str]:
    if found["puzzle"]:
        yield from _one_puzzle(found["puzzle"], found["limit"], variant)
    else:
        yield from _many_puzzles(found)
    yield from _examples(found["examples"], variant, is_one_puzzle=bool(found["puzzle"]))
    if found["gave_up"]:
        yield "A higher --max-guesses would search further."
    if found[UNDECIDED]:
        yield f"The search for a wrong clue gave up on {counted(found[UNDECIDED], 'clue')}."


def _many_puzzles(found: Findings) -> Iterator[str]:
    counts = [f"{found[name]:,} {_STATUS_WORDS[name]}" for name in STATUSES if found[name]]
    yield f"{counted(found['puzzles'], 'puzzle')}: {', '.join(counts) or 'the sources are empty'}."
    yield from problem_lines(found["first_invalid"], found["invalid"], "invalid")
    if found["near_misses"]:
        yield f"Table near_misses has {counted(found['near_misses'], 'clue')} that may be wrong."


def _examples(rows: list[dict[str, Any]], variant: Variant, is_one_puzzle: bool) -> Iterator[str]:
    drawings = []
    for number, row in enumerate(rows, 1):
        name = where_text(row)
        drawings.append(
            [f"solution {number}" if is_one_puzzle else name, *drawn(row["solution"], variant)]
        )
    for _, alike in itertools.groupby(drawings, len):
        yield ""
        yield from in_rows(list(alike))


def _one_puzzle(row: dict[str, Any], limit: int, variant: Variant) -> Iterator[str]:
    if row["side"]:
        yield from side_by_side(
            [text for text in (row["puzzle"], row["solution"]) if text], variant
        )
        yield ""
    guesses = counted(row["guesses"], "guess", "guesses") if row["guesses"] else "no guess"
    at_least = "at least " if row["solutions"] == limit else ""
    yield {
        "unique": f"The solution is unique. It took {guesses}.",
        "solved": f"Solved with {guesses}. There may be other solutions.",
        "multiple": f"There are multiple solutions: {at_least}{row['solutions']:,}.",
        "unsolvable": "The puzzle is unsolvable.",
        "invalid": f"The puzzle is invalid: {row['problem']}.",
        "gave_up": f"Gave up after {guesses}, with {counted(row['solutions'], 'solution')} found.",
    }[row["status"]]
    if row["side"] and are_marks(row["puzzle"]):
        yield "Its pencil marks, which are not drawn, rule out some digits."
    usual = SHAPES.get(row["side"])
    if usual and not (variant.side or row["solutions"]) and usual.box_height != usual.box_width:
        high, wide = usual.box_height, usual.box_width
        yield f"If its boxes are not {high} high and {wide} wide, add --box {wide}x{high}."
    if dropped := row["dropped"]:
        which = "the clue at" if len(dropped) == 1 else "any one of the clues at"
        more = f" and {len(dropped) - _CLUES_SHOWN} more" if len(dropped) > _CLUES_SHOWN else ""
        yield f"It has a solution without {which} {', '.join(dropped[:_CLUES_SHOWN])}{more}."
