"""fsspec's SFTP file system, with an end to every wait and a check of known hosts' keys."""

import logging
import threading
from collections.abc import Callable
from typing import Any

import paramiko
from fsspec.implementations.sftp import SFTPFileSystem

# With no handler, its thread's tracebacks would be printed beside the error that we report.
logging.getLogger("paramiko").addHandler(logging.NullHandler())


class SftpFileSystem(SFTPFileSystem):  # type: ignore[misc]
    """fsspec keeps one for each thread, which suits paramiko's client: it is not thread-safe."""

    def _connect(self) -> None:
        timeout = self.ssh_kwargs["timeout"]
        self.client = paramiko.SSHClient()
        self.client.load_system_host_keys()
        policy = getattr(self, "host_key_policy", paramiko.AutoAddPolicy())
        self.client.set_missing_host_key_policy(policy)
        # paramiko has no timeout for the steps between logging in and the first request.
        alarm = threading.Timer(2 * timeout, self.client.close)
        alarm.start()
        try:
            self.client.connect(self.host, **self.ssh_kwargs)
            self.ftp = self.client.open_sftp()
        except BaseException:
            self.client.close()
            raise
        finally:
            alarm.cancel()
        channel = self.ftp.get_channel()
        channel.settimeout(timeout)
        channel.recv, channel.send = map(self._closing_on_timeout, (channel.recv, channel.send))

    def _closing_on_timeout(self, transfer: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """So that the next request gets a new connection, and doesn't wait on a dead one."""

        def attempt(data: Any) -> Any:
            try:
                return transfer(data)
            except TimeoutError:
                self.client.close()
                raise

        return attempt

    @classmethod
    def connected(cls, url: str, timeout: float) -> Any:
        system = cls(**cls._get_kwargs_from_urls(url), timeout=timeout)
        if system.ftp.get_channel().closed:  # A night can outlast a connection.
            system._connect()
        return system
