"""Scaled columns, powers, bounds and components, for every model that tunes itself."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import swarmlf
from support import rmse, sample
from swarmlf import NLF, PLFA, PSLF, SGD, Gibbs, Ratings

QUICK = {
    PLFA: {"n_fits": 1},
    PSLF: {"n_fits": 1, "max_generations": 1, "n_particles": 2},
    Gibbs: {"rank": 8, "sweeps": 20},
}
self_tuning = pytest.mark.parametrize("cls", QUICK)


def table(shape=(150, 12), noise=0.3, seed=0):
    """The whole table, and which of its cells are hidden."""
    rng = np.random.default_rng(seed)
    loadings = rng.normal(size=(2, shape[1]))
    whole = rng.normal(size=(shape[0], 2)) @ (loadings / np.linalg.norm(loadings, axis=0))
    return whole + rng.normal(0, noise, shape), rng.random(shape) < 0.2


def fit(cls, whole, hidden, **settings):
    known = Ratings.from_dense(np.where(hidden, np.nan, whole))
    return cls(**QUICK.get(cls, {}) | settings).fit(known)


def predicted(model, shape):
    return model.predict(*np.indices(shape).reshape(2, -1)).reshape(shape)


WHOLE, HIDDEN = table()
UNITS = np.r_[1000, np.ones(11)]


@functools.cache
def in_mixed_units(cls):
    return fit(cls, (WHOLE + 10) * UNITS, HIDDEN)


@self_tuning
def test_a_column_in_other_units_costs_no_column_anything(cls):
    mixed = in_mixed_units(cls)
    plain = fit(cls, WHOLE, HIDDEN, rank=mixed.best_params_["rank"])
    assert mixed.best_params_["scale_columns"] and not plain.best_params_["scale_columns"]
    error = rmse((predicted(mixed, WHOLE.shape) / UNITS - 10)[HIDDEN], WHOLE[HIDDEN])
    assert error < 1.04 * rmse(predicted(plain, WHOLE.shape)[HIDDEN], WHOLE[HIDDEN])
    assert 50 < mixed.validation_error_ < 200  # The large column's 350, in one cell of twelve.


@pytest.mark.parametrize("scale_columns", [False, True])
def test_lists_follow_predictions_that_are_clipped_by_column(scale_columns):
    capped = np.clip(WHOLE, -np.linspace(0.2, 2, 12), np.linspace(0.2, 2, 12)[::-1])
    model = fit(PLFA, capped, HIDDEN, scale_columns=scale_columns)
    ascending = np.sort(predicted(model, WHOLE.shape))
    for by, expected in (("lowest", ascending), ("highest", ascending[:, ::-1])):
        scores = model.recommend(np.arange(len(WHOLE)), n=4, by=by, skip_rated=False)[1]
        assert_allclose(scores, expected[:, :4], atol=1e-5)


@self_tuning
def test_scaled_columns_reach_every_answer(cls, tmp_path):
    model = in_mixed_units(cls)
    everything = predicted(model, WHOLE.shape)
    for by, sign in (("highest", -1), ("lowest", 1)):
        items, scores = model.recommend(3, n=12, by=by, skip_rated=False)
        assert_array_equal(items, np.argsort(sign * everything[3]))
        assert_allclose(scores, everything[3, items], rtol=1e-6)
    user = model.new_user(np.arange(1, 12), WHOLE[0, 1:] + 10)
    assert user.predict(0) == pytest.approx(1000 * (WHOLE[0, 0] + 10), abs=1000)
    item = model.new_item(np.arange(100), 1e-3 * WHOLE[:100, 5])
    assert rmse(1e3 * item.predict(np.arange(100, 150)), WHOLE[100:, 5]) < 0.5
    assert np.abs(item.recommend(3, by="highest")[1]).max() < 0.01
    model.save(tmp_path / "model")
    assert_array_equal(predicted(swarmlf.load(tmp_path / "model"), WHOLE.shape), everything)
    with pytest.raises(AttributeError, match="scale_columns=False"):
        model.offset_  # noqa: B018


def test_an_update_finds_that_a_column_changed_its_units():
    changed = Ratings.from_dense(np.where(HIDDEN, np.nan, WHOLE * UNITS))
    assert fit(PLFA, WHOLE, HIDDEN).update(changed).best_params_["scale_columns"]


def test_a_typo_in_a_scaled_column_is_pulled_in():
    spoilt = (WHOLE + 10) * UNITS
    spoilt[np.argmin(HIDDEN[:, 4]), 4] *= 100
    fills = predicted(fit(Gibbs, spoilt, HIDDEN), WHOLE.shape) / UNITS - 10
    assert rmse(fills[HIDDEN], WHOLE[HIDDEN]) < 0.4


@self_tuning
def test_skewed_values_are_fitted_by_their_logarithms(cls):
    logs, hidden = table((150, 30), noise=0.02)
    whole = 1e5 * np.exp(logs + np.random.default_rng(1).normal(size=(150, 1)))
    model = fit(cls, whole, hidden)
    assert model.best_params_["power"] == 0
    assert np.median(np.abs(predicted(model, whole.shape) / whole - 1)[hidden]) < 0.04


def test_a_logarithm_gives_the_mean_for_rmse_and_the_median_for_mae():
    logs, hidden = table((400, 20), noise=0.6)
    mean, median = (
        predicted(fit(PLFA, np.exp(logs), hidden, power=0, metric=metric), logs.shape)
        for metric in ("rmse", "mae")
    )
    assert (np.exp(logs) / mean)[hidden].mean() == pytest.approx(1, abs=0.06)
    assert (np.exp(logs) < median)[hidden].mean() == pytest.approx(0.5, abs=0.04)


def test_ratings_stay_as_they_are():
    stars = np.clip(np.round(3 + WHOLE), 1, 5)
    model = fit(PLFA, stars, HIDDEN)
    assert (model.best_params_["scale_columns"], model.best_params_["power"]) == (False, 1)
    everything = predicted(model, stars.shape)
    assert everything.min() >= 1 and everything.max() <= 5


@pytest.mark.parametrize(
    ("settings", "expected"),
    [({}, 100), ({"clip": "range"}, 90), ({"clip": "none"}, 100), ({"max_value": 95}, 95)],
)
def test_the_largest_value_seen_is_no_bound(settings, expected):
    times = np.outer(np.arange(1.0, 11), np.arange(1.0, 11))
    times[9, 9] = np.nan
    assert swarmlf.complete(times, **settings)[9, 9] == pytest.approx(expected, abs=0.5)


def test_each_column_keeps_the_bounds_that_it_shows():
    whole = WHOLE.copy()
    whole[:, 0] = np.maximum(whole[:, 0] - 0.5, 0)
    whole[:, 1] = np.round(1 / (1 + np.exp(-3 * whole[:, 1])), 6)
    everything = predicted(fit(PLFA, whole, HIDDEN), whole.shape)
    assert everything[:, 0].min() == 0 and everything[:, 2].min() < 0
    assert everything[:, 1].min() >= 0 and everything[:, 1].max() <= 1
    assert predicted(fit(PLFA, whole, HIDDEN, min_value=-np.inf), whole.shape)[:, 0].min() < 0


@pytest.mark.parametrize("cls", [*QUICK, SGD])
def test_flags_get_probabilities(cls):
    flags = (WHOLE > 0.3).astype(float)
    flags[:, 0] = 0
    everything = predicted(fit(cls, flags, HIDDEN), flags.shape)
    assert everything.min() > 0 and everything.max() < 1
    assert everything.mean() == pytest.approx(flags.mean(), abs=0.03)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (PLFA(power=0.5), "not negative"),
        (PLFA(min_value=2, max_value=1), "max_value"),
        (NLF(scale_columns=True), "biases=True"),
        (Gibbs(scale_columns=2), "True, False or None"),
    ],
)
def test_a_transform_that_cannot_be_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(sample()[0])


@pytest.mark.parametrize("cls", [PLFA, PSLF, Gibbs])
def test_surplus_rank_is_dropped_where_there_is_no_noise(cls):
    rng = np.random.default_rng(0)
    whole = rng.normal(size=(150, 3)) @ rng.normal(size=(3, 150))
    model = cls().fit(Ratings.from_dense(np.where(rng.random(whole.shape) < 0.15, whole, np.nan)))
    assert model.effective_rank_ == 3
    assert rmse(predicted(model, whole.shape), whole) < 0.01 * whole.std()


@pytest.mark.parametrize("cls", [PLFA, PSLF])
def test_surplus_rank_is_dropped_on_thin_noisy_data(cls):
    rng = np.random.default_rng(0)
    whole = rng.normal(size=(3000, 12)) @ rng.normal(size=(12, 1000)) / 3.5
    gappy = np.where(rng.random(whole.shape) < 0.05, rng.normal(whole, 0.6), np.nan)
    found, told = (cls(rank=rank).fit(Ratings.from_dense(gappy)) for rank in ("auto", 12))
    assert found.rank_ <= 13
    errors = [rmse(predicted(model, whole.shape), whole) for model in (found, told)]
    assert errors[0] < 1.05 * errors[1]


@pytest.mark.parametrize("cls", [PLFA, Gibbs, NLF])
def test_components_are_those_of_the_predictions(cls):
    model = fit(cls, 3 * WHOLE + 20, HIDDEN, clip="none")
    everything = predicted(model, WHOLE.shape)[model.user_ids_][:, model.item_ids_]
    centred = everything - everything.mean(axis=0)
    variances = np.linalg.svd(centred)[1] ** 2 / len(centred)
    assert model.effective_rank_ == 2
    assert_allclose(model.explained_variance_[:2], variances[:2], rtol=1e-3)
    assert_allclose(model.explained_variance_ratio_[:2], variances[:2] / variances.sum(), rtol=1e-3)
    assert_allclose(model.components_[:2] @ model.components_[:2].T, np.eye(2), atol=5e-3)
    assert rmse(model.user_components_ @ model.components_, centred) < 0.02


def test_every_seed_finds_the_logarithm_where_a_few_rows_make_up_the_error():
    rng = np.random.default_rng(0)
    growth = np.outer(rng.normal(0.1, 0.05, 140), np.arange(12))
    table = np.exp(rng.normal(15, 1.6, (140, 1)) + growth + rng.normal(0, 0.03, growth.shape))
    ratings = swarmlf.Ratings.from_dense(np.where(rng.random(table.shape) < 0.2, np.nan, table))
    assert {swarmlf.PLFA(random_state=k).fit(ratings).best_params_["power"] for k in range(10)} == {
        0
    }
