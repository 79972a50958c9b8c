"""One file's bytes and text. Decompression and decoding happen here and nowhere else."""

import contextlib
import io
from collections.abc import Iterator
from typing import IO, Any, NamedTuple, cast

from pipeline.errors import InputError
from pipeline.inputs.downloads import open_download
from pipeline.inputs.filesystems import as_os_errors, can_seek, file_system
from pipeline.locations import Location

SAMPLE_BYTES = 2**16
"""How much of a file decides its encoding."""

_ENCODINGS = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 cp1252"
_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_DECOMPRESSORS = {
    "zlib",
    "zlib_ng",
    "isal",
    "isal_zlib",
    "igzip_lib",
    "lzma",
    "backports",
    "compression",
}


class File(NamedTuple):
    """In a shard, send `tuple(file)`, which is a plain value."""

    name: str
    """What columns and messages call it: its path or URL, or `stdin`."""
    location: Location
    size: int
    """As stored, in bytes. 0 if its server doesn't say, or can only send it whole."""
    named: bool = True
    """Whether a source named it, and it was not found through a folder or a glob."""
    content: bytes | None = None
    """All its bytes, if they travel with it."""


class NotTextError(InputError):
    """The file is binary, or in an encoding that is not read."""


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
def open_text(file: File, newline: str | None = None) -> Iterator[IO[str]]:
    """The text. `newline` is as for `open`. A byte that its encoding lacks becomes U+FFFD."""
    with open_bytes(file) as stream:
        buffered: Any = _Unnamed(cast(Any, stream), SAMPLE_BYTES)
        yield io.TextIOWrapper(buffered, encoding_of(file, buffered.peek()), "replace", newline)


def preloaded(file: File) -> File:
    """A small file with its content, so that several looks at it cost one request."""
    if file.content is not None or not 0 < file.size <= SAMPLE_BYTES:
        return file
    with open_raw(file) as raw:
        return file._replace(content=raw.read())


def read_head(file: File, size: int = SAMPLE_BYTES) -> bytes:
    """The first bytes, decompressed."""
    with open_bytes(file) as stream:
        return stream.read(size)


def read_text(file: File, most_bytes: int) -> str:
    """All of a small file, with `\\n` for every line end."""
    data = read_head(file, most_bytes + 1)
    if len(data) > most_bytes:
        raise InputError(f"{file.name} is too large: it is over {most_bytes:,} bytes")
    return decoded(file, data)


def head_lines(file: File, most_bytes: int) -> list[str]:
    """The lines in the first bytes, without a last one that is cut short, unless it is alone."""
    data = read_head(file, most_bytes)
    *lines, last = decoded(file, data).split("\n")
    return [*lines, last] if last and (len(data) < most_bytes or not lines) else lines


def encoding_of(file: File, head: bytes) -> str:
    """The name of the codec for a file that begins with these bytes."""
    # A sample may end inside a file's first UTF-8 character, and then passes for Windows-1252.
    whole = head if len(head) < SAMPLE_BYTES else head[:-3]
    if whole.isascii() and 0 not in head:
        return "utf-8"  # As chardet would say, but only after a tenth of a second of loading.
    import chardet

    found = chardet.detect(head, include_encodings=_ENCODINGS.split(), max_bytes=len(head) + 1)
    if not found["encoding"]:
        raise NotTextError(f"{file.name} is not text in UTF-8, UTF-16 or Windows-1252")
    return found["encoding"].lower()


def refuse_workbook(file: File, head: bytes) -> None:
    if head.startswith(_WORKBOOK_MARKS):
        raise NotTextError(
            f"{file.name} is a workbook or a zip archive: save it as CSV, or unzip it"
        )


def decoded(file: File, data: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(data), encoding_of(file, data), "replace").read()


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
