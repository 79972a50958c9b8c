"""Sudoku: a grid to type or paste into, to play or solve, with its level, hints and new puzzles."""

import dataclasses
import random
import re
from typing import Annotated, Any

import numpy as np
import pydantic
from fastapi import APIRouter, Response

import pipeline
from pipeline.errors import InputError
from pipeline.puzzles import sudoku
from pipeline.puzzles.sudoku.kernels.scale import LEVELS
from pipeline.puzzles.sudoku.notations.alphabets import alphabet_of, numbers
from pipeline.puzzles.sudoku.notations.cells import Puzzle
from pipeline.puzzles.sudoku.notations.single import only_puzzle
from pipeline.puzzles.sudoku.rating.steps import Position
from pipeline.puzzles.sudoku.searches.make import SIDES as SIDES_MADE
from pipeline.puzzles.sudoku.searches.rate import rating_text
from pipeline.puzzles.sudoku.shapes import SHAPES, read_side
from pipeline.web.responses import Body, json_response, page
from pipeline.web.workers import in_worker, workers

router = APIRouter()

_ADVICE_ON_FLAGS = re.compile(r"[:.] [^:.]* --[a-z][^:]*$")
_ONLY_RATED = "Levels and hints need a 9×9 puzzle with one solution"
_SOLUTIONS = {"multiple": "has several", "gave_up": "is too hard to tell"}


class Given(Body):
    puzzle: str | list[int | str] | list[list[int | str]]


class Played(Given):
    cells: Annotated[list[int], pydantic.Field(min_length=81, max_length=81)]
    """The clues and the player's digits, in reading order, with 0 for a blank."""
    removed: list[str]
    """The candidates that earlier hints ruled out, such as `r1c2-3`."""


class Wanted(Body):
    side: int = 9
    level: str | None = None


class _UnratedError(InputError):
    """The puzzle can be read, but has no level and no hints."""


def warm_up() -> None:
    sudoku.solve(_make(6, None))
    puzzle = _make(9, "hard")  # Side 9 has kernels of its own.
    sudoku.solve(puzzle)
    sudoku.explain(puzzle)


@router.get("/sudoku")
async def sudoku_page(
    side: str = "9", puzzle: str = "", symbols: str = "", level: str = ""
) -> Response:
    """A grid that is half typed may not show which `symbols` it has, such as `0-F`."""
    if puzzle:
        shown = await workers.call(_read, puzzle)
    else:
        shown = Puzzle(numbers(read_side(side)), bytes(read_side(side) ** 2))
    alphabet = alphabet_of([*symbols.split("-"), "."], shown.side) if symbols else shown.alphabet
    return page(
        "sudoku.html",
        puzzle=shown._replace(alphabet=numbers(shown.side)).text,
        symbols=alphabet.symbols,
        shape=SHAPES[shown.side],
        sides=SHAPES,
        sides_made=SIDES_MADE,
        levels=LEVELS,
        level=level,
    )


@router.post("/api/sudoku/solve")
@in_worker(after=warm_up)
def solve(given: Given) -> Response:
    return json_response(dataclasses.asdict(sudoku.solve(given.puzzle)))


@router.post("/api/sudoku/read")
@in_worker()
def read(given: Given) -> Response:
    return json_response({"puzzle": _read(given.puzzle).text})


@router.post("/api/sudoku/level")
@in_worker(after=warm_up)
def rate(given: Given) -> Response:
    puzzle = _read(given.puzzle)
    try:
        _only_solution(puzzle)
    except _UnratedError as error:
        return json_response({"unrated": f"{error}."})
    found = sudoku.explain(puzzle.text)
    return json_response({"level": rating_text(found.level, found.rating, found.technique)})


@router.post("/api/sudoku/hint")
@in_worker(after=warm_up)
def hint(played: Played) -> Response:
    """The player's `wrong` cells, or else the next `step`, if a technique finds one."""
    puzzle = _read(played.puzzle)
    solution = _only_solution(puzzle)
    names = list(map(SHAPES[9].cell_name, range(81)))
    wrong = [names[at] for at, digit in enumerate(played.cells) if digit not in (0, solution[at])]
    if wrong:
        return json_response({"wrong": wrong, "step": None})

    def is_candidate(cell: int, digit: int) -> bool:
        is_marked = not puzzle.marks or puzzle.marks[9 * cell + digit - 1] != "."
        is_removed = f"{names[cell]}-{digit}" in played.removed and digit != solution[cell]
        return is_marked and not is_removed

    # Not `explain` itself: in its text, a cell with one candidate left would pass for a clue.
    position = Position(
        np.array(played.cells, np.uint8),
        [[digit for digit in range(1, 10) if is_candidate(cell, digit)] for cell in range(81)],
    )
    step = next(position.steps(), None)
    return json_response({"wrong": [], "step": step and dataclasses.asdict(step)})


@router.post("/api/sudoku/new")
@in_worker(after=warm_up)
def new(wanted: Wanted) -> Response:
    return json_response({"puzzle": _make(wanted.side, wanted.level)})


def _make(side: int, level: str | None) -> str:
    maker = sudoku.MakeSudoku(side=side, level=level, symmetric=True, seed=random.getrandbits(32))
    return pipeline.scan(maker)["puzzles"]["puzzle"][0]


def _read(text: Any) -> Puzzle:
    """The page has no field for the flags that find a puzzle in a file."""
    try:
        return only_puzzle(text, None)
    except InputError as error:
        advice = ": give only the puzzle, on one line"
        raise InputError(_ADVICE_ON_FLAGS.sub(advice, str(error))) from None


def _only_solution(puzzle: Puzzle) -> list[int]:
    if puzzle.side != 9:
        raise _UnratedError(f"{_ONLY_RATED}, and this one is {puzzle.side}×{puzzle.side}")
    answer = sudoku.solve(puzzle.text)
    if answer.status != "unique":
        count = _SOLUTIONS.get(answer.status, "has none")
        raise _UnratedError(f"{_ONLY_RATED}, and this one {count}")
    return list(map(int, str(answer.solution)))
