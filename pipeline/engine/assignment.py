"""What all the tasks of one command share, and the checks that a worker is fit to do them."""

import dataclasses
import pickle
import uuid
from typing import Any

from pipeline.engine import fingerprint
from pipeline.errors import InputError, SweepError
from pipeline.runs.store import Store
from pipeline.search import Search

PickledAssignment = tuple[str, bytes]
"""The client's digest of this package, and an assignment that only the same code may unpickle."""

_inputs_checked_for: set[str] = set()


@dataclasses.dataclass(frozen=True)
class Assignment:
    search: Search[Any]
    store: Store
    run_exists: bool = True
    """If so, a worker must see it in its folder."""
    modules: dict[str, str] = dataclasses.field(default_factory=dict)
    """The digest of each module of the user's own that defines the search."""
    inputs: dict[str, str] = dataclasses.field(default_factory=dict)
    """The `head_tail_digest` of each input file on a disk."""
    id: str = dataclasses.field(default_factory=lambda: uuid.uuid4().hex)

    def with_fingerprints(self) -> "Assignment":
        """For workers in other processes, which may see other files than we do."""
        paths = [path for path in self.store.manifest.question.inputs if "://" not in path]
        try:
            inputs = {path: fingerprint.head_tail_digest(path) for path in paths}
        except OSError as error:
            raise InputError(f"{error.filename} can't be read: {error.strerror}") from None
        modules = fingerprint.own_modules(type(self.search))
        return dataclasses.replace(self, modules=modules, inputs=inputs)

    def pickled(self) -> PickledAssignment:
        try:
            return fingerprint.CODE, dumps(self)
        except Exception as error:
            raise InputError(f"{self.search.name} can't be sent to workers: {error}") from error

    @staticmethod
    def unpickled(pickled: PickledAssignment) -> "Assignment":
        """Raises `SweepError` if this worker's code, inputs or run differ from the client's."""
        code, content = pickled
        if code != fingerprint.CODE:
            raise SweepError(
                "its puzzle-sweep code differs from the client's: install the same version, and "
                "restart it"
            )
        try:
            assignment: Assignment = pickle.loads(content)
        except Exception as error:
            raise SweepError(f"it can't load the search: {type(error).__name__}: {error}") from None
        assignment._check_modules()
        assignment._check_inputs()
        assignment._check_folder()
        return assignment

    def _check_folder(self) -> None:
        if self.run_exists and not self.store.is_current:
            raise SweepError(
                f"it doesn't see the run in {self.store.folder.location}: choose an --out on a "
                "disk that the workers share, or a URL"
            )

    def _check_modules(self) -> None:
        for cls in type(self.search).__mro__:
            theirs = self.modules.get(cls.__module__)
            if theirs and theirs != fingerprint.module_digest(cls):
                raise SweepError(
                    f"its module {cls.__module__} differs from the client's: give it the same "
                    "file, and restart it"
                )

    def _check_inputs(self) -> None:
        if not self.inputs or self.id in _inputs_checked_for:
            return
        for path, theirs in self.inputs.items():
            try:
                ours = fingerprint.head_tail_digest(path)
            except OSError as error:
                raise SweepError(f"it can't read the input {path}: {error.strerror}") from None
            if ours != theirs:
                raise SweepError(f"it sees a different file at {path} than the client does")
        _inputs_checked_for.add(self.id)


def dumps(value: object) -> bytes:
    """A pickle that holds, by value, the classes that a worker couldn't import."""
    import cloudpickle

    return cloudpickle.dumps(value)


def worker_mismatch(pickled: PickledAssignment) -> str | None:
    """On a worker: why it can't do this assignment, if it can't."""
    try:
        Assignment.unpickled(pickled)
    except (SweepError, InputError, OSError) as error:
        return str(error)
    return None
