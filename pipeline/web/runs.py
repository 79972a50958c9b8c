"""The runs and nights under the folder: their state, reports, statistics and rows."""

import dataclasses
import os
from collections.abc import Iterator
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
from pipeline.runs.format import MANIFEST
from pipeline.runs.run import store_of
from pipeline.runs.status import run_status
from pipeline.runs.store import folder_at
from pipeline.web.confinement import link_name, open_inside
from pipeline.web.responses import html, json_response, page, streamed
from pipeline.web.workers import Pool

router = APIRouter()

_READING_SECONDS, _DOWNLOAD_SECONDS = 120, 3600
_PAGE_ROWS, _STATISTIC_ROWS = 50, 1000
_REPORTS_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
)


async def _folder_of(request: Request) -> Path:
    return request.app.state.folder


Folder = Annotated[Path, Depends(_folder_of)]
Texts = Annotated[list[str], Query(default_factory=list, max_length=20)]


@dataclasses.dataclass
class View:
    """A run, and what is asked of it. Most of these are the flags of `sweep show`."""

    folder: Folder
    run: str
    where: Texts
    table: str = ""
    statistic: str = ""
    columns: str = ""
    sort: str = ""
    tiles: str = ""
    target: str = ""
    page: Annotated[int, Query(ge=1, le=10**12)] = 1

    def analysis(self) -> Analysis:
        return analysis_of(open_inside(self.folder, self.run))

    def rows(self, analysis: Analysis) -> RowQuery:
        looked_up = {"tiles": self.tiles, "target": self.target}
        where = [*self.where, *(f"{name}={text}" for name, text in looked_up.items() if text)]
        return RowQuery(
            analysis,
            self.table or None,
            where=list(filter(str.strip, where)),
            columns=[self.columns] if self.columns else (),
            sort=[self.sort] if self.sort else (),
        )

    def link(self, tab: str, **changes: object) -> str:
        """To the same rows, but from their first page unless `changes` gives another."""
        asked = {**vars(self), "folder": "", "page": "", **changes}
        return f"/runs/{tab}?" + urlencode({key: asked[key] for key in asked if asked[key]}, True)


Asked = Annotated[View, Depends()]


@router.get("/api/runs")
async def status(folder: Folder, workers: Pool) -> Response:
    return json_response(await workers.call(_status, folder, seconds=_READING_SECONDS))


@router.get("/runs")
async def runs_page(folder: Folder, workers: Pool) -> Response:
    overview = await workers.call(folder_overview, folder_at(folder), seconds=_READING_SECONDS)
    return page(
        "runs.html",
        folder=folder,
        name_of=lambda path: os.path.relpath(path, folder),
        link_name=lambda path: link_name(folder, path),
        **overview,
    )


@router.get("/runs/question")
@router.get("/runs/report")
async def run_page(view: Asked, request: Request, workers: Pool) -> Response:
    tab = request.url.path.rpartition("/")[2]
    values = await workers.call(_about, view, seconds=_READING_SECONDS)
    return page(f"run_{tab}.html", view=view, **values)


@router.get("/runs/report.html")
async def report(view: Asked, workers: Pool) -> Response:
    """Made afresh: a `_report.html` in the folder could hold anything."""
    response = html(await workers.call(_report, view, seconds=_READING_SECONDS))
    response.headers["Content-Security-Policy"] = _REPORTS_POLICY
    return response


@router.get("/runs/statistics")
async def statistics_page(view: Asked, workers: Pool) -> Response:
    values = await workers.call(_statistics, view, seconds=_READING_SECONDS)
    return page("run_statistics.html", view=view, **values)


@router.get("/runs/rows")
async def rows_page(view: Asked, workers: Pool) -> Response:
    values = await workers.call(_rows, view, seconds=_READING_SECONDS)
    return page("run_rows.html", 422 if values["problem"] else 200, view=view, **values)


@router.get("/runs/download.csv")
async def download(view: Asked, workers: Pool) -> Response:
    response = await streamed(workers.stream(_csv, view, seconds=_DOWNLOAD_SECONDS), "text/csv")
    name = quote(f"{view.statistic or view.table or 'rows'}.csv", safe="")
    response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{name}"
    return response


def _status(folder: Path) -> object:
    if (folder / MANIFEST).exists():
        return run_status(store_of(open_inside(folder, ".")))
    return folder_overview(folder_at(folder))


def _about(view: View, analysis: Analysis | None = None) -> dict[str, Any]:
    """What heads each of a run's pages. It reads no row."""
    analysis = analysis or view.analysis()
    options = analysis.options_in_force().items()
    return {
        "name": os.path.relpath(analysis.run.out, view.folder),
        "status": run_status(store_of(analysis.run)),
        "options": {name.replace("_", "-"): display.option_text(value) for name, value in options},
        "tables": analysis.run.tables,
    }


def _report(view: View) -> str:
    return report_page(view.analysis())


def _statistics(view: View) -> dict[str, Any]:
    analysis, listing = view.analysis(), None
    if view.statistic:
        pieces = _statistic(analysis, view.statistic)
        rows = pd.concat(sorted_frames(pieces, (), _STATISTIC_ROWS + 1), ignore_index=True)
        listing = _listing(rows, _STATISTIC_ROWS, analysis)
    return _about(view, analysis) | {"meanings": Stats(analysis).meanings, "listing": listing}


def _statistic(analysis: Analysis, name: str) -> Iterator[pd.DataFrame]:
    if name not in (stats := Stats(analysis)):
        raise InputError(f"{quoted(name)} is not one of the statistics {', '.join(stats)}")
    return stats.pieces(name)


def _rows(view: View) -> dict[str, Any]:
    analysis, listing, problem = view.analysis(), None, None
    offset = (view.page - 1) * _PAGE_ROWS
    try:
        rows = pd.concat(view.rows(analysis).pieces(_PAGE_ROWS + 1, offset), ignore_index=True)
        listing = _listing(rows, _PAGE_ROWS, analysis)
    except InputError as error:  # It is shown beside the form, so that it can be corrected.
        problem = str(error)
    return _about(view, analysis) | {"listing": listing, "offset": offset, "problem": problem}


def _listing(rows: pd.DataFrame, most: int, analysis: Analysis) -> dict[str, Any]:
    return {
        "columns": list(zip(rows.columns, display.numeric(rows), strict=True)),
        "rows": display.cell_texts(rows.head(most), analysis.formats),
        "has_more": len(rows) > most,
    }


def _csv(view: View) -> Iterator[str]:
    analysis = view.analysis()
    pieces = (
        _statistic(analysis, view.statistic) if view.statistic else view.rows(analysis).pieces()
    )
    return display.csv_text(pieces)
