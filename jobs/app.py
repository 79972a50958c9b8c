"""The root of the `sweep` command."""

from typing import Annotated

import typer

from jobs import terminal
from jobs.commands import CommandGroup

app = typer.Typer(
    cls=CommandGroup,
    name="sweep",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # Help and usage errors are plain lines, which suit a log too.
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 100},
    epilog=terminal.examples("sweep numbers reach --targets 100-999"),
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib import metadata

        print("puzzle-sweep", metadata.version("puzzle-sweep"))
        raise typer.Exit


@app.callback()
def _sweep(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Search a puzzle's whole space on Dask, and write every solution and near miss to Parquet."""
