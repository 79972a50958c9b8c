"""What the analysis of each kind of run offers: statistics, findings and figures."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ClassVar, NamedTuple, TypeVar

import pandas as pd

from pipeline.analysis.figures import Figure
from pipeline.runs.run import Run

Pieces = Iterable[pd.DataFrame]
"""A table in order, as at least one piece. Some tables are as long as a run, so all can stream."""

_Method = TypeVar("_Method", bound=Callable[[Any], Pieces])


class Statistic(NamedTuple):
    meaning: str
    pieces: Callable[[], Pieces]


def statistic(meaning: str) -> Callable[[_Method], _Method]:
    """Offer a method's table under the method's name."""

    def mark(method: _Method) -> _Method:
        method.meaning = meaning  # type: ignore[attr-defined]
        return method

    return mark


class Analysis(ABC):
    """It goes by the run alone: the input files, and the search's class, may be long gone."""

    needs: ClassVar[dict[str, str]] = {}
    """By table, the columns that it reads. A user's search may have a built-in one's name."""
    options: ClassVar[tuple[str, ...]] = ()
    """The options that it reads."""
    shown: ClassVar[tuple[str, ...]] = ()
    """The statistics that are brief enough to print with the findings."""

    def __init__(self, run: Run) -> None:
        self.run = run
        self._tables: dict[str, pd.DataFrame] = {}

    @classmethod
    def suits(cls, run: Run) -> bool:
        return set(cls.options) <= set(run.options) and all(
            table in run.tables and set(columns.split()) <= set(run.tables[table].schema.names)
            for table, columns in cls.needs.items()
        )

    @functools.cached_property
    def statistics(self) -> dict[str, Statistic]:
        return {
            name: Statistic(method.meaning, getattr(self, name))
            for cls in reversed(type(self).__mro__)
            for name, method in vars(cls).items()
            if hasattr(method, "meaning")
        }

    def table(self, name: str) -> pd.DataFrame:
        """A whole statistic, worked out once."""
        if name not in self._tables:
            self._tables[name] = pd.concat(self.statistics[name].pieces(), ignore_index=True)
        return self._tables[name]

    def options_in_force(self) -> dict[str, Any]:
        """The run's options, but for those that are off, empty or beside the point."""
        return {
            name: value
            for name, value in self.run.options.items()
            if value is not False and value not in (None, "", [])
        }

    @abstractmethod
    def findings(self) -> dict[str, Any]:
        """The answer in brief, as plain JSON."""

    @abstractmethod
    def describe(self, found: dict[str, Any]) -> Iterator[str]:
        """The findings as sentences, the most important first."""

    @abstractmethod
    def figures(self) -> Iterator[Figure]: ...


def first_rows(pieces: Pieces, count: int) -> pd.DataFrame:
    """The start of a table, with no more of it read than that takes."""
    taken: list[pd.DataFrame] = []
    for piece in pieces:
        taken.append(piece.head(count))
        if not (count := count - len(taken[-1])):
            break
    return pd.concat(taken, ignore_index=True)


def as_records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows as plain JSON, with None for a null."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")  # type: ignore[return-value]
