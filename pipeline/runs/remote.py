"""A folder at an fsspec URL. In an object store a finished upload is atomic already."""

import contextlib
import glob
import hashlib
import itertools
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

import platformdirs

from pipeline.errors import InputError
from pipeline.inputs.locations import file_system
from pipeline.runs.folders import Folder, draft_name
from pipeline.runs.locks import locked

_READS_AT_ONCE = 256


def fingerprint(url: str) -> str:
    """What changes when the file at a URL does, found without reading it."""
    store, _ = file_system(url)
    with _as_os_errors():
        details = store.info(url)
        return f"etag:{details['ETag']}" if "ETag" in details else f"key:{store.ukey(url)}"


def last_touched(url: str) -> str:
    """What changes when the file at a URL is written, even with the same content."""
    with _as_os_errors():
        return file_system(url)[0].ukey(url)


class RemoteFolder(Folder):
    def __init__(self, url: str) -> None:
        self.location = url.rstrip("/")

    def __getstate__(self) -> dict[str, str]:
        return {"location": self.location}  # A worker uses its own credentials.

    @cached_property
    def _store(self) -> Any:
        return file_system(self.location)[0]

    @property
    def _has_folders(self) -> bool:
        """The asynchronous file systems are object stores, where making one would make a bucket."""
        return not self._store.async_impl

    def _url(self, name: str) -> str:
        return f"{self.location}/{name}".rstrip("/")

    def sizes(self, subfolder: str = "") -> Iterator[tuple[str, int]]:
        with contextlib.suppress(FileNotFoundError), _as_os_errors():
            for entry in self._store.ls(self._url(subfolder), detail=True):
                if name := entry["name"].rpartition("/")[2]:
                    yield name, entry["size"]

    def size(self, name: str) -> int | None:
        with contextlib.suppress(FileNotFoundError), _as_os_errors():
            return self._store.size(self._url(name))
        return None

    def open(self, name: str) -> BinaryIO:
        with _as_os_errors():
            return self._store.open(self._url(name), "rb")

    def read(self, name: str) -> bytes | None:
        return next(self.read_each([name]))

    def read_each(self, names: Iterable[str]) -> Iterator[bytes | None]:
        urls = map(self._url, names)
        while chunk := list(itertools.islice(urls, _READS_AT_ONCE)):
            whole = [None] * len(chunk)
            with _as_os_errors():
                contents = self._store.cat_ranges(chunk, whole, whole, on_error="return")
                for each in contents:
                    if isinstance(each, Exception) and not isinstance(each, FileNotFoundError):
                        raise each
            yield from (each if isinstance(each, bytes) else None for each in contents)

    def sha256(self, name: str) -> str:
        with _as_os_errors():
            return super().sha256(name)

    def remove(self, name: str) -> None:
        with _as_os_errors():
            self._remove_files(self._store.find(self._url(name)))
        if self._has_folders:
            with contextlib.suppress(OSError):
                self._store.rmdir(self._url(name))

    def _remove_files(self, paths: list[str]) -> None:
        # The quick way takes its paths as patterns.
        if len(paths) > 1 and not any(map(glob.has_magic, paths)):
            with contextlib.suppress(FileNotFoundError):
                self._store.rm(paths)
                return
        for path in paths:
            with contextlib.suppress(FileNotFoundError):
                self._store.rm_file(path)

    def move(self, name: str, new_name: str) -> None:
        with _as_os_errors():
            top = self._store._strip_protocol(self._url(name))
            for path in self._store.find(top):
                self._store.cp_file(path, self._url(new_name) + path.removeprefix(top))
        self.remove(name)

    def make(self, subfolder: str = "") -> None:
        if self._has_folders:
            with _as_os_errors():
                self._store.makedirs(self._url(subfolder), exist_ok=True)

    def check_writable(self) -> None:
        name = draft_name("probe")
        self.make()
        self.write(name, "")
        self.remove(name)

    def publish(self, draft: Path, name: str, *, replace: bool = True) -> None:
        with _as_os_errors():
            if replace:
                self._store.put_file(str(draft), self._url(name))
            else:
                self._store.pipe_file(self._url(name), draft.read_bytes(), mode="create")

    def locked(self) -> contextlib.AbstractContextManager[None]:
        """The store has no locks, but this keeps out the same user's commands on this machine."""
        name = hashlib.sha256(self.location.encode(errors="replace")).hexdigest()[:32]
        return locked(platformdirs.user_cache_path("puzzle-sweep") / "locks" / name)


@contextlib.contextmanager
def _as_os_errors() -> Iterator[None]:
    """Each store's client has errors of its own: for no credentials, say, or no connection."""
    try:
        yield
    except (OSError, InputError):
        raise
    except Exception as error:
        raise OSError(f"{type(error).__name__}: {error}") from error
