"""A folder on an SFTP server, where a draft is uploaded and then renamed."""

import contextlib
import posixpath
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pipeline.inputs.locations import as_os_errors, connect
from pipeline.runs.folders.base import EntryKind, draft_name
from pipeline.runs.folders.remote import FolderEntry, RemoteFolder


class SftpFolder(RemoteFolder):
    """It calls paramiko itself: fsspec's methods follow links, and take an error for absence."""

    def _entries(self, subfolder: str) -> list[FolderEntry]:
        with contextlib.suppress(FileNotFoundError), self._client(subfolder) as (client, path):
            found = client.listdir_attr(path)
            return [FolderEntry(each.filename, each.st_size, _kind(each.st_mode)) for each in found]
        return []

    def is_link(self, name: str) -> bool:
        return self._kind_of(name) == "other"

    def make(self, subfolder: str = "") -> None:
        with self._client(subfolder) as (client, path):
            _make(client, path)

    def move(self, name: str, new_name: str) -> None:
        with self._client("") as (client, path):
            client.posix_rename(f"{path}/{name}", f"{path}/{new_name}")

    def remove(self, name: str) -> None:
        is_folder = self._kind_of(name) == "folder"
        for entry in self._entries(name) if is_folder else []:
            self.remove(f"{name}/{entry.name}")
        with contextlib.suppress(FileNotFoundError), self._client(name) as (client, path):
            (client.rmdir if is_folder else client.remove)(path)

    def remove_if_empty(self) -> None:
        with contextlib.suppress(OSError), self._client("") as (client, path):
            client.rmdir(path)

    def publish(self, draft: Path, name: str, *, replace: bool = True) -> None:
        # At the top of the folder, where the end of a run clears what a killed worker left.
        upload = draft_name(name)
        with self._client("") as (client, path):
            try:
                client.put(str(draft), f"{path}/{upload}")
                # The protocol's own rename refuses to replace a file.
                rename = client.posix_rename if replace else client.rename
                rename(f"{path}/{upload}", f"{path}/{name}")
            except TimeoutError:  # To tidy up would only wait again.
                raise
            except OSError:
                self.remove(upload)
                if not replace and self.size(name) is not None:
                    raise FileExistsError(name) from None
                raise

    def _kind_of(self, name: str) -> EntryKind | None:
        with contextlib.suppress(FileNotFoundError), self._client(name) as (client, path):
            return _kind(client.lstat(path).st_mode)
        return None

    @contextlib.contextmanager
    def _client(self, name: str) -> Iterator[tuple[Any, str]]:
        system, path = connect(self.location)
        with as_os_errors():
            yield system.ftp, f"{path}/{name}".rstrip("/") or "/"


def _kind(mode: int) -> EntryKind:
    return "folder" if stat.S_ISDIR(mode) else "file" if stat.S_ISREG(mode) else "other"


def _make(client: Any, path: str) -> None:
    try:
        client.stat(path)
    except FileNotFoundError:
        _make(client, posixpath.dirname(path))
        try:
            client.mkdir(path)
        except OSError as error:
            with contextlib.suppress(FileNotFoundError):
                client.stat(path)  # Another command has just made it.
                return
            raise error
