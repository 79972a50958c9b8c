"""The statistics of several runs of one search, as one table with a `run` column."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from pipeline.analysis.base import Analysis
from pipeline.analysis.display import option_texts
from pipeline.errors import InputError
from pipeline.locations import Location


def check_comparable(analyses: Mapping[str, Analysis]) -> None:
    (name, first), *others = analyses.items()
    for other_name, other in others:
        if other.run.search != first.run.search:
            raise InputError(
                f"{name} is a run of {first.run.search}, and {other_name} of {other.run.search}: "
                "only runs of one search can be set side by side"
            )
        if type(other) is not type(first) or list(other.statistics) != list(first.statistics):
            raise InputError(
                f"{name} and {other_name} have different tables, so they don't compare"
            )


def stacked(analyses: Mapping[str, Analysis], statistic: str) -> Iterator[pd.DataFrame]:
    """One statistic of each run, after another's."""
    for name, analysis in analyses.items():
        for piece in analysis.statistics[statistic].pieces():
            yield _with_first_column(piece, "run", Location(name).label)


def overview(analyses: Mapping[str, Analysis]) -> pd.DataFrame:
    """A row for each run: the options in which the runs differ, and its main figures."""
    rows = [each.overview() if each.findings else {} for each in analyses.values()]
    # pandas' own arrays keep counts whole beside the gaps of a run that has no rows.
    columns = {name: pd.array([row.get(name) for row in rows]) for each in rows for name in each}
    frame = pd.DataFrame(columns, index=range(len(rows)))
    if not all(finished := [each.run.finished for each in analyses.values()]):
        frame = _with_first_column(frame, "finished", finished)
    options = [each.effective_options() for each in analyses.values()]
    frame = _with_first_column(frame, "options", [_differences(each, options) for each in options])
    return _with_first_column(frame, "run", [Location(name).label for name in analyses])


def _differences(ours: dict[str, Any], every: list[dict[str, Any]]) -> str:
    different = {
        name: ours[name] for name in ours if any(ours[name] != each.get(name) for each in every)
    }
    return "; ".join(f"{name} {text}" for name, text in option_texts(different).items())


def _with_first_column(frame: pd.DataFrame, name: str, values: Any) -> pd.DataFrame:
    while name in frame.columns:  # A user's own search may have taken the name.
        name += "_"
    return frame.assign(**{name: values})[[name, *frame.columns]]
