"""The runs and nights under the folder: their state, reports, statistics and rows."""

import dataclasses
import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote, urlencode

import pandas as pd
from fastapi import APIRouter, Depends, Query, Request, Response

from pipeline.analysis import display
from pipeline.analysis.base import Analysis
from pipeline.analysis.report import report_page
from pipeline.analysis.rows import RowQuery
from pipeline.analysis.sorting import sorted_frames
from pipeline.analysis.statistics import Stats
from pipeline.api import analysis_of
from pipeline.errors import InputError
from pipeline.nights.status import folder_overview
from pipeline.options import quoted
from pipeline.runs.folders import folder_at
from pipeline.runs.format import MANIFEST
from pipeline.runs.run import store_of
from pipeline.runs.status import run_status
from pipeline.web.confinement import link_name, open_inside
from pipeline.web.responses import html, json_response, page, streamed
from pipeline.web.workers import in_worker, workers

router = APIRouter()

_reading = in_worker(seconds=120)
_DOWNLOAD_SECONDS = 3600
_PAGE_ROWS, _STATISTIC_ROWS = 50, 1000
_REPORTS_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
)


async def _folder_of(request: Request) -> Path:
    return request.app.state.folder


Served = Annotated[Path, Depends(_folder_of)]
Texts = Annotated[list[str], Query(default_factory=list, max_length=20)]


@dataclasses.dataclass
class TableRequest:
    """A run, and what is asked of it. Most of these are the flags of `sweep show`."""

    folder: Served
    run: str
    where: Texts
    table: str = ""
    statistic: str = ""
    columns: str = ""
    sort: str = ""
    tiles: str = ""
    target: str = ""
    page: Annotated[int, Query(ge=1, le=10**12)] = 1

    @cached_property
    def analysis(self) -> Analysis:
        return analysis_of(open_inside(self.folder, self.run))

    def rows(self) -> RowQuery:
        looked_up = {"tiles": self.tiles, "target": self.target}
        where = [*self.where, *(f"{name}={text}" for name, text in looked_up.items() if text)]
        return RowQuery(
            self.analysis,
            self.table or None,
            where=list(filter(str.strip, where)),
            columns=[self.columns] if self.columns else (),
            sort=[self.sort] if self.sort else (),
        )

    def statistic_pieces(self) -> Iterator[pd.DataFrame]:
        if (name := self.statistic) not in (stats := Stats(self.analysis)):
            raise InputError(f"{quoted(name)} is not one of the statistics {', '.join(stats)}")
        return stats.pieces(name)

    def link(self, tab: str, **changes: object) -> str:
        """To the same rows, but from their first page unless `changes` gives another."""
        asked = {**dataclasses.asdict(self), "folder": "", "page": "", **changes}
        return f"/runs/{tab}?" + urlencode({key: asked[key] for key in asked if asked[key]}, True)


Asked = Annotated[TableRequest, Depends()]


@router.get("/api/runs")
@_reading
def status(folder: Served) -> Response:
    if (folder / MANIFEST).exists():
        return json_response(run_status(store_of(open_inside(folder, "."))))
    return json_response(folder_overview(folder_at(folder)))


@router.get("/runs")
@_reading
def runs_page(folder: Served) -> Response:
    return page(
        "runs.html",
        folder=folder,
        name_of=lambda path: os.path.relpath(path, folder),
        link_name=lambda path: link_name(folder, path),
        **folder_overview(folder_at(folder)),
    )


@router.get("/runs/question")
@_reading
def question_page(view: Asked) -> Response:
    options = display.option_texts(view.analysis.effective_options())
    return page("run_question.html", options=options, **_heading(view))


@router.get("/runs/report")
@_reading
def framed_report_page(view: Asked) -> Response:
    return page("run_report.html", **_heading(view))


@router.get("/runs/report.html")
@_reading
def report(view: Asked) -> Response:
    """Made afresh: a `_report.html` in the folder could hold anything."""
    response = html(report_page(view.analysis))
    response.headers["Content-Security-Policy"] = _REPORTS_POLICY
    return response


@router.get("/runs/statistics")
@_reading
def statistics_page(view: Asked) -> Response:
    meanings, listing = Stats(view.analysis).meanings, None
    if view.statistic:
        pieces = sorted_frames(view.statistic_pieces(), (), _STATISTIC_ROWS + 1)
        listing = _listing(view, pieces, _STATISTIC_ROWS)
    return page("run_statistics.html", meanings=meanings, listing=listing, **_heading(view))


@router.get("/runs/rows")
@_reading
def rows_page(view: Asked) -> Response:
    offset = (view.page - 1) * _PAGE_ROWS
    values = _heading(view) | {"offset": offset, "listing": None, "problem": None}
    try:
        values["listing"] = _listing(view, view.rows().pieces(_PAGE_ROWS + 1, offset), _PAGE_ROWS)
    except InputError as error:  # It is shown beside the form, so that it can be corrected.
        values["problem"] = str(error).removeprefix("--")  # Its fields are named for the flags.
    return page("run_rows.html", 422 if values["problem"] else 200, **values)


@router.get("/runs/download.csv")
async def download(view: Asked) -> Response:
    response = await streamed(workers.stream(_csv, view, seconds=_DOWNLOAD_SECONDS), "text/csv")
    name = quote(f"{view.statistic or view.table or 'rows'}.csv", safe="")
    response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{name}"
    return response


def _csv(view: TableRequest) -> Iterator[str]:
    return display.csv_text(view.statistic_pieces() if view.statistic else view.rows().pieces())


def _heading(view: TableRequest) -> dict[str, Any]:
    """What all of a run's pages show. It reads no row."""
    run = view.analysis.run
    name = os.path.relpath(run.out, view.folder)
    return {"view": view, "name": name, "status": run_status(store_of(run)), "tables": run.tables}


def _listing(view: TableRequest, pieces: Iterable[pd.DataFrame], most: int) -> dict[str, Any]:
    rows = pd.concat(pieces, ignore_index=True)
    return {
        "columns": list(zip(rows.columns, display.numeric(rows), strict=True)),
        "rows": display.cell_texts(rows.head(most), view.analysis.formats),
        "has_more": len(rows) > most,
    }
