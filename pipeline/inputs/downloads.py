"""Reading a file at a URL. A download that is cut is tried again, and never taken for the whole."""

import gzip
import io
import time
from collections.abc import Callable
from typing import Any, TypeVar

from pipeline.inputs.filesystems import as_os_errors, file_details, is_transcoded

_T = TypeVar("_T")

_TRIES = 5
_FIRST_PAUSE_SECONDS = 0.05
_CUT_ERRORS = {
    *("ClientPayloadError", "IncompleteReadError", "ResponseStreamingError"),
    "AioReadTimeoutError",
}
"""What aiohttp and aiobotocore raise in the middle of a body. By name, since both are optional."""


def is_cut(error: BaseException) -> bool:
    return any(kind.__name__ in _CUT_ERRORS for kind in type(error).__mro__)


def retried(act: Callable[[], _T], is_transient: Callable[[Exception], bool] = is_cut) -> _T:
    """For the failures that a store's client doesn't retry itself."""
    for failures in range(_TRIES - 1):
        try:
            return act()
        except Exception as error:
            if not is_transient(error):
                raise
        time.sleep(_FIRST_PAUSE_SECONDS * 2**failures)
    return act()


def open_download(system: Any, path: str, *, seekable: bool = True) -> Any:
    """A raw binary file, whose every failure is an `OSError`. `seekable` is as `can_seek` says."""
    if "file" in system.protocol:
        return system.open(path, "rb")
    with as_os_errors():
        if seekable:
            # HTTP's default cache puts bytes at the wrong offsets after a short answer.
            cache = {"cache_type": "readahead"} if "http" in system.protocol else {}
            file = system.open(path, "rb", **cache)
            return _RangedDownload(file, getattr(file, "size", None))
        details = file_details(system, path)
        if is_transcoded(details):
            return _Download(io.BytesIO(system.cat_file(path)), None)
        return _http_stream(system, path, details["size"])


def _http_stream(system: Any, path: str, size: int | None) -> "_Download":
    # A server may compress unasked, and aiohttp would not notice that gzip's end is missing.
    file = system.open(path, "rb", block_size=0, size=size, auto_decompress=False)
    encoding = file.r.headers.get("Content-Encoding", "").lower()
    if encoding in ("gzip", "x-gzip"):
        return _Download(gzip.open(io.BufferedReader(_Download(file, size))), None, file)
    if encoding not in ("", "identity"):
        file.close()
        file = system.open(path, "rb", block_size=0, size=size)
    return _Download(file, size)


class _Download(io.RawIOBase):
    """fsspec's files end in silence where the server's answer does, even short of their size."""

    def __init__(self, file: Any, size: int | None, source: Any = None) -> None:
        self._file, self._size, self._source, self._position = file, size, source or file, 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        with as_os_errors():
            data = self._read(len(buffer))
        if len(buffer) and not data and self._position < (self._size or 0):
            raise OSError(f"the download ended after {self._position:,} of {self._size:,} bytes")
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _read(self, length: int) -> bytes:
        return self._file.read(length)

    def close(self) -> None:
        super().close()
        self._source.close()


class _RangedDownload(_Download):
    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with as_os_errors():
            self._file.seek(offset, whence)
            self._position = self._file.tell()
        return self._position

    def _read(self, length: int) -> bytes:
        return retried(lambda: self._file.read(length))
