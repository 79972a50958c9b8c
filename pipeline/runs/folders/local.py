"""A folder on a disk, where a temporary file is published by renaming it."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from pipeline.locations import Location
from pipeline.runs.folders.base import LOCK, TRIES, EntryKind, Folder
from pipeline.runs.locks import is_locked, locked


class LocalFolder(Folder):
    def __init__(self, path: Location) -> None:
        whole = Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 - it never raises
        # `new/..` would look like an empty folder, and be the user's own once `new` was made.
        up = next((each for each in (whole, *whole.parents) if each.name == ".."), None)
        self._path = Path(os.path.realpath(up), whole.relative_to(up)) if up else whole
        self.location = Location(self._path)

    def sizes(self, subfolder: str = "") -> Iterator[tuple[str, int]]:
        with contextlib.suppress(FileNotFoundError), os.scandir(self._path / subfolder) as entries:
            for entry in entries:
                with contextlib.suppress(FileNotFoundError):
                    yield entry.name, entry.stat().st_size

    def kinds(self, subfolder: str = "") -> Iterator[tuple[str, EntryKind]]:
        with contextlib.suppress(FileNotFoundError), os.scandir(self._path / subfolder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    yield entry.name, "folder"
                else:
                    yield entry.name, "file" if entry.is_file(follow_symlinks=False) else "other"

    def size(self, name: str) -> int | None:
        with contextlib.suppress(FileNotFoundError):
            return (self._path / name).stat().st_size
        return None

    def open(self, name: str) -> BinaryIO:
        return (self._path / name).open("rb")

    def move(self, name: str, new_name: str) -> None:
        (self._path / name).rename(self._path / new_name)

    def remove_if_empty(self) -> None:
        with contextlib.suppress(OSError):
            self._path.rmdir()

    def link(self, name: str, target: str) -> None:
        if self.is_link(name) or not (self._path / name).exists():
            with contextlib.suppress(OSError), self.temp_file(name) as temp_file:
                temp_file.symlink_to(target, target_is_directory=True)
                temp_file.replace(self._path / name)

    def is_link(self, name: str) -> bool:
        return (self._path / name).is_symlink()

    def remove(self, name: str) -> None:
        path = self._path / name
        # A worker may be adding or moving a file meanwhile, which fails one try but not many.
        for tries_left in reversed(range(TRIES)):
            try:
                if path.is_dir() and not path.is_symlink():
                    shutil.rmtree(path)
                else:
                    path.unlink(missing_ok=True)
                return
            except OSError:
                if not tries_left:
                    raise

    def check_writable(self) -> None:
        tempfile.TemporaryFile(dir=self._nearest_existing()).close()

    def publish(self, temp_file: Path, name: str, *, replace: bool = True) -> None:
        with temp_file.open("r+b") as file:
            os.fsync(file.fileno())
        target = self._path / name
        if not replace:
            with contextlib.suppress(OSError):  # The name is taken, or this disk has no hard links.
                os.link(temp_file, target)
                return
            if target.exists():
                raise FileExistsError(target)
        temp_file.replace(target)

    def make(self, subfolder: str = "") -> None:
        (self._path / subfolder).mkdir(parents=True, exist_ok=True)

    def free_bytes(self) -> int:
        return shutil.disk_usage(self._nearest_existing()).free

    def locked(self) -> contextlib.AbstractContextManager[None]:
        return locked(self._path / LOCK)

    def is_locked(self) -> bool | None:
        return is_locked(self._path / LOCK)

    def _temp_folder(self, subfolder: str) -> Path:
        return self._path / subfolder

    def _nearest_existing(self) -> Path:
        return next(path for path in (self._path, *self._path.parents) if os.path.lexists(path))
