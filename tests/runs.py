"""Small finished runs for tests of the analysis, and a search that writes whatever it is given."""

import dataclasses

import pipeline
from pipeline.puzzles import search_class
from tests.commands import ROOT
from tests.examples import SMALL

SUDOKUS = [
    *(str(ROOT / "data/sudoku" / name) for name in ("4x4.txt", "puzzles.txt", "typo.txt")),
    "11" + "." * 79,
    ".....1..1.43.31.",
]
DECK = {"deck": "1-4x2,25,50", "count": 4}
_CHOSEN = {
    "reach": ("numbers reach", {**DECK, "targets": "1-130,1000"}),
    "reach of one selection": ("numbers reach", {"tiles": "3 6 25 50"}),
    "reach of one game": ("numbers reach", {"tiles": "1 1", "targets": 10**18}),
    "reach with no expression": (
        "numbers reach",
        {**DECK, "targets": "1-30", "operators": "- /", "use_all": True},
    ),
    "solutions": ("numbers solutions", {**DECK, "targets": "20-40,48,100", "near": 4}),
    "no solutions": ("numbers solutions", {"tiles": ["1 1", "1 2"]}),
    "brute": ("numbers brute", {**DECK, "targets": "20-40,48,100", "near": 4}),
    "no brute": ("numbers brute", {"tiles": "1 1"}),
    "grade": ("numbers grade", {"sources": str(ROOT / "data/games/answers.jsonl")}),
    "sudoku grade": ("sudoku grade", {"sources": str(ROOT / "data/games/sudoku-answers.jsonl")}),
    "label": ("numbers label", {"sources": str(ROOT / "data/games/tasks.csv")}),
    "made sudoku": ("make sudoku", {"count": 30}),
    "rated sudoku": ("make sudoku", {"count": 30, "clues": 26}),
    "ratings": ("sudoku rate", {"sources": SUDOKUS}),
    "no ratings": ("sudoku rate", {"sources": ["11" + "." * 79]}),
    "sudoku": ("sudoku solve", {"sources": SUDOKUS}),
    "invalid sudoku": ("sudoku solve", {"sources": ["11" + "." * 79], "near": 0}),
    "canonical": ("sudoku canonical", {"sources": [*SUDOKUS, str(ROOT / "data/sudoku/formats")]}),
    "no canonical": ("sudoku canonical", {"sources": ["11" + "." * 79]}),
    "grids": ("sudoku grids", {"puzzle": "1" + "." * 15}),
    "grid count": ("sudoku grids", {"side": 4, "count_only": True}),
    "band classes": ("sudoku grids", {"side": 9, "count_only": True}),
    "cubes": ("cubes", {"near": 2}),
    "no cubes": ("cubes", {"show": "calendar", "no_flip": True, "near": 0}),
    "magic": ("magic", {"numbers": "3-11", "near": 2}),
    "no magic": ("magic", {"given": "r2c2=1", "near": 0}),
    "magic count": ("magic", {"near": 2, "count_only": True}),
    "tiles": ("tiles", {"files": [str(ROOT / "data/tiles")]}),
    "no tiles": ("tiles", {"across": "12 34", "near": 0}),
    "hanoi": ("hanoi", {"disks": 9, "rods": 4}),
    "one move": ("hanoi", {"disks": 63, "moves": 2**62}),
}
# Any other search has its request from tests/examples.py, under its own name.
SEARCHES = _CHOSEN | {
    kind: (kind, options) for kind, options in SMALL if kind not in dict(_CHOSEN.values())
}


def search_for(name):
    kind, options = SEARCHES[name]
    return search_class(kind)(**options)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Given(pipeline.Search):
    """A table of these rows: a text, a number and a flag each."""

    name = "given"

    rows: list
    table: str = "things"

    def tables(self):
        columns = (
            pipeline.Column("text", "string", "any text", "dictionary"),
            pipeline.Column("number", "int64", "any number"),
            pipeline.Column("flag", "bool", "any flag"),
        )
        return [pipeline.Table(self.table, "What was given.", columns)]

    def shards(self, about):
        return pipeline.split(len(self.rows), about)

    def scan(self, shard):
        for place in shard:
            text, number, flag = self.rows[place]
            yield self.tables()[0].batch(text=[text], number=[number], flag=[flag])


@dataclasses.dataclass(frozen=True, kw_only=True)
class Floats(pipeline.Search):
    """A table of these floats, which are given as text, under a name that would break a query."""

    name = "floats"
    COLUMN = 'x" FROM given; --'

    values: list
    table: str = "floats"

    def tables(self):
        return [
            pipeline.Table(self.table, "Floats.", [pipeline.Column(self.COLUMN, "float64", "")])
        ]

    def shards(self, about):
        return pipeline.split(len(self.values), about)

    def scan(self, shard):
        yield self.tables()[0].batch(**{self.COLUMN: [float(self.values[at]) for at in shard]})
