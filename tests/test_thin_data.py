"""Every model on a thin, skewed matrix, where many ids have one entry or none."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import objective_twins
import swarmlf
from models import DEFAULTS, every_model, fresh, single
from support import positive, rmse, thin_sample, with_values
from swarmlf import ANLF, NLF, PLFA, PSLF, SGD, Ratings

TRAIN, TEST = map(positive, thin_sample())


@functools.cache
def fitted(name):
    return single(name).fit(TRAIN)


def error(model, test=TEST):
    return model.evaluate(test)["rmse"]


def test_the_matrix_is_thin():
    for ids in (TRAIN.users, TRAIN.items):
        assert (np.unique(ids, return_counts=True)[1] == 1).mean() > 0.2


@every_model
def test_the_validation_error_is_that_of_the_model(name):
    model = single(name).fit(TRAIN, validation=TEST)
    true_error = model.evaluate(TEST[model.known(TEST)])[model._fitted.metric.lower()]
    assert model.validation_error_ == pytest.approx(true_error, rel=0.02)


@pytest.mark.parametrize("cls", [NLF, ANLF])
def test_an_id_with_only_held_out_entries_is_learned(cls):
    for model in (
        cls(refit=True).fit(TRAIN + TEST),
        cls().fit(TRAIN, validation=TEST, train_on_validation=True),
    ):
        assert model.user_factors_.max(axis=1).min() > 0
        assert error(model) < TEST.values.std() / 2


@pytest.mark.parametrize("name", ["plfa", "pslf", "sgd", "slf"])
@pytest.mark.parametrize("side", ["users", "items"])
def test_strangers_are_predicted_as_well_as_by_biases(name, side):
    # Rare ids have lower values, so taking a stranger for a rare id would be wrong.
    data = TRAIN + TEST
    _, index, counts = np.unique(getattr(data, side), return_inverse=True, return_counts=True)
    data = with_values(data, data.values - 2 / counts[index] ** 0.5)
    held = np.argsort(np.argsort(counts))[index] % 5 == 3
    train, test = data[~held], data[held]
    rows = [np.unique(ids, return_inverse=True) for ids in (train.users, train.items)]
    users, items = rows[0][1], rows[1][1] + train.n_users
    biases = objective_twins.fit_biases(users, items, train.values - train.values.mean()).biases
    known, first = (rows[1][0], train.n_users) if side == "users" else (rows[0][0], 0)
    bias_of = dict(zip(known, biases[first:], strict=False))
    partners = test.items if side == "users" else test.users
    by_biases = train.values.mean() + np.array([bias_of.get(one, 0) for one in partners])
    with pytest.warns(UserWarning, match="unknown"):
        assert error(single(name).fit(train), test) < 1.01 * rmse(by_biases, test.values)


def picky_users():
    """Half of them pick only good items. The second part has only new items."""
    rng = np.random.default_rng(0)
    quality, picky = rng.normal(size=600), np.arange(200) % 2
    chance = np.where(picky[:, None] & (quality < 0.3), 0, 0.3)
    users, items = np.nonzero(rng.random(chance.shape) < chance)
    data = Ratings(users, items, quality[items] + rng.normal(0, 0.5, len(users)))
    return data[items < 500], data[items >= 500]


@pytest.mark.filterwarnings("ignore:every id")
@pytest.mark.parametrize("name", ["plfa", "sgd", "slf"])
def test_a_new_item_gets_what_its_user_picks(name, tmp_path):
    train, test = picky_users()
    means = np.bincount(train.users, train.values) / np.bincount(train.users)
    model = single(name).fit(train)
    assert error(model, test) < 1.01 * rmse(means[test.users], test.values)
    assert_allclose(model.new_item([], []).predict(test.users), model.predict(test), atol=1e-6)
    model.save(tmp_path / "model")
    assert_array_equal(swarmlf.load(tmp_path / "model").predict(test), model.predict(test))


@pytest.mark.filterwarnings("ignore:every id")
@pytest.mark.parametrize("by", ["highest", "lowest"])
def test_lists_follow_the_predictions_for_ids_without_entries(by):
    train, _ = picky_users()
    kinds = (np.arange(600), np.arange(600)[:, None] % 7)
    flipped = Ratings(train.items, train.users, train.values)
    for model, users, items in (
        (swarmlf.PLFA(clip="none").fit(train, item_features=kinds), [0, 1, -1], np.arange(600)),
        (swarmlf.PLFA(clip="none").fit(flipped), [-1, 0] * 150, np.arange(200)),
    ):
        _, scores = model.recommend(users, 50, by=by, skip_rated=False)
        for user, listed in zip(users[:3], scores, strict=False):
            ordered = np.sort(model.predict(np.full(len(items), user), items))
            assert_allclose(
                listed, ordered[::-1][:50] if by == "highest" else ordered[:50], atol=1e-6
            )


@pytest.mark.filterwarnings("ignore:every id")
@pytest.mark.parametrize("some_smaller_by", [1, 1e4])
def test_under_a_logarithm_a_new_user_gets_the_mean_and_not_the_median(some_smaller_by):
    rng = np.random.default_rng(0)
    table = np.exp(rng.normal(0, 0.7, (300, 1)) + rng.normal(0, 0.1, (300, 40)))
    table[:30] /= some_smaller_by
    model = swarmlf.PLFA(power=0).fit(Ratings.from_dense(table))
    assert model.predict(-1, 0) == pytest.approx(table.mean(), rel=0.05)


STRAYS = {"one": [1e6], "of every size": np.geomspace(20, 1e6, 11), "2%": 1.6e9 + np.arange(220)}


@pytest.mark.parametrize(
    ("name", "case"),
    [(name, "one") for name in DEFAULTS] + [("sgd", "of every size"), ("sgd", "2%")],
)
def test_stray_values_do_not_spoil_the_rest(name, case):
    values, strays = TRAIN.values.copy(), STRAYS[case]
    values[100 : 100 + 47 * len(strays) : 47] = strays
    spoiled = with_values(TRAIN, values)
    for model in (single(name).fit(spoiled), single(name).fit(TRAIN).update(spoiled)):
        assert error(model) < (1.02 if case == "one" else 1.5) * error(fitted(name))


def test_a_stray_value_does_not_spoil_a_newcomer():
    model, items = fitted("plfa"), TRAIN.items[:9]
    tame, wild = (model.new_user(items, [top, *[3] * 8]) for top in (TRAIN.values.max(), 1e9))
    assert tame.predict(TEST.items).tolist() == wild.predict(TEST.items).tolist()


def test_a_stray_among_equal_values():
    spoiled = with_values(TRAIN, np.r_[1e6, np.ones(len(TRAIN) - 1)])
    assert set(SGD(epochs=2).fit(spoiled).predict(TEST)) == {1}


def test_a_column_in_other_units_is_not_taken_for_strays():
    rng = np.random.default_rng(0)
    matrix = np.outer(rng.uniform(1, 2, 60), np.r_[1000, rng.uniform(1, 2, 149)])
    train, test = swarmlf.split(Ratings.from_dense(matrix))
    predictions = PLFA().fit(train).predict(test[test.items == 0])
    assert ((predictions > 1000) & (predictions < 2000)).all()


def test_a_row_that_is_truly_large_is_learned():
    rng = np.random.default_rng(0)
    matrix = np.outer(np.r_[40, rng.uniform(1, 2, 199)], rng.uniform(1, 1.2, 30))
    train, test = swarmlf.split(Ratings.from_dense(matrix))
    large = test[test.users == 0]
    assert error(PLFA().fit(train), large) < 0.1 * large.values.mean()


@pytest.mark.parametrize("name", ["plfa", "plfa-mae", "pslf", "sgd", "gibbs"])
def test_the_level_of_validation_entries_does_not_move_predictions(name):
    train, validation = swarmlf.split(TRAIN)
    plain, raised = (
        single(name).fit(train, validation=with_values(validation, validation.values + shift))
        for shift in (0, 1)
    )
    assert raised.predict(TEST).mean() == pytest.approx(plain.predict(TEST).mean(), abs=0.05)


@pytest.mark.parametrize("cls", [PLFA, PSLF])
def test_averaged_fits_depend_less_on_the_seed_and_are_more_accurate(cls):
    def predictions(**settings):
        return np.array(
            [cls(random_state=k, **settings).fit(TRAIN).predict(TEST) for k in range(3)]
        )

    averaged, alone = predictions(), predictions(n_fits=1)
    assert averaged.std(axis=0).mean() < 0.8 * alone.std(axis=0).mean()
    assert rmse(averaged, TEST.values) < rmse(alone, TEST.values)


@every_model
def test_its_class_takes_its_best_params(name):
    model = fitted(name)
    assert type(model)(**model.best_params_).get_params().items() >= model.best_params_.items()
    assert error(fresh(name, **model.best_params_).fit(TRAIN)) < 1.05 * error(model)


@pytest.mark.parametrize("cls", [NLF, ANLF, SGD])
def test_a_larger_penalty_gives_smaller_factors(cls):
    weak, strong = (np.linalg.norm(cls(reg=reg).fit(TRAIN).user_factors_) for reg in (0.01, 1))
    assert strong < 0.95 * weak


def test_pslfs_further_fits_hold_entries_out_as_its_search_does():
    asked, usual = (PSLF(validation_fraction=share).fit(TRAIN) for share in (0, None))
    assert asked.best_params_["n_fits"] > 1
    assert asked.evaluate(TEST) == usual.evaluate(TEST)
