"""Binds the port, serves the app until a signal comes, and turns errors into responses."""

import asyncio
import contextlib
import ipaddress
import logging
import socket
from collections.abc import AsyncIterator, Collection
from http import HTTPStatus
from pathlib import Path
from tempfile import TemporaryDirectory

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from pipeline.errors import InputError, SweepError
from pipeline.web import numbers, runs, sudoku, tiles
from pipeline.web.confinement import NoRunError
from pipeline.web.guards import Guard, runs_for_owner_only
from pipeline.web.responses import in_page_words, json_response, page
from pipeline.web.workers import UnavailableError, start_forkserver, workers

_log = logging.getLogger(__name__)

_SHUTDOWN_SECONDS = 1
_STATUSES = {
    NoRunError: HTTPStatus.NOT_FOUND,
    InputError: HTTPStatus.UNPROCESSABLE_ENTITY,
    SweepError: HTTPStatus.CONFLICT,  # A run is damaged.
    OSError: HTTPStatus.CONFLICT,
    UnavailableError: HTTPStatus.SERVICE_UNAVAILABLE,
}


def serve(folder: Path, host: str, port: int) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: give a folder of runs")
    with _listen(host, port) as listener, TemporaryDirectory(prefix="sweep-") as scratch:
        address, port = listener.getsockname()[:2]
        is_private = ipaddress.ip_address(address).is_loopback
        if not is_private:
            _log.warning(
                "Warning: there is no log-in. Whoever can reach %s can read the runs in %s.",
                *(host, folder),
            )
        names = {"localhost", host} | (set() if is_private else {socket.gethostname()})
        app = _create_app(folder.resolve(), names)
        config = uvicorn.Config(
            runs_for_owner_only(app, (address, port)) if is_private else app,
            log_level="critical",  # It would log every request that a stop cuts short.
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


def _listen(host: str, port: int) -> socket.socket:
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


def _create_app(folder: Path, host_names: Collection[str]) -> ASGIApp:
    # FastAPI's own pages of documentation load scripts from another host.
    app = FastAPI(lifespan=_lifespan, openapi_url=None)
    app.state.folder = folder
    for module in (numbers, sudoku, tiles, runs):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (*_STATUSES, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _error_response)

    @app.get("/")
    async def home() -> Response:
        return page("home.html")

    @app.get("/api/compiling")
    async def compiling() -> Response:
        return json_response({"compiling": workers.compiling})

    return Guard(app, host_names)


@contextlib.asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with contextlib.closing(workers):
        warm_ups = [sudoku.warm_up, numbers.warm_up, tiles.warm_up]
        background = asyncio.create_task(workers.compile_all(warm_ups))
        yield
        background.cancel()


async def _error_response(request: Request, error: Exception) -> Response:
    status, detail = _status_and_detail(error)
    if status == HTTPStatus.INTERNAL_SERVER_ERROR:
        _log.error("%s failed: %r", request.url.path, error)
    if request.url.path.startswith("/api/"):
        return json_response({"detail": detail}, status)
    title, is_framed = HTTPStatus(status).phrase, request.url.path == "/runs/report.html"
    return page("error.html", status, title=title, detail=detail, is_framed=is_framed)


def _status_and_detail(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if first["type"] == "json_invalid":
            return HTTPStatus.UNPROCESSABLE_ENTITY, f"the body is not JSON: {first['ctx']['error']}"
        return HTTPStatus.UNPROCESSABLE_ENTITY, f"{first['loc'][:2][-1]}: {first['msg']}"
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return status, in_page_words(str(error))
    return HTTPStatus.INTERNAL_SERVER_ERROR, f"the server failed: {error!r}"
