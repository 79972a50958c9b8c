"""Locks that the kernel holds, so that they end with their process however it dies."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

_PROBE_WAIT_SECONDS = 5


class BusyError(Exception):
    """Another command holds the lock."""


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock at `path`, or raise `BusyError`. Where the disk has no locks, go on without."""
    import filelock

    # `is_locked` holds the lock for an instant, and that must never turn a command away.
    timeout = 0 if is_locked(path) else _PROBE_WAIT_SECONDS
    with contextlib.ExitStack() as stack:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            # A soft lock is a marker file, which a killed command would leave for ever.
            stack.enter_context(filelock.FileLock(path, timeout=timeout, fallback_to_soft=False))
        except filelock.Timeout:
            raise BusyError from None
        except (OSError, NotImplementedError):
            with contextlib.suppress(OSError):  # With no file, `is_locked` would say "no".
                path.touch(exist_ok=False)
        try:
            yield
        finally:
            # While it is still held: afterwards the file may be another command's lock.
            with contextlib.suppress(OSError):
                path.unlink()


def is_locked(path: Path) -> bool | None:
    """Whether a command holds the lock, or None if that can't be seen. It writes nothing.

    The probe is a shared lock, which filelock lacks, so that two probes don't see each other.
    """
    try:
        import fcntl

        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        finally:
            os.close(descriptor)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        return False
    except (OSError, ImportError):
        return None
    return False
