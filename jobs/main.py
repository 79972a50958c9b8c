"""The `sweep` process, from its start to its end."""

import contextlib
import gc
import os
import sys
import threading
from typing import NoReturn

from pipeline import signals

_OBJECTS_BEFORE_FIRST_COLLECTION, _OBJECTS_BETWEEN_COLLECTIONS = 300_000, 50_000


def _run_cli() -> None:
    """Do what the command line says, and raise `SystemExit`."""
    try:
        with signals.as_interrupts():
            from jobs import terminal
            from jobs.app import app

            with terminal.attached():
                app(prog_name="sweep")
    except KeyboardInterrupt:
        with contextlib.suppress(OSError):
            print("Stopped. To resume, run the same command again.", file=sys.stderr)
        sys.exit(signals.EXIT_STATUS)


def main() -> None:
    """The whole life of a `sweep` process."""
    # NumPy's linear algebra is never used, and its threads would spin while we start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make a great many objects that live to the end. Looking through them for garbage,
    # as they load and again on exit, would take a fifth of a short command.
    gc.set_threshold(_OBJECTS_BEFORE_FIRST_COLLECTION)
    gc.callbacks.append(lambda _phase, _details: gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS))
    signals.ignore_at_shutdown()
    try:
        _run_cli()
    except SystemExit as stop:
        status = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        signals.on_stop(lambda: _exit_at_once(status))  # The work is over.
        left_threads = any(thread.daemon for thread in threading.enumerate())
        if left_threads and isinstance(stop.code, int) and status:
            _exit_at_once(status)
        raise
    finally:
        gc.freeze()


def _exit_at_once(status: int) -> NoReturn:
    """A normal shutdown can crash beside an abandoned shard, or wait for a frozen cluster."""
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, RuntimeError, ValueError):
            stream.flush()
    os._exit(status)
