"""`sweep numbers solve` and `check`: one round of the numbers game, with no cluster or run."""

import dataclasses
import sys
from collections.abc import Iterator
from typing import Annotated

import typer

from jobs import flags
from jobs.terminal import AsJson, Status, examples, say, say_json, warn
from pipeline.errors import InputError
from pipeline.puzzles import numbers
from pipeline.puzzles.numbers.checking import LONGEST_TEXT
from pipeline.puzzles.numbers.rules import RULE_HELP
from pipeline.puzzles.numbers.selections import tiles_text
from pipeline.wording import counted

_SOLVE_EXAMPLE = "sweep numbers solve 25 50 75 100 3 6 --target 952"
# So that `-5` and `-3+35` reach us as a tile and an answer, to be refused for what they are.
_DASHES_ARE_TEXT = {"ignore_unknown_options": True}

_Target = Annotated[list[str], typer.Option("--target", metavar="N", help="The number to make.")]
_UseAll = Annotated[bool, typer.Option("--use-all", help=RULE_HELP["use_all"])]
_Fractions = Annotated[bool, typer.Option("--fractions", help=RULE_HELP["fractions"])]
_Zero = Annotated[bool, typer.Option("--zero", help=RULE_HELP["zero"])]
_Negatives = Annotated[bool, typer.Option("--negatives", help=RULE_HELP["negatives"])]

app = typer.Typer()


@app.command(epilog=examples(_SOLVE_EXAMPLE), context_settings=_DASHES_ARE_TEXT)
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
    """Answer one round, with no cluster or run."""
    given = [flags.only("--tiles", selection)] if selection else []
    if unknown := [word for word in tiles or () if word.startswith("--")]:
        raise InputError(f"there is no option {unknown[0]}: see --help")
    hand, goal = [*given, *(tiles or ())], flags.only("--target", target)
    answer = numbers.solve(
        hand, goal, use_all=use_all, fractions=fractions, zero=zero, strict=strict
    )
    if answer.note:
        warn(f"Note: {answer.note}.")
    if as_json:
        say_json(dataclasses.asdict(answer) | {"tiles": tiles_text(answer.tiles)})
    else:
        say(_answer_lines(answer))


@app.command(
    epilog=examples('sweep numbers check "7 * 8 - 4 * 8" --tiles "4 7 8 8" --target 24'),
    context_settings=_DASHES_ARE_TEXT,
)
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
    as_json: AsJson = False,
) -> None:
    """Judge an answer: exit 0 if it is legal and makes the target, else 1 with the reason."""
    if answer == "-":
        answer = sys.stdin.read(LONGEST_TEXT + 1)
    hand, goal = flags.only("--tiles", tiles), flags.only("--target", target)
    verdict = numbers.check(
        answer, hand, goal, use_all=use_all, fractions=fractions, zero=zero, negatives=negatives
    )
    if as_json:
        say_json(dataclasses.asdict(verdict))
    else:
        conclusion = (
            f"Wrong: {verdict.reason}." if verdict.reason else f"Right: it makes {verdict.value}."
        )
        say([*(f"  {step}" for step in verdict.steps), conclusion])
    raise typer.Exit(Status.DONE if verdict.right else Status.FAILED)


def _answer_lines(answer: numbers.Answer) -> Iterator[str]:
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
