"""The errors that a caller is meant to catch. Each message names its cause."""

import contextlib
from collections.abc import Iterator


class InputError(ValueError):
    """A request that can't be met as it stands. The message names the value and the rule."""


class NoInputError(InputError):
    """The sources hold nothing. For a nightly job, that is an empty inbox and not an error."""


class SweepError(RuntimeError):
    """The work could not be done: the cause is in a cluster, a disk or a shard."""


@contextlib.contextmanager
def errors_in(place: str) -> Iterator[None]:
    """Put the place in front of the message of an `InputError`."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None
