"""A plain sudoku solver, and a maker of puzzles. A grid is a list of digits, 0 for a blank.

The `rules` are `diagonal`, and `regions`, which is a character for each cell.
"""

import functools
import itertools
import math

BOXES = {4: (2, 2), 6: (2, 3), 8: (2, 4), 9: (3, 3), 10: (2, 5), 12: (3, 4), 16: (4, 4), 25: (5, 5)}


@functools.cache
def houses(side, diagonal=False, regions=None):
    height, width = BOXES[side]
    found = {}
    for cell in range(side * side):
        row, column = divmod(cell, side)
        names = [("row", row), ("column", column)]
        names.append(regions[cell] if regions else (row // height, column // width))
        names += ["falling"] * (diagonal and row == column)
        names += ["rising"] * (diagonal and row + column == side - 1)
        for house in names:
            found.setdefault(house, []).append(cell)
    return list(found.values())


@functools.cache
def peers(side, **rules):
    return [
        {other for house in houses(side, **rules) if cell in house for other in house} - {cell}
        for cell in range(side * side)
    ]


def clashes(grid, **rules):
    near = peers(math.isqrt(len(grid)), **rules)
    return any(
        digit == grid[peer] for cell, digit in enumerate(grid) if digit for peer in near[cell]
    )


def solves(solution, puzzle, **rules):
    keeps_clues = all(clue in (0, digit) for clue, digit in zip(puzzle, solution, strict=True))
    return keeps_clues and all(solution) and not clashes(solution, **rules)


def solutions(grid, limit=None, **rules):
    """Up to `limit` solutions, by trying each digit in the cell that has the fewest."""
    near = peers(math.isqrt(len(grid)), **rules)
    found = itertools.islice(_completions(list(grid), near), limit)
    return [] if clashes(grid, **rules) else list(found)


def _completions(grid, near):
    side = math.isqrt(len(grid))
    digits = set(range(1, side + 1))
    options = {
        cell: digits - {grid[peer] for peer in near[cell]}
        for cell in range(len(grid))
        if not grid[cell]
    }
    if not options:
        yield list(grid)
        return
    cell = min(options, key=lambda cell: len(options[cell]))
    for digit in sorted(options[cell]):
        grid[cell] = digit
        yield from _completions(grid, near)
    grid[cell] = 0


def shuffled(grid, random):
    """The same puzzle in disguise: with its bands, stacks, lines and digits in another order."""
    side = math.isqrt(len(grid))

    def lines(size):
        groups = random.sample(range(0, side, size), side // size)
        return [first + line for first in groups for line in random.sample(range(size), size)]

    rows, columns = map(lines, BOXES[side])
    digits = [0, *random.sample(range(1, side + 1), side)]
    return [digits[grid[row * side + column]] for row in rows for column in columns]


def full_grid(side, random):
    height, width = BOXES[side]
    if side in (4, 6, 9):
        # Two boxes on the diagonal make grids that differ by more than a disguise.
        while True:
            grid = [0] * side**2
            for box in [house for house in houses(side) if house[0] in (0, height * side + width)]:
                if len({cell // side for cell in box}) == height:
                    for cell, digit in zip(box, random.sample(range(side), side), strict=True):
                        grid[cell] = digit + 1
            for solution in solutions(grid, 1):
                return shuffled(solution, random)
    cells = itertools.product(range(side), repeat=2)
    grid = [(row * width + row // height + column) % side + 1 for row, column in cells]
    return shuffled(grid, random)


def random_puzzle(side, clues, random, wrong_clues=0):
    """Some cells of a full grid. Wrong clues, where there is room for them, clash with none."""
    solution = full_grid(side, random)
    kept = set(random.sample(range(side * side), clues))
    grid = [digit if cell in kept else 0 for cell, digit in enumerate(solution)]
    for cell in random.sample(sorted(set(range(side * side)) - kept), side * side - clues):
        taken = {solution[cell], *(grid[peer] for peer in peers(side)[cell])}
        if wrong_clues and (free := sorted(set(range(1, side + 1)) - taken)):
            grid[cell] = random.choice(free)
            wrong_clues -= 1
    return grid


def random_regions(solution, swaps, random, start=None):
    """Regions that a full grid obeys: its boxes, or `start`, with some equal digits exchanged."""
    side = math.isqrt(len(solution))
    height, width = BOXES[side]
    cells = itertools.product(range(side), repeat=2)
    regions = list(start or (chr(97 + row // height * height + at // width) for row, at in cells))
    for _ in range(swaps):
        digit = random.randint(1, side)
        one, other = random.sample([at for at, each in enumerate(solution) if each == digit], 2)
        regions[one], regions[other] = regions[other], regions[one]
    return "".join(regions)


def text(grid):
    """As `sweep` writes a grid whose symbols are numbers."""
    return (" " if len(grid) > 81 else "").join(str(digit or ".") for digit in grid)


def grid_of(text):
    return [0 if cell == "." else int(cell) for cell in (text.split() if " " in text else text)]
