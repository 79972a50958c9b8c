"""`sweep clean` and `sweep warm`: what keeps a machine that is left alone in good order."""

import dataclasses
from typing import Annotated

import typer

from jobs import terminal
from jobs.terminal import AsJson, ConfigPath, examples
from pipeline.errors import errors_in
from pipeline.nights import cleaning, warming
from pipeline.nights.config import ConfigFile
from pipeline.options import duration
from pipeline.wording import counted, size_text

app = typer.Typer()

_OlderThan = Annotated[str, typer.Option(metavar="TIME", help="The age from which logs go.")]
_Yes = Annotated[bool, typer.Option("--yes", help="Delete what is listed.")]
_Searches = Annotated[
    list[str] | None,
    typer.Argument(metavar="[SEARCH]...", help="Searches or puzzles. By default, all."),
]


@app.command(
    epilog=examples(
        "sweep clean configs/nightly.toml", "sweep clean configs/nightly.toml --older-than 7d --yes"
    )
)
def clean(
    config: ConfigPath, older_than: _OlderThan = "30d", yes: _Yes = False, as_json: AsJson = False
) -> None:
    """List the unfinished runs that no night will resume, and old logs. --yes deletes them."""
    with errors_in("--older-than"):
        age = duration(older_than)
    found = []
    for each in cleaning.clean(ConfigFile(config), age, delete=yes):
        found.append(each)
        if not as_json:  # At once, so that what was deleted is known even after an error.
            terminal.say([f"{each.path}: {size_text(each.bytes)}, {each.reason}"])
    if as_json:
        terminal.say_json({"deleted": yes, "leftovers": list(map(dataclasses.asdict, found))})
    else:
        terminal.say([_total_line(found, deleted=yes)])


@app.command(epilog=examples("sweep warm", 'sweep warm "numbers reach" sudoku'))
def warm(searches: _Searches = None) -> None:
    """Compile the searches' kernels now, on all cores, so that no later command waits for it."""
    for name in warming.warm(warming.searches_named(searches or [])):
        terminal.say([f"{name}: ready"])


def _total_line(found: list[cleaning.Leftover], *, deleted: bool) -> str:
    if not found:
        return "There is nothing to clean."
    runs = sum(each.kind == "run" for each in found)
    total = f"{counted(runs, 'unfinished run')} and {counted(len(found) - runs, 'log file')}"
    total += f", {size_text(sum(each.bytes for each in found))}"
    return f"Deleted {total}." if deleted else f"{total}. Add --yes to delete them."
