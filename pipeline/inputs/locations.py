"""The files behind a path, a glob or an fsspec URL. Private."""

import fnmatch
from typing import Any

from pipeline.errors import InputError


def file_system(location: str) -> tuple[Any, str]:
    """An fsspec file system, and the location's path in it."""
    import fsspec

    if "://" not in location:  # fsspec would take `::` in a file's name for a chain of URLs.
        return fsspec.filesystem("file"), location
    try:
        # A cached listing would hide the files that others have since written.
        return fsspec.url_to_fs(location, use_listings_cache=False)
    except Exception as error:
        lacks_s3 = isinstance(error, ImportError) and location.startswith("s3")
        reason = "it needs puzzle-sweep's `s3` extra" if lacks_s3 else error
        raise InputError(f"{location} can't be opened: {reason}") from None


def glob_matches(system: Any, pattern: str) -> list[str]:
    """In order. As in a shell, a name that begins with a dot matches only a pattern that does."""
    dotted = [part for part in pattern.split("/") if part.startswith(".")]

    def is_asked_for(part: str) -> bool:
        return not part.startswith(".") or any(fnmatch.fnmatch(part, each) for each in dotted)

    return sorted(path for path in system.glob(pattern) if all(map(is_asked_for, path.split("/"))))
