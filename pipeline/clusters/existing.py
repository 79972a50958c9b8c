"""Connects to a scheduler that we didn't start, which may be down or frozen."""

import concurrent.futures
import contextlib
import json
import logging
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from distributed import Client

from pipeline.clusters.addresses import ADDRESS
from pipeline.clusters.dask_internals import silenced_logs
from pipeline.clusters.dask_logs import at_root_level
from pipeline.errors import InputError, SweepError
from pipeline.wording import time_text

_log = logging.getLogger(__name__)

_CLOSE_TIMEOUT_SECONDS = 2
_POLL_SECONDS = 0.2
_MAX_FILE_BYTES = 2**24


@contextlib.contextmanager
def existing_client(address: str, timeout: float) -> Iterator[Client]:
    # Dask would report a lost scheduler in tracebacks, and we report it in a line.
    with at_root_level(), silenced_logs(logging.CRITICAL):
        try:
            client = _call_with_timeout(
                timeout + 1, lambda: Client(address, timeout=timeout, set_as_default=False)
            )
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            reason = str(error.__cause__ or error).rpartition(">: ")[2].strip()
            reason = reason or f"timed out after {time_text(timeout)}"
            raise SweepError(f"the scheduler at {address} doesn't answer: {reason}") from None
        try:
            yield client
        finally:
            with contextlib.suppress(OSError):
                _call_with_timeout(_CLOSE_TIMEOUT_SECONDS, client.close)


def _call_with_timeout(seconds: float, work: Callable[[], object]) -> Any:
    """Do work that may never end in a thread that can be left behind, or raise `TimeoutError`."""
    result = concurrent.futures.Future[object]()

    def attempt() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    return result.result(seconds)


def scheduler_address(scheduler: str, wait: float) -> str:
    """The address itself, or the one in a scheduler file, for which Dask would wait for ever."""
    found = ADDRESS.fullmatch(scheduler)
    if found and int(found["port"]) < 2**16:
        return scheduler
    deadline = time.monotonic() + wait
    try:
        if found and not Path(scheduler).exists():
            raise ValueError
        path = Path(scheduler).expanduser()
        if not (address := _address_in(path)):
            _log.info("Waiting up to %s for the scheduler file %s.", time_text(wait), scheduler)
        while not address and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            address = _address_in(path)
    except OSError as error:
        raise InputError(f"--scheduler: {scheduler} can't be read: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, RuntimeError):
        raise InputError(
            f"--scheduler: {scheduler} is neither an address with a port nor a scheduler file"
        ) from None
    if not address:
        raise SweepError(
            f"no scheduler wrote the file {scheduler} in {time_text(wait)} (see --wait). "
            "If that was meant as an address, add its port"
        )
    return address


def _address_in(path: Path) -> str | None:
    """None if the scheduler has yet to write the file, or to finish writing it."""
    if not path.exists():
        return None
    if not path.is_file() or path.stat().st_size > _MAX_FILE_BYTES:
        raise ValueError
    text = path.read_text("utf-8-sig").strip()
    try:
        return str(json.loads(text)["address"])
    except json.JSONDecodeError:
        if text[:1] in "{":
            return None
        raise
