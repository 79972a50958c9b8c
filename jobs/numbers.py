"""`sweep numbers solve` and `check`: one round of the numbers game, with no cluster or run."""

import dataclasses
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from jobs.commands import command, only
from jobs.terminal import AsJson, Status, echo_err, echo_result
from pipeline.errors import InputError
from pipeline.inputs.files import File
from pipeline.inputs.stdin import STDIN
from pipeline.locations import Location
from pipeline.puzzles import numbers
from pipeline.puzzles.answers import MAX_TEXT_LENGTH, REQUIRE_TAGS_HELP
from pipeline.puzzles.numbers.games import read_number
from pipeline.puzzles.numbers.rules import BASIC_OPERATORS, MAX_PEAK_HELP, OPERATORS_HELP, RULE_HELP
from pipeline.puzzles.numbers.solving.solver import Answer, answer_json
from pipeline.wording import counted

# So that `-5` and `-3+35` reach us as a tile and an answer, to be refused for what they are.
_DASHES_ARE_TEXT = {"ignore_unknown_options": True}

_Target = Annotated[list[str], typer.Option("--target", metavar="N", help="The number to make.")]
_UseAll = Annotated[bool, typer.Option("--use-all", help=RULE_HELP["use_all"])]
_Fractions = Annotated[bool, typer.Option("--fractions", help=RULE_HELP["fractions"])]
_Zero = Annotated[bool, typer.Option("--zero", help=RULE_HELP["zero"])]
_Negatives = Annotated[bool, typer.Option("--negatives", help=RULE_HELP["negatives"])]
_Operators = Annotated[
    list[str] | None, typer.Option("--operators", metavar="NAMES", help=OPERATORS_HELP)
]
_MaxPeak = Annotated[list[str] | None, typer.Option("--max-peak", metavar="N", help=MAX_PEAK_HELP)]


@command(**_DASHES_ARE_TEXT)
def solve(
    target: _Target,
    tiles: Annotated[
        list[str] | None, typer.Argument(metavar="TILE", help="Up to seven tiles.")
    ] = None,
    selection: Annotated[
        list[str] | None, typer.Option("--tiles", metavar="TILES", help="The tiles, in quotes.")
    ] = None,
    use_all: _UseAll = False,
    fractions: _Fractions = False,
    zero: _Zero = False,
    strict: Annotated[
        bool, typer.Option("--strict", help="Refuse a round that Countdown could not have.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Answer one round, with no cluster or run.

    sweep numbers solve 25 50 75 100 3 6 --target 952
    """
    given = [only("--tiles", selection)] if selection else []
    if unknown := [word for word in tiles or () if word.startswith("--")]:
        raise InputError(f"there is no option {unknown[0]}: see --help")
    hand, goal = [*given, *(tiles or ())], only("--target", target)
    answer = numbers.solve(
        hand, goal, use_all=use_all, fractions=fractions, zero=zero, strict=strict
    )
    if answer.note:
        echo_err(f"Note: {answer.note}.")
    echo_result(answer_json(answer), _answer_lines(answer), as_json)


@command(**_DASHES_ARE_TEXT, allow_extra_args=True)
def check(
    answer: Annotated[
        str,
        typer.Argument(
            metavar="ANSWER", help="An expression, steps, a whole completion, or - for stdin."
        ),
    ],
    tiles: Annotated[list[str], typer.Option("--tiles", metavar="TILES", help="The selection.")],
    target: _Target,
    use_all: _UseAll = False,
    fractions: _Fractions = False,
    zero: _Zero = False,
    negatives: _Negatives = False,
    operators: _Operators = None,
    max_peak: _MaxPeak = None,
    require_tags: Annotated[bool, typer.Option("--require-tags", help=REQUIRE_TAGS_HELP)] = False,
    as_json: AsJson = False,
) -> Status:
    """Judge an answer: exit 0 if it is legal and makes the target, else 1 with the reason.

    sweep numbers check "7 * 8 - 4 * 8" --tiles "4 7 8 8" --target 24
    sweep numbers check "4! + 44" --tiles "4 4 4" --target 68 --operators "+ - fact concat"
    """
    if answer == "-":
        answer = _piped_text()
    hand, goal = only("--tiles", tiles), only("--target", target)
    verdict = numbers.check(
        answer,
        hand,
        goal,
        use_all=use_all,
        fractions=fractions,
        zero=zero,
        negatives=negatives,
        operators=only("--operators", operators or [BASIC_OPERATORS]),
        max_peak=only("--max-peak", max_peak) if max_peak else None,
        require_tags=require_tags,
    )
    conclusion = f"Right: it makes {read_number(goal)}." if verdict else f"Wrong: {verdict.reason}."
    lines = [*(f"  {step}" for step in verdict.steps), conclusion]
    echo_result(dataclasses.asdict(verdict), lines, as_json)
    return Status.DONE if verdict.right else Status.FAILED


def _piped_text() -> str:
    from pipeline.inputs.text import decode

    data = sys.stdin.buffer.read(4 * (MAX_TEXT_LENGTH + 2))  # A character has up to four bytes.
    return decode(File(STDIN, Location(""), len(data)), data)


def _answer_lines(answer: Answer) -> Iterator[str]:
    if answer.distance:
        closest = f"The closest is {answer.closest}, {answer.distance} away."
        yield f"{answer.target} can't be made. {closest}"
    else:
        shown = f" These are the best {len(answer.best)}." * (answer.solutions > len(answer.best))
        yield f"{answer.target} has {counted(answer.solutions, 'solution')}.{shown}"
    first, *others = answer.best
    yield f"\n{first.expression} = {answer.closest}"
    yield from (f"  {step}" for step in first.steps)
    if others:
        yield ""
    yield from (f"{solution.expression} = {answer.closest}" for solution in others)
