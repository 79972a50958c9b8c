"""What a request asks of one run: which of its tables or statistics, and which page of that."""

import dataclasses
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

import pandas as pd
from fastapi import Depends, Query, Request

from pipeline.analysis import display
from pipeline.analysis.base import Analysis
from pipeline.analysis.rows import RowQuery
from pipeline.analysis.sorting import sorted_frames
from pipeline.analysis.statistics import Stats
from pipeline.api import analysis_of
from pipeline.errors import InputError
from pipeline.options import quoted
from pipeline.runs.run import store_of
from pipeline.runs.status import RunStatus, run_status
from pipeline.web import commands
from pipeline.web.confinement import open_inside

_LOOKUPS = {"tiles": "selection", "target": "target"}
"""The columns that have a field of their own, and what a value of each is called."""
_PAGE_ROWS, _STATISTIC_ROWS = 50, 1000


async def _folder_of(request: Request) -> Path:
    return request.app.state.folder


Served = Annotated[Path, Depends(_folder_of)]
Texts = Annotated[list[str], Query(default_factory=list, max_length=20)]


@dataclasses.dataclass
class RunView:
    """Most of its fields are the flags of `sweep show` and `sweep stats`."""

    folder: Served
    run: str
    where: Texts
    table: str = ""
    last_table: str = ""
    """The one that was shown when the form was filled in."""
    statistic: str = ""
    by: str = ""
    columns: str = ""
    sort: str = ""
    tiles: str = ""
    target: str = ""
    page: Annotated[int, Query(ge=1, le=10**12)] = 1

    @cached_property
    def analysis(self) -> Analysis:
        return analysis_of(open_inside(self.folder, self.run))

    def read_status(self) -> RunStatus:
        """A run that has just finished is opened again, or its numbers would be partial."""
        run = self.analysis.run
        status = run_status(store_of(run))
        if status["finished"] and not run.finished:
            del self.analysis
        return status

    @property
    def table_name(self) -> str:
        return self.table or next(iter(self.analysis.run.tables))

    @property
    def resume_command(self) -> str | None:
        return commands.resume_command(store_of(self.analysis.run))

    @property
    def repair_command(self) -> str:
        return commands.command_line("verify", self.analysis.run.out, "--repair")

    def link(self, tab: str, **changes: object) -> str:
        """To the same rows, but from their first page unless `changes` gives another."""
        asked = {**dataclasses.asdict(self), "folder": "", "last_table": "", "page": "", **changes}
        return f"/runs/{tab}?" + urlencode({key: asked[key] for key in asked if asked[key]}, True)

    def rows(self) -> RowQuery:
        for name in _LOOKUPS:
            try:
                self._query(where=self._lookup(name))
            except InputError as error:
                raise InputError(str(error).replace("--where", f"--{name}", 1)) from None
        where = [*self.where, *(each for name in _LOOKUPS for each in self._lookup(name))]
        return self._query(where=where, columns=[self.columns], sort=[self.sort])

    def drop_what_the_table_lacks(self) -> list[str]:
        """After a change of table, forget each field that only suited the last, and say which."""
        if self.last_table in ("", self.table_name):
            return []
        self.page, dropped = 1, []

        def kept(text: str, **asked: list[str]) -> str:
            try:
                self._query(**asked)
            except InputError:
                dropped.append(text)
                return ""
            return text

        self.where = [kept(each, where=[each]) for each in self.where]
        self.sort = kept(self.sort, sort=[self.sort])
        self.columns = kept(self.columns, columns=[self.columns])
        for name in _LOOKUPS:
            setattr(self, name, kept(getattr(self, name), where=self._lookup(name)))
        return dropped

    def rows_listing(self) -> dict[str, Any]:
        query, offset = self.rows(), (self.page - 1) * _PAGE_ROWS
        rows = pd.concat(query.pieces(_PAGE_ROWS, offset), ignore_index=True)
        is_last = 0 < len(rows) < _PAGE_ROWS or not (offset or len(rows))
        return self._listing(rows, offset + len(rows) if is_last else query.count(), _PAGE_ROWS)

    def missing_lookups(self) -> list[str]:
        """Those that are in none of the run's tables, as `selection 1 2 3`."""
        tables = self.analysis.run.tables.values()
        return [
            f"{noun} {getattr(self, name)}"
            for name, noun in _LOOKUPS.items()
            if (where := self._lookup(name))
            and not any(
                RowQuery(self.analysis, table.name, where=where).count()
                for table in tables
                if name in table.schema.names
            )
        ]

    def statistic_pieces(self) -> Iterator[pd.DataFrame]:
        if (name := self.statistic) not in (stats := Stats(self.analysis)):
            raise InputError(f"{quoted(name)} is not one of the statistics {', '.join(stats)}")
        if self.by and name in self.analysis.splittable:
            self.analysis.split_by([self.by])
        return sorted_frames(stats.pieces(name), [self.sort], None)

    def statistic_listing(self) -> dict[str, Any]:
        start, total, shown = (self.page - 1) * _STATISTIC_ROWS, 0, []
        for piece in self.statistic_pieces():
            part = piece[max(start - total, 0) : max(start + _STATISTIC_ROWS - total, 0)]
            shown.append(part.copy())  # A view would keep the whole piece.
            total += len(piece)
        return self._listing(pd.concat(shown, ignore_index=True), total, _STATISTIC_ROWS)

    def _lookup(self, name: str) -> list[str]:
        return [f"{name}={text}"] if (text := getattr(self, name).strip()) else []

    def _query(self, where: list[str] | None = None, **others: Any) -> RowQuery:
        conditions = list(filter(str.strip, where or ()))
        return RowQuery(self.analysis, self.table_name, where=conditions, **others)

    def _listing(self, rows: pd.DataFrame, total: int, page_rows: int) -> dict[str, Any]:
        return {
            "columns": list(zip(rows.columns, display.numeric(rows), strict=True)),
            "rows": display.cell_texts(rows, self.analysis.formats),
            "offset": (self.page - 1) * page_rows,
            "total": total,
            "pages": max(1, -(-total // page_rows)),
        }
