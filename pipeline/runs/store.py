"""Finds, surveys and changes the files of a run.

Correctness does not depend on locks. Two commands that share a run write the same
rows under the same names. A command whose run was replaced can't write into the new one: its
drafts lie in a folder named for its run, which is the first thing that a replacement deletes, and
a record counts only if it names the run.
"""

import array
import contextlib
import dataclasses
import functools
import itertools
import logging
import os
import re
from collections.abc import Callable, Iterator

from pipeline.errors import InputError, SweepError
from pipeline.inputs.locations import SFTP, display_name
from pipeline.runs.folders import LOCK, Folder, is_draft
from pipeline.runs.format import (
    FAILURES,
    MANIFEST,
    README,
    RECORDS,
    REPORT,
    SUCCESS,
    UNCHECKED,
    Failure,
    Manifest,
    Record,
    Survey,
    decode,
    decode_manifest,
    encode,
    encode_manifest,
)
from pipeline.runs.local import LocalFolder
from pipeline.runs.readme import readme
from pipeline.runs.remote import RemoteFolder
from pipeline.runs.sftp import SftpFolder
from pipeline.runs.time_names import time_names

_log = logging.getLogger(__name__)

LATEST = "latest"
"""Beside runs that are named for their times, it stands for the newest that is finished."""
ABSENT = -1

_FILE_MANAGERS_NOTES = (".DS_Store", "Thumbs.db", "desktop.ini")


@dataclasses.dataclass(frozen=True)
class Store:
    """One run in its folder."""

    folder: Folder
    manifest: Manifest

    @classmethod
    def find(cls, folder: Folder) -> "Store | None":
        """The run in a folder, or None if the folder is empty or missing."""
        try:
            # Listed first, so that a run that another command is making isn't taken for clutter.
            clutter = [name for name, _ in folder.sizes() if not _is_harmless(name)]
            content = folder.read(MANIFEST)
        except NotADirectoryError:
            raise InputError(f"{folder.location} is a file, or inside one: not a folder") from None
        except OSError as error:
            raise InputError(f"{display_name(folder.location)} can't be read: {error}") from error
        if content is not None:
            return cls(folder, decode_manifest(content, folder.location))
        if clutter:
            raise InputError(f"{folder.location} is not a run, and holds {min(clutter)}")
        return None

    @classmethod
    def open(cls, location: str) -> "Store":
        """The run at a path or a URL, which may be a nightly job's `latest`."""
        folder = folder_at(location)
        parent, _, name = folder.location.rpartition("/")
        if name == LATEST and (store := newest_finished(folder_at(parent or "/"))):
            return store
        try:
            found = cls.find(folder)
        except InputError as error:
            if isinstance(error.__cause__, OSError):  # To look for a hint would only fail again.
                raise
            if newest_finished(folder):
                hint = f"{location.rstrip('/')}/{LATEST}"
                raise InputError(f"{location} holds a job's runs: the newest is {hint}") from None
            if parent and folder_at(parent).size(MANIFEST) is not None:
                raise InputError(f"{location} is not a run, but lies in one: {parent}") from None
            raise
        if found is None:
            raise InputError(f"there is no {'finished ' * (name == LATEST)}run at {location}")
        return found

    @property
    def name(self) -> str:
        """The last part of its folder's path."""
        return self.folder.location.rpartition("/")[2]

    @property
    def drafts(self) -> str:
        return f".drafts-{self.manifest.id}"

    @property
    def table_names(self) -> list[str]:
        return [table.name for table in self.manifest.tables]

    def _shard_of(self, name: str, name_of: Callable[[int], str]) -> int | None:
        """The shard for which `name_of` gives this name."""
        number = re.search(r"([0-9]{1,10})\.[a-z]+$", name)
        if number and (shard := int(number[1])) < self.manifest.shards and name_of(shard) == name:
            return shard
        return None

    def recorded(self) -> bytearray:
        """For each shard, whether a file has its record's name."""
        present = bytearray(self.manifest.shards)
        for name, _ in self.folder.sizes(RECORDS):
            if (
                shard := self._shard_of(f"{RECORDS}/{name}", self.manifest.record_name)
            ) is not None:
                present[shard] = True
        return present

    def records(self, recorded: bytearray | None = None) -> Iterator[Record]:
        """The records of this run, in shard order: all, or those that `recorded` found."""
        shards, same = itertools.tee(
            itertools.compress(itertools.count(), recorded or self.recorded())
        )
        contents = self.folder.read_each(map(self.manifest.record_name, same))
        for shard, content in zip(shards, contents, strict=True):
            if record := self._own_record(shard, content):
                yield record

    def record(self, shard: int) -> Record | None:
        return self._own_record(shard, self.folder.read(self.manifest.record_name(shard)))

    def _own_record(self, shard: int, content: bytes | None) -> Record | None:
        record = decode(content, Record)
        expected = (self.manifest.id, shard, self.table_names)
        return (
            record if record and (record.run, record.shard, [*record.parts]) == expected else None
        )

    def is_whole(self, record: Record) -> bool:
        """Whether the parts that a record tells of are there, at their sizes."""
        return all(
            self.folder.size(self.manifest.part_name(table, record.shard)) == part.bytes
            for table, part in record.parts.items()
        )

    def part_sizes(self) -> tuple[dict[str, "array.array[int]"], list[str]]:
        """By table, the size of each shard's part, or `ABSENT`; and the strays."""
        sizes, strays = {}, []
        for table in self.table_names:
            sizes[table] = array.array("q", [ABSENT]) * self.manifest.shards
            name_of = functools.partial(self.manifest.part_name, table)
            for name, size in self.folder.sizes(table):
                if (shard := self._shard_of(f"{table}/{name}", name_of)) is not None:
                    sizes[table][shard] = size
                elif name.endswith(".parquet") or not name.startswith((".", "_")):
                    strays.append(f"{table}/{name}")
        return sizes, sorted(strays)

    def survey(self, on_done: Callable[[Record], None] = lambda record: None) -> Survey:
        marked_finished = self.marked_finished  # First, since it is written last.
        sizes, strays = self.part_sizes()
        survey = Survey(bytearray(self.manifest.shards), marked_finished, strays)
        for record in self.records():
            if all(sizes[name][record.shard] == part.bytes for name, part in record.parts.items()):
                survey.add(record)
                on_done(record)
        return survey

    def failures(self) -> list[Failure]:
        """The shards that the last command gave up on."""
        names = sorted(f"{FAILURES}/{name}" for name, _ in self.folder.sizes(FAILURES))
        return [
            failure for each in self.folder.read_each(names) if (failure := decode(each, Failure))
        ]

    @property
    def marked_finished(self) -> bool:
        """Whether a command ended the run. Only a survey tells if it has been damaged since."""
        return self.folder.size(SUCCESS) is not None and self.inputs_are_checked

    @property
    def inputs_are_checked(self) -> bool:
        """If not, some recorded shards may yet be undone: see `unchecked`."""
        return self.folder.size(UNCHECKED) is None

    @property
    def is_current(self) -> bool:
        """Whether this run is the one in the folder."""
        return self.manifest.id.encode() in (self.folder.read(MANIFEST) or b"")

    def check_current(self) -> None:
        if not self.is_current:
            raise SweepError(f"the run in {self.folder.location} was deleted or replaced")

    def create(self, *, replace: bool = False) -> None:
        """Claim the folder. Without `replace`, `FileExistsError` if another command just did."""
        self.folder.make()
        self.folder.write(MANIFEST, encode_manifest(self.manifest), replace=replace)

    def reopen(self) -> None:
        """Get ready for shards to be written, whatever state the last command left."""
        self.check_current()
        for name in (SUCCESS, FAILURES, REPORT):
            self.folder.remove(name)
        for name in (self.drafts, RECORDS, *self.table_names):
            self.folder.make(name)
        self._discard_drafts()
        self.folder.write(README, readme(self.manifest))

    def _discard_drafts(self) -> None:
        for name, _ in list(self.folder.sizes(self.drafts)):
            self.folder.remove(f"{self.drafts}/{name}")

    def write_record(self, record: Record) -> None:
        self.folder.write(
            self.manifest.record_name(record.shard), encode(record), drafts=self.drafts
        )

    def write_failure(self, failure: Failure) -> None:
        self.folder.make(FAILURES)
        self.folder.write(
            self.manifest.failure_name(failure.shard), encode(failure), drafts=self.drafts
        )

    def forget(self, shard: int) -> None:
        """Undo a shard, so that the next command does it again."""
        parts = (self.manifest.part_name(table, shard) for table in self.table_names)
        for name in (SUCCESS, self.manifest.record_name(shard), *parts):
            self.folder.remove(name)

    def finish(self) -> None:
        self.check_current()
        self.folder.remove(FAILURES)
        self._remove_leftovers()
        self.folder.write(SUCCESS, "")

    def clear(self) -> None:
        """Delete all that the run wrote, but for its manifest: at any moment it is still a run."""
        self.folder.remove(SUCCESS)
        self._remove_leftovers()
        for name in (RECORDS, FAILURES, UNCHECKED, *self.table_names, REPORT, README):
            self.folder.remove(name)

    def delete(self) -> None:
        """Delete the run. `BusyError` if a command is working on it."""
        with self.folder.locked():
            self.delete_files()
        self.folder.remove_if_empty()

    def delete_files(self) -> None:
        """Delete what the run wrote. A file that someone has added stays, even in a table."""
        self.folder.remove(SUCCESS)
        self._remove_leftovers()
        manifest = self.manifest
        namers = {RECORDS: manifest.record_name, FAILURES: manifest.failure_name}
        namers |= {name: functools.partial(manifest.part_name, name) for name in self.table_names}
        for inner, name_of in namers.items():
            names = [f"{inner}/{name}" for name, _ in self.folder.kinds(inner)]
            own = [name for name in names if self._shard_of(name, name_of) is not None]
            for name in [inner] if own == names or self.folder.is_link(inner) else own:
                self.folder.remove(name)
        for name in (UNCHECKED, REPORT, README, MANIFEST):
            self.folder.remove(name)

    def _remove_leftovers(self) -> None:
        for name, _ in list(self.folder.sizes()):
            if _is_leftover(name) and name != LOCK:
                self.folder.remove(name)


def folder_at(location: str | os.PathLike[str]) -> Folder:
    """The folder at a path or an fsspec URL. It need not exist."""
    text = os.fspath(location).removeprefix("file://")
    if text.startswith(SFTP):
        return SftpFolder(text)
    return RemoteFolder(text) if "://" in text else LocalFolder(text)


def dated_runs(folder: Folder) -> Iterator[Store]:
    """A nightly job's runs, the newest first."""
    for name in time_names(folder):
        content = None if folder.is_link(name) else folder.read(f"{name}/{MANIFEST}")
        if content is not None:
            try:
                yield Store(
                    folder.inside(name), decode_manifest(content, f"{folder.location}/{name}")
                )
            except InputError as error:  # It must not stop the job's later runs.
                _log.warning("%s. It is passed over.", error)


def newest_finished(folder: Folder) -> Store | None:
    with contextlib.suppress(NotADirectoryError):
        return next((store for store in dated_runs(folder) if store.marked_finished), None)
    return None


def _is_harmless(name: str) -> bool:
    """Whether a folder that holds only this may become a run's."""
    return _is_leftover(name) or name in _FILE_MANAGERS_NOTES


def _is_leftover(name: str) -> bool:
    return is_draft(name) or name == LOCK or bool(re.fullmatch(r"\.drafts-[0-9a-f]{32}", name))
