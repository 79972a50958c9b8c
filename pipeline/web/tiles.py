"""Symmetric tiles: a board to fill, what is wrong with it, its solution, and new puzzles."""

import random
from collections import Counter
from typing import Any

from fastapi import APIRouter, Response

import pipeline
from pipeline.errors import InputError
from pipeline.puzzles.tiles import MakeTiles, Tiles
from pipeline.puzzles.tiles.drawing import differing_cells, placed_cells
from pipeline.puzzles.tiles.rules import SIDES, Puzzle, read_tiles
from pipeline.web.responses import Body, json_response, page
from pipeline.web.workers import Pool

router = APIRouter()

_FIRST_PUZZLE = ("328 267 16", "28 14 704 543 467 19 92")
_BOARDS_SHOWN = 10


class Given(Body):
    across: list[str | int] | str = ""
    down: list[str | int] | str = ""


class Board(Body):
    placement: str
    """As the column of that name has it. Some tiles may be missing."""


class Wanted(Body):
    side: int = 5


@router.get("/tiles")
async def tiles_page(across: str = "", down: str = "") -> Response:
    typed, problem = (across, down) if across or down else _FIRST_PUZZLE, None
    try:
        puzzle = _puzzle(*typed)
    except InputError as error:
        puzzle, problem = _puzzle(*_FIRST_PUZZLE), str(error)
    values = {"puzzle": puzzle, "typed": typed, "problem": problem, "sides": SIDES}
    return page("tiles.html", 422 if problem else 200, **values)


@router.post("/api/tiles/solve")
async def solve(given: Given, workers: Pool) -> Response:
    await workers.compiled(warm_up)
    return json_response(await workers.call(_solve, given))


@router.post("/api/tiles/differences")
async def differences(board: Board, workers: Pool) -> Response:
    return json_response({"cells": await workers.call(_differences, board.placement)})


@router.post("/api/tiles/new")
async def new(wanted: Wanted, workers: Pool) -> Response:
    await workers.compiled(warm_up)
    return json_response(await workers.call(_make, wanted.side))


def warm_up() -> None:
    _solve(Given(**_make(3)))


def _puzzle(across: str, down: str) -> Puzzle:
    return Puzzle(tuple(read_tiles(across).split()), tuple(read_tiles(down).split()))


def _solve(given: Given) -> dict[str, Any]:
    search = Tiles(across=read_tiles(given.across), down=read_tiles(given.down), near=0)
    solutions = 0
    boards: list[dict[str, str]] = []
    for item in search.scan(*search.shards(1)):
        if not isinstance(item, Counter):
            solutions += len(item.rows)
            wanted = item.rows.select(["rows", "placement"])[: _BOARDS_SHOWN - len(boards)]
            boards += wanted.to_pylist()
    return {"solutions": solutions, "boards": boards}


def _differences(placement: str) -> list[tuple[int, int]]:
    return sorted(differing_cells(placed_cells(placement)[0]))


def _make(side: int) -> dict[str, Any]:
    made = pipeline.scan(MakeTiles(side=side, seed=random.getrandbits(32)))["puzzles"]
    return {"across": made["across"][0], "down": made["down"][0]}
