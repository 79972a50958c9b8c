"""Symmetric tiles, by laying tiles in reading order and judging only full boards."""

import math
from itertools import combinations, product


def boards(across, down, near):
    """The `rows`, `placement` and `distance` of each placement that is near enough."""
    side = math.isqrt(len("".join([*across, *down])))
    tiles = [("across", tile) for tile in across] + [("down", tile) for tile in down]
    found = []
    for board, placed in placements(side, tiles, {}, []):
        distance = sum(board[a, b] != board[b, a] for a, b in combinations(range(side), 2))
        if distance <= near:
            rows = ("".join(board[row, column] for column in range(side)) for row in range(side))
            words = [word for way, word in placed if way == "across"]
            words += ["/", *(word for way, word in placed if way == "down")]
            found.append((" ".join(rows), " ".join(words), distance))
    return found


def solutions(across, down):
    """The `rows` of each symmetric placement. It turns back at the first cell that is wrong."""
    side = math.isqrt(len("".join([*across, *down])))
    tiles = [("across", tile) for tile in across] + [("down", tile) for tile in down]
    return [
        " ".join("".join(board[row, column] for column in range(side)) for row in range(side))
        for board, _ in placements(side, tiles, {}, [], symmetric=True)
    ]


def placements(side, tiles, board, placed, symmetric=False):
    if symmetric and any(board.get(cell[::-1], digit) != digit for cell, digit in board.items()):
        return
    empty = [cell for cell in product(range(side), repeat=2) if cell not in board]
    if not empty:
        yield board, placed
        return
    row, column = empty[0]
    for way, tile in set(tiles):
        cells = {
            (row + offset, column) if way == "down" else (row, column + offset): digit
            for offset, digit in enumerate(tile)
        }
        if all(cell in empty for cell in cells):
            rest = list(tiles)
            rest.remove((way, tile))
            word = f"{tile}@r{row + 1}c{column + 1}"
            yield from placements(side, rest, board | cells, [*placed, (way, word)], symmetric)


def random_puzzle(random, side, digits="0123456789", lengths=(1, 2, 3)):
    """Tiles cut from a random symmetric board, so that there is a solution."""
    board = {}
    for row, column in product(range(side), repeat=2):
        board[row, column] = board.get((column, row)) or random.choice(digits)
    across, down = [], []
    while board:
        cell, is_down, tile = min(board), random.random() < 0.5, ""
        for _ in range(random.choice(lengths)):
            if cell in board:
                tile += board.pop(cell)
                cell = (cell[0] + is_down, cell[1] + (not is_down))
        (down if is_down else across).append(tile)
    return across, down
