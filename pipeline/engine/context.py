"""What all the tasks of one command share, and the checks that a worker can run them."""

import dataclasses
import hashlib
import io
import pickle
import re
import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cloudpickle

from pipeline.errors import InputError, SweepError
from pipeline.inputs.changes import Version, versions_of
from pipeline.locations import Location
from pipeline.runs.own_code import imported_modules, module_digest
from pipeline.runs.store import Store
from pipeline.search import Search

PickledContext = tuple[str, bytes]
"""The client's digest of this package, and an assignment that only the same code may unpickle."""

_files_checked_for: set[str] = set()


def _digest_sources() -> str:
    package = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("[!.]*.py")):
        digest.update(name.encode() + (package / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


# Taken at import: a worker that outlives an upgrade still runs the code that it first loaded.
_CODE_DIGEST = _digest_sources()


@dataclasses.dataclass(frozen=True)
class TaskContext:
    search: Search[Any]
    store: Store
    run_exists: bool = True
    """If so, a worker must see it in its folder."""
    modules: dict[str, str] = dataclasses.field(default_factory=dict)
    """The digest of each module of the user's own that a worker imports."""
    inputs: Sequence[Version] = ()
    """The input files that are on a disk."""
    id: str = dataclasses.field(default_factory=lambda: uuid.uuid4().hex)

    def with_versions(self) -> "TaskContext":
        """For workers in other processes, which may see other files than we do."""
        fingerprints = self.store.manifest.spec.inputs
        paths = (each for each in map(Location, fingerprints) if each.is_local)
        modules, inputs = imported_modules(type(self.search)), versions_of(paths, fingerprints)
        return dataclasses.replace(self, modules=modules, inputs=inputs)

    def pickled(self) -> PickledContext:
        try:
            return _CODE_DIGEST, dumps(self)
        except Exception as error:
            raise InputError(f"{self.search.name} can't be sent to workers: {error}") from error

    @staticmethod
    def unpickled(pickled: PickledContext) -> "TaskContext":
        """Raises `SweepError` if this worker's code, inputs or run differ from the client's."""
        code, content = pickled
        if code != _CODE_DIGEST:
            raise SweepError(
                "its puzzle-sweep code differs from the client's: install the same version, and "
                "restart it"
            )
        try:
            context: TaskContext = pickle.loads(content)
        except Exception as error:
            raise SweepError(f"it can't load the search: {type(error).__name__}: {error}") from None
        if context.id not in _files_checked_for:
            context._check_modules()
            context._check_inputs()
            _files_checked_for.add(context.id)
        context._check_folder()
        return context

    def _check_folder(self) -> None:
        if self.run_exists and not self.store.is_current:
            raise SweepError(
                f"it doesn't see the run in {self.store.folder.location}: choose an --out on a "
                "disk that the workers share, or a URL"
            )

    def _check_modules(self) -> None:
        for name, theirs in self.modules.items():
            try:
                is_same = module_digest(name) in (theirs, None)
            except InputError:  # The file has changed under the worker.
                is_same = False
            if not is_same:
                raise SweepError(
                    f"its module {name} differs from the client's: give it the same file, and "
                    "restart it"
                )

    def _check_inputs(self) -> None:
        for version in self.inputs:
            path = version.location
            try:
                if version.differs_here():
                    raise SweepError(f"it sees a different file at {path} than the client does")
            except OSError as error:
                raise SweepError(f"it can't read the input {path}: {error.strerror}") from None


def dumps(value: object) -> bytes:
    """A pickle that holds, by value, the classes that a worker couldn't import."""
    file = io.BytesIO()
    _CopyingPickler(file).dump(value)
    return file.getvalue()


class _CopyingPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Its classes are loaded as copies, even by a worker in this process.

    cloudpickle knows a class by a random id, and would load its methods back into the original,
    with the globals that they had then. A notebook's later edits would never reach them.
    """

    def reducer_override(self, value: object) -> object:
        reduced = super().reducer_override(value)
        if not (isinstance(value, type) and isinstance(reduced, tuple)):
            return reduced
        make, arguments, *rest = reduced
        renamed = (f"copy-{each}" if _is_class_id(each) else each for each in arguments)
        return make, tuple(renamed), *rest


def _is_class_id(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch("[0-9a-f]{32}", value))


def worker_mismatch(pickled: PickledContext) -> str | None:
    """On a worker: why it can't do this assignment, if it can't."""
    try:
        TaskContext.unpickled(pickled)
    except (SweepError, InputError, OSError) as error:
        return str(error)
    return None
