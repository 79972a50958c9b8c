"""Sources, and the files that they stand for.

A source is a path, a folder, a glob, an fsspec URL of any of those, or `-` for stdin.
"""

import dataclasses
import fnmatch
import glob
import itertools
import logging
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from pipeline.errors import InputError, NoInputError
from pipeline.inputs.files import File
from pipeline.inputs.filesystems import (
    FILE_SERVERS,
    as_os_errors,
    can_seek,
    file_details,
    file_system,
    is_transcoded,
)
from pipeline.inputs.stdin import STDIN, is_stdin, stdin_file
from pipeline.locations import Location, numbered, without_secrets
from pipeline.options import location
from pipeline.output_names import LOGS, MANIFEST, NIGHTS, RECORDS, SUCCESS, UNFINISHED
from pipeline.wording import either

_log = logging.getLogger(__name__)

_Entry = dict[str, Any]
"""What fsspec tells of a file or a folder: `name`, `type` and `size`."""
_DOCUMENTATION = re.compile(
    r"(?:^|/)(?:readme[^/]*|licen[cs]e(?:\.txt)?|[^/]*\.md)$", re.IGNORECASE
)
_QUERY = re.compile(r"\?[\w.%-]+=")
_PART = re.compile(rf"/(part-[0-9]{{5,}}\.parquet|{UNFINISHED})$")


@dataclasses.dataclass(frozen=True, kw_only=True)
class FileFilter:
    """Which of a folder's files are taken. Hidden ones and documentation never are."""

    pattern: str = "[!_]*"
    """What the names of its files and folders match, in lower case."""
    recursive: bool = True
    skips_output: bool = True
    """Whether runs and nights' logs are passed over, unless the source lies in one. They would
    else be taken for more input."""
    takes_runs: bool = True
    """Whether a source may itself be a run. If not, it must name one of its tables."""


def read_sources(value: object) -> list[str]:
    """An option's reader: one source or several, none of which depends on the working folder."""
    items = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    sources: list[Any] = numbered(
        each if is_stdin(each) else each.absolute() for each in map(location, items)
    )
    if sources.count("-") > 1:
        raise InputError("- is given twice: stdin can be read only once")
    return sources


def find_files(
    sources: Sequence[str],
    wanted: FileFilter | None = None,
    given: Mapping[str, File] | None = None,
) -> list[File]:
    """Each file once, in order. `NoInputError` if there is none at all.

    `given` has the files of any sources that the caller has made into files itself.
    """
    own = given or {}
    found = {each: [own[each]] if each in own else files_of(each, wanted) for each in sources}
    return gathered(found, "file")


def gathered(by_source: Mapping[str, Sequence[File]], noun: str) -> list[File]:
    """Each file once, in order. A source that has none is named, since it may be mistyped."""
    files: dict[str, File] = {}
    every = list(itertools.chain(*by_source.values()))
    for file, unique in zip(every, numbered(file.location for file in every), strict=True):
        name = file.name if unique == file.location else unique.label
        files.setdefault(unique, file._replace(name=name, location=unique))
    empty = labels([source for source, found in by_source.items() if not found], " or ")
    if empty and not files:
        raise NoInputError(f"no {noun} is found in {empty}")
    if empty:
        _log.info("No %s is found in %s.", noun, empty)
    return list(files.values())


def labels(sources: Iterable[str], separator: str = ", ") -> str:
    return separator.join(Location(source).label for source in sources)


def named_file(source: Location) -> File:
    """The file at a path or a URL, which is not taken for a folder or a glob."""
    return File(source.label, source, 0)


def locations(files: Iterable[File]) -> list[str]:
    """For `Search.inputs`. What was piped or typed is left out, since the options hold it."""
    return [file.location for file in files if file.location and file.name != STDIN]


def files_of(source: str, wanted: FileFilter | None) -> list[File]:
    """Those of one source, which may be none."""
    if is_stdin(source):
        return [stdin_file(source)]
    given = Location(source)
    system, path = file_system(given)
    lister = _Lister(system, wanted or FileFilter())
    try:
        with as_os_errors():
            found, named = lister.find(path, given.path.endswith("/") and not given.has_query)
            found = [each for each in found if named or not _DOCUMENTATION.search(each["name"])]
            ours = (each["name"] for each in found if _PART.search(each["name"]) and not named)
            for table in set(map(posixpath.dirname, ours)):
                lister.check_whole(table)
    except OSError as error:
        culprit = Location(error.filename) if given.is_local and error.filename else given
        name = without_secrets(culprit.label)  # A mistyped URL passes for a path.
        raise InputError(f"{name} can't be read: {error.strerror or error}") from None
    urls = [(_url(given, system, path, each["name"]), _size(each)) for each in found]
    return [File(url.label, url, size, named) for url, size in urls]


def _natural_order(entry: _Entry) -> tuple[list[str | int], str]:
    """`part-2` comes before `part-10`."""
    parts = enumerate(re.split("([0-9]+)", entry["name"]))
    return [int(part) if place % 2 else part for place, part in parts], entry["name"]


def _size(entry: _Entry) -> int:
    return 0 if is_transcoded(entry) else entry["size"] or 0


def _url(source: Location, system: Any, path: str, name: str) -> Location:
    """The location of a file that was found through a source, whose own path is `path`."""
    if source.is_local or (source.scheme in FILE_SERVERS and not source.chain):
        return source.with_path(name)
    if source.is_web and name == path:
        return source
    if source.host in path:
        return Location(system.unstrip_protocol(name))
    # The file system has kept the host for itself, so only the source still knows it.
    shared = len(posixpath.commonpath([path, name]))
    base = source.path.rstrip("/").removesuffix(path[shared:].rstrip("/")).rstrip("/")
    return source.with_path(f"{base}/{name[shared:].lstrip('/')}".rstrip("/"))


@dataclasses.dataclass(frozen=True)
class _Lister:
    """It goes by listings alone: on an error, fsspec's `isfile` and `glob` silently hide files."""

    system: Any
    wanted: FileFilter

    def find(self, path: str, is_a_folder: bool) -> tuple[list[_Entry], bool]:
        """The files that a path stands for, and whether it is the name of one."""
        entry = self.entry(path)
        if entry is None:
            is_a_query = "http" in self.system.protocol and "?" in path
            if is_a_query or not glob.has_magic(path):
                raise OSError("there is no such file")
            found = list(self.matches(path))
            if not found and _QUERY.search(posixpath.basename(path)):  # A URL with no scheme.
                raise OSError("there is no such file")
            return found, False
        if entry["type"] == "directory" or is_a_folder:
            return sorted(self._walk(path, is_top=True), key=_natural_order), False
        if entry["type"] != "file":
            raise OSError("it is a pipe or a device, and a run must be able to read it again")
        return [{"name": path, "size": entry["size"] if can_seek(self.system, path) else 0}], True

    def check_whole(self, table: str) -> None:
        """Refuse a table of one of our runs, if it lacks some of its rows."""
        run, names = posixpath.dirname(table), self._listing(table)
        is_ours = self.entry(posixpath.join(run, MANIFEST))
        if UNFINISHED in names or (is_ours and not self.entry(posixpath.join(run, SUCCESS))):
            raise OSError("it is a table of an unfinished run")
        parts = sum(bool(_PART.search(f"/{name}")) for name in names)
        if is_ours and parts < sum(name[0].isdigit() for name in self._listing(f"{run}/{RECORDS}")):
            raise OSError("it is a table of a damaged run: see `sweep verify`")

    def entry(self, path: str) -> _Entry | None:
        try:
            return file_details(self.system, path)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def matches(self, pattern: str) -> Iterator[_Entry]:
        root = pattern
        while glob.has_magic(root) and not self.entry(root):
            root = posixpath.dirname(root)  # A folder's own name may have brackets in it.
        given = ["", *filter(None, pattern[len(root) :].split("/"))]
        parts = [part for before, part in itertools.pairwise(given) if not before == part == "**"]
        found = {entry["name"]: entry for entry in self._glob(root, parts, is_top=True)}
        for entry in sorted(found.values(), key=_natural_order):
            if entry["type"] == "file":
                yield entry
            elif entry["type"] == "directory" and self.wanted.recursive:
                yield from sorted(self._walk(entry["name"]), key=_natural_order)

    def _glob(self, folder: str, parts: list[str], is_top: bool = False) -> Iterator[_Entry]:
        """As in a shell, a name that begins with a dot matches only a pattern that does."""
        try:
            entries = self._listing(folder)
        except (FileNotFoundError, NotADirectoryError):
            return
        if self._is_output(folder, entries) and not is_top:
            return
        part, *rest = parts[parts[0] == "**" :] or ["*"]
        for name, entry in entries.items():
            if parts[0] == "**" and entry["type"] == "directory" and not name.startswith("."):
                yield from self._glob(entry["name"], parts)
            if fnmatch.fnmatchcase(name, part) and (name[:1] != "." or part[0] == "."):
                entry = self._followed(entry)
                if not rest:
                    yield entry
                elif entry["type"] == "directory":
                    yield from self._glob(entry["name"], rest)

    def _listing(self, folder: str) -> dict[str, _Entry]:
        return {
            posixpath.basename(entry["name"].rstrip("/")): entry
            for entry in self.system.ls(folder, detail=True)
            if entry["name"].rstrip("/") != folder.rstrip("/")  # A store's mark of the folder.
        }

    def _walk(self, folder: str, is_top: bool = False) -> Iterator[_Entry]:
        entries = self._listing(folder)
        if self._is_output(folder, entries) and not is_top:
            return
        if MANIFEST in entries and not self.wanted.takes_runs:
            tables = [
                name
                for name, entry in sorted(entries.items())
                if entry["type"] == "directory" and not name.startswith((".", "_"))
            ]
            raise InputError(f"{Location(folder)} is a run: name a table in it, {either(tables)}")
        for name, entry in entries.items():
            if name.startswith(".") or not fnmatch.fnmatch(name.lower(), self.wanted.pattern):
                continue
            if entry["type"] == "directory" and self.wanted.recursive:
                yield from self._walk(entry["name"])
            elif (target := self._followed(entry))["type"] == "file":
                yield target

    def _is_output(self, folder: str, entries: dict[str, _Entry]) -> bool:
        is_ours = MANIFEST in entries or folder.rstrip("/").endswith(f"/{NIGHTS}/{LOGS}")
        return is_ours and self.wanted.skips_output

    def _followed(self, entry: _Entry) -> _Entry:
        is_link = entry.get("islink") or entry["type"] == "link"
        return (is_link and self.entry(entry["name"])) or entry
