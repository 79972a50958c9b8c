"""Makes a `multiprocessing` child leave signals to its parent, and exit when the parent dies."""

import multiprocessing
import os
import threading

from pipeline import signals


def follow_parent() -> None:
    """Call this first in the child. Without it, a killed parent leaves its workers running."""
    signals.leave_to_parent()
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()  # Kernels release the GIL, so this thread wakes even during one.
        os._exit(1)
