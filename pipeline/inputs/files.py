"""One file's bytes, as they are stored or decompressed."""

import contextlib
import io
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from pipeline.errors import InputError
from pipeline.inputs.downloads import open_download
from pipeline.inputs.filesystems import as_os_errors, can_seek, file_system
from pipeline.locations import Location

_SMALL_BYTES = 2**16
_DECOMPRESSORS = {
    *("zlib", "zlib_ng", "isal", "isal_zlib", "igzip_lib"),
    *("lzma", "backports", "compression"),
}


class File(NamedTuple):
    name: str
    """What columns and messages call it: its path or URL, or `stdin`."""
    location: Location
    size: int
    """As stored, in bytes. 0 if its server doesn't say, or can only send it whole."""
    named: bool = True
    """Whether a source named it, and it was not found through a folder or a glob."""
    content: bytes | None = None
    """All its bytes, if they travel with it."""
    encoding: str | None = None
    """That of `--encoding`, which is empty if it is not given. None where there is no such flag."""


class NotDataError(InputError):
    """The file is of another kind, such as a picture. In a folder, it may be skipped."""


class _Unnamed(io.BufferedReader):
    name = ""  # With no name to go by, xopen goes by the content.


@contextlib.contextmanager
def open_raw(file: File) -> Iterator[IO[bytes]]:
    """The bytes as they are stored. A failure to read them is an `InputError`."""
    with _read_errors(file):
        stream: Any
        if file.content is not None:
            stream = _Unnamed(io.BytesIO(file.content))
        else:
            system, path = file_system(file.location)
            with as_os_errors():
                seekable = bool(file.size) or can_seek(system, path)
            stream = _Unnamed(open_download(system, path, seekable=seekable))
        with stream:
            yield stream


@contextlib.contextmanager
def open_bytes(file: File) -> Iterator[IO[bytes]]:
    """The bytes, decompressed if they are gzip, bzip2, xz or Zstandard."""
    from xopen import xopen

    with open_raw(file) as raw, xopen(raw, "rb", threads=0) as stream:
        yield stream


@contextlib.contextmanager
def open_seekable(file: File) -> Iterator[IO[bytes]]:
    """The decompressed bytes, for a format that is read from its end."""
    import shutil
    import tempfile

    if is_seekable(file):
        with open_raw(file) as raw:
            yield raw
        return
    with open_bytes(file) as stream, tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        yield copy


def is_seekable(file: File) -> bool:
    """Whether it is not compressed, and its server can send any part of it."""
    with open_raw(file) as raw:
        return raw.seekable() and raw.read(16) == read_head(file, 16)


def read_head(file: File, size: int) -> bytes:
    """The first bytes, decompressed."""
    with open_bytes(file) as stream:
        return stream.read(size)


def preloaded(file: File) -> File:
    """A small file with its content, so that several looks at it cost one request."""
    if file.content is not None or not 0 < file.size <= _SMALL_BYTES:
        return file
    with open_raw(file) as raw:
        return file._replace(content=raw.read())


@contextlib.contextmanager
def _read_errors(file: File) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Each decompressor has errors of its own, with no common base.
        is_foreign = type(error).__module__.partition(".")[0].lstrip("_") in _DECOMPRESSORS
        if not (is_foreign or isinstance(error, OSError | EOFError)):
            raise
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"{file.name} can't be read: {reason}") from None
