"""Files of tile puzzles: TOML with the lists `across` and `down`, or a table with those columns."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pipeline.errors import InputError, errors_in
from pipeline.inputs import records, sources, toml
from pipeline.inputs.files import File, read_text
from pipeline.inputs.records.headers import CSV
from pipeline.locations import Location
from pipeline.options import quoted
from pipeline.output_names import MANIFEST
from pipeline.puzzles.tiles.rules import Puzzle, read_puzzle
from pipeline.wording import listed

_MAX_TOML_BYTES = 2**16
_KEYS = ("across", "down")
MAX_PUZZLES = 200_000
"""Each is in the plan, and has its own counts in the findings."""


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


def read_puzzles(files: Sequence[File]) -> list[Puzzle]:
    """Each is named for its file, or for the whole path if another file has that name."""
    names, puzzles = Counter(map(_base_name, files)), list[Puzzle]()
    for file in files:
        name = _base_name(file) if names[_base_name(file)] == 1 else file.name
        table = _as_table(file)
        if len(puzzles) + (table.rows if table else 1) > MAX_PUZZLES:
            raise InputError(f"{file.name}: a run can solve at most {MAX_PUZZLES:,} puzzles")
        puzzles += _read_table(table, name) if table else [_read_toml(file, name)]
    if not puzzles:
        raise InputError(f"there is no puzzle in {listed(file.name for file in files)}")
    return puzzles


def _base_name(file: File) -> str:
    return file.name.rpartition("/")[2]


def _as_table(file: File) -> records.RowIndex | None:
    """None for a file that is to be read as TOML."""
    name = file.name.lower()
    header = (
        None if name.endswith(".toml") else records.find_header(file, [(key,) for key in _KEYS])
    )
    if header and all(header.found):
        return records.index(header)
    if header and (header.layout.format != CSV or name.endswith((".csv", ".tsv"))):
        raise InputError(
            f"{file.name}: a table of puzzles needs the columns across and down, "
            f"and its columns are {listed(header.names)}"
        )
    return None


def _read_table(table: records.RowIndex, name: str) -> Iterator[Puzzle]:
    [pieces] = records.cut([table], 1)
    for batch in (batch for piece in pieces for batch in records.read(piece)):
        for offset, cells in enumerate(zip(*map(records.as_list, batch.columns), strict=True)):
            row = batch.first_row + offset
            with errors_in(f"{table.file.name}:{row}"):
                if offset in batch.problems:
                    raise InputError(batch.problems[offset])
                yield read_puzzle(cells[0], cells[1], f"{name}:{row}")


def _read_toml(file: File, name: str) -> Puzzle:
    text = read_text(file, _MAX_TOML_BYTES)
    with errors_in(file.name):
        content = toml.parse(text, example='across = ["07", "70"]')
        if unknown := [key for key in content if key not in _KEYS]:
            raise InputError(f"{quoted(unknown[0])} is not a key: the keys are across and down")
        return read_puzzle(content.get("across"), content.get("down"), name)
