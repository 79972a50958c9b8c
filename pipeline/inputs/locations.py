"""Paths and fsspec URLs: the file system behind one, and how one is shown."""

import contextlib
import os
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from pipeline.errors import InputError
from pipeline.wording import without_passwords

SFTP = ("sftp://", "ssh://")
FILE_SERVERS = (*SFTP, "ftp://")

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


def split_server_url(url: str) -> tuple[dict[str, Any], str]:
    """The `host`, `port`, `username` and `password` that an SFTP or FTP URL has, and its path.

    The path is taken as it is written: `#`, `?` and `%` are characters of a name.
    """
    authority, _, path = url.partition("://")[2].partition("/")
    login, _, address = authority.rpartition("@")
    username, _, password = login.partition(":")
    found = re.fullmatch(r"(?:\[(.+)\]|([^:]+))(?::([0-9]*))?", address)
    if not found or int(found[3] or 0) >= 2**16:
        raise OSError("its host or port is not valid. In a password, write / as %2F")
    settings = {
        "host": (found[1] or found[2]).lower(),
        "port": int(found[3] or 0),
        "username": unquote(username),
        "password": unquote(password),
    }
    return {key: value for key, value in settings.items() if value}, f"/{path.strip('/')}"


def _remote_file_system(url: str) -> tuple[Any, str]:
    import fsspec

    if url.startswith(SFTP):
        from pipeline.inputs.sftp import SftpFileSystem

        server, path = split_server_url(url)
        system = SftpFileSystem(**server, timeout=_SILENCE_SECONDS)
        system.connect()
        return system, path
    if url.startswith("ftp://"):
        from pipeline.inputs.ftp import FtpFileSystem

        server, path = split_server_url(url)
        return FtpFileSystem(**server, timeout=_SILENCE_SECONDS), path
    if any(link.partition("://")[0] in ("sftp", "ssh") for link in url.split("::")):
        raise OSError("SFTP can't be chained with `::`, which would not check the host's key")
    # A cached listing would hide the files that others have since written.
    system, path = fsspec.url_to_fs(url, use_listings_cache=False, **_client_settings(url))
    if "s3" in system.protocol:
        # botocore tries five times, and s3fs would do all that five times. That leaves a cut in
        # a body, which `downloads` retries.
        system.retries = 1
    return system, path


def _client_settings(url: str) -> dict[str, Any]:
    """For the stores that aiohttp serves. The user's own fsspec configuration comes first."""
    from fsspec.config import conf

    scheme, proxies = url.partition("://")[0], {"trust_env": True}
    if scheme in ("gs", "gcs"):
        own = (conf.get("gs", {}) | conf.get("gcs", {})).get("session_kwargs", {})
        return {"session_kwargs": proxies | own}
    if scheme not in ("http", "https"):
        return {}
    from aiohttp import ClientTimeout

    # The default is five minutes for a whole request, which would also end a long download.
    timeout = ClientTimeout(sock_connect=_SILENCE_SECONDS, sock_read=_SILENCE_SECONDS)
    own = conf.get("http", {}).get("client_kwargs", {})
    # A range of a compressed answer is no range of the file.
    headers = {"Accept-Encoding": "identity"} | dict(own.get("headers", {}))
    return {"client_kwargs": {"timeout": timeout} | proxies | own | {"headers": headers}}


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


def is_transcoded(details: dict[str, Any]) -> bool:
    """Whether it is an object that GCS stores compressed and serves decompressed.

    Its size, and any range of it, are then those of the compressed bytes.
    """
    return (details.get("contentEncoding") or "identity") != "identity"


def can_seek(system: Any, path: str) -> bool:
    """A web server may ignore ranges or give no length. Its file must then be read as a stream."""
    if "gs" in system.protocol:
        return not is_transcoded(system.info(path))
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
