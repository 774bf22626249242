"""Recommending, neighbours, newcomers, completing and pictures."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import swarmlf
from support import sample
from swarmlf import PLFA, PSLF, SGD, SLF, Ratings

TRAIN, TEST = sample(700, 120, 20_000)
MODEL = PLFA().fit(TRAIN)


def scores_of(model):
    products = model.user_factors_ @ model.item_factors_.T
    return pd.DataFrame(products + model.item_bias_, model.user_ids_, model.item_ids_)


@pytest.mark.parametrize("n_users", [1, 17, 700])
def test_recommend_is_the_best_of_what_is_allowed_and_not_rated(n_users):
    users, allowed, excluded = MODEL.user_ids_[:n_users], set(range(10, 200)), [12, 13, "what"]
    items, scores = MODEL.recommend(users, 5, by="highest", allow=allowed, exclude=excluded)
    table = scores_of(MODEL)
    for user, row in zip(users, items, strict=True):
        closed = [*TRAIN.items[TRAIN.users == user], *range(10), 12, 13]
        assert row.tolist() == table.loc[user].drop(closed).nlargest(5).index.tolist()
    assert_array_equal(scores.ravel(), MODEL.predict(users.repeat(5), items.ravel()))


def test_padding_cannot_be_taken_for_an_item():
    model = SGD().fit(Ratings([1, 1, 2], [-1, 0, 5], [1, 2, 3]))
    items, scores = model.recommend([1, 2], n=3)
    assert items[0].tolist() == [5, None, None]
    assert np.isnan(scores).tolist() == [[False, True, True], [False, False, True]]
    assert model.recommend(1, n=2, allow=[])[0].tolist() == [None, None]
    assert model.recommend([])[0].shape == (0, 10)


def test_an_unknown_user_gets_what_a_stranger_would_like():
    with pytest.warns(UserWarning, match="unknown"):
        items, _ = MODEL.recommend("nobody", 3)
    assert_array_equal(items, MODEL.new_user([], []).recommend(3)[0])


@pytest.mark.parametrize("n", [0, -1, 2.5, 2**40])
def test_bad_n(n):
    with pytest.raises(ValueError, match="n must"):
        MODEL.recommend(n=n)


def test_lists_too_long_for_memory_are_refused():
    with pytest.raises(MemoryError, match="lists of that length"):
        MODEL.recommend(n=2**30)


@pytest.mark.parametrize("side", ["user", "item"])
def test_neighbours_are_by_cosine(side):
    model = SGD(rank=8, epochs=5, user_gain=True).fit(TRAIN)
    ids, rows = getattr(model, f"{side}_ids_"), getattr(model, f"{side}_factors_")
    similar = getattr(model, f"similar_{side}s")
    unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    cosines = unit @ unit.T - 3 * np.eye(len(ids))
    found, scores = similar(ids[:20], 4, by="factors")
    assert_array_equal(found, ids[np.argsort(-cosines[:20])[:, :4]])
    assert_allclose(scores, -np.sort(-cosines[:20])[:, :4], atol=1e-5)
    with pytest.raises(ValueError, match="nobody is not one"):
        similar([ids[0], "nobody"])


def test_a_newcomer_is_a_ridge_solve():
    model = SLF.paper(reg=0.05, damping=10, max_steps=30).fit(TRAIN)
    rows, values = model.item_factors_[:12], np.linspace(2, 5, 12)
    factors = np.linalg.solve(rows.T @ rows + 0.05 * 12 * np.eye(20), rows.T @ values)
    ids = [model.item_ids_[0], "what", *model.item_ids_[:13]]
    newcomer = model.new_user(ids, [0, 1, *values, np.nan])
    assert newcomer.n_known == 12
    assert_allclose(newcomer.predict(model.item_ids_), model.item_factors_ @ factors, atol=1e-3)
    assert not set(newcomer.recommend(100)[0]) & set(model.item_ids_[:12])
    with pytest.raises(ValueError, match="finite"):
        model.new_user(model.item_ids_[:1], [np.inf])


@pytest.fixture
def gappy():
    rng = np.random.default_rng(0)
    truth = np.outer(rng.uniform(1, 2, 60), rng.uniform(1, 2, 30))
    return truth, np.where(rng.random(truth.shape) < 0.4, np.nan, truth)


def test_complete_fills_gaps_and_keeps_the_rest(gappy):
    truth, matrix = gappy
    known = ~np.isnan(matrix)
    filled = swarmlf.complete(matrix)
    assert_array_equal(filled[known], truth[known])
    assert np.abs(filled - truth).mean() < 0.02
    assert np.isnan(matrix).any()


def test_complete_keeps_labels_and_places_new_rows(gappy):
    truth, matrix = gappy
    frame = pd.DataFrame(matrix, [f"u{k}" for k in range(60)], [f"i{k}" for k in range(30)])
    model = PLFA().fit(Ratings.from_dense(frame[:50]))
    shuffled = frame.iloc[::-1, ::-1]
    filled = model.complete(shuffled)
    assert filled.index.equals(shuffled.index) and filled.columns.equals(shuffled.columns)
    assert np.abs(filled.to_numpy()[::-1, ::-1] - truth)[50:].mean() < truth.std() / 5
    labelled = model.complete(pl.from_pandas(frame.reset_index(names="user")))
    assert labelled["user"].to_list() == frame.index.tolist()
    assert_allclose(labelled.drop("user").to_numpy(), filled.to_numpy()[::-1, ::-1], atol=1e-4)


@pytest.mark.parametrize(
    ("estimator", "label"),
    [(PLFA(), "learning rate"), (SGD(), "training RMSE"), (PSLF(max_generations=2), "damping γ")],
)
def test_pictures(estimator, label, tmp_path):
    figure = estimator.fit(TRAIN).plot(tmp_path / "fit.png")
    assert label in [axes.get_ylabel() for axes in figure.axes]
    assert (tmp_path / "fit.png").read_bytes().startswith(b"\x89PNG")


def test_a_first_column_of_integer_users_labels_the_rows():
    long = {"userId": [70, 70, 90], "item": ["a", "b", "a"], "rating": [1.0, 2, 3]}
    for frame in (
        pl.DataFrame(long).pivot("item", index="userId"),
        pd.DataFrame(long).pivot(index="userId", columns="item", values="rating").reset_index(),
    ):
        ratings = Ratings.from_dense(frame)
        assert (ratings.users.tolist(), ratings.values.tolist()) == ([70, 70, 90], [1, 2, 3])
        filled = SGD(epochs=2).complete(frame)
        assert filled["userId"].equals(frame["userId"])
        assert 1 <= filled["b"][1] <= 3
        with pytest.raises(ValueError, match="from_dense"):
            SGD().fit(frame[["userId", "a"]])


def test_score_needs_one_value_for_each_pair_and_skips_nan():
    pairs, y = np.c_[TEST.users, TEST.items], TEST.values
    for bad, cause in [(y[:, None], "one-dim"), (y[:1], "1 values for"), (y * np.nan, "NaN")]:
        with pytest.raises(ValueError, match=cause):
            MODEL.score(pairs, bad)
    with pytest.warns(UserWarning, match="skipped 1 "):
        assert MODEL.score(pairs, np.r_[np.nan, y[1:]]) == MODEL.score(pairs[1:], y[1:])


def test_bad_questions_name_the_cause():
    with pytest.raises(ValueError, match="one-dimensional"):
        MODEL.new_user([1, 2], [[3], [4]])
    with pytest.raises(ValueError, match="999 is not one of"):
        MODEL.similar_items(item for item in [999])
