"""Sudoku's human techniques, with sets. `marks` has each empty cell's candidates.

A technique yields conclusions: a cell and its digit, or a set of such pairs that are ruled out.
"""

from functools import partial
from itertools import combinations, permutations, product

from tests.reference.sudoku import peers

DIGITS = set(range(1, 10))
ROWS = [{9 * row + column for column in range(9)} for row in range(9)]
COLUMNS = [{9 * row + column for row in range(9)} for column in range(9)]
BOXES = [{c for c in range(81) if c // 27 * 3 + c % 9 // 3 == box} for box in range(9)]
LINES = ROWS + COLUMNS
HOUSES = LINES + BOXES
PEERS = peers(9)


def places(marks, digit, cells):
    return {cell for cell in cells if digit in marks.get(cell, ())}


def ruled_out(marks, digits, cells):
    if pairs := {(cell, digit) for digit in digits for cell in places(marks, digit, cells)}:
        yield pairs


def singles(marks, digits, cells):
    for digit in digits:
        if len(found := places(marks, digit, cells)) == 1:
            yield found.pop(), digit


def full_house(marks):
    for house in HOUSES:
        if len(house & marks.keys()) == 1:
            yield from singles(marks, DIGITS, house)


def hidden_single(houses, marks):
    for house in houses:
        yield from singles(marks, DIGITS, house)


def naked_single(marks):
    return ((cell, min(digits)) for cell, digits in marks.items() if len(digits) == 1)


def locked(houses, crossing, direct, marks):
    for house, digit in product(houses, DIGITS):
        found = places(marks, digit, house)
        for other in (each for each in crossing if found and found <= each):
            if not direct:
                yield from ruled_out(marks, {digit}, other - house)
                continue
            for third in (each for each in houses if not each & house and len(each & other) == 3):
                yield from singles(marks, {digit}, third - other)


def confined(sets, size):
    """Each choice of so many keys whose sets, none empty, have that many members in all."""
    for keys in combinations([key for key in sets if 0 < len(sets[key]) <= size], size):
        if len(union := set().union(*(sets[key] for key in keys))) == size:
            yield set(keys), union


def hidden_subset(size, direct, marks):
    for house in HOUSES:
        for digits, cells in confined({d: places(marks, d, house) for d in DIGITS}, size):
            if direct:
                yield from singles(marks, DIGITS - digits, house - cells)
            else:
                yield from ruled_out(marks, DIGITS - digits, cells)


def naked_subset(size, marks):
    for house in HOUSES:
        for cells, digits in confined({cell: marks[cell] for cell in house & marks.keys()}, size):
            yield from ruled_out(marks, digits, house - cells)


def fish(size, marks):
    for digit, (lines, across) in product(DIGITS, permutations((ROWS, COLUMNS))):
        found = places(marks, digit, marks)
        crossed = {i: {j for j in range(9) if found & lines[i] & across[j]} for i in range(9)}
        for base, cover in confined(crossed, size):
            cells = set().union(*(across[j] for j in cover)).difference(*(lines[i] for i in base))
            yield from ruled_out(marks, {digit}, cells)


def wing(size, marks):
    for pivot in (cell for cell in marks if len(marks[cell]) == size):
        pairs = [cell for cell in PEERS[pivot] if len(marks.get(cell, ())) == 2]
        for one, other in combinations(pairs, 2):
            z, xy = marks[one] & marks[other], marks[one] ^ marks[other]
            if len(z) == 1 and marks[pivot] == (xy if size == 2 else xy | z):
                seers = [PEERS[cell] for cell in (pivot, one, other) if z <= marks[cell]]
                yield from ruled_out(marks, z, set.intersection(*seers))


TECHNIQUES = [
    (1.0, "full house", full_house),
    (1.2, "hidden single in a box", partial(hidden_single, BOXES)),
    (1.5, "hidden single in a line", partial(hidden_single, LINES)),
    (1.7, "direct pointing", partial(locked, BOXES, LINES, True)),
    (1.9, "direct claiming", partial(locked, LINES, BOXES, True)),
    (2.0, "direct hidden pair", partial(hidden_subset, 2, True)),
    (2.3, "naked single", naked_single),
    (2.5, "direct hidden triple", partial(hidden_subset, 3, True)),
    (2.6, "pointing", partial(locked, BOXES, LINES, False)),
    (2.8, "claiming", partial(locked, LINES, BOXES, False)),
    (3.0, "naked pair", partial(naked_subset, 2)),
    (3.2, "X-wing", partial(fish, 2)),
    (3.4, "hidden pair", partial(hidden_subset, 2, False)),
    (3.6, "naked triple", partial(naked_subset, 3)),
    (3.8, "swordfish", partial(fish, 3)),
    (4.0, "hidden triple", partial(hidden_subset, 3, False)),
    (4.2, "XY-wing", partial(wing, 2)),
    (4.4, "XYZ-wing", partial(wing, 3)),
]


def marks_of(grid):
    return {c: DIGITS - {grid[peer] for peer in PEERS[c]} for c in range(81) if not grid[c]}


def easiest(marks):
    """The rating and name of the easiest technique that helps, and all that it concludes."""
    for rating, name, technique in TECHNIQUES:
        if conclusions := list(technique(marks)):
            return rating, name, conclusions
    return None, None, []


def apply(marks, conclusion):
    if isinstance(conclusion, tuple):
        cell, digit = conclusion
        del marks[cell]
        conclusion = {(peer, digit) for peer in PEERS[cell] & marks.keys()}
    for cell, digit in conclusion:
        marks[cell].discard(digit)


def hardest(marks, random):
    """The name of the hardest technique needed, or None. Each step is a random one."""
    used = []
    while marks:
        rating, name, conclusions = easiest(marks)
        if not name:
            return None
        used.append((rating, name))
        apply(marks, random.choice(conclusions))
    return max(used)[1]
