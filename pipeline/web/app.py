"""The app: its routes, its workers, and how an error becomes a response."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Collection
from http import HTTPStatus
from pathlib import Path
from typing import Any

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
from pipeline.web.workers import Pool, UnavailableError, Workers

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
    async def compiling(workers: Pool) -> Response:
        return json_response({"compiling": workers.compiling})

    return Guard(app, host_names)


@contextlib.asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    with contextlib.closing(Workers()) as app.state.workers:
        warm_ups = [sudoku.warm_up, numbers.warm_up, tiles.warm_up]
        background = asyncio.create_task(app.state.workers.compile_in_turn(warm_ups))
        yield
        background.cancel()


async def _explain(request: Request, error: Exception) -> Response:
    status: int | None = next(
        (_STATUSES[kind] for kind in _STATUSES if isinstance(error, kind)), None
    )
    detail = str(error)
    if isinstance(error, HTTPException):
        status, detail = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        status, detail = HTTPStatus.UNPROCESSABLE_ENTITY, _cause(error.errors()[0])
    elif status is None:
        _log.error("%s failed: %r", request.url.path, error)
        status, detail = HTTPStatus.INTERNAL_SERVER_ERROR, f"the server failed: {error!r}"
    if request.url.path.startswith("/api/"):
        return json_response({"detail": detail}, status)
    return page("error.html", status, title=HTTPStatus(status).phrase, detail=detail)


def _cause(fault: dict[str, Any]) -> str:
    if fault["type"] == "json_invalid":
        return f"the body is not JSON: {fault['ctx']['error']}"
    return f"{fault['loc'][:2][-1]}: {fault['msg']}"
