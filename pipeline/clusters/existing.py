"""Connects to a scheduler that is someone else's, and may be absent or frozen."""

import concurrent.futures
import contextlib
import json
import logging
import re
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from distributed import Client
from distributed.utils import silence_logging_cmgr

from pipeline.errors import InputError, SweepError
from pipeline.wording import time_text

_Result = TypeVar("_Result")
_CLOSE_TIMEOUT_SECONDS = 2
_ADDRESS = re.compile(r"([a-z]+://)?(\[[0-9a-fA-F:.]+\]|[\w.-]+):(?P<port>[0-9]{1,5})/?")


@contextlib.contextmanager
def joined_client(scheduler: str, patience: float) -> Iterator[Client]:
    address = _address(scheduler)
    # Dask would tell of a lost scheduler in tracebacks, and we tell of it in a line.
    with silence_logging_cmgr(logging.CRITICAL):
        try:
            client = _within(
                patience + 1, lambda: Client(address, timeout=patience, set_as_default=False)
            )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            reason = str(error.__cause__ or error).rpartition(">: ")[2].strip()
            reason = reason or f"it said nothing for {time_text(patience)}"
            raise SweepError(f"the scheduler at {address} doesn't answer: {reason}") from None
        try:
            yield client
        finally:
            with contextlib.suppress(OSError):
                _within(_CLOSE_TIMEOUT_SECONDS, client.close)


def _address(scheduler: str) -> str:
    """Read here, since Dask would wait for ever for a scheduler file that is missing or cut."""
    found = _ADDRESS.fullmatch(scheduler)
    if found and int(found["port"]) < 2**16:
        return scheduler
    try:
        return str(json.loads(Path(scheduler).expanduser().read_bytes())["address"])
    except (OSError, ValueError, KeyError, TypeError, RuntimeError):
        raise InputError(
            f"--scheduler: {scheduler} is neither an address with a port nor a scheduler file"
        ) from None


def _within(seconds: float, work: Callable[[], _Result]) -> _Result:
    """Do work that may never end in a thread that can be left behind, or raise `TimeoutError`."""
    result: concurrent.futures.Future[_Result] = concurrent.futures.Future()

    def attempt() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    return result.result(seconds)
