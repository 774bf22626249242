"""An update is as good as a new fit, however often it is called."""

import copy
import pickle
import tempfile
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule
from numpy.testing import assert_allclose, assert_array_equal

import swarmlf
from models import DEFAULTS, every_default, fresh, single
from support import positive, sample, thin_sample, with_values
from swarmlf import PLFA, PSLF, SGD, Ratings

TRAIN, TEST = map(positive, sample())
THIN, THIN_TEST = map(positive, thin_sample())


def error(model, test=THIN_TEST):
    return model.evaluate(test)["rmse"]


def first(share, data=THIN):
    return data[np.random.default_rng(0).random(len(data)) < share]


@every_default
@pytest.mark.parametrize("start", [1, 0.9], ids=["fixed", "growing"])
def test_many_updates_stay_as_good_as_a_new_fit(name, start, tmp_path):
    model = single(name).fit(first(start))
    for share in np.linspace(start, 1, 20 if name.startswith("p") else 2):
        model.save(tmp_path / "model")
        model = swarmlf.load(tmp_path / "model").update(first(share))
    assert error(model) < 1.01 * error(single(name).fit(THIN))


@pytest.mark.parametrize("cls", [PLFA, PSLF])
def test_added_entries_move_the_model_and_nothing_else_does(cls):
    new = (THIN.users % 99 == 0) | (np.arange(len(THIN)) % 200 == 0)
    model, asked = cls(n_fits=1).fit(THIN[~new]), THIN_TEST[THIN_TEST.users % 99 == 0]
    known = THIN[~new]
    before = model.predict(known)
    assert_allclose(model.update(known).predict(known), before, atol=1e-4)
    assert error(model.update(THIN), asked) < 1.15 * error(cls(n_fits=1).fit(THIN), asked)
    assert model.validation_error_ is None


@pytest.mark.parametrize("cls", [PLFA, PSLF])
def test_more_entries_than_can_be_added_give_a_new_fit(cls):
    updated = cls(n_fits=1).fit(first(0.9)).update(THIN)
    assert_array_equal(updated.predict(THIN_TEST), cls(n_fits=1).fit(THIN).predict(THIN_TEST))


def test_a_model_that_was_validated_by_the_caller_is_tuned_again_as_well():
    train, validation, _ = swarmlf.split(TRAIN, (0.8, 0.1, 0.1))
    model = PLFA(validation_fraction=0).fit(train, validation=validation).update(TRAIN)
    assert_array_equal(model.predict(TEST), PLFA().fit(TRAIN).predict(TEST))
    assert model.validation_fraction == 0


def test_new_ids_that_only_know_each_other_are_learned():
    users, items = np.divmod(np.arange(256), 16)
    train, test = swarmlf.split(Ratings(users + 9000, items + 9000, 1 + 4 * ((users + items) % 2)))
    assert error(PLFA(n_fits=1).fit(TRAIN).update(TRAIN + train), test) < 1


def test_a_changed_value_is_learned():
    model, values = PLFA(n_fits=1).fit(TRAIN), TRAIN.values.copy()
    own = TRAIN.users == 7
    values[own] += 1
    before = model.predict(TRAIN[own]).mean()
    assert model.update(with_values(TRAIN, values)).predict(TRAIN[own]).mean() > before + 0.8


def test_a_continued_model_describes_itself_as_it_now_is():
    model = PLFA(n_fits=1).fit(first(0.98))
    tuned = model.best_params_
    model.update(THIN)
    assert (model.validation_error_, model.best_params_) == (None, tuned)
    assert "validation" not in repr(model) and f"{THIN.n_users:,} users" in repr(model)
    assert {row["generation"] for row in model.history_} == {0}


@pytest.mark.parametrize("include_rated", [True, False])
def test_the_new_entries_alone_are_refused_unless_it_may_forget(include_rated, tmp_path):
    old, new = TRAIN[:-2000], TRAIN[-2000:]
    SGD(epochs=3).fit(old).save(tmp_path / "model", include_rated=include_rated)
    model = swarmlf.load(tmp_path / "model")
    before = model.predict(TEST)
    with pytest.raises(ValueError, match=r"old \+ new, or forget=True"):
        model.update(new)
    assert_array_equal(model.predict(TEST), before)
    assert len(copy.copy(model).update(old + new).user_ids_) == TRAIN.n_users
    assert len(model.update(new, forget=True).user_ids_) == new.n_users


def test_other_entries_of_the_same_ids_are_refused():
    old, new = swarmlf.split(TRAIN, (0.5, 0.5))
    with pytest.raises(ValueError, match="lacks"):
        SGD(epochs=3).fit(old).update(new)


@every_default
@pytest.mark.parametrize(
    "change", [lambda v: 20 * v, lambda v: v + 50, lambda v: 2 * v.mean() - v.clip(0, 2 * v.mean())]
)
def test_other_values_are_learned(name, change):
    changed = with_values(TRAIN, change(TRAIN.values))
    updated = single(name).fit(TRAIN).update(changed)
    assert error(updated, changed) == pytest.approx(
        error(single(name).fit(changed), changed), rel=0.1
    )


@pytest.mark.parametrize("cls", [PLFA, PSLF, SGD])
def test_changed_settings_take_effect(cls):
    model = cls(rank=6).fit(TRAIN).set_params(rank=3, metric="mae")
    assert "MAE" not in repr(model)
    assert_array_equal(
        model.update(TRAIN).predict(TEST), cls(rank=3, metric="mae").fit(TRAIN).predict(TEST)
    )


def test_a_random_seed_is_not_a_change_of_settings():
    model = PLFA(random_state=None, n_fits=1).fit(TRAIN).update(TRAIN)
    assert (model.validation_error_, model.random_state) == (None, None)


def test_a_tuned_model_is_tuned_again_after_much_growth(tmp_path):
    def tuned(data):
        return swarmlf.tune(SGD(epochs=20), data, {"reg": (0.01, 3, "log")}, n_particles=4)

    tuned(TRAIN[::4]).save(tmp_path / "model")
    model, expected = swarmlf.load(tmp_path / "model").update(TRAIN), tuned(TRAIN)
    assert (model.reg, model.best_params_) == (expected.reg, expected.best_params_)
    assert model.update(TRAIN).best_params_ == expected.best_params_
    assert model.set_params(reg=2.0).update(TRAIN).best_params_["reg"] == 2


def test_small_changes_add_up_to_a_new_fit():
    model = SGD().fit(THIN[:8000])
    windows = (THIN[start : start + 8000] for start in range(500, 2500, 500))
    retuned = [model.best_params_ != model.update(window).best_params_ for window in windows]
    assert retuned == [False, True, False, True]


def test_each_call_uses_one_model_while_another_thread_updates():
    orders = TRAIN, TRAIN[::-1]
    model = SGD(epochs=2, n_threads=1).fit(TRAIN)

    def answers():
        return [
            model.predict(TEST.users[:300], TEST.items[:300]).tolist(),
            model.recommend(TEST.users[:5])[0].tolist(),
            model.evaluate(TEST),
        ]

    right = [answers() for data in orders if model.update(data)]
    updates = threading.Thread(target=lambda: [model.update(data) for data in orders * 60])
    updates.start()
    while updates.is_alive():
        assert all(one in both for one, *both in zip(answers(), *right, strict=True))


def test_sum_of_ratings():
    old = Ratings(["a", "a", "b"], [1, 2, 1], [1, 2, 3], times=[5, 5, 5])
    both = old + Ratings(["c", "a", "b"], [1, 2, 1], [4, 5, 9], times=[6, 5, 4])
    assert list(zip(both.users, both.items, both.values, both.times, strict=True)) == [
        ("a", 1, 1, 5),
        ("b", 1, 3, 5),
        ("c", 1, 4, 6),
        ("a", 2, 5, 5),
    ]
    untimed = old + Ratings(["b"], [1], [9])
    assert_array_equal([untimed.values, untimed.times], [[1, 2, 9], [5, 5, np.nan]])
    with pytest.raises(ValueError, match="dates in one"):
        old + Ratings(["b"], [1], [9], times=["2024-01-01"])


class DailyUse(RuleBasedStateMachine):
    """Whatever was done before, the model is about as good as a new one on its latest data."""

    @initialize(
        name=st.sampled_from(sorted(DEFAULTS.keys() - {"gibbs"})), n_fits=st.sampled_from([1, 2])
    )
    def start(self, name, n_fits):
        self.name, self.share, self.unit = name, 0.7, 1
        self.changes = {"n_fits": n_fits} if "n_fits" in fresh(name).get_params() else {}
        self.model = fresh(name, **self.changes)
        self.fit()

    def data(self):
        part = first(self.share)
        return with_values(part, part.values * self.unit)

    @rule()
    def fit(self):
        self.model.fit(self.data())

    @rule(growth=st.sampled_from([-0.05, 0, 0.01, 0.1]), unit=st.sampled_from([1, 1, 1, 20]))
    def update(self, growth, unit):
        self.share, self.unit = self.share + growth, unit
        self.model.update(self.data())

    @rule(how=st.sampled_from(["pickle", "file", "file without rated"]))
    def store(self, how):
        before = self.model.predict(THIN_TEST)
        if how == "pickle":
            self.model = pickle.loads(pickle.dumps(self.model))
        else:
            with tempfile.TemporaryDirectory() as folder:
                self.model.save(Path(folder, "model"), include_rated=how == "file")
                self.model = swarmlf.load(Path(folder, "model"))
        assert_array_equal(self.model.predict(THIN_TEST), before)

    @invariant()
    def predicts_well(self):
        data, test = self.data(), with_values(THIN_TEST, THIN_TEST.values * self.unit)
        assert self.model.known(data).all() and len(self.model.user_ids_) == data.n_users
        assert error(self.model, test) < 1.03 * error(
            fresh(self.name, **self.changes).fit(data), test
        )


TestDailyUse = DailyUse.TestCase
TestDailyUse.settings = settings(
    max_examples=12, stateful_step_count=8, derandomize=True, deadline=None, database=None
)
