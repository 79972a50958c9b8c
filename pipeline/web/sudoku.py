"""Sudoku: a grid to type or paste into, its clashes, its solution, and new puzzles."""

import dataclasses
import random

import numpy as np
from fastapi import APIRouter, Response

import pipeline
from pipeline.errors import InputError
from pipeline.puzzles import sudoku
from pipeline.puzzles.sudoku.notations.alphabets import numbers
from pipeline.puzzles.sudoku.notations.cells import Puzzle
from pipeline.puzzles.sudoku.notations.single import only_puzzle
from pipeline.puzzles.sudoku.searches.make import SIDES as SIDES_MADE
from pipeline.puzzles.sudoku.shapes import SHAPES, SIDE_OF_AREA, read_side
from pipeline.web.responses import Body, json_response, page
from pipeline.web.workers import in_worker, workers

router = APIRouter()


class Given(Body):
    puzzle: str | list[int | str] | list[list[int | str]]


class Grid(Body):
    cells: list[int]
    """In reading order, with 0 for a blank."""


class Wanted(Body):
    side: int = 9


def warm_up() -> None:
    for side in (9, 6):  # Side 9 has kernels of its own.
        sudoku.solve(_make(side))


@router.get("/sudoku")
async def sudoku_page(side: str = "9", puzzle: str = "") -> Response:
    if puzzle:
        shown = await workers.call(only_puzzle, puzzle, None)
    else:
        shown = Puzzle(numbers(read_side(side)), bytes(read_side(side) ** 2))
    return page(
        "sudoku.html", puzzle=shown, shape=SHAPES[shown.side], sides=SHAPES, sides_made=SIDES_MADE
    )


@router.post("/api/sudoku/solve")
@in_worker(after=warm_up)
def solve(given: Given) -> Response:
    return json_response(dataclasses.asdict(sudoku.solve(given.puzzle)))


@router.post("/api/sudoku/read")
@in_worker()
def read(given: Given) -> Response:
    return json_response({"puzzle": only_puzzle(given.puzzle, None).text})


@router.post("/api/sudoku/clashes")
async def clashes(grid: Grid) -> Response:
    side = SIDE_OF_AREA.get(len(grid.cells))
    if side is None or not all(0 <= cell <= side for cell in grid.cells):
        raise InputError("cells: they must fill a sudoku's grid, each from 0 to its side")
    clashing = SHAPES[side].clashing_cells(np.array(grid.cells, np.uint8))
    return json_response({"clashes": clashing.tolist()})


@router.post("/api/sudoku/new")
@in_worker(after=warm_up)
def new(wanted: Wanted) -> Response:
    return json_response({"puzzle": _make(wanted.side)})


def _make(side: int) -> str:
    maker = sudoku.MakeSudoku(side=side, symmetric=True, seed=random.getrandbits(32))
    return pipeline.scan(maker)["puzzles"]["puzzle"][0]
