"""The one check for changed input files, at paths or URLs.

A run stores each input's fingerprint, and only a command that finds the same may resume it.
A fingerprint can't show that a file was changed and changed back, so a command also notes each
file's metadata, before its first shard. The two together are a `Version`.
"""

import dataclasses
import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path

from pipeline.inputs.downloads import open_download
from pipeline.inputs.filesystems import FILE_SERVERS, as_os_errors, connect, file_details
from pipeline.locations import Location

_WITHOUT_CHECKSUMS = ("http", "https", *FILE_SERVERS)


@dataclasses.dataclass(frozen=True)
class Version:
    location: Location
    fingerprint: str
    metadata: object
    """It changes with every write, even of the same content. None if the file is missing."""
    inode: int | None

    @classmethod
    def of(cls, location: Location, fingerprint: str) -> "Version":
        """With the metadata that the file has now."""
        try:
            if not location.is_local:
                return cls(location, fingerprint, _remote_metadata(location), None)
            stat = Path(location).stat()
        except FileNotFoundError:
            return cls(location, fingerprint, None, None)
        # A file that is restored from a copy may keep its old mtime, but never its ctime.
        metadata = stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
        return cls(location, fingerprint, metadata, stat.st_ino)

    def has_changed(self) -> bool:
        """For the command that noted it: whether the file may have had other content since."""
        try:
            if fingerprint(self.location) != self.fingerprint:
                return True
        except FileNotFoundError:
            return True
        # A web server may give every answer a new date.
        return not self.location.is_web and self._now().metadata != self.metadata

    def differs_here(self) -> bool:
        """For a worker: whether it has another file at this path.

        Only a copy is read, since every worker reading the same file would swamp a shared disk.
        """
        is_same_file = self.inode and self._now() == self
        return not is_same_file and fingerprint(self.location) != self.fingerprint

    def _now(self) -> "Version":
        return Version.of(self.location, self.fingerprint)


def versions_of(locations: Iterable[Location], fingerprints: Mapping[str, str]) -> list[Version]:
    """A file that has no fingerprint is new, and so counts as changed."""
    return [Version.of(each, fingerprints.get(each, "")) for each in sorted(locations)]


def metadata_digest(versions: Iterable[Version]) -> str:
    """For a later command, which can then tell whether any of the files has been written."""
    return hashlib.sha256(repr([each.metadata for each in versions]).encode()).hexdigest()[:32]


def fingerprint(location: Location) -> str:
    """What changes when its content does. A URL is read only if its server can't tell."""
    if location.is_local:
        with Path(location).open("rb") as file:
            return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"
    system, path = connect(location)
    with as_os_errors():
        # An ETag tells versions of one URL apart, but a run doesn't record which query it was.
        if not location.has_query and (etag := file_details(system, path).get("ETag")):
            return f"etag:{etag}"
        if location.scheme not in _WITHOUT_CHECKSUMS:
            return f"key:{system.ukey(path)}"
        # As a stream, HTTP needs neither a length nor ranges.
        with open_download(system, path, seekable="http" not in system.protocol) as file:
            return f"sha256:{hashlib.file_digest(file, 'sha256').hexdigest()}"


def _remote_metadata(location: Location) -> object:
    system, path = connect(location)
    with as_os_errors():
        if location.scheme not in _WITHOUT_CHECKSUMS:
            return system.ukey(path)
        details = file_details(system, path)
    return [details.get(key) for key in ("size", "ETag", "Last-Modified", "mtime", "modify")]
