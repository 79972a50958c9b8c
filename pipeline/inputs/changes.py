"""What tells that an input file has changed, at a path or a URL."""

import hashlib
from pathlib import Path

from pipeline.inputs.downloads import open_download
from pipeline.inputs.filesystems import FILE_SERVERS, as_os_errors, connect, file_details
from pipeline.locations import Location

_WITHOUT_CHECKSUMS = ("http", "https", *FILE_SERVERS)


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


def last_touched(location: Location) -> object:
    """What changes when it is written, even with the same content. None if it is missing."""
    try:
        if location.is_local:
            stat = Path(location).stat()
            # A file that is restored from a copy may keep its old mtime, but never its ctime.
            return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns
        system, path = connect(location)
        with as_os_errors():
            if location.scheme not in _WITHOUT_CHECKSUMS:
                return system.ukey(path)
            details = file_details(system, path)
    except FileNotFoundError:
        return None
    return [details.get(key) for key in ("size", "ETag", "Last-Modified", "mtime", "modify")]
