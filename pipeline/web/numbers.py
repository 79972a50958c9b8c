"""The numbers game: solve a round, try its every calculation, or play it."""

import dataclasses
import json
import math
import random
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from fractions import Fraction
from typing import Any

import pydantic
from fastapi import APIRouter, Response

from pipeline.errors import InputError
from pipeline.puzzles import numbers
from pipeline.puzzles.numbers.games import GameLimits, read_number
from pipeline.puzzles.numbers.grading.checking import Verdict
from pipeline.puzzles.numbers.rules import RULE_HELP
from pipeline.puzzles.numbers.searches.brute import CLOSE, closer_rows
from pipeline.puzzles.numbers.selections import (
    MAX_SMALL_TILE,
    MAX_TARGET,
    ROUND_TILES,
    STANDARD_DECK,
    TARGETS,
    points,
    read_deck,
)
from pipeline.puzzles.numbers.solving.solver import answer_json
from pipeline.web.responses import Body, in_page_words, json_response, page, streamed
from pipeline.web.workers import UnavailableError, in_worker, workers

router = APIRouter()

_DECK = sorted(read_deck(STANDARD_DECK).elements())
_SMALL = [tile for tile in _DECK if tile <= MAX_SMALL_TILE]
_LARGE = _DECK[len(_SMALL) :]
_BRUTE_TILES, _BRUTE_SECONDS, _BRUTE_STEPS = 7, 60, 100
_MATCHES_SHOWN = 10
_COLUMNS = ("candidate", "expression", "value", "distance")


class Round(Body):
    tiles: list[int | str] | str
    target: int | str
    use_all: bool = False
    fractions: bool = False
    zero: bool = False


class Attempt(Round):
    answer: str | None
    negatives: bool = False


class Deal(Body):
    large: int = pydantic.Field(ge=0, le=len(_LARGE))


@router.get("/numbers")
async def numbers_page() -> Response:
    deck = {"large": _LARGE, "small": _SMALL, "round_tiles": ROUND_TILES, "targets": TARGETS}
    return page("numbers.html", rules=RULE_HELP, close=CLOSE, **deck)


@router.post("/api/numbers/solve")
@in_worker()
def solve(game: Round) -> Response:
    return json_response(answer_json(numbers.solve(**game.model_dump())))


@router.post("/api/numbers/check")
@in_worker()
def check(attempt: Attempt) -> Response:
    return json_response(dataclasses.asdict(numbers.check(**attempt.model_dump())))


@router.post("/api/numbers/score")
@in_worker()
def score(attempt: Attempt) -> Response:
    verdict = numbers.check(**attempt.model_dump())
    words, scored = _words_and_points(attempt, verdict)
    return json_response({"words": in_page_words(words), "score": scored, "steps": verdict.steps})


@router.post("/api/numbers/deal")
async def deal(request: Deal) -> Response:
    tiles = random.sample(_LARGE, request.large) + random.sample(
        _SMALL, ROUND_TILES - request.large
    )
    return json_response({"tiles": tiles, "target": random.choice(TARGETS)})


@router.post("/api/numbers/brute")
async def brute(game: Round) -> Response:
    await workers.compiled(warm_up)
    return await streamed(_brute_lines(game), "application/x-ndjson")


def warm_up() -> None:
    list(_brute_steps(Round(tiles=[1, 2, 3], target=7)))


def _words_and_points(attempt: Attempt, verdict: Verdict) -> tuple[str, int]:
    target, value = read_number(attempt.target), verdict.value
    if verdict:
        return f"Right: it makes {target}.", points(0)
    if value is not None and abs(value) <= MAX_TARGET:
        # A miss scores only if it is a right answer for its own value, and so has no false `=`.
        verdict = numbers.check(**attempt.model_dump(exclude={"target"}), target=value)
        if verdict:
            distance = abs(Fraction(value) - target)
            return f"It makes {value}, {distance} away.", points(math.ceil(distance))
    return "No answer." if verdict.fault == "no_answer" else f"Wrong: {verdict.reason}.", 0


async def _brute_lines(game: Round) -> AsyncIterator[str]:
    """Once a line has gone, so has the status, and only a last line can say what went wrong."""
    has_begun = False
    try:
        async for step in workers.stream(_brute_steps, game, seconds=_BRUTE_SECONDS):
            has_begun = True
            yield json.dumps(step) + "\n"
    except (InputError, UnavailableError) as error:
        if not has_begun:
            raise
        # The round was read before the first step, so only its time can be refused now.
        yield json.dumps({"error": str(error), "timed_out": isinstance(error, InputError)}) + "\n"


def _brute_steps(game: Round) -> Iterator[dict[str, Any]]:
    """After each shard: the totals so far, and its closer results, first matches and last ones."""
    if game.fractions or game.zero:
        raise InputError("every calculation is tried only by the show's rules, or with use_all")
    tiles, target = GameLimits(_BRUTE_TILES, min_number=1).read_round(game.tiles, game.target)
    search = numbers.Brute(tiles=[tiles], targets=int(target), use_all=game.use_all)
    size, best = search.estimate().size, CLOSE
    tally = Counter(candidates=0, legal=0, solutions=0)
    for shard in search.shards(_BRUTE_STEPS):
        closer: list[dict[str, Any]] = []
        first: list[dict[str, Any]] = []
        further: list[dict[str, Any]] = []
        # Once there is a match, no near miss can be closer.
        for item in dataclasses.replace(search, near=max(0, best - 1)).scan(shard):
            if isinstance(item, Counter):
                tally.update(item)
            elif item.table == "solutions":
                rows = item.rows.select(_COLUMNS)
                for row in closer_rows(rows, best):
                    best = row["distance"]
                    closer += [row] * (best > 0)
                matches = rows.filter(rows["distance"].to_numpy() == 0)
                room = max(0, _MATCHES_SHOWN - tally["solutions"])
                first += matches[:room].to_pylist()
                further = (further + matches[room:][-_MATCHES_SHOWN:].to_pylist())[-_MATCHES_SHOWN:]
        yield {**tally, "size": size, "closer": closer, "first": first, "further": further}
