"""The `sweep` command, from the start of its process to the end."""

import contextlib
import gc
import os
import sys
import threading
from typing import Annotated, NoReturn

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


def _run_cli() -> None:
    """Do what the command line says, and raise `SystemExit`."""
    with terminal.attached():
        app(prog_name="sweep")


def main() -> None:
    """The whole life of a `sweep` process."""
    # NumPy's linear algebra is never used, and its threads would spin while we start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make a great many objects that live to the end. Looking through them for garbage,
    # as they load and again on exit, would take a fifth of a short command.
    gc.set_threshold(50_000)
    try:
        _run_cli()
    except SystemExit as stop:
        left_threads = any(thread.daemon for thread in threading.enumerate())
        if left_threads and isinstance(stop.code, int) and stop.code != terminal.Status.DONE:
            _exit_at_once(stop.code)
        raise
    finally:
        gc.freeze()


def _exit_at_once(status: int) -> NoReturn:
    """Python's own way can crash beside a shard that was left, or wait for a frozen cluster."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            stream.flush()
    os._exit(status)
