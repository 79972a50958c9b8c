"""What every command shares at the terminal: messages and exit statuses."""

import contextlib
import enum
import io
import json
import logging
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Annotated, TextIO

import typer

from pipeline import signals
from pipeline.errors import InputError, SweepError
from pipeline.locations import without_secrets
from pipeline.logs import attach_log_handler

RUN_HELP = "A run's folder: a path or a URL."
RunPath = Annotated[str, typer.Argument(metavar="RUN", help=RUN_HELP)]
ConfigPath = Annotated[str, typer.Argument(metavar="CONFIG", help="A TOML file of jobs.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
DryRun = Annotated[
    bool, typer.Option("--dry-run", help="Print the size of the work, and write nothing.")
]

_TYPER_INTERRUPT_STATUS = 130
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Status(enum.IntEnum):
    DONE = 0
    FAILED = 1
    BAD_INPUT = 2
    WORK_LEFT = signals.EXIT_STATUS


def echo(lines: Iterable[str], file: TextIO | None = None) -> None:
    """Print lines. A control character from a user's file is escaped."""
    for line in lines:
        print(_CONTROL_CHARACTERS.sub(lambda found: repr(found[0])[1:-1], line), file=file)


def echo_err(*lines: str) -> None:
    echo(lines, sys.stderr)


def echo_json(value: object) -> None:
    print(json.dumps(value))


def echo_result(facts: object, lines: Iterable[str], as_json: bool) -> None:
    if as_json:
        echo_json(facts)
    else:
        echo(lines)


@contextlib.contextmanager
def attached() -> Iterator[None]:
    """Send the pipeline's log to stderr, and turn its errors into a line and an exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        with attach_log_handler(_StderrHandler(logging.INFO)):
            yield
    except (InputError, SweepError) as error:
        echo_err(f"Error: {error}")
        sys.exit(Status.BAD_INPUT if isinstance(error, InputError) else Status.FAILED)
    except OSError as error:  # It may be from a user's own search.
        echo_err(f"Error: {without_secrets(str(error))}")
        sys.exit(Status.FAILED)
    except SystemExit as stop:
        if stop.code == _TYPER_INTERRUPT_STATUS:
            raise KeyboardInterrupt from None
        raise


class _StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        echo_err(record.getMessage())  # Whatever stderr is now: a progress bar stands in for it.
