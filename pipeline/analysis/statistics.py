"""`pipeline.stats`: a run's findings, and tables of statistics that are worked out on demand."""

import copy
import functools
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from pipeline.analysis.base import Analysis
from pipeline.options import quoted
from pipeline.wording import counted


class Stats(Mapping[str, pd.DataFrame]):
    """A run's statistics by name, each a DataFrame. Which there are depends on the search."""

    def __init__(self, analysis: Analysis) -> None:
        self._analysis = analysis

    @property
    def meanings(self) -> dict[str, str]:
        """What each table holds."""
        return {name: each.meaning for name, each in self._analysis.statistics.items()}

    @property
    def findings(self) -> dict[str, Any]:
        """The answer in brief, as plain JSON. It is empty while no shard is done."""
        return copy.deepcopy(self._findings)

    def lines(self) -> list[str]:
        """The findings in words."""
        run = self._analysis.run
        done = f"{run.shards_done:,} of {counted(run.shards, 'shard')}"
        caveat = [] if run.finished else [f"The run is unfinished: this covers {done}."]
        return [*caveat, *(self._analysis.describe(self._findings) if self._findings else ())]

    def pieces(self, name: str) -> Iterator[pd.DataFrame]:
        """A table as one or more DataFrames, in order: for one that is too long for memory."""
        self._check(name)
        return iter(self._analysis.statistics[name].pieces())

    def __getitem__(self, name: str) -> pd.DataFrame:
        self._check(name)
        return self._analysis.table(name).copy()

    def __contains__(self, name: object) -> bool:
        return name in self._analysis.statistics

    def __iter__(self) -> Iterator[str]:
        return iter(self._analysis.statistics)

    def __len__(self) -> int:
        return len(self._analysis.statistics)

    def __repr__(self) -> str:
        return f"<Stats of {self._analysis.run.out}: {', '.join(self)}>"

    @functools.cached_property
    def _findings(self) -> dict[str, Any]:
        return self._analysis.findings() if self._analysis.run.shards_done else {}

    def _check(self, name: str) -> None:
        if name not in self:
            search = self._analysis.run.search
            raise KeyError(f"{search} has no statistic {quoted(name)}: it has {', '.join(self)}")


def brief_tables(found: Stats) -> dict[str, pd.DataFrame]:
    """The tables that are worth printing with the findings."""
    return {name: found[name] for name in found._analysis.shown}
