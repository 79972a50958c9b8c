"""Holds Dask's routine messages to the level that the program has chosen.

Importing Dask sets its logger to INFO, and the root logger's handlers then print every start and
stop, whatever the root's own level is.
"""

import contextlib
import logging
import threading
from collections.abc import Iterator

import distributed

_logger = logging.getLogger(distributed.__name__)
_lock = threading.Lock()
_restore = contextlib.ExitStack()
_open_clusters = 0
"""Clusters in several threads may overlap, and only the last to close restores the level."""


@contextlib.contextmanager
def at_root_level() -> Iterator[None]:
    global _open_clusters
    with _lock:
        _open_clusters += 1
        if _logger.level == logging.INFO < logging.root.level:  # Any other is the user's choice.
            _logger.setLevel(logging.root.level)
            _restore.callback(_logger.setLevel, logging.INFO)
    try:
        yield
    finally:
        with _lock:
            _open_clusters -= 1
            if not _open_clusters:
                _restore.close()
