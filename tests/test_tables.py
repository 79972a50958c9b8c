import numpy as np
import pyarrow as pa
import pytest

from pipeline import Column, Table

TABLE = Table("t", "", (Column("number", "int32", ""), Column("text", "string", "")))


@pytest.mark.parametrize("given", [list, np.array, pa.array])
def test_a_batch_has_the_declared_types_whatever_it_is_made_from(given):
    rows = TABLE.batch(number=given([1, -2]), text=given(["é", None])).rows
    assert rows.schema == TABLE.schema
    assert rows.to_pydict() == {"number": [1, -2], "text": ["é", None]}


@pytest.mark.parametrize(
    ("numbers", "cause"), [([2**31], "not in range"), ([1.5], "truncated"), ([None], "has nulls")]
)
def test_a_number_that_its_column_can_not_hold_is_an_error(numbers, cause):
    with pytest.raises(ValueError, match=cause):
        TABLE.batch(number=numbers, text=["a"])


@pytest.mark.parametrize(
    ("kind", "values", "cause"),
    [
        ("int64", [(1, 2), (3, 4)], "one value a row"),
        ("int64", np.ma.array([1, 2], mask=[False, True]), "has nulls"),
    ],
)
def test_values_of_the_wrong_shape_or_kind_are_an_error(kind, values, cause):
    with pytest.raises(ValueError, match=cause):
        Table("t", "", [Column("a", kind, "")]).batch(a=values)


@pytest.mark.parametrize(
    "numbers", [np.arange(4).astype(">i8")[::2], np.argwhere([1, 0, 1]), b"\0\2"]
)
def test_an_array_may_have_any_byte_order_or_stride_or_be_one_column(numbers):
    rows = TABLE.batch(number=numbers, text="ab").rows
    assert rows["number"].to_pylist() == [0, 2]


def test_a_batch_must_have_just_the_declared_columns():
    with pytest.raises(ValueError, match="has the columns"):
        TABLE.batch(number=[1])


@pytest.mark.parametrize("name", ["_shards", "../t", ""])
def test_a_table_can_not_have_a_name_that_is_unsafe_as_a_folder(name):
    with pytest.raises(ValueError, match="can't name a table"):
        Table(name, "", TABLE.columns)


def test_a_column_can_not_be_of_a_type_that_wraps():
    with pytest.raises(ValueError, match="must be int32"):
        Column("number", "uint8", "")
