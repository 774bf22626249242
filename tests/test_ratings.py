"""Ids, values, and the kinds of input that `fit` and `predict` take."""

import pickle
from datetime import date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from support import sample
from swarmlf import SGD, Ratings
from swarmlf._data.ids import Labels, encode

TRAIN, TEST = sample()


def triples(ratings):
    return list(
        zip(ratings.users.tolist(), ratings.items.tolist(), ratings.values.tolist(), strict=True)
    )


def users_of(ids):
    return Ratings(ids, np.arange(len(ids)), np.ones(len(ids))).users


def test_an_id_is_its_text():
    ratings = Ratings([7, "7", "007", 7.0, "-0", "+7", " 7", np.int8(7), b"7"], range(9), [1] * 9)
    assert ratings.users.tolist() == ["7", "7", "007", "7", "-0", "+7", " 7", "7", "7"]
    assert ratings.n_users == 5


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (["1", 2, 3.0], [1, 2, 3]),
        ([2**53 + 1, 2**53, 5.0], [2**53 + 1, 2**53, 5]),
        ([-(2**63), str(2**63 - 1)], [-(2**63), 2**63 - 1]),
        (np.array([2**63, 1], np.uint64), [str(2**63), "1"]),
        ([2**80, ""], [str(2**80), ""]),
        (np.array(["b", "a"]), ["b", "a"]),
        (np.array([3, 9, 4, 9], np.int16)[::2], [3, 4]),
        (pd.Series([2**60 + 1, 4], dtype="Int64"), [2**60 + 1, 4]),
        (pd.Categorical(["y", "x"], categories=["unused", "x", "y"]), ["y", "x"]),
        (pl.Series(["é", "1"], dtype=pl.Categorical), ["é", "1"]),
        (
            pa.chunked_array([pa.array(["no", "a"])[1:], pa.array([], pa.string()), ["b"]]),
            ["a", "b"],
        ),
    ],
)
def test_ids_come_back_as_integers_or_text(ids, expected):
    users = users_of(ids)
    assert users.tolist() == expected
    assert users.dtype == (np.int64 if isinstance(expected[0], int) else object)


any_id = st.one_of(
    st.integers(-(2**65), 2**65),
    st.integers(-9, 9),
    st.text("0127-+ a", max_size=22),
    st.text(max_size=30),
)


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.lists(any_id, max_size=60), st.lists(any_id, max_size=10))
def test_the_id_lookup_agrees_with_a_dict(stored, asked):
    expected = {text: index for index, text in enumerate(dict.fromkeys(map(str, stored)))}
    column = encode(stored)
    labels = Labels(column.table)
    assert list(map(str, labels.array)) == list(expected)
    assert column.indices.tolist() == [expected[str(one)] for one in stored]
    texts = list(map(str, asked + stored))
    for ids in (asked + stored, pa.array(texts, pa.string())):
        assert labels.find(ids).tolist() == [expected.get(text, 2**32 - 1) for text in texts]


def test_many_ids_keep_the_order_of_their_first_appearance():
    ids = np.random.default_rng(0).integers(0, 50_000, 400_000) * 2**40
    assert_array_equal(encode(ids).indices, pd.factorize(ids)[0])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([1, 2], [1], [1, 2]), "same length"),
        (([], [], []), "empty"),
        (([1], [1], [np.nan]), "every value is NaN"),
        (([1, 2], [1, 5], [1, np.inf]), "user 2, item 5.*infinite"),
        (([1.5], [1], [1]), "float"),
        (([2.0**53], [1], [1]), "float"),
        ((np.float32([2**24]), [1], [1]), "float"),
        (([None], [1], [1]), "missing"),
        ((pd.Series(["a", None]), [1, 2], [1, 2]), "missing"),
        (([1], [1], ["four"]), "numbers"),
        (([1], [1], [1j]), "real"),
        ((np.ones((2, 2), int), [1, 2], [1, 2]), "one-dimensional"),
    ],
)
def test_bad_data_names_the_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        Ratings(*arguments)


@pytest.mark.parametrize(("rule", "kept"), [("last", 6), ("first", 1), ("mean", 3)])
def test_a_repeated_pair_is_never_summed(rule, kept):
    with pytest.warns(UserWarning, match="2 entries repeat"):
        ratings = Ratings(
            [1, 2, "1", 1], [5] * 4, [1, 9, 2, 6], times=[1, 9, 2, 6], duplicates=rule
        )
    assert sorted(triples(ratings)) == [(1, 5, kept), (2, 5, 9)]
    assert sorted(ratings.times) == [1 if rule == "first" else 6, 9]
    with pytest.raises(ValueError, match="user 1, item 5"):
        Ratings([1, 1], [5, 5], [1, 2], duplicates="error")


def test_an_unknown_value_is_skipped_with_its_ids():
    with pytest.warns(UserWarning, match="skipped 2"):
        ratings = Ratings([1, 2, 1], [1, 1, 1], [3, None, np.nan])
    assert (triples(ratings), ratings.n_users) == ([(1, 1, 3)], 1)


def test_ratings_own_their_data_and_pickle():
    values = np.array([1.0, 2.0])
    ratings = Ratings(["a", "b"], [1, 2], values, times=[5, 6])
    values[:] = 0
    copy = pickle.loads(pickle.dumps(ratings))
    assert (triples(copy), copy.times.tolist()) == ([("a", 1, 1), ("b", 2, 2)], [5, 6])
    with pytest.raises(ValueError, match="read-only"):
        ratings.values[0] = 3


def test_from_dense():
    assert triples(Ratings.from_dense([[0, np.nan], [-1, 2]], missing=-1)) == [(0, 0, 0), (1, 1, 2)]
    frame = pd.DataFrame({"dune": [4, None], "up": [None, 0]}, index=["ann", "bo"])
    assert triples(Ratings.from_dense(frame)) == [("ann", "dune", 4), ("bo", "up", 0)]


def columns(ratings):
    return {"rating": ratings.values, "item_id": ratings.items.astype(str), "user": ratings.users}


def sparse(ratings, index_type):
    cells = ratings.users.astype(index_type), ratings.items.astype(index_type)
    return sp.coo_array((ratings.values, cells))


FORMS = {
    "pandas": lambda r: (pd.DataFrame(columns(r)).assign(notes=[[1], "a"] * (len(r) // 2)),),
    "polars": lambda r: (pl.DataFrame(columns(r)),),
    "arrow": lambda r: (pa.table(columns(r)),),
    "coo32": lambda r: (sparse(r, np.int32),),
    "coo64": lambda r: (sparse(r, np.int64),),
    "csr": lambda r: (sp.csr_matrix(sparse(r, np.int32)),),
    "X, y": lambda r: (np.c_[r.users, r.items], r.values),
    "float X, y": lambda r: (np.c_[r.users, r.items].astype(float), list(r.values)),
    "frame X, y": lambda r: (pd.DataFrame({"a": r.users, "b": r.items}), pd.Series(r.values)),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_of_input_gives_the_same_model(form):
    expected = SGD(epochs=2).fit(TRAIN)
    model = SGD(epochs=2).fit(*form(TRAIN))
    assert_array_equal(model.predict(form(TEST)[0]), expected.predict(TEST))
    assert model.evaluate(*form(TEST)) == expected.evaluate(TEST)


def test_a_sparse_array_keeps_stored_zeros_and_the_last_of_a_repeat():
    entries = sp.coo_array(([0.0, 1, 5], ([0, 1, 1], [0, 1, 1])))
    with pytest.warns(UserWarning, match="repeat"):
        model = SGD().fit(entries)
    assert (model.user_ids_.tolist(), model.offset_) == ([0, 1], 2.5)


def test_a_bare_array_is_ambiguous():
    with pytest.raises(ValueError, match="from_dense"):
        SGD().fit(np.ones((5, 3)))


def test_shapes_of_predict():
    model = SGD(epochs=2).fit(TRAIN)
    user, items = TEST.users[0], TEST.items[:3]
    expected = model.predict([user] * 3, items)
    assert_array_equal(model.predict(user, items), expected)
    assert model.predict(user, items[0]) == model.predict(str(user), float(items[0])) == expected[0]
    assert model.predict([], []).shape == (0,)
    with pytest.raises(ValueError, match="same length"):
        model.predict([user], items)


@pytest.mark.parametrize("kind", [np.array, list, pd.Series])
def test_a_tuple_of_columns_is_not_taken_for_rows(kind):
    model = SGD(epochs=1).fit(TRAIN)
    with pytest.raises(ValueError, match="tuple of arrays"):
        model.predict((kind([1, 2]), kind([3, 4])))
    with pytest.raises(ValueError, match="tuple of arrays"):
        SGD().fit((kind([1, 2, 3]),) * 3)
    assert_array_equal(model.predict(((1, 3), (2, 4))), model.predict([1, 2], [3, 4]))


@pytest.mark.parametrize(
    ("ids", "texts"),
    [
        ([True, False], ["True", "False"]),
        ([date(2020, 1, 1), date(2020, 1, 2)], ["2020-01-01", "2020-01-02"]),
        (
            [datetime(2020, 1, 1), datetime(2020, 1, 1, 9, 30), datetime(2020, 1, 1, 0, 0, 1, 5)],
            ["2020-01-01", "2020-01-01 09:30:00", "2020-01-01 00:00:01.000005"],
        ),
        ([datetime(2020, 1, 1, 2, tzinfo=timezone(timedelta(hours=2)))], ["2020-01-01"]),
    ],
)
def test_a_date_or_bool_has_one_text_wherever_it_comes_from(ids, texts):
    series = pd.Series(ids)
    for form in (ids, series, list(series), series.to_numpy(), pl.Series(ids), pa.array(ids)):
        assert users_of(form).tolist() == texts
    for make in (pd.DataFrame, pl.DataFrame, pa.table):
        table = {"user": ids, "item": [1] * len(ids), "rating": [3] * len(ids)}
        model = SGD(epochs=1).fit(make(table))
        assert model.user_ids_.tolist() == texts
        assert all(model.known(one, 1).all() for one in (*ids, *series, *series.to_numpy()))


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"dune": [1, 2]}, index=["ann", "ann"]),
        pl.DataFrame({"user": [7, 7], "dune": [1, 2]}),
        pd.DataFrame([[1, 2]], columns=[7, "7"]),
        pd.DataFrame([[1, 2]], columns=["dune", "dune"]),
    ],
)
def test_a_dense_frame_cannot_repeat_a_label(frame):
    with pytest.raises(ValueError, match=r"more than one \w+ has the label|unique column names"):
        Ratings.from_dense(frame)
