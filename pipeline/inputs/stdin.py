"""Stdin as a file: it is copied to the user's cache folder, under the digest of its bytes."""

import contextlib
import functools
import hashlib
import re
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

from pipeline.errors import InputError
from pipeline.inputs.files import File
from pipeline.locations import Location

STDIN = "stdin"

_CARRIED_BYTES = 2**18
_KEPT_SECONDS = 7 * 86400

_scratch_folders: list[Path] = []


def is_stdin(source: str) -> bool:
    return source == "-" or bool(re.fullmatch(rf"{STDIN}:[0-9a-f]{{32}}", source))


def pin_stdin(sources: Sequence[str]) -> list[str]:
    """The sources as a run stores them: `-` is read now, and becomes `stdin:<digest>`."""
    return [f"{STDIN}:{_copy(sys.stdin)}" if source == "-" else source for source in sources]


def stdin_file(source: str) -> File:
    """A small one carries its bytes, so that workers need not see the cache folder."""
    name = pin_stdin([source])[0].removeprefix(f"{STDIN}:")
    path = next(filter(Path.exists, (each / name for each in [*_scratch_folders, _folder()])), None)
    if path is None:
        raise InputError("the copy of stdin is gone: pipe it in again")
    size = path.stat().st_size
    content = path.read_bytes() if size <= _CARRIED_BYTES else None
    return File(STDIN, Location(path), size, content=content)


@contextlib.contextmanager
def no_copy_kept() -> Iterator[None]:
    """For a dry run, which must read stdin to make its plan, and should leave nothing behind."""
    with tempfile.TemporaryDirectory() as folder:
        _scratch_folders.append(Path(folder))
        try:
            yield
        finally:
            _scratch_folders.pop()


def _folder() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("puzzle-sweep") / STDIN


@functools.cache  # A stream can be read only once.
def _copy(stream: TextIO | None) -> str:
    if stream is None or stream.isatty():
        raise InputError("- stands for stdin, and nothing is piped in")
    folder, digest = [*_scratch_folders, _folder()][0], hashlib.sha256()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _delete_old_copies(folder)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as copy:
            while data := stream.buffer.read(2**20):
                digest.update(data)
                copy.write(data)
        name = digest.hexdigest()[:32]
        Path(copy.name).replace(folder / name)
    except OSError as error:
        raise InputError(f"stdin can't be copied to {folder}: {error.strerror}") from None
    return name


def _delete_old_copies(folder: Path) -> None:
    for path in folder.iterdir():
        with contextlib.suppress(OSError):
            if time.time() - path.stat().st_mtime > _KEPT_SECONDS:
                path.unlink()
