"""Counts every 9×9 grid, from the column sets of its three bands.

A *band* is a row of three boxes. It is *reduced* if its first box reads 1 to 9, and the rest of its
first row ascends within each box and from one box's start to the next. A completion is
reduced if the first column likewise ascends within each lower band and from one to the next.

A box's columns *partition* the digits into three sets, in one of 280 ways. The lower bands see only
the top band's three partitions, so bands whose partitions are the same up to relabelling and order
are a *class*, with one number of completions. Relabelling makes any first partition the standard
one, so a table of 280 × 280 describes every band.

    1 2 3 | 4 5 6 | 7 8 9
    4 5 6 | 7 8 9 | 1 2 3      a reduced band
    7 8 9 | 1 2 3 | 4 5 6      each of its boxes has the partition 147, 258, 369

Here digits count from 0, and a box is a 3 × 3 array. As a partition, its rows are the sets.
"""

import itertools
import math
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Array: TypeAlias = NDArray[np.int64]

_ORDERS = np.array(list(itertools.permutations(range(3))))
_REORDERINGS = 2 * len(_ORDERS) ** 2
"""Of two stacks and the columns in each, or of two bands and their rows."""
GRIDS_FOR_A_REDUCED_ONE = math.factorial(9) * _REORDERINGS**2

_FIRST_BOX = np.arange(9).reshape(3, 3)


class BandClass(NamedTuple):
    band: str
    """Its least reduced band, as 27 digits from 1."""
    bands: int
    """How many reduced bands it has."""


class _Tables(NamedTuple):
    classes: list[BandClass]
    fillings: _Array
    """How many bands have the standard partition and these two as their columns' sets."""


def band_classes() -> list[BandClass]:
    """In the order of their least bands."""
    return _tables().classes


def reduced_completions(band: str) -> int:
    """Sum, over the column sets that the lower bands can have, the ways to fill both bands."""
    stacks = (np.array(list(band), np.int64) - 1).reshape(3, 3, 3).transpose(1, 2, 0)
    # By lower band, stack and choice. A choice for one band leaves one for the other.
    lower = _partition_index(np.stack([_other_two(columns) for columns in stacks], axis=1))
    fillings, standardized = _tables().fillings, _standardized()
    middle, bottom = (
        fillings[standardized[first][:, second, None], standardized[first][:, None, third]]
        for first, second, third in lower
    )
    return int(np.vdot(middle, bottom)) // _REORDERINGS


@cache
def _tables() -> _Tables:
    bands, orbits = _reduced_bands(), _orbits()
    first, second, third = _partition_index(bands.reshape(-1, 3, 3, 3).transpose(2, 0, 3, 1))
    orbit_of_band = orbits[_standardized()[first, second], _standardized()[first, third]]
    _, least = np.unique(orbit_of_band, return_index=True)
    counts, sizes = np.bincount(orbit_of_band), np.bincount(orbits.ravel())
    classes = [
        BandClass("".join(map(str, bands[band].ravel() + 1)), int(counts[orbit_of_band[band]]))
        for band in np.sort(least)
    ]
    # With its first box's columns shuffled, and its other stacks in either order, a reduced band
    # stands for this many whose columns are in a fixed order. An orbit's members share them evenly.
    each = len(_ORDERS) ** 3 * 2
    return _Tables(classes, counts[orbits] * each // sizes[orbits])


def _reduced_bands() -> _Array:
    """Each as three rows of nine, in ascending order."""
    # The first row of each box stays sorted, and the other two take every order.
    row_orders = _ORDERS[list(itertools.product([0], range(6), range(6)))]
    second, third = np.take_along_axis(
        _other_two(_FIRST_BOX)[:, :, None], row_orders[None, None], 4
    )
    boxes = np.broadcast_arrays(_FIRST_BOX, second[:, :, None], third[:, None])
    bands = np.concatenate(boxes, axis=-1).reshape(-1, 27)
    bands = bands[bands[:, 3] < bands[:, 6]]
    return bands[np.lexsort(bands.T[::-1])].reshape(-1, 3, 9)


def _other_two(box: _Array) -> _Array:
    """The row sets of two boxes that can stand beside this one: 2 × 56 boxes, their rows sorted."""
    # Each digit moves down one row or two in the first box, and to the remaining row in the other.
    steps = np.array(list(itertools.product((1, 2), repeat=9)))
    rows = (np.argsort(box, axis=None) // 3 + np.stack([steps, -steps])) % 3
    is_even = (np.sort(rows[0]) == np.arange(9) // 3).all(axis=1)
    return np.argsort(rows[:, is_even], kind="stable").reshape(2, -1, 3, 3)


def _orbits() -> _Array:
    """For a second and a third partition beside the standard one, a label of their class."""
    standardized = _standardized()
    second, third = np.indices(standardized.shape)
    # Two swaps of stacks give all their orders. These give all that keeps the standard partition.
    relabellings = ["102345678", "120345678", "345012678", "345678012"]
    images = [_partition_index(np.array(list(each), int)[_partitions()]) for each in relabellings]
    moves = [(third, second), (standardized[second, 0], standardized[second, third])]
    moves += [(image[second], image[third]) for image in images]
    targets = [np.ravel_multi_index(move, standardized.shape).ravel() for move in moves]
    labels = np.arange(standardized.size)
    while True:
        before = labels
        for target in targets:
            labels = np.minimum(labels, labels[target])
        labels = labels[labels]
        if np.array_equal(labels, before):
            return labels.reshape(standardized.shape)


@cache
def _standardized() -> _Array:
    """What the second of two partitions becomes, when relabelling makes the first the standard."""
    partitions = _partitions()
    return _partition_index(np.argsort(partitions.reshape(-1, 9))[:, partitions])


@cache
def _partitions() -> _Array:
    """In the order of their keys. The first is the standard one: 012, 345, 678."""
    triples = itertools.combinations(range(9), 3)
    pairs = [(a, b) for a, b in itertools.combinations(triples, 2) if not set(a) & set(b)]
    every = np.array([(a, b, tuple({*range(9)} - {*a, *b})) for a, b in pairs])
    return every[np.unique(_keys(every), return_index=True)[1]]


def _partition_index(boxes: _Array) -> _Array:
    return np.searchsorted(_keys(_partitions()), _keys(boxes))


def _keys(boxes: _Array) -> _Array:
    """A number that depends only on the sets in a box's rows. The standard ones have the least."""
    masks = (1 << boxes).sum(axis=-1)
    return masks.min(axis=-1) - 512 * masks.max(axis=-1)
