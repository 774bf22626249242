"""Judging lists: the metrics, and their use in splits, cross-validation and searches."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import swarmlf
from events import as_events, communities
from swarmlf import PLFA, SGD, Ranker, Ratings

TRAIN, TEST = swarmlf.split(communities())
MODEL = PLFA().fit(TRAIN)


def plain_metrics(lists, wanted, n):
    rows = []
    for user, items in lists.items():
        hits = np.isin(items, wanted[user])
        places = np.arange(1, len(items) + 1)
        most = min(n, len(wanted[user]))
        rows.append(
            {
                "ndcg": hits @ (1 / np.log2(places + 1)) / sum(1 / np.log2(places[:most] + 1)),
                "recall": hits.sum() / len(wanted[user]),
                "precision": hits.sum() / n,
                "map": hits @ (hits.cumsum() / places) / most,
                "hit_rate": hits.any(),
            }
        )
    coverage = len(set().union(*lists.values())) / TRAIN.n_items
    return {**pd.DataFrame(rows).mean(), "coverage": coverage}


@pytest.mark.parametrize(
    ("n", "by", "threshold"),
    [(10, "relevance", None), (2, "relevance", 0), (30, "highest", 4), (5, "lowest", None)],
)
def test_metrics_are_as_defined(n, by, threshold):
    odd = Ratings([7, 7, 9000], [8000, 8001, 3], [5, 1, 5])
    test = TEST + odd + TRAIN[:50]
    table = pd.DataFrame({"user": test.users, "item": test.items, "value": test.values})[:-51]
    limit = TRAIN.values.mean() if threshold is None else threshold
    table = table[table["value"] <= limit if by == "lowest" else table["value"] >= limit]
    wanted = table[table["user"].isin(TRAIN.users)].groupby("user")["item"].agg(list)
    counts = pd.Series(TRAIN.items).value_counts()[MODEL.item_ids_]
    favourites = counts.sort_values(ascending=False, kind="stable").index
    popular = {u: favourites.drop(TRAIN.items[TRAIN.users == u])[:n] for u in wanted.index}
    lists = dict(zip(wanted.index, MODEL.recommend(wanted.index, n, by=by)[0], strict=True))

    assert MODEL.evaluate_ranking(test, n=n, by=by, threshold=threshold) == pytest.approx(
        plain_metrics(lists, wanted, n)
        | {f"popular_{name}": value for name, value in plain_metrics(popular, wanted, n).items()}
        | {"n_users": len(wanted), "n_unknown_users": len(set(test.users) - set(TRAIN.users))}
    )


def test_rated_items_count_only_if_they_are_not_skipped():
    assert MODEL.evaluate_ranking(TRAIN, skip_rated=False, n=200)["recall"] == 1
    with pytest.raises(ValueError, match="was in training"):
        MODEL.evaluate_ranking(TRAIN)
    with pytest.raises(ValueError, match="knows none"):
        MODEL.evaluate_ranking(Ratings(["nobody"], [1], [5]))
    with pytest.raises(ValueError, match="threshold must"):
        MODEL.evaluate_ranking(TEST, threshold="high")


def test_split_last_holds_out_each_users_latest_entries():
    users, times = ["a", "a", "b", "a", "c", "b", "a"], [5, 9, 4, 1, 7, 4, 8]
    ratings = Ratings(users, range(7), np.ones(7), times=times)
    assert swarmlf.split_last(ratings)[1].items.tolist() == [1, 5]
    train, test = swarmlf.split_last(ratings, 2)
    assert (train.items.tolist(), test.items.tolist()) == ([0, 2, 3, 4], [1, 5, 6])
    for data, n, cause in [
        (TRAIN, 1, "a time"),
        (ratings, 0, "n must"),
        (test[:2], 1, "one entry"),
    ]:
        with pytest.raises(ValueError, match=cause):
            swarmlf.split_last(data, n)


def test_cross_validation_judges_lists():
    train, test = next(swarmlf.kfold(TRAIN, 2))
    scores = swarmlf.cross_validate(SGD(), TRAIN, 2, top=5)
    assert scores["map"][0] == SGD().fit(train).evaluate_ranking(test, n=5)["map"]
    assert "rmse" in scores and "ndcg" not in swarmlf.cross_validate(SGD(), TRAIN, 2)
    scores = swarmlf.cross_validate(Ranker(), as_events(TRAIN), 2)
    assert (scores["ndcg"] > scores["popular_ndcg"]).all() and "rmse" not in scores


def test_tune_can_judge_a_rating_model_by_its_lists():
    def tuned(**more):
        ranges = {"reg": (0.01, 30, "log")}
        return swarmlf.tune(SGD(), TRAIN, ranges, validation=TEST, objective="ndcg", **more)

    model = tuned(max_generations=2)
    best = min(model.history_, key=lambda row: row["error"])
    assert model.best_params_["reg"] == best["reg"]
    assert 1 - best["error"] == pytest.approx(model.evaluate_ranking(TEST)["ndcg"], rel=0.02)
    assert "NDCG" in model.plot().axes[1].get_ylabel()
    with ThreadPoolExecutor(2) as pool:
        assert_array_equal(tuned(max_generations=2, executor=pool).recommend(), model.recommend())
    with pytest.raises(ValueError, match="objective must be 'error' or 'ndcg'"):
        swarmlf.tune(SGD(), TRAIN, {"reg": (1, 2)}, objective="map")
