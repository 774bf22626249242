"""The ranking model alone."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import GridSearchCV, KFold

import swarmlf
from events import as_events, communities
from swarmlf import Ranker, Ratings

TRAIN, TEST = swarmlf.split(as_events(communities()))
MODEL = Ranker().fit(TRAIN)
SETTINGS = {"rank", "reg", "link_weight", "novelty"}


def assert_same(one, other):
    assert one.best_params_ == other.best_params_
    assert [row["error"] for row in one.history_] == [row["error"] for row in other.history_]
    assert_array_equal(one.recommend(), other.recommend())


@pytest.mark.parametrize(
    ("first", "second"),  # Of each group: users, items, and items a user.
    [
        ((3, 4, 3), (3, 4, 3)),
        ((50, 20, 4), (50, 20, 4)),
        ((1000, 10, 3), (10, 8, 3)),
        ((1000, 10, 3), (200, 200, 3)),
    ],
)
def test_groups_who_buy_disjoint_items_are_offered_their_own(first, second):
    rng = np.random.default_rng(0)
    pairs = [
        (f"{name}{user}", f"{name}{item}")
        for name, (users, items, each) in {"a": first, "b": second}.items()
        for user in range(users)
        for item in (rng.choice(items, each, False) if users > 3 else np.delete(range(4), user))
    ]
    model = Ranker().fit(Ratings(*zip(*pairs, strict=True)))
    lists = model.recommend_frame(n=1 if first[0] == 3 else 3)
    assert (lists["user"].str[0] == lists["item"].str[0]).all()
    assert model.new_user(["b0", "b1"]).recommend(1)[0][0].startswith("b")


def test_it_beats_the_most_popular_items_and_reports_its_search():
    report = MODEL.evaluate_ranking(TEST)
    assert report["ndcg"] > 2 * report["popular_ndcg"]
    assert MODEL.best_params_.keys() == SETTINGS <= MODEL.history_[0].keys()
    assert MODEL.validation_error_ in [row["error"] for row in MODEL.history_]
    assert "validation NDCG@10" in repr(MODEL)
    assert "NDCG" in MODEL.plot().axes[1].get_ylabel()
    again = Ranker(**MODEL.best_params_).fit(TRAIN)
    assert again.history_ == []
    assert_array_equal(again.recommend(), MODEL.recommend())


def test_the_search_finds_settings_that_the_data_needs():
    train, test = swarmlf.split(as_events(communities(2000, 40, 30)))
    tuned = swarmlf.tune(Ranker(link_weight=0), train, {"rank": (2, 60, "log")})
    assert tuned.rank_ >= 30
    assert tuned.score(test) > 1.3 * Ranker(link_weight=0, rank=11).fit(train).score(test)


def test_a_trials_error_is_that_of_the_validation_lists():
    model = Ranker(rank=31).fit(TRAIN, validation=TEST)
    known = TEST[np.isin(TEST.items, TRAIN.items)]
    assert 1 - model.validation_error_ == pytest.approx(model.score(known))
    trained = Ranker().fit(TRAIN, validation=TEST, train_on_validation=True)
    assert TEST.items[0] not in trained.recommend(TEST.users[0], 120)[0]


def test_threads_workers_and_checkpoints_change_no_bit(tmp_path):
    assert_same(Ranker(n_threads=3).fit(TRAIN), MODEL)
    assert_same(Ranker(n_workers=2).fit(TRAIN), MODEL)
    with ThreadPoolExecutor(2) as pool:
        assert_same(Ranker().fit(TRAIN, executor=pool), MODEL)
    path = tmp_path / "search.json"
    stopped = Ranker().fit(TRAIN, checkpoint=path, callback=lambda row: row["generation"] < 2)
    assert stopped.stop_reason_ == "cancelled"
    assert stopped.score(TEST) > 0.8 * MODEL.score(TEST)
    resumed = Ranker().fit(TRAIN, checkpoint=path)
    assert_same(resumed, MODEL)
    assert resumed.history_[0]["seconds"] == stopped.history_[0]["seconds"]
    with pytest.raises(ValueError, match="other data"):
        Ranker().fit(TEST, checkpoint=path)


def test_tune_takes_other_ranges():
    model = swarmlf.tune(Ranker(reg=2), TRAIN, {"rank": (130, 200)}, max_generations=1)
    assert 130 <= model.rank_ <= 200 and model.best_params_["reg"] == 2
    with pytest.raises(ValueError, match="own search"):
        swarmlf.tune(Ranker(), TRAIN, {"c1": (1, 2)})


def test_an_update_is_a_fit_with_the_tuned_settings():
    everything = TRAIN + Ratings(["new"] * 3, [60, 61, "thing"])
    updated = pickle.loads(pickle.dumps(MODEL)).update(everything)
    assert updated.history_ == [] and updated.get_params() == MODEL.get_params()
    assert_array_equal(
        updated.recommend(), Ranker(**MODEL.best_params_).fit(everything).recommend()
    )
    with pytest.raises(ValueError, match="forget=True"):
        updated.update(TEST)


def test_saving(tmp_path):
    MODEL.save(tmp_path / "model")
    assert_same(swarmlf.load(tmp_path / "model"), MODEL)
    MODEL.save(tmp_path / "model", include_rated=False)
    private = swarmlf.load(tmp_path / "model")
    with pytest.raises(ValueError, match="new_user"):
        private.recommend(0, skip_rated=False)
    assert (private.new_user([60, 61]).recommend(5)[0] // 30 == 2).all()


def test_a_newcomer_is_served_as_a_known_user_is():
    newcomer = MODEL.new_user(TRAIN.items[TRAIN.users == 7])
    assert_allclose(newcomer.recommend(), MODEL.recommend(7), rtol=1e-5)
    assert_array_equal(pickle.loads(pickle.dumps(newcomer)).recommend(), newcomer.recommend())
    assert (MODEL.new_item([1, 5, 9, 13, 17]).recommend()[0] % 4 == 1).all()
    most_popular = pd.Series(TRAIN.items).value_counts().index[0]
    assert MODEL.new_user([]).recommend(1)[0] == [most_popular]


def test_any_value_above_zero_is_one_event():
    counts = Ratings(TRAIN.users, TRAIN.items, np.arange(len(TRAIN)) + 1)
    assert_same(Ranker().fit(counts + Ratings(TEST.users, TEST.items, 0 * TEST.values)), MODEL)
    assert MODEL.new_user([1, 2, 3], [7, 0, -1]).n_known == 1
    with pytest.raises(ValueError, match="above 0"):
        Ranker().fit(Ratings([1], [2], [0]))


def test_it_takes_frames_and_sparse_arrays_and_works_in_scikit_learn():
    frame = pd.DataFrame({"user": TRAIN.users, "item": TRAIN.items})
    assert_same(Ranker().fit(frame), MODEL)
    matrix = sparse.csr_array((TRAIN.values, (TRAIN.users, TRAIN.items)))
    assert Ranker().fit(matrix).score(TEST) == pytest.approx(MODEL.score(TEST), rel=0.1)
    grid = GridSearchCV(Ranker(link_weight=0), {"rank": [1, 4]}, cv=KFold(2)).fit(frame)
    assert grid.best_params_ == {"rank": 4}


@pytest.mark.parametrize(
    "pairs",
    [
        [(0, 0)],
        [(0, item) for item in range(1500)],
        [(user, 0) for user in range(50)],
        [(user, user) for user in range(50)],
        [(user, item) for user in range(30) for item in range(20)],
    ],
    ids=["one entry", "one user", "one item", "nothing shared", "full"],
)
def test_patterns_that_say_nothing(pairs):
    model = Ranker().fit(Ratings(*zip(*pairs, strict=True)))
    assert np.isfinite(model.recommend(n=1, skip_rated=False)[1]).all()
    assert np.isfinite(model.new_item([0]).recommend(1, skip_rated=False)[1]).all()
    assert np.isfinite(model.item_vectors()).all()


def test_it_says_that_it_predicts_nothing():
    assert not hasattr(MODEL, "predict")
    for call in (
        lambda: MODEL.recommend(by="highest"),
        lambda: MODEL.similar_items(by="factors"),
        lambda: MODEL.new_user([1]).predict(2),
    ):
        with pytest.raises(ValueError, match="a Ranker"):
            call()
    assert (MODEL.similar_items(0, 3)[0] < 30).all()


def test_a_newcomer_can_be_a_dict_of_counts():
    first, second = MODEL.item_ids_[:2]
    assert_array_equal(
        MODEL.new_user({first: 0, second: 5}).recommend(), MODEL.new_user([second]).recommend()
    )


def test_an_item_that_shares_no_user_is_like_no_other():
    model = Ranker().fit(Ratings([1, 1, 2, 2, 3, 4, 5], list("abacxyz")))
    assert not model.similar_items("x", 3)[1].any()


def test_zeros_do_not_hide_a_wipe():
    model = pickle.loads(pickle.dumps(MODEL))
    with pytest.raises(ValueError, match="forget"):
        model.update(Ratings(TRAIN.users, TRAIN.items, (np.arange(len(TRAIN)) < 3) * 1.0))
