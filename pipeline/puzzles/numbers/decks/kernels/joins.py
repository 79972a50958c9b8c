"""Lists the results of a last step, a value of one part of the tiles against a vector of the rest.

Most steps give nothing that a regrouping would not, and are skipped. A sum or difference can
always be written to end with its term of fewest tiles, and a product with its factor of fewest
tiles. A quotient can end by dividing by a single factor. The rest is then a positive whole number
too, unless fewer tiles make the same result.
"""

import numpy as np

from pipeline.kernels import Array, routine, step
from pipeline.kernels.machine import count_bits, highest_bit
from pipeline.puzzles.numbers.decks.kernels.layout import (
    FACTORS,
    FACTORS_END,
    GREATEST,
    MAX_VALUE,
    OCTAVE_COUNT,
    OCTAVES,
    TERMS,
    TERMS_END,
    Sets,
)
from pipeline.puzzles.numbers.decks.kernels.vectors import (
    LANES,
    absolute,
    append_between,
    at_most,
    exact_quotients,
    get,
    load_values,
)


@step
def _between(memory: Array, header: int, least: int, most: int) -> tuple[int, int]:
    """A run of a set's values that holds all from `least` to `most`, which are not negative."""
    return (
        get(memory, header + OCTAVES + highest_bit(least | 1)),
        get(memory, header + OCTAVES + highest_bit(min(most, MAX_VALUE) | 1) + 1),
    )


@step
def _floor_quotient(one: int, other: int) -> int:
    return np.int64(np.uint32(one) // np.uint32(other))  # type: ignore[return-value]


@routine
def list_sums(
    sets: Sets, split: int, mask: int, least_term: int, least: int, most: int, end: int
) -> int:
    """Append the sums and differences from `least` to `most` at `end`, and return the new end."""
    memory = sets.memory
    while get(sets.splits, split):
        part = get(sets.splits, split)
        split += 1
        lesser, rest = get(sets.headers, part), get(sets.headers, mask ^ part)
        first, place = get(memory, lesser + TERMS), get(memory, lesser + TERMS_END)
        while place > first and get(memory, place - 1) >= least_term:
            place -= 1
            term = get(memory, place)
            at, stop = _between(memory, rest, max(term - most, 0), term + most)
            while at < stop:
                values = load_values(memory, at)
                end = append_between(memory, end, absolute(values - term), stop - at, least, most)
                if term < most:
                    end = append_between(memory, end, values + term, stop - at, least, most)
                at += LANES
    return end


@routine
def list_products(sets: Sets, split: int, mask: int, least: int, most: int, end: int) -> int:
    """As `list_sums`, for products and quotients."""
    memory = sets.memory
    while get(sets.splits, split):
        part = get(sets.splits, split)
        split += 1
        lesser, rest = get(sets.headers, part), get(sets.headers, mask ^ part)
        end = _multiply(memory, lesser, rest, least, most, end)
        end = _divide_by_factors(memory, rest, lesser, least, most, end)
        if 2 * count_bits(part) == count_bits(mask):
            end = _divide_by_factors(memory, lesser, rest, least, most, end)
        else:
            end = _divide_by_values(memory, lesser, rest, least, most, end)
    return end


@step
def _multiply(memory: Array, lesser: int, rest: int, least: int, most: int, end: int) -> int:
    place, last = get(memory, lesser + FACTORS), get(memory, lesser + FACTORS_END)
    while place < last and get(memory, place) <= most:
        factor = get(memory, place)
        place += 1
        greatest = _floor_quotient(most, factor)
        at, stop = _between(memory, rest, _floor_quotient(least, factor), greatest)
        while at < stop:
            products = at_most(load_values(memory, at), greatest + 1) * factor
            end = append_between(memory, end, products, stop - at, least, most)
            at += LANES
    return end


@step
def _divide_by_factors(
    memory: Array, above: int, below: int, least: int, most: int, end: int
) -> int:
    place, last = get(memory, below + FACTORS), get(memory, below + FACTORS_END)
    greatest = get(memory, above + GREATEST)
    while place < last and get(memory, place) * least <= greatest:
        factor = get(memory, place)
        place += 1
        at, stop = _between(memory, above, least * factor, most * factor)
        while at < stop:
            quotients = exact_quotients(load_values(memory, at), factor)
            end = append_between(memory, end, quotients, stop - at, least, most)
            at += LANES
    return end


@step
def _divide_by_values(
    memory: Array, above: int, below: int, least: int, most: int, end: int
) -> int:
    place = get(memory, above + OCTAVES + highest_bit(least))
    last = get(memory, above + OCTAVES + OCTAVE_COUNT - 1)
    while place < last:
        value = get(memory, place)
        place += 1
        at, stop = _between(
            memory, below, _floor_quotient(value, most), _floor_quotient(value, least)
        )
        while at < stop:
            quotients = exact_quotients(value, load_values(memory, at))
            end = append_between(memory, end, quotients, stop - at, least, most)
            at += LANES
    return end
