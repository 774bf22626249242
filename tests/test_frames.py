"""Taking columns out of pandas, polars and Arrow frames."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from swarmlf._data.frames import frame_columns, is_frame

BIG = 2**53 + 1
DATA = {"timestamp": [5, 6], "Rating": [4, None], "movieId": ["007", "7"], "userId": [BIG, 2]}


@pytest.mark.parametrize(
    "make", [pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, pa.record_batch]
)
def test_columns_are_chosen_by_name(make):
    assert is_frame(make(DATA))
    users, items, values, times = frame_columns(make(DATA))
    assert (users.tolist(), items.to_pylist(), times.tolist()) == ([BIG, 2], ["007", "7"], [5, 6])
    np.testing.assert_array_equal(values, [4, np.nan])


def test_nullable_mixed_and_unused_columns():
    frame = pd.DataFrame(
        {
            "user": pd.array([BIG, 2, 3], "Int64"),
            "item": [7, "7", 7.0],
            "rating": pd.array([4, None, 1], "Float32"),
            "unused": [object(), 1, "x"],
        }
    )
    users, items, values, times = frame_columns(frame)
    assert (users.tolist(), items.to_pylist(), times) == ([BIG, 2, 3], ["7"] * 3, None)
    np.testing.assert_array_equal(values, [4, np.nan, 1])


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"user": pd.Categorical([2, 1]), "item": pd.Categorical(["b", "a"])}),
        pl.DataFrame({"user": [2.0, 1.0], "item": pl.Series(["b", "a"], dtype=pl.Categorical)}),
        pd.DataFrame([[2, "b", 4.5], [1, "a", 3.0]]),
    ],
)
def test_pairs(frame):
    users, items, values, times = frame_columns(frame, need_values=False)
    assert (users.tolist(), items.to_pylist(), values, times) == ([2, 1], ["b", "a"], None, None)


def test_unclear_columns_need_the_option():
    frame = pd.DataFrame({"a": [1], "b": [2], "c": [3], "d": [4]})
    with pytest.raises(ValueError, match=r"select or rename.*from_dense") as error:
        frame_columns(frame)
    assert "columns=" not in str(error.value)
    assert [c.tolist() for c in frame_columns(frame, columns=["b", 0, "d", "c"])] == [
        [2],
        [1],
        [4],
        [3],
    ]


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"user": pd.array([1, None], "Int64")}, "row 1 .*no user"),
        ({"user": [1, 1.5]}, "row 1 .*float"),
        ({"user": [1, 2.0**53]}, "row 1 .*float"),
        ({"rating": [1, np.inf]}, "row 1 .*infinite"),
        ({"rating": ["1", "good"]}, "row 1 .*good"),
        ({"rating": pd.to_datetime(["2020-01-01"] * 2)}, "must be numbers"),
    ],
)
def test_bad_cells_are_named(change, complaint):
    with pytest.raises(ValueError, match=complaint):
        frame_columns(pd.DataFrame({"user": [1, 2], "item": [1, 2], "rating": [1, 2]} | change))


def test_asking_imports_no_frame_library():
    code = (
        "import sys, swarmlf._files, swarmlf._data.frames as f; assert not f.is_frame([1]);"
        "print({'pandas', 'polars', 'pyarrow', 'narwhals'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
