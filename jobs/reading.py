"""`sweep stats`, `sweep report` and `sweep diff`: answers from a run's Parquet.

The analysis needs pandas, so it is imported only when a command runs, and not for `--help`.
"""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from jobs import terminal
from jobs.terminal import AsJson, Status, examples
from pipeline.errors import InputError
from pipeline.options import quoted

if TYPE_CHECKING:
    from pipeline.analysis.base import Pieces
    from pipeline.analysis.display import Formats

app = typer.Typer()

_RUN_HELP = "A run's folder: a path or a URL."
_OR_PARTIAL = ", or add --partial"

_Run = Annotated[str, typer.Argument(metavar="RUN", help=_RUN_HELP)]
_Partial = Annotated[
    bool, typer.Option("--partial", help="Accept an unfinished run, and use the shards it has.")
]


@app.command(
    epilog=examples("sweep stats runs/game", "sweep stats runs/game --table by_target --csv")
)
def stats(
    run: _Run,
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="Print this table of statistics.")
    ] = None,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print the table as CSV.")] = False,
    as_json: AsJson = False,
    partial: _Partial = False,
) -> None:
    """Print a run's findings, or one table of its statistics."""
    from pipeline.analysis.statistics import summary, summary_lines
    from pipeline.api import analysis_of
    from pipeline.runs.run import opened

    if as_csv and as_json:
        raise InputError("--csv and --json are two formats: give only one")
    analysis = analysis_of(opened(run, partial=partial, remedy=_OR_PARTIAL))
    tables = analysis.statistics
    if table is not None and table not in tables:
        raise InputError(f"--table: {quoted(table)} is not one of {', '.join(tables)}")
    if table is not None:
        _print_table(tables[table].pieces(), analysis.formats, as_csv=as_csv, as_json=as_json)
    elif as_csv:
        raise InputError(f"--csv needs a --table: one of {', '.join(tables)}")
    elif as_json:
        terminal.say_json(summary(analysis))
    else:
        terminal.say(summary_lines(analysis))


def _print_table(pieces: "Pieces", formats: "Formats", *, as_csv: bool, as_json: bool) -> None:
    from pipeline.analysis import display

    if as_json:
        sys.stdout.writelines(display.json_text(pieces))
    elif not as_csv:
        terminal.say(display.table_lines(pieces, formats))
    elif sys.stdout.isatty():
        terminal.say(text.removesuffix("\n") for text in display.csv_text(pieces))
    else:
        sys.stdout.writelines(display.csv_text(pieces))


@app.command(epilog=examples("sweep report runs/game", "sweep report runs/game --out game.html"))
def report(
    run: _Run,
    out: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="The .html file. By default, RUN/_report.html."),
    ] = None,
    partial: _Partial = False,
) -> None:
    """Write a run's findings and pictures as one HTML page, which works offline."""
    from pipeline.api import report as write_report
    from pipeline.runs.run import opened

    terminal.say([write_report(opened(run, partial=partial, remedy=_OR_PARTIAL), out)])


@app.command(epilog=examples("sweep diff runs/game runs/game-again"))
def diff(
    first: Annotated[str, typer.Argument(metavar="RUN", help=_RUN_HELP)],
    second: Annotated[str, typer.Argument(metavar="OTHER", help="The run to compare it with.")],
    show: Annotated[
        int, typer.Option(metavar="N", help="The most rows to show, for each table of each run.")
    ] = 5,
    as_json: AsJson = False,
) -> None:
    """Say whether two runs hold the same rows, however they were sharded. Exit 1 if not."""
    from pipeline.analysis.diff import diff as compare

    comparison = compare(first, second, show=show)
    if as_json:
        terminal.say_json(comparison.summary())
    else:
        terminal.say(comparison.lines())
    raise typer.Exit(Status.DONE if comparison.same else Status.FAILED)
