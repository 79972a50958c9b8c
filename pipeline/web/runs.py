"""The runs and nights under the folder: their state, reports, statistics and rows."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Response

from pipeline.analysis import display
from pipeline.analysis.report import report_page
from pipeline.analysis.statistics import Stats
from pipeline.errors import InputError
from pipeline.nights.status import NO_SUMMARY, folder_overview
from pipeline.runs.folders import folder_at
from pipeline.runs.format import MANIFEST
from pipeline.runs.reader import DamagedPartError
from pipeline.runs.run import checksums, store_of
from pipeline.runs.status import State, run_status
from pipeline.web.commands import command_line
from pipeline.web.confinement import link_name, open_inside
from pipeline.web.responses import html, in_page_words, json_response, page, streamed
from pipeline.web.run_view import RunView, Served
from pipeline.web.workers import in_worker, workers

router = APIRouter()

_reading = in_worker(seconds=120)
_DOWNLOAD_SECONDS = 3600
_REPORTS_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
)

Asked = Annotated[RunView, Depends()]


@router.get("/api/runs")
@_reading
def status(folder: Served) -> Response:
    if (folder / MANIFEST).exists():
        return json_response(run_status(store_of(open_inside(folder, "."))))
    return json_response(folder_overview(folder_at(folder)))


@router.get("/runs")
@_reading
def runs_page(folder: Served) -> Response:
    overview = folder_overview(folder_at(folder))
    logs = [Path(each["path"]) for each in overview["problems"] if each["error"] == NO_SUMMARY]
    return page(
        "runs.html",
        folder=folder,
        name_of=lambda path: os.path.relpath(path, folder),
        link_name=lambda path: link_name(folder, path),
        first_command=command_line("numbers", "reach", "--out", folder / "game"),
        runs=overview["runs"],
        nights=overview["nights"],
        open_nights={log: _state_of_night(log, logs) for log in logs},
        problems=[each for each in overview["problems"] if each["error"] != NO_SUMMARY],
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
    try:
        response = html(report_page(view.analysis))
    except DamagedPartError as error:
        return _damage_page(view, error, is_framed=True)
    response.headers["Content-Security-Policy"] = _REPORTS_POLICY
    return response


@router.get("/runs/statistics")
@_reading
def statistics_page(view: Asked) -> Response:
    def contents() -> dict[str, Any]:
        return {"listing": view.statistic_listing()} if view.statistic else {}

    meanings = Stats(view.analysis).meanings
    return _table_page("run_statistics.html", view, contents, meanings=meanings)


@router.get("/runs/rows")
@_reading
def rows_page(view: Asked) -> Response:
    def contents() -> dict[str, Any]:
        listing = view.rows_listing()
        return {"listing": listing, "missing": [] if listing["total"] else view.missing_lookups()}

    return _table_page("run_rows.html", view, contents, dropped=view.drop_what_the_table_lacks())


@router.get("/runs/download.csv")
async def download(view: Asked) -> Response:
    chunks = workers.stream(_csv, view, seconds=_DOWNLOAD_SECONDS)
    if isinstance(name := await anext(chunks), Response):
        await chunks.aclose()
        return name
    response = await streamed(chunks, "text/csv")
    response.headers["Content-Disposition"] = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return response


def _csv(view: RunView) -> Iterator[str | Response]:
    """The file's name and then its text, or a page. Once begun, a download can only break."""
    run = view.analysis.run
    try:
        pieces = view.statistic_pieces() if view.statistic else view.rows().pieces()
        for table in run.tables if view.statistic else [view.table_name]:
            list(checksums(run, table))
    except DamagedPartError as error:
        yield _damage_page(view, error, is_framed=False)
        return
    yield f"{view.statistic or view.table_name}{'' if run.finished else '-partial'}.csv"
    yield from display.csv_text(pieces)


def _heading(view: RunView) -> dict[str, Any]:
    """What all of a run's pages show. It reads no row."""
    status, run = view.read_status(), view.analysis.run
    name = os.path.relpath(run.out, view.folder)
    return {"view": view, "run": run, "name": name, "status": status}


def _table_page(
    template: str, view: RunView, contents: Callable[[], dict[str, Any]], **values: object
) -> Response:
    """An error is shown beside the form, so that it can be corrected."""
    values |= _heading(view) | {"listing": None, "problem": "", "damage": ""}
    try:
        return page(template, **values | contents())
    except InputError as error:
        return page(template, 422, **values | {"problem": in_page_words(str(error))})
    except DamagedPartError as error:
        return page(template, 409, **values | {"damage": str(error)})


def _damage_page(view: RunView, error: DamagedPartError, *, is_framed: bool) -> Response:
    return page("run_damage.html", 409, damage=str(error), is_framed=is_framed, **_heading(view))


def _state_of_night(log: Path, logs: list[Path]) -> State:
    """Of one that has no summary. A night locks its jobs' folders, but nothing says which night."""
    nights = folder_at(log.parent.parent)
    jobs = (nights.inside(name) for name, kind in nights.kinds() if kind == "folder")
    locks = {job.is_locked() for job in jobs}
    if locks <= {False}:
        return "stopped"
    is_alone = [each.parent for each in logs].count(log.parent) == 1
    return "running" if is_alone and True in locks else "unfinished"
