"""Folders on a disk, in an object store or on an SFTP server, which all keep one contract."""

import os

from pipeline.errors import InputError
from pipeline.inputs.locations import SFTP
from pipeline.runs.folders.base import LOCK, TRIES, EntryKind, Folder, draft_name, is_draft
from pipeline.runs.folders.local import LocalFolder
from pipeline.runs.folders.remote import RemoteFolder
from pipeline.runs.folders.sftp import SftpFolder

__all__ = ["LOCK", "TRIES", "EntryKind", "Folder", "draft_name", "folder_at", "is_draft"]


def folder_at(location: str | os.PathLike[str]) -> Folder:
    """The folder at a path or an fsspec URL. It need not exist."""
    text = os.fspath(location).removeprefix("file://")
    if "://" in text and "://" not in text.rstrip("/"):
        raise InputError(f"{text} names no bucket or host")
    if text.startswith(SFTP):
        return SftpFolder(text)
    return RemoteFolder(text) if "://" in text else LocalFolder(text)
