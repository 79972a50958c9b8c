"""An SFTP file system that logs in only to known hosts, and on which every wait has an end.

fsspec's and sshfs's own trust any host by default, and have no timeout for a request.
"""

import asyncio
import contextlib
import errno
import os
import posixpath
import stat
from collections.abc import Callable
from pathlib import Path
from typing import Any

import asyncssh
from fsspec import AbstractFileSystem
from fsspec.asyn import get_loop, sync
from fsspec.spec import AbstractBufferedFile

_BLOCK_BYTES = 2**18
"""The most that is read or written within one timeout."""
_SSH_PORT = 22
_KNOWN_HOSTS = ("~/.ssh/known_hosts", "/etc/ssh/ssh_known_hosts")
_ERRNOS = {
    asyncssh.FX_NO_SUCH_FILE: errno.ENOENT,
    asyncssh.FX_PERMISSION_DENIED: errno.EACCES,
}


class SftpFileSystem(AbstractFileSystem):  # type: ignore[misc]
    """It takes absolute paths, and no URLs. It writes only through `upload` and `request`."""

    protocol = ("sftp", "ssh")
    root_marker = "/"

    def __init__(self, host: str, timeout: float, port: int = _SSH_PORT, **settings: Any) -> None:
        super().__init__()
        self.host, self.port, self.timeout = host, port, timeout
        self._login = {key: settings[key] for key in ("username", "password") if key in settings}
        self._connection: Any = None
        self._client: Any = None

    def connect(self) -> None:
        """Unless it is connected already. A night can outlast a connection."""
        if self._client is None or self._connection.is_closed():
            self._client = None
            self._connection = self.wait_for(self._log_in)
            self._client = self.wait_for(
                self._connection.start_sftp_client, path_errors="surrogateescape"
            )

    async def _log_in(self) -> asyncssh.SSHClientConnection:
        port = None if self.port == _SSH_PORT else self.port
        keys, authorities, revoked, *_ = _known_hosts().match(self.host, "", port)
        # As in OpenSSH, a listed key will do for a host whose certificate is not trusted.
        for signers in [authorities, []] if keys and authorities else [authorities]:
            trusted = (keys, signers, revoked)
            try:
                return await asyncssh.connect(
                    self.host, self.port, known_hosts=trusted, config=None, **self._login
                )
            except asyncssh.HostKeyNotVerifiable:
                pass
            except asyncssh.KeyExchangeFailed as error:
                if "host key" not in error.reason:  # Else it has no key of a type that is listed.
                    raise
        raise OSError(_refusal(self.host, self.port, is_listed=bool(keys)))

    def wait_for(self, act: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        """The result of one of asyncssh's coroutines, with its errors as the system's own."""

        async def attempt() -> Any:
            try:
                async with asyncio.timeout(self.timeout):
                    return await act(*args, **kwargs)
            except TimeoutError:
                if self._connection:  # So that the next request doesn't wait on a dead one.
                    self._connection.abort()
                self._client = None
                raise
            except asyncssh.SFTPError as error:
                if number := _ERRNOS.get(error.code):
                    raise OSError(number, os.strerror(number)) from error
                raise OSError(error.reason) from error

        return sync(get_loop(), attempt)

    def request(self, method: str, *args: Any) -> Any:
        """Call a method of `asyncssh.SFTPClient`."""
        self.connect()
        return self.wait_for(getattr(self._client, method), *args)

    def info(self, path: str, follow_links: bool = True) -> dict[str, Any]:
        return _details(path, self.request("stat" if follow_links else "lstat", path))

    def ls(self, path: str, detail: bool = True) -> list[Any]:
        self.connect()
        entries, found = self._client.scandir(path), []

        async def read_some() -> bool:
            async for entry in entries:
                if entry.filename not in (".", ".."):
                    found.append(_details(posixpath.join(path, entry.filename), entry.attrs))
                    if len(found) % 100 == 0:
                        return True
            return False

        while self.wait_for(read_some):
            pass
        return found if detail else [each["name"] for each in found]

    def upload(self, source: Path, path: str) -> None:
        handle = self.request("open", path, "wb")
        with source.open("rb") as file:
            try:
                while block := file.read(_BLOCK_BYTES):
                    self.wait_for(handle.write, block)
            finally:
                self.wait_for(handle.close)

    def _open(self, path: str, mode: str = "rb", **_: Any) -> "_SftpFile":
        return _SftpFile(self, path, self.request("open", path, "rb"))


class _SftpFile(AbstractBufferedFile):  # type: ignore[misc]
    """It keeps one handle, so that it reads one version of a file that is being replaced."""

    def __init__(self, system: SftpFileSystem, path: str, handle: Any) -> None:
        self._handle = handle
        size = system.wait_for(handle.stat).size
        super().__init__(system, path, block_size=_BLOCK_BYTES, size=size)

    def _fetch_range(self, start: int, end: int) -> bytes:
        data = bytearray()
        while (left := end - start - len(data)) > 0 and (
            block := self.fs.wait_for(self._handle.read, min(left, _BLOCK_BYTES), start + len(data))
        ):
            data += block
        if len(data) < min(end, self.size) - start:  # `cat_file` would not notice.
            raise OSError(f"the download ended after {start + len(data):,} of {self.size:,} bytes")
        return bytes(data)

    def close(self) -> None:
        if not self.closed:  # With no wait, since the garbage collector calls it on any thread.
            asyncio.run_coroutine_threadsafe(self._handle.close(), get_loop())
        super().close()


def _details(path: str, attributes: asyncssh.SFTPAttrs) -> dict[str, Any]:
    kinds = {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "link"}
    kind = kinds.get(stat.S_IFMT(attributes.permissions or 0) or stat.S_IFREG, "other")
    return {"name": path, "type": kind, "size": attributes.size, "mtime": attributes.mtime}


def _known_hosts() -> asyncssh.SSHKnownHosts:
    """As OpenSSH does, it passes over a file or a line that it can't read."""
    known = asyncssh.SSHKnownHosts()
    for name in _KNOWN_HOSTS:
        with contextlib.suppress(OSError):
            for line in Path(name).expanduser().read_text(errors="replace").splitlines():
                with contextlib.suppress(ValueError):
                    known.load(line)
    return known


def _refusal(host: str, port: int, *, is_listed: bool) -> str:
    name, address = (host, host) if port == _SSH_PORT else (f"[{host}]:{port}", f"-p {port} {host}")
    if is_listed:
        return (
            f"the host key of {name} does not match known_hosts, or is revoked there. If its "
            f"administrator has changed it, run `ssh-keygen -R '{name}'` and then `ssh {address}`"
        )
    return (
        f"{name} is not a known host. Check and accept its key with `ssh {address}`, or add it "
        f"with `ssh-keyscan {address} >> ~/.ssh/known_hosts`"
    )
