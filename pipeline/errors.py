"""The errors that a caller is meant to catch. Each message names its cause."""


class InputError(ValueError):
    """A request that can't be met as it stands. The message names the value and the rule."""


class NoInputError(InputError):
    """The sources hold nothing. For a nightly job, that is an empty inbox and no fault."""


class SweepError(RuntimeError):
    """The work could not be done: the fault is in a cluster, a disk or a shard."""
