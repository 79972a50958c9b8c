"""What a source may be, its one canonical form, and the files that it stands for.

A canonical source is a puzzle on one line, an absolute path, a URL, or `stdin:` and the digest of
what was piped in. None of them depends on the working directory.
"""

import contextlib
import functools
import glob
import hashlib
import os
import posixpath
import re
import sys
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pipeline.errors import InputError, NoInputError
from pipeline.inputs.locations import file_system
from pipeline.options import location, quoted
from pipeline.puzzles.sudoku.reading.notation import (
    Broken,
    Puzzle,
    cells_of,
    number_share,
    read_text,
)
from pipeline.puzzles.sudoku.reading.streams import File

TYPED, STDIN = "typed", "stdin"

_PIPED = re.compile(rf"{STDIN}:([0-9a-f]{{32}})")
_MARK_OF_A_RUN = "_run.json"
_CARRIED_BYTES = 2**18
_SPOOL_SECONDS = 7 * 86400


def read_sources(value: object) -> list[str]:
    """The reader of the `sources` option."""
    several = isinstance(value, Iterable) and not isinstance(value, str)
    items = list(value) if several else [value]  # type: ignore[call-overload]
    if _is_one_puzzle_in_parts(items):
        items = [" ".join(map(str, items))]
    if items.count("-") > 1:
        raise InputError("- is given twice: stdin can be read only once")
    return [_canonical(location(item)) for item in items]


def read_puzzle(value: object) -> Puzzle:
    """A puzzle that was typed out, or given as a list of cells or of rows."""
    text = str(value.tolist() if hasattr(value, "tolist") else value)
    puzzle = read_text(text)
    if isinstance(puzzle, Broken):
        raise InputError(f"{quoted(text)} is not a puzzle: {puzzle.problem}")
    return puzzle


def rebased(value: str, folder: str) -> str:
    """A config's source, with a relative path joined to the config's folder."""
    path = Path(folder) / Path(value).expanduser()
    is_typed = _looks_typed(value) and not _is_there(path)
    return value if is_typed or value == "-" or "://" in value else str(path)


def find_files(sources: list[str]) -> Iterator[tuple[File, bool]]:
    """Each file once, and whether it was asked for by name and not found by a folder or glob."""
    seen = set()
    typed = [source for source in sources if _is_typed(source)]
    for source in sources:
        if _is_typed(source):
            found = [(_typed_file(typed), True)]
        elif piped := _PIPED.fullmatch(source):
            found = [(_piped_file(_spool() / piped[1]), True)]
        else:
            found = _listed(source)
        for file, named in found:
            if file.name not in seen:
                seen.add(file.name)
                yield file, named


def _is_one_puzzle_in_parts(items: list[Any]) -> bool:
    """As when `0, 0, 2, 3, …` is typed with no quotes round it."""
    if len(items) < 2 or any(isinstance(item, os.PathLike) for item in items):
        return False
    parts = [str(item) for item in items]
    if any(isinstance(read_text(part), Puzzle) for part in parts):
        return False
    return _looks_typed(" ".join(parts)) and not all(_is_there(Path(part)) for part in parts)


def _canonical(source: str) -> str:
    if source == "-":
        return f"{STDIN}:{_spool_stdin()}"
    if source.startswith("file://"):
        source = source.removeprefix("file://")
    elif "://" in source or _PIPED.fullmatch(source):
        return source
    if _looks_typed(source) and not _is_there(Path(source)):
        alphabet, grid = read_puzzle(source)
        return alphabet.text(grid)
    path = os.path.abspath(Path(source).expanduser())  # noqa: PTH100 - links keep their names
    if Path(path).exists() and not (Path(path).is_file() or Path(path).is_dir()):
        raise InputError(f"{source} is a pipe or a device: send it to stdin, and give - instead")
    return path


def _looks_typed(source: str) -> bool:
    if source.startswith(("/", "~")):
        return False
    if isinstance(read_text(source), Puzzle):
        return True
    cells = cells_of(source)
    is_file_name = re.search(r"\.[a-wyzA-WYZ][a-zA-Z]+$|/\*|\*$", source)
    return len(cells) >= 12 and (number_share(cells) > 0.8 or len(cells) > 200) and not is_file_name


def _is_there(path: Path) -> bool:
    return os.path.exists(path)  # noqa: PTH110 - `Path.exists` fails on a name that is too long


def _is_typed(source: str) -> bool:
    return not (Path(source).is_absolute() or "://" in source or _PIPED.fullmatch(source))


def _typed_file(puzzles: list[str]) -> File:
    content = "\n".join(puzzles).encode()
    return File(TYPED, "", len(content), content)


def _spool() -> Path:
    import platformdirs

    return platformdirs.user_cache_path("puzzle-sweep") / "stdin"


def _spool_stdin() -> str:
    """Copy stdin to a file that is named for its digest. Returns the digest."""
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError("- stands for stdin, and nothing is piped in")
    folder, digest = _spool(), hashlib.sha256()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _forget_old_input(folder)
        with tempfile.NamedTemporaryFile(dir=folder, delete=False) as copy:
            while data := sys.stdin.buffer.read(2**20):
                digest.update(data)
                copy.write(data)
        name = digest.hexdigest()[:32]
        Path(copy.name).replace(folder / name)
    except OSError as error:
        raise InputError(f"stdin can't be copied to {folder}: {error.strerror}") from None
    return name


def _forget_old_input(folder: Path) -> None:
    for path in folder.iterdir():
        with contextlib.suppress(OSError):
            if time.time() - path.stat().st_mtime > _SPOOL_SECONDS:
                path.unlink()


def _piped_file(path: Path) -> File:
    if not path.exists():
        raise InputError("the copy of stdin is gone: pipe the puzzles in again")
    size = path.stat().st_size
    return File(STDIN, str(path), size, path.read_bytes() if size <= _CARRIED_BYTES else None)


def _listed(source: str) -> list[tuple[File, bool]]:
    system, path = file_system(source)
    try:
        if is_there := system.exists(path):
            paths = _within(system, path)
        elif glob.has_magic(path):
            matches = sorted(each for each in system.glob(path) if "/." in path or "/." not in each)
            paths = [(name, False) for match in matches for name, _ in _within(system, match)]
        else:
            raise InputError(f"{source} can't be read: there is no such file")
        paths = _without_runs(system, paths, path)
        sizes = [system.size(name) for name, _ in paths]
    except OSError as error:
        raise InputError(f"{source} can't be read: {error.strerror or error}") from None
    if not paths:
        raise NoInputError(f"no file is in {source}" if is_there else f"no file matches {source}")
    full = system.unstrip_protocol if "://" in source else str
    return [
        (File(full(name), full(name), size), named)
        for (name, named), size in zip(paths, sizes, strict=True)
    ]


def _without_runs(
    system: Any, paths: list[tuple[str, bool]], source: str
) -> list[tuple[str, bool]]:
    """A run's tables hold puzzles too. They are input only if the source itself lies in the run."""

    @functools.cache
    def is_in_a_run(folder: str) -> bool:
        if f"{source}/".startswith(f"{folder.rstrip('/')}/") or not folder:
            return False
        return system.isfile(f"{folder}/{_MARK_OF_A_RUN}") or is_in_a_run(posixpath.dirname(folder))

    return [(name, named) for name, named in paths if not is_in_a_run(posixpath.dirname(name))]


def _within(system: Any, path: str) -> list[tuple[str, bool]]:
    """A file, or the files under a folder but for hidden ones and the likes of `_SUCCESS`."""
    if not system.isdir(path):
        return [(path, True)]
    names = sorted(system.find(path))
    shown = (name for name in names if not re.search(r"/[._]", name[len(path.rstrip("/")) :]))
    return [(name, False) for name in shown if system.isfile(name)]
