"""Elimination for a grid of any side, held as a mask of candidate digits for each cell.

A cell that comes down to one candidate joins a queue, and is then removed from its peers. When the
queue is empty come hidden singles, and when those stall, locked candidates. Each contradiction adds
to the *weight* of the cells that met it, which tells the search where to guess.

Steps take the queue's length and return its new length, or `FAILED` on a contradiction.

    grid    [ 0b0110, 0b1111, 0b1000, ... ]     a mask for each cell; bit 0 is the digit 1
              2 or 3  open    a placed 4

    +-------+-------+-------+     a *segment* is the cells that a line shares with a box
    | S S S | l l l | l l l |     S  a segment
    | b b b |       |       |     l  its line mates
    | b b b |       |       |     b  its box mates
    +-------+-------+-------+

A jigsaw's region serves as a box. A diagonal has no segments.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from pipeline.kernels import Array, routine, step
from pipeline.puzzles.sudoku.shapes import MAX_SHAPES_CACHED, Shape, padded

FAILED = -1


class Rules(NamedTuple):
    """A shape as the kernel reads it, and scratch space."""

    thorough: bool
    """Whether to go beyond removing digits from peers."""
    houses: Array
    peers: Array
    segments: Array
    """The cells that a line shares with a box. Short segments repeat a cell to fill their row."""
    line_mates: Array
    """For each segment, the others in its line; likewise padded."""
    box_mates: Array
    """For each segment, the parallel ones in its box; likewise padded."""
    segment_digits: Array
    queue: Array
    weights: Array


def new_rules(shape: Shape, thorough: bool) -> Rules:
    """The tables are shared, and the scratch space is this search's own."""
    rules = _rules_of(shape)
    return rules._replace(
        thorough=thorough,
        segment_digits=rules.segment_digits.copy(),
        queue=rules.queue.copy(),
        weights=rules.weights.copy(),
    )


@lru_cache(MAX_SHAPES_CACHED)
def _rules_of(shape: Shape) -> Rules:
    row, column, box = shape.houses_of.T.tolist()
    shared: dict[tuple[int, int, int], list[int]] = {}
    for direction, line in enumerate((row, column)):
        for cell in range(shape.area):
            shared.setdefault((line[cell], box[cell], direction), []).append(cell)
    # A region that is a whole line has no mates, and locks nothing.
    shared = {key: cells for key, cells in shared.items() if len(cells) < shape.side}
    keys = np.array(list(shared))
    same = keys[:, None] == keys[None, :]
    same[np.diag_indices(len(keys))] = False
    # One table, since the kernel goes through both kinds of mate in one loop.
    related = np.concatenate([same[:, :, 0], same[:, :, 1] & same[:, :, 2]])
    mates = padded([np.flatnonzero(others).tolist() for others in related]).astype(np.uint16)
    return Rules(
        thorough=True,
        houses=np.ascontiguousarray(shape.houses, np.uint16),
        peers=np.ascontiguousarray(shape.peers, np.uint16),
        segments=padded(list(shared.values())).astype(np.uint16),
        line_mates=mates[: len(keys)],
        box_mates=mates[len(keys) :],
        segment_digits=np.zeros(len(keys), np.int32),
        queue=np.zeros(shape.area + 1, np.uint16),
        weights=np.ones(shape.area, np.int64),
    )


@step
def is_single(digits: int) -> bool:
    """Whether a mask has one bit or none."""
    return digits & (digits - 1) == 0


@step
def set_candidates(rules: Rules, grid: Array, cell: int, digits: int, queued: int) -> int:
    """Leave a cell with these candidates, which are fewer than it had, but not none."""
    grid[cell] = digits
    rules.queue[queued] = cell
    return queued + is_single(digits)


@routine
def eliminate(rules: Rules, grid: Array, queued: int) -> bool:
    """Apply the rules until none removes a candidate. False on a contradiction."""
    while True:
        if _remove_from_peers(rules, grid, queued) == FAILED:
            return False
        if not rules.thorough or _is_full(grid):
            return True
        queued = _hidden_singles(rules, grid)
        if queued == 0:
            queued, changed = _locked_candidates(rules, grid)
            if not changed:
                return True
        if queued == FAILED:
            return False


@step
def _is_full(grid: Array) -> bool:
    spare = 0
    for cell in range(len(grid)):
        spare |= grid[cell] & (grid[cell] - 1)
    return spare == 0


@step
def _remove_from_peers(rules: Rules, grid: Array, queued: int) -> int:
    while queued:
        queued -= 1
        cell = rules.queue[queued]
        digit = grid[cell]
        for index in range(rules.peers.shape[1]):
            peer = rules.peers[cell, index]
            before = grid[peer]
            if before == digit:
                rules.weights[cell] += 1
                rules.weights[peer] += 1
                return FAILED
            # Whether a peer has the digit can't be predicted, so there is no branch on it.
            after = grid[peer] = before & ~digit
            rules.queue[np.uint64(queued)] = peer
            queued += (after != before) & is_single(after)
    return 0


@step
def _hidden_singles(rules: Rules, grid: Array) -> int:
    side = rules.houses.shape[1]
    queued = 0
    for house in range(len(rules.houses)):
        once = twice = placed = 0
        for index in range(side):
            digits = grid[rules.houses[house, index]]
            twice |= once & digits
            once |= digits
            placed |= digits if is_single(digits) else 0
        if once != (1 << side) - 1:
            return _weight_house(rules, grid, house)
        hidden = once & ~twice & ~placed
        for index in range(side if hidden else 0):
            cell = rules.houses[house, index]
            digits = grid[cell] & hidden
            if not is_single(digits):
                return _weight_house(rules, grid, house)
            if digits:
                queued = set_candidates(rules, grid, cell, digits, queued)
    return queued


@step
def _weight_house(rules: Rules, grid: Array, house: int) -> int:
    for index in range(rules.houses.shape[1]):
        cell = rules.houses[house, index]
        rules.weights[cell] += not is_single(grid[cell])
    return FAILED


@step
def _locked_candidates(rules: Rules, grid: Array) -> tuple[int, bool]:
    """A digit that a line keeps to one segment leaves the rest of that box, and the reverse."""
    held = rules.segment_digits
    for segment in range(len(held)):
        held[segment] = _union(grid, rules.segments, segment)
    queued, changed = 0, False
    for segment in range(len(held)):
        in_line = _union(held, rules.line_mates, segment)
        in_box = _union(held, rules.box_mates, segment)
        locked = held[segment] & (in_line ^ in_box)
        if locked:
            changed = True
            for index in range(2 * rules.line_mates.shape[1]):
                mates = rules.line_mates if index & 1 else rules.box_mates
                queued = _remove_from_segment(
                    rules, grid, mates[segment, index >> 1], locked, queued
                )
                if queued == FAILED:
                    return FAILED, True
    return queued, changed


@step
def _remove_from_segment(rules: Rules, grid: Array, segment: int, digits: int, queued: int) -> int:
    for index in range(rules.segments.shape[1]):
        cell = rules.segments[segment, index]
        if grid[cell] & digits:
            if not grid[cell] & ~digits:
                rules.weights[cell] += 1
                return FAILED
            queued = set_candidates(rules, grid, cell, grid[cell] & ~digits, queued)
    return queued


@step
def _union(masks: Array, groups: Array, group: int) -> int:
    union = 0
    for index in range(groups.shape[1]):
        union |= masks[groups[group, index]]
    return union
