"""A folder on an SFTP server, where a temporary file is uploaded and then renamed."""

import contextlib
import posixpath
from collections.abc import Sequence
from pathlib import Path

from pipeline.runs.folders.base import Folder, temp_name
from pipeline.runs.folders.remote import RemoteFolder


class SftpFolder(RemoteFolder):
    """It follows no link when it deletes, and takes no error for absence."""

    def _request(self, method: str, *names: str) -> None:
        self._call("request", method, *map(self._path, names))

    def is_link(self, name: str) -> bool:
        return self._type_of(name) == "link"

    def make(self, subfolder: str = "") -> None:
        self._make(self._path(subfolder))

    def _make(self, path: str) -> None:
        try:
            self._call("info", path)
        except FileNotFoundError:
            self._make(posixpath.dirname(path))
            try:
                self._call("request", "mkdir", path)
            except OSError as error:
                with contextlib.suppress(FileNotFoundError):
                    self._call("info", path)  # Another command has just made it.
                    return
                raise error

    def move(self, name: str, new_name: str) -> None:
        self._request("posix_rename", name, new_name)

    def remove(self, name: str) -> None:
        is_folder = self._type_of(name) == "directory"
        for entry in self._entries(name) if is_folder else []:
            self.remove(f"{name}/{entry.name}")
        with contextlib.suppress(FileNotFoundError):
            self._request("rmdir" if is_folder else "remove", name)

    def remove_files(self, names: Sequence[str]) -> None:
        Folder.remove_files(self, names)

    def remove_if_empty(self) -> None:
        with contextlib.suppress(OSError):
            self._request("rmdir", "")

    def publish(self, temp_file: Path, name: str, *, replace: bool = True) -> None:
        # At the top of the folder, where the end of a run clears what a killed worker left.
        upload = temp_name(name)
        try:
            self._call("upload", temp_file, self._path(upload))
            # The protocol's own rename refuses to replace a file.
            self._request("posix_rename" if replace else "rename", upload, name)
        except TimeoutError:  # To clean up would only wait again.
            raise
        except OSError:
            self.remove(upload)
            if not replace and self.size(name) is not None:
                raise FileExistsError(name) from None
            raise

    def _type_of(self, name: str) -> str | None:
        with contextlib.suppress(FileNotFoundError):
            return self._call("info", self._path(name), follow_links=False)["type"]
        return None
