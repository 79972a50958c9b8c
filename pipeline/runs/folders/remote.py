"""A folder at an fsspec URL. In an object store a finished upload is atomic already.

Many of fsspec's methods, such as `exists`, `isfile` and `find`, take any error for absence. None
of those is used here.
"""

import contextlib
import functools
import glob
import hashlib
import io
import itertools
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from http import HTTPStatus
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import platformdirs

from pipeline.inputs.downloads import is_cut, open_download, retried
from pipeline.inputs.filesystems import as_os_errors, connect, file_details
from pipeline.locations import Location
from pipeline.runs.folders.base import EntryKind, Folder, temp_name
from pipeline.runs.locks import is_locked, locked

_CONCURRENT_READS = 256
_TIMEOUT_SECONDS = 120
_LISTING_TIMEOUT_SECONDS = 1800
"""A listing of a million parts is a thousand requests."""
_SLOWEST_UPLOAD_BYTES_PER_SECOND = 20_000
_READ_ONLY = ("http", "https", "ftp")
"""FTP gives one answer for a file that is missing and for one that may not be read."""


class FolderEntry(NamedTuple):
    name: str
    size: int
    kind: EntryKind


class RemoteFolder(Folder):
    def __init__(self, location: Location) -> None:
        self.location = location

    @property
    def _system(self) -> Any:
        """fsspec caches it. It is not kept here, so that a worker uses its own credentials."""
        return connect(self.location)[0]

    @property
    def has_folders(self) -> bool:
        """The asynchronous file systems are object stores, where making one would make a bucket."""
        return not self._system.async_impl

    @functools.cached_property
    def _root(self) -> str:
        return connect(self.location)[1]

    def _path(self, name: str) -> str:
        return posixpath.join(self._root, name.strip("/")) if name else self._root

    def _call(self, method: str, *args: Any, seconds: float = 0, **kwargs: Any) -> Any:
        """A client's own timeouts don't cover an upload that the server has stopped reading."""
        system = self._system
        limit = {"timeout": seconds + _TIMEOUT_SECONDS} if system.async_impl else {}
        with as_os_errors():
            return getattr(system, method)(*args, **kwargs, **limit)

    def _entries(self, subfolder: str) -> list[FolderEntry]:
        path, kinds = self._path(subfolder), dict[str, EntryKind](file="file", directory="folder")
        try:
            listed = self._call("ls", path, detail=True, seconds=_LISTING_TIMEOUT_SECONDS)
        except FileNotFoundError as error:
            if _response(error).get("Error", {}).get("Code") == "NoSuchBucket":
                raise OSError("its bucket doesn't exist") from None
            return []
        return [
            FolderEntry(name, each["size"], kinds.get(each["type"], "other"))
            for each in listed
            if (name := each["name"].rpartition("/")[2])  # Else it is a marker of the folder.
        ]

    def _details(self, name: str) -> dict[str, Any] | None:
        with contextlib.suppress(FileNotFoundError), as_os_errors():
            return file_details(self._system, self._path(name))
        return None

    def sizes(self, subfolder: str = "") -> Iterator[tuple[str, int]]:
        return ((entry.name, entry.size) for entry in self._entries(subfolder))

    def kinds(self, subfolder: str = "") -> Iterator[tuple[str, EntryKind]]:
        return ((entry.name, entry.kind) for entry in self._entries(subfolder))

    def size(self, name: str) -> int | None:
        details = self._details(name)
        return None if details is None else details["size"] or 0

    def open(self, name: str) -> BinaryIO:
        return io.BufferedReader(open_download(self._system, self._path(name)))

    def read(self, name: str) -> bytes | None:
        return next(self.read_each([name]))

    def read_each(self, names: Iterable[str]) -> Iterator[bytes | None]:
        paths = map(self._path, names)
        # A synchronous store would wait out a timeout for each file before it reported the first.
        batch_size = _CONCURRENT_READS if self._system.async_impl else 1
        while chunk := list(itertools.islice(paths, batch_size)):
            whole = [None] * len(chunk)
            contents = self._call("cat_ranges", chunk, whole, whole, on_error="return")
            yield from map(self._content, chunk, contents)

    def _content(self, path: str, answer: bytes | BaseException) -> bytes | None:
        with contextlib.suppress(FileNotFoundError), as_os_errors():
            if not isinstance(answer, BaseException):
                return answer
            if not is_cut(answer):
                raise answer
            return retried(lambda: self._system.cat_file(path, timeout=_TIMEOUT_SECONDS))
        return None

    def _files(self, name: str) -> list[str]:
        """The file of this name, or every file under the folder of this name."""
        details = self._details(name)
        if details is None or details["type"] != "directory":
            return [name] if details else []
        files = []
        for inner, kind in self.kinds(name):
            files += self._files(f"{name}/{inner}") if kind == "folder" else [f"{name}/{inner}"]
        return files

    def remove(self, name: str) -> None:
        files = self._files(name)
        is_a_folder = files != [name] and bool(files or self._details(name))
        self.remove_files(files)
        if is_a_folder:
            self._remove_empty_folders(name)

    def remove_files(self, names: Sequence[str]) -> None:
        paths = list(map(self._path, names))
        # The bulk delete takes its paths as globs, and ignores a file that it fails on.
        if len(paths) > 1 and not any(map(glob.has_magic, paths)):
            with contextlib.suppress(OSError):
                self._call("rm", paths, seconds=len(paths) / 100)
            folders = {posixpath.dirname(name) for name in names}
            left = {posixpath.join(each, name) for each in folders for name, _ in self.sizes(each)}
            names = [name for name in names if name in left]
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                self._call("rm_file", self._path(name))

    def _remove_empty_folders(self, folder: str) -> None:
        """In an object store, a folder that was made by hand has a marker: an empty `name/`."""
        with contextlib.suppress(OSError):
            for inner, kind in self.kinds(folder):
                if kind == "folder":
                    self._remove_empty_folders(f"{folder}/{inner}")
            if self.has_folders:
                self._call("rmdir", self._path(folder))
            else:
                self._call("rm_file", f"{self._path(folder)}/")

    def move(self, name: str, new_name: str) -> None:
        for each in self._files(name):
            self._call("cp_file", self._path(each), self._path(new_name) + each.removeprefix(name))
        self.remove(name)

    def make(self, subfolder: str = "") -> None:
        if self.location.scheme in _READ_ONLY:
            raise OSError("HTTP and FTP serve only for input: use a disk, S3 or SFTP")
        if self.has_folders:
            self._call("makedirs", self._path(subfolder), exist_ok=True)

    def check_writable(self) -> None:
        name = temp_name("probe")
        self.make()
        self.write(name, "")
        self.remove(name)

    def publish(self, temp_file: Path, name: str, *, replace: bool = True) -> None:
        if replace or not self._create(temp_file, name):
            seconds = temp_file.stat().st_size / _SLOWEST_UPLOAD_BYTES_PER_SECOND
            self._call("put_file", str(temp_file), self._path(name), seconds=seconds)

    def _create(self, temp_file: Path, name: str) -> bool:
        """Write a file unless its name is taken. False if the store has no conditional write."""
        path, content = self._path(name), temp_file.read_bytes()
        try:
            # S3 answers 409 while another write to the name is under way, which may yet fail.
            retried(
                lambda: self._call("pipe_file", path, content, mode="create"),
                lambda error: _status(error) == HTTPStatus.CONFLICT,
            )
        except OSError as error:
            status = _status(error)
            if status not in (HTTPStatus.NOT_IMPLEMENTED, HTTPStatus.PRECONDITION_FAILED):
                raise
            if status == HTTPStatus.PRECONDITION_FAILED or self.size(name) is not None:
                raise FileExistsError(name) from None
            return False
        return True

    def locked(self) -> contextlib.AbstractContextManager[None]:
        return locked(self._lock_path)

    def is_locked(self) -> bool | None:
        return is_locked(self._lock_path) or None  # A command may be running on another machine.

    @property
    def _lock_path(self) -> Path:
        """The store has no locks, but this keeps out the same user's commands on this machine."""
        name = hashlib.sha256(self.location.encode(errors="replace")).hexdigest()[:32]
        return platformdirs.user_cache_path("puzzle-sweep") / "locks" / name


def _status(error: Exception) -> int | None:
    return _response(error).get("ResponseMetadata", {}).get("HTTPStatusCode")


def _response(error: Exception) -> dict[str, Any]:
    """s3fs translates botocore's errors, and keeps each as the cause."""
    response = getattr(error.__cause__, "response", None)
    return response if isinstance(response, dict) else {}
