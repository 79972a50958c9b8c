"""What all the tasks of one command share, and the proof that a worker is fit to do them."""

import dataclasses
import pickle
import uuid
from collections.abc import Callable
from typing import Any

from pipeline.engine import fingerprint
from pipeline.errors import InputError, SweepError
from pipeline.runs.store import Store
from pipeline.search import Search

_has_seen_inputs_of: set[str] = set()


@dataclasses.dataclass(frozen=True)
class Assignment:
    search: Search[Any]
    store: Store
    deadline: float
    """No shard starts after this time, in seconds since the epoch."""
    modules: dict[str, str] = dataclasses.field(default_factory=dict)
    """The digest of each module of the user's own that defines the search."""
    inputs: dict[str, str] = dataclasses.field(default_factory=dict)
    """A glimpse of each input file on a disk."""
    token: str = dataclasses.field(default_factory=lambda: uuid.uuid4().hex)
    """Tells this command's tasks from those of any other on the same cluster."""

    def for_other_machines(self) -> "Assignment":
        paths = [path for path in self.store.manifest.question.inputs if "://" not in path]
        try:
            inputs = {path: fingerprint.head_tail_digest(path) for path in paths}
        except OSError as error:
            raise InputError(f"{error.filename} can't be read: {error.strerror}") from None
        modules = fingerprint.own_modules(type(self.search))
        return dataclasses.replace(self, modules=modules, inputs=inputs)

    def packed(self) -> "PickledAssignment":
        try:
            return fingerprint.CODE, pack(self)
        except Exception as error:
            raise InputError(f"{self.search.name} can't be sent to workers: {error}") from error

    def check_folder(self) -> None:
        if not self.store.is_current:
            raise SweepError(
                f"it doesn't see the run in {self.store.folder.location}: choose an --out on a "
                "disk that the workers share, or a URL"
            )

    def _check_modules(self) -> None:
        for cls in type(self.search).__mro__:
            theirs = self.modules.get(cls.__module__)
            if theirs and theirs != fingerprint.module_digest(cls):
                raise SweepError(
                    f"it has other code in the module {cls.__module__} than the client: give it "
                    "the same file, and restart it"
                )

    def _check_inputs(self) -> None:
        if not self.inputs or self.token in _has_seen_inputs_of:
            return
        for path, theirs in self.inputs.items():
            try:
                ours = fingerprint.head_tail_digest(path)
            except OSError as error:
                raise SweepError(f"it can't read the input {path}: {error.strerror}") from None
            if ours != theirs:
                raise SweepError(f"it sees another file at {path} than the client")
        _has_seen_inputs_of.add(self.token)


PickledAssignment = tuple[str, bytes]
"""The client's digest of this package, and an assignment that only the same code may unpickle."""


def unpack(parcel: PickledAssignment) -> Assignment:
    """The assignment, or `SweepError` if this worker has other code or inputs than the client."""
    code, pickled = parcel
    if code != fingerprint.CODE:
        raise SweepError(
            "it has other puzzle-sweep code than the client: install the same version, and "
            "restart it"
        )
    try:
        assignment: Assignment = pickle.loads(pickled)
    except Exception as error:
        raise SweepError(f"it can't load the search: {type(error).__name__}: {error}") from None
    assignment._check_modules()
    assignment._check_inputs()
    return assignment


def worker_mismatch(parcel: PickledAssignment, *, with_folder: bool) -> str | None:
    """On a worker: why it can't do this assignment, if it can't."""
    try:
        assignment = unpack(parcel)
        if with_folder:
            assignment.check_folder()
    except (SweepError, InputError, OSError) as error:
        return str(error)
    return None


def pack(value: object) -> bytes:
    import cloudpickle

    return cloudpickle.dumps(value)


@dataclasses.dataclass(frozen=True)
class _Call:
    function: Callable[[], object]

    def __reduce__(self) -> tuple[Callable[[], object], tuple[()]]:
        return self.function, ()


def sealed(function: Callable[[], object]) -> bytes:
    """Bytes whose unpickling calls the function, for a task that is just `pickle.loads`.

    The scheduler then needs none of our code, and a worker that lacks it reports an ordinary error
    instead of losing its connection.
    """
    return pickle.dumps(_Call(function))
