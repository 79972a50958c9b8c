"""The minlex form of a 9×9 sudoku, by trying every order of the columns. Grids are strings."""

from itertools import permutations, product

LINE_ORDERS = [
    [3 * band + line for band, lines in zip(bands, within, strict=True) for line in lines]
    for bands, *within in product(permutations(range(3)), repeat=4)
]


def transposed(grid):
    return "".join(grid[column::9] for column in range(9))


def relabelled(text):
    """With the digits named 1, 2, 3, … as they first appear."""
    digits = "".join(dict.fromkeys(text.replace(".", "")))
    return text.translate(str.maketrans(digits, "123456789"[: len(digits)]))


def minlex(puzzle):
    """A string's start decides before its end, so only the least starts get another row."""
    starts = set()
    for grid, columns in product((puzzle, transposed(puzzle)), LINE_ORDERS):
        rows = ["".join(grid[9 * row + column] for column in columns) for row in range(9)]
        starts.add(("", (), tuple(tuple(rows[band : band + 3]) for band in (0, 3, 6))))
    for _ in range(9):
        longer = {each for start in starts for each in with_another_row(*start)}
        forms = {text: relabelled(text) for text, _, _ in longer}
        least = min(forms.values())
        starts = {each for each in longer if forms[each[0]] == least}
    return least


def with_another_row(text, band, bands):
    """Each way to go on: the text, the rest of its last band, and the other bands."""
    for rows, others in [(band, bands)] if band else picks(bands):
        for row, rest in picks(rows):
            yield text + row, rest, others


def picks(items):
    return [(item, items[:at] + items[at + 1 :]) for at, item in enumerate(items)]


def disguised(puzzle, dice):
    """The puzzle under a random symmetry."""
    grid = dice.choice([puzzle, transposed(puzzle)])
    rows, columns = dice.choices(LINE_ORDERS, k=2)
    digits = str.maketrans("123456789", "".join(dice.sample("123456789", 9)))
    return "".join(grid[9 * row + column] for row in rows for column in columns).translate(digits)
