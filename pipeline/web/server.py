"""Binds the port, and serves the app until a signal comes."""

import contextlib
import ipaddress
import logging
import socket
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn

from pipeline.errors import InputError, SweepError
from pipeline.web.app import create_app
from pipeline.web.owner import runs_for_owner_only
from pipeline.web.workers import start_forkserver

_log = logging.getLogger(__name__)

_SHUTDOWN_SECONDS = 1


def serve(folder: Path, host: str, port: int) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: give a folder of runs")
    with _listening(host, port) as listener, TemporaryDirectory(prefix="sweep-") as scratch:
        address, port = listener.getsockname()[:2]
        is_private = ipaddress.ip_address(address).is_loopback
        if not is_private:
            _log.warning(
                "Warning: there is no log-in. Whoever can reach %s can read the runs in %s.",
                *(host, folder),
            )
        names = {"localhost", host} | (set() if is_private else {socket.gethostname()})
        app = create_app(folder.resolve(), names)
        config = uvicorn.Config(
            runs_for_owner_only(app, (address, port)) if is_private else app,
            log_level="critical",  # It would tell of every request that a stop cuts short.
            server_header=False,
            proxy_headers=False,
            ws="none",
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        start_forkserver(scratch)
        shown = f"[{host}]" if ":" in host else host
        _log.info("Serving %s at http://%s:%s/ until Ctrl-C.", folder, shown, port)
        with contextlib.suppress(KeyboardInterrupt):  # For a server, that is how the work ends.
            uvicorn.Server(config).run([listener])


def _listening(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError):
        raise InputError(f"--host: {host!r} is not an address of this machine") from None
    try:
        return socket.create_server(address, family=family)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise SweepError(
            f"port {port} of {host} can't be used: {reason}. Choose another --port or --host"
        ) from None
