"""The pipeline logs its messages, and prints nothing itself."""

import contextlib
import logging
from collections.abc import Iterator


@contextlib.contextmanager
def attach_log_handler(handler: logging.Handler) -> Iterator[None]:
    """Give the handler every record that its level admits."""
    logger = logging.getLogger("pipeline")
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
    try:
        yield
    finally:
        logger.setLevel(level)
        logger.removeHandler(handler)
