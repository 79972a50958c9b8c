"""Locks that the kernel holds, so that they end with their process however it dies."""

import contextlib
from collections.abc import Iterator
from pathlib import Path


class BusyError(Exception):
    """Another command holds the lock."""


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock at `path`, or raise `BusyError`. Where the disk has no locks, go on without."""
    import filelock

    with contextlib.ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # A soft lock is a marker file, which a killed command would leave for ever.
            stack.enter_context(filelock.FileLock(path, timeout=0, fallback_to_soft=False))
        except filelock.Timeout:
            raise BusyError from None
        except (OSError, NotImplementedError):
            pass
        try:
            yield
        finally:
            # While it is still held: afterwards the file may be another command's lock.
            with contextlib.suppress(OSError):
                path.unlink()
