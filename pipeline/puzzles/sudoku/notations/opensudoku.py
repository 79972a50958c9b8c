"""OpenSudoku's XML: each `<game>` tag holds a puzzle in its `data`."""

import dataclasses
import html.parser
import re
from collections.abc import Iterator

from pipeline.inputs.files import File
from pipeline.inputs.splitting import SplitPoint
from pipeline.inputs.text import read_chunks
from pipeline.puzzles.sudoku.notations.cells import Entry, broken, read_text
from pipeline.puzzles.sudoku.notations.pages import Page, paged

TAG = re.compile(r"<opensudoku\b|<game\b[^<>]*\bdata\s*=")

_BAD_SECTION = re.compile(r"<!\[(?!CDATA\[)")
"""The one slip at which the HTML parser raises."""


@dataclasses.dataclass(frozen=True)
class OpenSudoku:
    side = 9
    is_quick = False

    def split_points(self, file: File, step: int) -> list[SplitPoint]:
        count = sum(chunk.data.lower().count(b"<game") for chunk in read_chunks(file))
        return [SplitPoint(0), SplitPoint(count)]

    def read(self, file: File, start: SplitPoint, stop: SplitPoint) -> Iterator[Page]:
        return paged(_entries(file), self.side)


class _Games(html.parser.HTMLParser):
    """An XML parser would stop at the first slip, and lose every game after it."""

    def __init__(self) -> None:
        super().__init__()
        self.found: list[Entry] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "game":
            self.found.append(
                Entry(self.getpos()[0], read_text(_clues(dict(attrs).get("data") or "")))
            )


def _clues(data: str) -> str:
    """A played game has fields for each cell: its value, its notes, and 1 if it may be edited."""
    if "|" not in data:
        return data
    fields = re.sub(r"\A\s*version: *[0-9]+", "", data).strip().removesuffix("|").split("|")
    each, extra = divmod(len(fields), 81)
    if each < 3 or extra:
        return data
    cells = zip(fields[::each], fields[each - 1 :: each], strict=True)
    return " ".join(value if editable == "0" else "0" for value, editable in cells)


def _entries(file: File) -> Iterator[Entry]:
    games = _Games()
    for chunk in read_chunks(file):
        games.feed(_BAD_SECTION.sub("", chunk.data.decode()))
        yield from games.found
        games.found.clear()
    if "<game" in games.rawdata:
        yield Entry(games.getpos()[0], broken(games.rawdata, "its tag is never closed"))
