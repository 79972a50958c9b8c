"""Paths and fsspec URLs: the file system behind one, and how one is shown."""

import os
import re
from typing import Any

from pipeline.errors import InputError

_NEED_THEIR_CACHE = ("ftp://", "sftp://", "ssh://")
"""FTP can't list without its cache, and SFTP hands the option that turns it off to paramiko."""


def file_system(location: str) -> tuple[Any, str]:
    """An fsspec file system, and the location's path in it."""
    import fsspec

    if "://" not in location:  # fsspec would take `::` in a file's name for a chain of URLs.
        return fsspec.filesystem("file"), location
    try:
        # A cached listing would hide the files that others have since written.
        if not location.startswith(_NEED_THEIR_CACHE):
            return fsspec.url_to_fs(location, use_listings_cache=False)
        system, path = fsspec.url_to_fs(location)
        system.invalidate_cache()
        return system, path
    except Exception as error:
        lacks_s3 = isinstance(error, ImportError) and location.startswith("s3")
        reason = "it needs puzzle-sweep's `s3` extra" if lacks_s3 else error
        raise InputError(f"{display_name(location)} can't be opened: {reason}") from None


def display_name(location: str) -> str:
    """A location as valid UTF-8, for a column or a message, without the password of a URL."""
    name = os.fsencode(location).decode(errors="backslashreplace")
    return re.sub(r"^(\w+://[^/:@]*):[^/@]*@", r"\1@", name)
