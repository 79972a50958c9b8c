"""Sources, and the files that they stand for.

A source is a path, a folder, a glob, an fsspec URL of any of those, or `-` for stdin.
"""

import contextlib
import dataclasses
import fnmatch
import functools
import glob
import os
import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

from pipeline.errors import InputError, NoInputError
from pipeline.inputs.files import File
from pipeline.inputs.locations import (
    as_os_errors,
    can_seek,
    display_name,
    file_details,
    file_system,
)
from pipeline.inputs.stdin import STDIN, is_stdin, stdin_file
from pipeline.options import location
from pipeline.wording import either

_Entry = dict[str, Any]
"""What fsspec tells of a file or a folder: `name`, `type` and `size`."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class Selection:
    """Which of a folder's files are taken. A name that begins with a dot never is."""

    pattern: str = "[!_]*"
    """What the names of its files and folders match, in lower case."""
    recursive: bool = True
    skip_folders_with: str | None = "_run.json"
    """A folder that holds a file of this name is passed over, unless the source lies in it. By
    default those are runs, whose tables would else be taken for more input."""
    takes_runs: bool = True
    """Whether a source may itself be such a folder. If not, it must name one of its tables."""


def read_sources(value: object) -> list[str]:
    """An option's reader: one source or several, none of which depends on the working folder."""
    items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    sources = [absolute(location(item)) for item in items]
    if sources.count("-") > 1:
        raise InputError("- is given twice: stdin can be read only once")
    return sources


def absolute(source: str) -> str:
    source = source.removeprefix("file://")
    if "://" in source or is_stdin(source):
        return source
    return os.path.abspath(os.path.expanduser(source))  # noqa: PTH100, PTH111 - links keep names


def find_files(
    sources: Sequence[str],
    selection: Selection | None = None,
    given: Mapping[str, File] | None = None,
) -> list[File]:
    """Each file once, in order. `NoInputError` if there is none at all.

    `given` has the files of any sources that the caller has made into files itself.
    """
    files: dict[str, File] = {}
    for source in sources:
        own = stdin_file(source) if is_stdin(source) else (given or {}).get(source)
        for file in [own] if own else _listed(source, selection):
            files.setdefault(file.location, file)
    if sources and not files:
        raise NoInputError(f"no file is found in {' or '.join(map(display_name, sources))}")
    return list(files.values())


def named_file(source: str) -> File:
    """The file at a path or a URL, which is not taken for a folder or a glob."""
    return File(display_name(source), source, 0)


def locations(files: Iterable[File]) -> list[str]:
    """For `Search.inputs`. What was piped or typed is left out, since the options hold it."""
    return [file.location for file in files if file.location and file.name != STDIN]


def _listed(source: str, selection: Selection | None) -> list[File]:
    system, path = file_system(source)
    try:
        with as_os_errors():
            found, named = _Lister(system, selection or Selection()).find(
                path, source.endswith("/")
            )
    except OSError as error:
        name = source if "://" in source else error.filename or source
        raise InputError(f"{display_name(name)} can't be read: {error.strerror or error}") from None
    urls = [(_url(source, system, path, each["name"]), each["size"] or 0) for each in found]
    return [File(display_name(url), url, size, named) for url, size in urls]


def _url(source: str, system: Any, path: str, name: str) -> str:
    """The location of a file that was found through a source, whose own path is `path`."""
    if "://" not in source:
        return name
    if urlsplit(source).netloc in path:
        return system.unstrip_protocol(name)
    # The file system has kept the host for itself, so only the source still knows it.
    shared = len(posixpath.commonpath([path, name]))
    base = source.rstrip("/").removesuffix(path[shared:].rstrip("/")).rstrip("/")
    return f"{base}/{name[shared:].lstrip('/')}".rstrip("/")


@dataclasses.dataclass(frozen=True)
class _Lister:
    """It goes by listings alone: fsspec's `isfile` is false on any error, which hides a file."""

    system: Any
    selection: Selection

    def find(self, path: str, is_a_folder: bool) -> tuple[list[_Entry], bool]:
        """The files that a path stands for, and whether it is the name of one."""
        entry = self.entry(path)
        if entry is None:
            if not glob.has_magic(path):
                raise OSError("there is no such file")
            return list(self.matches(path)), False
        if entry["type"] == "directory" or is_a_folder:
            return self.files_in(path), False
        if entry["type"] != "file":
            raise OSError("it is a pipe or a device, and a run must be able to read it again")
        return [{"name": path, "size": entry["size"] if can_seek(self.system, path) else 0}], True

    def entry(self, path: str) -> _Entry | None:
        try:
            return file_details(self.system, path)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def files_in(self, folder: str) -> list[_Entry]:
        return sorted(self._walk(folder, is_top=True), key=lambda entry: entry["name"])

    def matches(self, pattern: str) -> Iterator[_Entry]:
        """As in a shell, a name that begins with a dot matches only a pattern that does."""
        root = pattern
        while glob.has_magic(root) and not self.entry(root):
            root = posixpath.dirname(root)  # A folder's own name may have brackets in it.
        rest = pattern[len(root) :]
        dotted = [part for part in rest.split("/") if part.startswith(".")]

        @functools.cache
        def is_skipped(path: str) -> bool:
            if len(path) <= len(root):
                return False
            marker = self.selection.skip_folders_with
            is_marked = marker and self.entry(f"{path}/{marker}")
            return bool(is_marked) or is_skipped(posixpath.dirname(path))

        found = self.system.glob(glob.escape(root) + rest, detail=True)
        if not found.keys() - {root}:  # fsspec's `glob` takes a folder it can't list for empty.
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                self.system.ls(root)
        for path, entry in sorted(found.items()):
            hidden = [part for part in path[len(root) :].split("/") if part.startswith(".")]
            if not all(any(fnmatch.fnmatch(part, each) for each in dotted) for part in hidden):
                continue
            entry = self._followed(entry)
            if entry["type"] == "file" and not is_skipped(posixpath.dirname(path)):
                yield entry
            elif entry["type"] == "directory" and self.selection.recursive and not is_skipped(path):
                yield from self.files_in(path)

    def _walk(self, folder: str, is_top: bool = False) -> Iterator[_Entry]:
        entries = {
            posixpath.basename(entry["name"].rstrip("/")): entry
            for entry in self.system.ls(folder, detail=True)
            if entry["name"].rstrip("/") != folder.rstrip("/")  # A store's mark of the folder.
        }
        if self.selection.skip_folders_with in entries:
            if not is_top:
                return
            if not self.selection.takes_runs:
                tables = [
                    name
                    for name, entry in sorted(entries.items())
                    if entry["type"] == "directory" and not name.startswith((".", "_"))
                ]
                raise InputError(f"{folder} is a run: name a table in it, {either(tables)}")
        for name, entry in entries.items():
            if name.startswith(".") or not fnmatch.fnmatch(name.lower(), self.selection.pattern):
                continue
            if entry["type"] == "directory" and self.selection.recursive:
                yield from self._walk(entry["name"])
            elif (target := self._followed(entry))["type"] == "file":
                yield target

    def _followed(self, entry: _Entry) -> _Entry:
        is_link = entry.get("islink") or entry["type"] == "link"
        return (is_link and self.entry(entry["name"])) or entry
