"""Small requests of every search, as its name and its options. None reads a file."""

from tests.sudoku_samples import RATED

_NO_SOLUTION = "12....3........."
_SUDOKUS = ["..23........34..", ".....1..1.43.31.", "11" + "." * 14, _NO_SOLUTION]

SMALL = [
    ("numbers reach", {"deck": "1-4x2,25", "count": 4, "targets": "20-29"}),
    ("numbers solutions", {"deck": "1-4,25", "count": 3, "targets": "20-29", "near": 2}),
    ("numbers brute", {"tiles": ["2 3 4 25", "5 5 1"], "targets": 24, "near": 1}),
    ("numbers brute", {"deck": "1-4x2,25", "count": 4, "targets": "20-29", "count_only": True}),
    ("numbers decks", {"pool": "11-20", "choose": 2, "small": "1-3x2", "count": 4}),
    ("numbers label", {"deck": "1-4x2,25", "count": 4, "targets": "20-29", "sample": 150}),
    ("sudoku solve", {"sources": _SUDOKUS, "all": True}),
    ("sudoku rate", {"sources": [*_SUDOKUS[:2], *RATED.values()]}),
    ("sudoku canonical", {"sources": ["1" + "." * 80, "." * 80 + "7", "11" + "." * 79]}),
    ("sudoku grids", {"side": 4}),
    ("sudoku grids", {"side": 4, "count_only": True}),
    ("sudoku grids", {"side": 9, "count_only": True}),
    ("sudoku grids", {"regions": "AAAB/CABB/CCDB/CDDD"}),
    ("cubes", {"show": "calendar", "near": 1}),
    ("magic", {"numbers": "3-11"}),
    ("magic", {"near": 3, "count_only": True}),
    ("tiles", {"across": "328 267 16", "down": "28 14 704 543 467 19 92", "near": 3}),
    ("hanoi", {"disks": 9, "rods": 4}),
    ("make numbers", {"count": 90, "size": "2-4", "pool": "1-13", "targets": "10-29", "seed": 3}),
    ("make sudoku", {"count": 12}),
    ("make sudoku", {"side": 4, "count": 40, "symmetric": True, "seed": 3}),
    ("make sudoku", {"count": 6, "level": "hard", "clues": 30}),
    ("make tiles", {"side": 4, "count": 12}),
]

# The other searches have a row whatever the answer.
EMPTY = [
    ("numbers solutions", {"tiles": "1 2"}),
    ("numbers brute", {"tiles": "1 2"}),
    ("sudoku grids", {"puzzle": _NO_SOLUTION}),
    ("cubes", {"show": "calendar", "no_flip": True, "near": 0}),
    ("magic", {"given": "r2c2=1", "near": 0}),
    ("tiles", {"across": "12 34", "near": 0}),
]
