"""Files of tile puzzles: TOML with the lists `across` and `down`, or a table with those columns."""

import dataclasses
from collections.abc import Iterator, Sequence

from pipeline.errors import InputError, errors_in
from pipeline.inputs import records, sources, toml
from pipeline.inputs.files import File
from pipeline.inputs.records.delimited import Csv, find_header
from pipeline.inputs.splitting import Index
from pipeline.inputs.text import read_text
from pipeline.locations import Location
from pipeline.options import quoted
from pipeline.output_names import MANIFEST
from pipeline.puzzles.file_search import cell_text
from pipeline.puzzles.tiles.rules import Puzzle, read_puzzle

KEYS = ("across", "down")
MAX_PUZZLES = 200_000
"""Each is in the plan, and has its own counts in the findings."""

_MAX_TOML_BYTES = 2**16


def read_sources(value: object) -> tuple[str, ...]:
    return tuple(sources.read_sources(value))


def find_files(given: Sequence[str]) -> list[File]:
    by_source = {source: _files_of(source) for source in given}
    return sources.gathered(by_source, "tile file (*.toml or *.parquet)")


def _files_of(source: str) -> list[File]:
    """A folder stands for its TOML files, or else is a table, or else a run that holds one."""
    files = _matching(source, "*.toml") or _matching(source, "*.parquet")
    if not files and _matching(source, MANIFEST):
        return _matching(Location(source) / "puzzles", "*.parquet")
    return files


def _matching(source: str, pattern: str) -> list[File]:
    wanted = sources.FileFilter(pattern=pattern, recursive=False, skips_output=False)
    return sources.files_of(source, wanted)


def open_table(file: File, rows: str | None) -> records.Table | None:
    """None for a file that is to be read as TOML."""
    name = file.name.lower()
    if name.endswith(".toml"):
        return None
    wanted = [[key] for key in KEYS]
    table = records.open_table(file, rows, lambda head: find_header(head, wanted), _has_tiles)
    if table is None or _has_tiles(table):
        return table
    if isinstance(table.format, Csv) and not name.endswith((".csv", ".tsv", ".xlsx", ".ods")):
        return None
    raise table.no_column("across or down", "a table of puzzles needs both")


def _has_tiles(table: records.Table) -> bool:
    return all(map(table.find, KEYS))


def read_table(index: Index, name: str) -> Iterator[Puzzle]:
    """The index reads `KEYS`, and then the columns that are kept."""
    for batch in index.whole.read():
        rows = zip(*map(records.as_list, batch.columns), strict=True)
        for place, (across, down, *kept) in enumerate(rows):
            row = batch.first_row + place
            with errors_in(f"{index.file.name}:{row}"):
                if place in batch.problems:
                    raise InputError(batch.problems[place])
                puzzle = read_puzzle(across, down, f"{name}:{row}")
            plain = (each if isinstance(each, int | float) else cell_text(each) for each in kept)
            yield dataclasses.replace(puzzle, kept=tuple(plain))


def read_toml(file: File, name: str) -> Puzzle:
    text = read_text(file, _MAX_TOML_BYTES)
    with errors_in(file.name):
        content = toml.parse(text, example='across = ["07", "70"]')
        if unknown := [key for key in content if key not in KEYS]:
            raise InputError(f"{quoted(unknown[0])} is not a key: the keys are across and down")
        return read_puzzle(content.get("across"), content.get("down"), name)
