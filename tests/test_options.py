"""The readers of what people type: each gives what was meant, or an `InputError`."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.errors import InputError
from pipeline.options import INT64_MAX, duration, expanded, integer, number_set, ranges, words

SPANS = st.lists(st.tuples(st.integers(-50, 50), st.integers(0, 9)), min_size=1, max_size=6)


@given(SPANS, st.sampled_from(["-", " - ", "..", "–"]), st.sampled_from([",", " ", ", ", "\n"]))
def test_a_set_of_numbers_has_one_form_however_it_is_typed(spans, dash, separator):
    typed = separator.join(f"{low}{dash}{low + more}" if more else str(low) for low, more in spans)
    meant = sorted({low + step for low, more in spans for step in range(more + 1)})
    read = number_set(-50, most=60)
    assert expanded(read(typed)) == meant
    assert read(typed) == read(meant[::-1]) == read(read(typed))


@given(st.lists(st.integers(0, 999), min_size=4, max_size=4), st.sampled_from(["", " "]))
def test_a_length_of_time_is_the_sum_of_its_terms(amounts, gap):
    days, hours, minutes, seconds = amounts
    typed = gap.join(f"{amount}{gap}{unit}" for amount, unit in zip(amounts, "dHms", strict=True))
    meant = ((days * 24 + hours) * 60 + minutes) * 60 + seconds
    assert duration(typed) == duration(meant) == duration(duration(typed)) == meant


@pytest.mark.parametrize("read", [integer, duration, words, ranges])
@given(st.text("0123456789-+.,–[] smhd\n٣_e") | st.floats() | st.none() | st.booleans())
def test_nothing_gives_another_error(read, value):
    with contextlib.suppress(InputError):
        read(value)


@pytest.mark.parametrize(
    ("read", "value", "cause"),
    [
        (integer, True, "is not a whole number"),
        (integer, "1_000", "is not a whole number"),
        (integer, INT64_MAX + 1, "is too large"),
        (ranges, "9-3", "is reversed: write 3-9"),
        (duration, "-5s", "is not a length of time"),
        (duration, "1h30", "is not a length of time"),
        (number_set(1, most=3), "", "is empty"),
        (number_set(1, most=3), "0-2", "at least 1"),
        (number_set(1, most=3), f"1-{INT64_MAX}", "the limit is 3"),
    ],
)
def test_a_bad_value_is_refused_with_its_cause(read, value, cause):
    with pytest.raises(InputError, match=cause):
        read(value)
