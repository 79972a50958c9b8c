"""`sudoku rate`: how many puzzles have each level and need each technique, and the hardest."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar

from pipeline.analysis.base import Analysis, Drawing, Frames, row_counts, statistic
from pipeline.analysis.display import as_records
from pipeline.analysis.figures import Bars, Boards, Figure, Listing
from pipeline.puzzles.sudoku.kernels.scale import LEVELS
from pipeline.puzzles.sudoku.notations.cells import Puzzle, read_text
from pipeline.puzzles.sudoku.searches.columns import where_text
from pipeline.puzzles.sudoku.statistics.solve import draw_grids, sudoku_board

_KEPT, _DRAWN, _LISTED = 20, 3, 10
_LEVEL_ORDER = f"list_position({list(LEVELS)}, level) NULLS LAST"


def technique_counts(table: str) -> str:
    """The query for a table with ratings. An expert's NaN sorts above every number."""
    return f"""
        SELECT rating, technique, level, count(*) AS puzzles FROM {table}
        WHERE level IS NOT NULL GROUP BY ALL ORDER BY rating"""


def technique_bars(analysis: Analysis) -> Bars:
    counts = analysis.table("by_technique")
    labels = [rating_caption(row) for row in as_records(counts)]
    caption = "The hardest that each puzzle needs, with its rating."
    return Bars("Techniques", caption, counts.assign(technique=labels)[["technique", "puzzles"]])


def rating_caption(row: dict[str, Any]) -> str:
    return f"{row['technique']}, {row['rating']}" if row["technique"] else str(row["level"])


def _draw_puzzle(text: str | None) -> Iterable[str]:
    """The text of a puzzle that can't be read is no grid."""
    puzzle = read_text(text or "")
    return draw_grids(puzzle.text) if isinstance(puzzle, Puzzle) else [text or ""]


class RatingsAnalysis(Analysis):
    needs: ClassVar = {"ratings": "source line puzzle status clues rating technique level problem"}
    example_keys = ("puzzle", "first_unrated")
    shown = ("by_technique",)
    formats: ClassVar = {**Analysis.formats, "line": str, "rating": str}
    drawings: ClassVar = {"ratings": Drawing("puzzle", _draw_puzzle)}

    @statistic("the puzzles of each level, from easy to expert, and then those with none")
    def by_level(self) -> Frames:
        return self.sql(f"""
            SELECT level, count(*) AS puzzles, count(*) / sum(count(*)) OVER () AS share,
                avg(clues) AS mean_clues
            FROM ratings GROUP BY level ORDER BY {_LEVEL_ORDER}""")

    @statistic("the rated puzzles that need each technique, and none harder")
    def by_technique(self) -> Frames:
        return self.sql(technique_counts("ratings"))

    by_source = row_counts(
        "the puzzles of each source and level", "ratings", "source level", "puzzles"
    )

    @statistic(f"the {_KEPT} hardest puzzles: experts, and then by rating")
    def hardest(self) -> Frames:
        return self.sql(f"""
            SELECT source, line, clues, rating, technique, level, puzzle FROM ratings
            WHERE level IS NOT NULL ORDER BY rating DESC, row_number() OVER () LIMIT {_KEPT}""")

    def figures(self) -> Iterator[Figure]:
        yield Bars("Levels", "By the hardest technique needed.", self.table("by_level"))
        yield technique_bars(self)
        boards = [
            sudoku_board(f"{where_text(row)}: {rating_caption(row)}", row["puzzle"], None)
            for row in as_records(self.table("hardest").head(_DRAWN))
        ]
        yield Boards("The hardest puzzles", "By rating. Experts are in input order.", boards)
        unrated = self.head("ratings", _LISTED, "source line problem", level=None)
        yield Listing("Unrated puzzles", "The first of them.", unrated)
