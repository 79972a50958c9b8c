"""Symmetric tiles: a board to fill, its solution, and new puzzles."""

import random
from collections import Counter
from typing import Any

from fastapi import APIRouter, Response

import pipeline
from pipeline.errors import errors_in
from pipeline.puzzles.tiles import MakeTiles, Tiles
from pipeline.puzzles.tiles.rules import SIDES, read_puzzle, read_tiles
from pipeline.web.responses import Body, json_response, page
from pipeline.web.workers import in_worker

router = APIRouter()

_FIRST_PUZZLE = read_puzzle("328 267 16", "28 14 704 543 467 19 92")
_BOARDS_SHOWN = 10


class Given(Body):
    across: list[str | int] | str = ""
    down: list[str | int] | str = ""


class Wanted(Body):
    side: int = 5


def warm_up() -> None:
    _solve(Given(**_make(3)))


@router.get("/tiles")
async def tiles_page(across: str = "", down: str = "") -> Response:
    puzzle = read_puzzle(across, down) if across or down else _FIRST_PUZZLE
    return page("tiles.html", puzzle=puzzle, sides=SIDES)


@router.post("/api/tiles/read")
async def read(given: Given) -> Response:
    for way, tiles in given:
        with errors_in(f"Tiles that read {way}"):
            read_tiles(tiles)
    puzzle = read_puzzle(given.across, given.down)
    return json_response({"across": " ".join(puzzle.across), "down": " ".join(puzzle.down)})


@router.post("/api/tiles/solve")
@in_worker(after=warm_up)
def solve(given: Given) -> Response:
    return json_response(_solve(given))


@router.post("/api/tiles/new")
@in_worker(after=warm_up)
def new(wanted: Wanted) -> Response:
    return json_response(_make(wanted.side))


def _solve(given: Given) -> dict[str, Any]:
    puzzle = read_puzzle(given.across, given.down)
    search = Tiles(across=" ".join(puzzle.across), down=" ".join(puzzle.down), near=0)
    solutions = 0
    boards: list[dict[str, str]] = []
    for item in search.scan(*search.shards(1)):
        if not isinstance(item, Counter):
            solutions += len(item.rows)
            wanted = item.rows.select(["rows", "placement"])[: _BOARDS_SHOWN - len(boards)]
            boards += wanted.to_pylist()
    return {"solutions": solutions, "boards": boards}


def _make(side: int) -> dict[str, Any]:
    made = pipeline.scan(MakeTiles(side=side, seed=random.getrandbits(32)))["puzzles"]
    return {"across": made["across"][0], "down": made["down"][0]}
