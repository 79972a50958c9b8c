"""The app: its routes, its workers, and how an error becomes a response."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Collection
from http import HTTPStatus
from pathlib import Path

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from pipeline.errors import InputError, SweepError
from pipeline.web import numbers, runs, sudoku, tiles
from pipeline.web.confinement import NoRunError
from pipeline.web.guards import Guard
from pipeline.web.responses import json_response, page
from pipeline.web.workers import UnavailableError, workers

_log = logging.getLogger(__name__)

_STATUSES = {
    NoRunError: HTTPStatus.NOT_FOUND,
    InputError: HTTPStatus.UNPROCESSABLE_ENTITY,
    SweepError: HTTPStatus.CONFLICT,  # A run is damaged.
    OSError: HTTPStatus.CONFLICT,
    UnavailableError: HTTPStatus.SERVICE_UNAVAILABLE,
}


def create_app(folder: Path, host_names: Collection[str]) -> ASGIApp:
    # FastAPI's own pages of documentation load scripts from another host.
    app = FastAPI(lifespan=_lifespan, openapi_url=None)
    app.state.folder = folder
    for module in (numbers, sudoku, tiles, runs):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    for kind in (*_STATUSES, HTTPException, RequestValidationError, Exception):
        app.add_exception_handler(kind, _explain)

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


async def _explain(request: Request, error: Exception) -> Response:
    status, detail = _status_and_detail(error)
    if status == HTTPStatus.INTERNAL_SERVER_ERROR:
        _log.error("%s failed: %r", request.url.path, error)
    if request.url.path.startswith("/api/"):
        return json_response({"detail": detail}, status)
    return page("error.html", status, title=HTTPStatus(status).phrase, detail=detail)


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
            return status, str(error)
    return HTTPStatus.INTERNAL_SERVER_ERROR, f"the server failed: {error!r}"
