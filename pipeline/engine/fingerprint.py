"""Digests of code and of input files, since Dask runs a task on a worker with any copy of them."""

import functools
import hashlib
import os
import sys
from pathlib import Path

from pipeline.search import Search

_PACKAGE = __name__.partition(".")[0]
_END_BYTES = 2**16


def _digest_sources() -> str:
    package = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("[!.]*.py")):
        digest.update(name.encode() + (package / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


# Taken at import: a worker that outlives an upgrade still runs the code that it first loaded.
CODE = _digest_sources()


def own_modules(cls: type) -> dict[str, str]:
    """A digest of each module, outside this package, from which a worker would import a search."""
    import cloudpickle

    by_value = {"__main__", _PACKAGE, *cloudpickle.list_registry_pickle_by_value()}
    return {
        each.__module__: module_digest(each)
        for each in cls.__mro__
        if issubclass(each, Search)
        and "<locals>" not in each.__qualname__
        and not any(f"{each.__module__}.".startswith(f"{name}.") for name in by_value)
    }


# Kept for as long as the class, which doesn't change when its file does.
@functools.cache
def module_digest(cls: type) -> str:
    loader = getattr(sys.modules.get(cls.__module__), "__loader__", None)
    try:
        source = loader.get_source(cls.__module__) or ""  # type: ignore[union-attr]
    except (AttributeError, ImportError):
        return ""
    return hashlib.sha256(source.encode()).hexdigest()[:16]


def head_tail_digest(path: str) -> str:
    """A file's size and a digest of its ends: every worker reading it whole would swamp a disk."""
    with Path(path).open("rb") as file:
        head, size = file.read(_END_BYTES), file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _END_BYTES))
        return f"{size}:{hashlib.sha256(head + file.read()).hexdigest()[:16]}"
