"""Files of tile puzzles: TOML with the lists `across` and `down`, or a table with those columns."""

import os
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence

from pipeline.errors import InputError, NoInputError
from pipeline.inputs import records, sources
from pipeline.inputs.files import File, read_text
from pipeline.inputs.locations import display_name
from pipeline.inputs.records.headers import CSV
from pipeline.options import quoted
from pipeline.puzzles.tiles.rules import Puzzle, read_tiles
from pipeline.wording import listed

_MAX_TOML_BYTES = 2**16
_KEYS = ("across", "down")
MAX_PUZZLES = 200_000
"""Each is in the plan, and has its own counts in the findings."""


def read_sources(value: object) -> tuple[str, ...]:
    return tuple(sources.read_sources(value))


def find_files(given: Sequence[str]) -> list[File]:
    files = {file.location: file for source in given for file in _files_of(source)}
    if given and not files:
        raise NoInputError(f"there is no tile file in {' or '.join(map(display_name, given))}")
    return list(files.values())


def _files_of(source: str) -> list[File]:
    """A folder stands for its TOML files, or else is a table, or else a run that holds one."""
    files = _matching(source, "*.toml") or _matching(source, "*.parquet")
    if not files and _matching(source, "_run.json"):
        return _matching(f"{source.rstrip('/')}/puzzles", "*.parquet")
    return files


def _matching(source: str, pattern: str) -> list[File]:
    selection = sources.Selection(pattern=pattern, recursive=False, skip_folders_with=None)
    try:
        return sources.find_files([source], selection)
    except NoInputError:
        return []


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
        raise NoInputError(f"there is no puzzle in {listed(file.name for file in files)}")
    return puzzles


def _base_name(file: File) -> str:
    return file.name.replace(os.sep, "/").rpartition("/")[2]


def _as_table(file: File) -> records.Index | None:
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


def _read_table(table: records.Index, name: str) -> Iterator[Puzzle]:
    [pieces] = records.cut([table], 1)
    for batch in (batch for piece in pieces for batch in records.read(piece)):
        for offset, cells in enumerate(zip(*map(records.as_list, batch.columns), strict=True)):
            row = batch.first_row + offset
            try:
                if offset in batch.problems:
                    raise InputError(batch.problems[offset])
                yield _puzzle(cells[0], cells[1], f"{name}:{row}")
            except InputError as error:
                raise InputError(f"{table.file.name}:{row}: {error}") from None


def _puzzle(across: object, down: object, name: str) -> Puzzle:
    halves = (tuple(read_tiles("" if half is None else half).split()) for half in (across, down))
    return Puzzle(next(halves), next(halves), name)


def _read_toml(file: File, name: str) -> Puzzle:
    text = read_text(file, _MAX_TOML_BYTES)
    try:
        content = tomllib.loads(text)
        if unknown := [key for key in content if key not in _KEYS]:
            raise InputError(f"{quoted(unknown[0])} is not a key: the keys are across and down")
        return _puzzle(content.get("across"), content.get("down"), name)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f'{file.name} is not TOML: {error}. Write lines such as across = ["07", "70"]'
        ) from None
    except ValueError as error:
        raise InputError(f"{file.name}: {error}") from None
