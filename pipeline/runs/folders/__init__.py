"""Folders on a disk, in an object store or on an SFTP server, which all keep one contract."""

import os

from pipeline.errors import InputError
from pipeline.inputs.filesystems import SFTP
from pipeline.locations import Location
from pipeline.runs.folders.base import LOCK, TRIES, EntryKind, Folder, is_temp_name, temp_name
from pipeline.runs.folders.local import LocalFolder
from pipeline.runs.folders.remote import RemoteFolder
from pipeline.runs.folders.sftp import SftpFolder

__all__ = ["LOCK", "TRIES", "EntryKind", "Folder", "folder_at", "is_temp_name", "temp_name"]


def folder_at(location: str | os.PathLike[str]) -> Folder:
    """The folder at a path or an fsspec URL. It need not exist."""
    location = Location(location)
    if location.is_local:
        return LocalFolder(location)
    if not location.host + location.path.strip("/"):
        raise InputError(f"{location} names no bucket or host")
    location = location.with_path(location.path.rstrip("/"))
    return SftpFolder(location) if location.scheme in SFTP else RemoteFolder(location)
