"""Digests of our code and of input files: Dask runs a task on a worker with any copy of them."""

import hashlib
import os
from pathlib import Path

_END_BYTES = 2**16


def _digest_sources() -> str:
    package = Path(__file__).parents[1]
    digest = hashlib.sha256()
    for name in sorted(path.relative_to(package).as_posix() for path in package.rglob("[!.]*.py")):
        digest.update(name.encode() + (package / name).read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


# Taken at import: a worker that outlives an upgrade still runs the code that it first loaded.
CODE = _digest_sources()


def head_tail_digest(path: str) -> str:
    """A file's size and a digest of its ends: every worker reading it whole would swamp a disk."""
    with Path(path).open("rb") as file:
        head, size = file.read(_END_BYTES), file.seek(0, os.SEEK_END)
        file.seek(max(0, size - _END_BYTES))
        return f"{size}:{hashlib.sha256(head + file.read()).hexdigest()[:16]}"
