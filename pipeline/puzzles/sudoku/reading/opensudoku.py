"""OpenSudoku's XML: each `<game>` tag holds a puzzle in its `data`."""

import html.parser
import itertools
import re
from collections.abc import Iterator, Sequence

from pipeline.puzzles.sudoku.reading.layout import Entry, Layout, Lines
from pipeline.puzzles.sudoku.reading.notation import broken, read_text

_LINES_AT_ONCE = 16
_BAD_SECTION = re.compile(r"<!\[(?!CDATA\[)")
"""The one slip at which the HTML parser raises."""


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


def recognize(head: Sequence[str], side: int | None) -> Layout | None:
    has_tag = re.search(r"<opensudoku\b|<game\b[^<>]*\bdata\s*=", "\n".join(head))
    return Layout("opensudoku") if has_tag else None


def entries(lines: Lines, layout: Layout) -> Iterator[Entry]:
    games = _Games()
    texts = (text + "\n" for _, text in lines)
    while some := "".join(itertools.islice(texts, _LINES_AT_ONCE)):
        games.feed(_BAD_SECTION.sub("", some))
        yield from games.found
        games.found.clear()
    if "<game" in games.rawdata:
        yield Entry(games.getpos()[0], broken(games.rawdata, "its tag is never closed"))
