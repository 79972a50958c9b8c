"""Paths and fsspec URLs: the file system behind one, and how one is shown."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from pipeline.errors import InputError
from pipeline.wording import without_passwords

SFTP = ("sftp://", "ssh://")

_SILENCE_SECONDS = 30
"""How long a server may say nothing. S3's client has a limit of its own."""
_EXTRAS = {"s3": "s3", "sftp": "sftp", "ssh": "sftp", "http": "http", "https": "http"}


def file_system(location: str) -> tuple[Any, str]:
    """An fsspec file system, on which every wait has an end, and the location's path in it."""
    import fsspec

    if "://" not in location:  # fsspec would take `::` in a file's name for a chain of URLs.
        return fsspec.filesystem("file"), location
    try:
        return connect(location)
    except OSError as error:
        raise InputError(f"{display_name(location)} can't be opened: {error}") from None


def connect(url: str) -> tuple[Any, str]:
    """`file_system` for a URL, with `OSError` on failure: a server can also go away mid-run."""
    try:
        url.encode()
        return _remote_file_system(url)
    except UnicodeEncodeError:
        raise OSError("a URL must be UTF-8") from None
    except Exception as error:
        extra = isinstance(error, ImportError) and _EXTRAS.get(url.partition(":")[0])
        reason = f"it needs puzzle-sweep's `{extra}` extra" if extra else str(error)
        raise OSError(reason or "there is no answer") from error


def _remote_file_system(url: str) -> tuple[Any, str]:
    import fsspec

    if url.startswith(SFTP):
        from pipeline.inputs.sftp import SftpFileSystem

        return SftpFileSystem.connected(url, _SILENCE_SECONDS), SftpFileSystem._strip_protocol(url)
    if url.startswith("ftp://"):  # It can't list without its cache, and has a timeout already.
        system, path = fsspec.url_to_fs(url)
        system.invalidate_cache()
        return system, path
    # A cached listing would hide the files that others have since written.
    settings: dict[str, Any] = {"use_listings_cache": False}
    if url.startswith(("http://", "https://")):
        from aiohttp import ClientTimeout

        # The default is five minutes for a whole request, which would also end a long download.
        timeout = ClientTimeout(sock_connect=_SILENCE_SECONDS, sock_read=_SILENCE_SECONDS)
        own = fsspec.config.conf.get("http", {}).get("client_kwargs", {})
        settings["client_kwargs"] = {"timeout": timeout} | own
    system, path = fsspec.url_to_fs(url, **settings)
    if "s3" in system.protocol:
        system.retries = 1  # botocore tries five times, and s3fs would do all that five times.
    return system, path


def file_details(system: Any, path: str) -> dict[str, Any]:
    """fsspec's `info`, except that for HTTP it raises `FileNotFoundError` whatever went wrong."""
    try:
        return system.info(path)
    except FileNotFoundError as error:
        cause = error.__cause__
        status = getattr(cause, "status", None)
        if "http" not in system.protocol or cause is None or status in (404, 410):
            raise
        reason = f"the server answered {status}" if status else str(cause) or "there is no answer"
        raise OSError(reason) from cause


def can_seek(system: Any, path: str) -> bool:
    """A web server may ignore ranges or give no length. Its file must then be read as a stream."""
    if "http" not in system.protocol:
        return True
    try:
        with system.open(path, "rb", block_size=1) as file:
            file.seek(1)
            file.read(1)
    except ValueError:
        return False
    return True


def display_name(location: str) -> str:
    """A location as valid UTF-8, for a column or a message, without the password of a URL."""
    return without_passwords(os.fsencode(location).decode(errors="backslashreplace"))


@contextlib.contextmanager
def as_os_errors() -> Iterator[None]:
    """Each store's client has errors of its own: for no credentials, say, or no connection."""
    try:
        yield
    except TimeoutError as error:
        raise TimeoutError(str(error) or "the server did not answer in time") from error
    except OSError:
        raise
    except Exception as error:
        raise OSError(f"{type(error).__name__}: {error}") from error
