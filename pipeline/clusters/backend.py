"""What the kinds of cluster have in common."""

import concurrent.futures
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from distributed import Client

_Result = TypeVar("_Result")


class Backend:
    """A cluster that has started. This base suits one whose workers we didn't start."""

    def __init__(self, client: "Client") -> None:
        self.client = client

    def maintain(self, workers: int) -> None:
        """Replace the workers that have gone. Called often, with the number that are there."""


def within(seconds: float, work: Callable[[], _Result]) -> _Result:
    """Do work that may never end in a thread that can be left behind, or raise `TimeoutError`."""
    result: concurrent.futures.Future[_Result] = concurrent.futures.Future()

    def attempt() -> None:
        try:
            result.set_result(work())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()
    return result.result(seconds)
