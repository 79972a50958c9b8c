"""Makes every distinct expression of a selection exactly once.

A flattened sum has one canonical order: the terms that are added, largest first, and then those
that are subtracted, largest first. If any order of its steps is legal, that one is. Products are
alike. So a *form* is a shorter form, an operator and one last term, and it is made only if that
term may come last: no repeat is ever made, and none need be looked for.

Forms are entries in the pool, subset by subset. Equal forms are the same entry, so entries break
ties between terms of equal value. Fractions go by their numerators: any fixed order will do.

    pool      | 2 | 3 | 5 | forms of {2, 3} | of {2, 5} | of {3, 5} | of {2, 3, 5}, if kept |
    a subset  | those that end with + | with - | with * | with / |
"""

from typing import NamedTuple

from pipeline.kernels import Array, routine, step
from pipeline.kernels.machine import choose, lowest_bit
from pipeline.puzzles.numbers.kernels import pools
from pipeline.puzzles.numbers.kernels.arithmetic import (
    ADD,
    DIVIDE,
    INT64_MAX,
    MULTIPLY,
    SUBTRACT,
    Index,
    result_of,
    signed,
    unsigned,
)
from pipeline.puzzles.numbers.kernels.pools import (
    PRODUCT,
    Pool,
    left_of,
    operator_of,
    precedence_of,
    right_of,
    value_of,
)
from pipeline.puzzles.numbers.kernels.rationals import Rational, integer_value, rational_result
from pipeline.puzzles.numbers.kernels.subsets import (
    Subsets,
    entries_of,
    entry_count,
    find_canonical,
    is_part,
    is_subset_of_size,
    rest_of,
)


class Kept(NamedTuple):
    lowest: int
    highest: int
    """Forms of the whole selection are kept only if their value is from `lowest` to `highest`."""
    padded: bool
    fractions: bool
    """Whether shorter forms may be fractions. In a pool with denominators they may always be 0."""


@routine
def make_forms(pool: Pool, subsets: Subsets, tiles: Array, kept: Kept) -> bool:
    """Fill the pool with a selection's forms, those of fewer tiles first. False if it is full."""
    pools.empty(pool)
    find_canonical(subsets, tiles)
    shorter = Kept(signed(pool.denominators is None), INT64_MAX, kept.padded, kept.fractions)
    longest = Kept(kept.lowest, kept.highest, kept.padded, False)
    for size in range(1, len(tiles) + 1):
        of_size = longest if size == len(tiles) else shorter
        for mask in range(1, 1 << len(tiles)):
            if is_subset_of_size(subsets, mask, size):
                subsets.starts[mask] = pools.next_entry(pool)
                if size == 1:
                    pools.add_tile(pool, tiles[lowest_bit(mask)])
                elif not _make_forms_of(pool, subsets, mask, of_size):
                    return False
                subsets.ends[mask] = pools.next_entry(pool)
    return True


@routine
def _make_forms_of(pool: Pool, subsets: Subsets, mask: int, kept: Kept) -> bool:
    # One operator at a time, so that forms of a kind stand together and branches are predicted.
    # The calls are written out so that each is compiled for its own operator.
    return (
        _make_forms_with(pool, subsets, mask, ADD, kept)
        and _make_forms_with(pool, subsets, mask, SUBTRACT, kept)
        and _make_forms_with(pool, subsets, mask, MULTIPLY, kept)
        and _make_forms_with(pool, subsets, mask, DIVIDE, kept)
    )


@step
def _make_forms_with(pool: Pool, subsets: Subsets, mask: int, operator: int, kept: Kept) -> bool:
    start = end = unsigned(pools.next_entry(pool))
    for part in range(1, mask):
        if is_part(subsets, mask, part):
            rest = rest_of(subsets, mask, part)
            pairs = entry_count(subsets, part) * entry_count(subsets, rest)
            if signed(end) + pairs >= len(pool.values):
                return False
            end = _extend(
                pool, entries_of(subsets, rest), operator, entries_of(subsets, part), kept, end
            )
    if not kept.padded and (operator != ADD or pool.denominators is not None):
        end = _drop_padded(pool, start, end, operator)
    pools.keep_entries(pool, end)
    return True


@step
def _extend(pool: Pool, forms: range, operator: int, terms: range, kept: Kept, end: Index) -> Index:
    """End each form with each term that may end it. The longer list gets the inner loop."""
    if len(forms) >= len(terms):
        for term in terms:
            if precedence_of(pool.derivations[term]) != operator >> 1:
                for form in forms:
                    end = _add(pool, form, operator, term, kept, end)
    else:
        for form in forms:
            for term in terms:
                if precedence_of(pool.derivations[term]) != operator >> 1:
                    end = _add(pool, form, operator, term, kept, end)
    return end


@step
def _add(pool: Pool, form: Index, operator: int, term: Index, kept: Kept, end: Index) -> Index:
    """The result is written, and kept or not by moving the end: a branch would be mispredicted."""
    value, denominator = _result(pool, pool.denominators, form, operator, term, kept.fractions)
    is_kept = unsigned(value - kept.lowest) <= unsigned(kept.highest - kept.lowest)
    is_kept &= _may_come_last(pool, form, operator, term)
    pool.values[end], pool.derivations[end] = value, pools.pair(form, term) + operator
    pools.store(pool.denominators, end, denominator)
    return end + unsigned(is_kept)


@step
def _result(
    pool: Pool, denominators: Array | None, form: Index, operator: int, term: Index, fractions: bool
) -> Rational:
    """The numerator of an illegal step is less than that of any legal one."""
    if denominators is None:
        return result_of(pool.values[form], operator, pool.values[term]), 1
    numerator, denominator = rational_result(value_of(pool, form), operator, value_of(pool, term))
    if fractions and denominator:
        return numerator, denominator
    return integer_value(numerator, denominator), 1


@step
def _drop_padded(pool: Pool, start: Index, end: Index, operator: int) -> Index:
    free = start
    for entry in range(start, end):
        derivation = pool.derivations[entry]
        pool.values[free], pool.derivations[free] = pool.values[entry], derivation
        pools.store(pool.denominators, free, value_of(pool, entry)[1])
        free += unsigned(not _pads(pool, left_of(derivation), operator, right_of(derivation)))
    return free


@step
def _may_come_last(pool: Pool, form: Index, operator: int, term: Index) -> bool:
    derivation = pool.derivations[form]
    if operator_of(derivation) == operator:
        return _is_no_larger(pool, term, right_of(derivation))
    if _is_inverse(operator):
        return True
    return (precedence_of(derivation) != operator >> 1) & _is_no_larger(pool, term, form)


@step
def _is_inverse(operator: int) -> bool:
    return operator & 1 == 1


@step
def _is_no_larger(pool: Pool, entry: Index, other: Index) -> bool:
    return pool.values[entry] < pool.values[other] + (entry <= other)


@step
def _pads(pool: Pool, form: Index, operator: int, term: Index) -> bool:
    """Whether the term pads a form that was not padded. The 1 in `1 / 5` is no padding."""
    precedence, is_rational = operator >> 1, pool.denominators is not None
    if (precedence == PRODUCT or is_rational) and (
        _is_neutral(pool, term, precedence)
        or (not _is_inverse(operator) and _is_neutral(pool, form, precedence))
    ):
        return True
    # A factor can cancel others without dividing only if some are fractions: `(1 - 1/2) * 2`.
    may_cancel = _is_inverse(operator) or (is_rational and precedence == PRODUCT)
    if not may_cancel or precedence_of(pool.derivations[form]) != precedence:
        return False
    return _cancels_some_terms(pool, form, operator, term)


@step
def _is_neutral(pool: Pool, entry: Index, precedence: int) -> bool:
    numerator, denominator = value_of(pool, entry)
    return numerator == (denominator if precedence == PRODUCT else 0)


@step
def _cancels_some_terms(pool: Pool, form: Index, operator: int, term: Index) -> bool:
    """Whether a term cancels some terms or factors, and leaves one that isn't inverse."""
    precedence = operator >> 1
    joining, neutral = (MULTIPLY, 1) if precedence == PRODUCT else (ADD, 0)
    terms, rest = 1, form
    while precedence_of(pool.derivations[rest]) == precedence:
        terms, rest = terms + 1, left_of(pool.derivations[rest])
    found = False
    for chosen in range(1, (1 << terms) - 1):
        # The two sides of an equation: inverse terms go on the right, so that nothing is divided.
        left, right = _if_chosen(pool, rest, chosen, neutral), value_of(pool, term)
        if not _is_inverse(operator):
            left, right = rational_result(left, joining, right), (neutral, 1)
        link, leaves_one = form, chosen & 1 == 0
        for place in range(1, terms):
            derivation = pool.derivations[link]
            value = _if_chosen(pool, right_of(derivation), chosen >> place, neutral)
            if _is_inverse(operator_of(derivation)):
                right = rational_result(right, joining, value)
            else:
                left = rational_result(left, joining, value)
                leaves_one |= chosen >> place & 1 == 0
            link = left_of(derivation)
        found |= leaves_one & (left[0] * right[1] == right[0] * left[1])
    return found


@step
def _if_chosen(pool: Pool, entry: Index, bits: int, neutral: int) -> Rational:
    """The entry's value if the lowest bit is set."""
    numerator, denominator = value_of(pool, entry)
    return choose(bits & 1 == 1, numerator, neutral), choose(bits & 1 == 1, denominator, 1)
