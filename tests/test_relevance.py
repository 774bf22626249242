"""The ranking part: its scores against their twin, and its life in a rating model."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from safetensors.numpy import load_file

import swarmlf
from events import as_events, communities
from relevance_twin import pattern_of, relevance
from swarmlf import PLFA, SGD, Ranker, Ratings

TRAIN, TEST = swarmlf.split(communities())
MODEL = PLFA().fit(TRAIN)


def all_scores(model, users=None):
    """A Ranker's relevance of every item, in the order of its ids."""
    items, scores = model.recommend(users, len(model.item_ids_), skip_rated=False)
    by_id = np.take_along_axis(scores, np.argsort(items, axis=1), axis=1)
    return by_id[:, np.argsort(np.argsort(model.item_ids_))]


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize(
    ("group_size", "settings", "tolerance"),
    [
        (3, {"rank": 15}, 2e-3),
        (10, {"rank": 47, "reg": 0.3, "novelty": 0.25}, 2e-3),
        (30, {"rank": 150, "link_weight": 20}, 1e-2),
        (30, {"rank": 4}, 4e-2),  # Only here is the subspace approximate.
    ],
)
def test_scores_are_the_twins(group_size, settings, tolerance):
    events = as_events(communities(group_size=group_size))
    model = Ranker(validation_fraction=0, **settings).fit(events)
    expected, shares = relevance(pattern_of(events, model), **settings)
    misses = np.abs(all_scores(model) - expected)
    assert misses.max() < tolerance and misses.mean() < tolerance / 10

    user, item = model.user_ids_[0], model.item_ids_[5]
    own = set(events.items[events.users == user]) - {item}
    sources, added = model.explain(user, item, len(own))
    assert set(sources) == own and (np.diff(added) <= 0).all()
    rows = [model.item_ids_.tolist().index(source) for source in sources]
    assert_allclose(added, shares[rows, 5], atol=tolerance)


def test_a_rating_model_multiplies_meeting_by_liking(tmp_path):
    meeting = all_scores(Ranker(validation_fraction=0).fit(as_events(TRAIN)))
    MODEL.save(tmp_path / "model")
    stored = load_file(tmp_path / "model")
    users, items = np.meshgrid(MODEL.user_ids_, MODEL.item_ids_, indexing="ij")
    predictions = MODEL.predict(users.ravel(), items.ravel()).reshape(users.shape)
    lead = (predictions - TRAIN.values.mean()) / (stored["noise"] * stored["scale.unit"])
    liking = 1 / (1 + np.exp(-1.7 * lead))
    scores = meeting * np.where(meeting > 0, liking, 2 - liking)
    scores[pattern_of(TRAIN, MODEL) > 0] = -np.inf

    found, predicted = MODEL.recommend(n=100)
    places = np.argsort(MODEL.item_ids_)[found]
    expected = -np.sort(-scores)[:, :100]
    assert_allclose(np.take_along_axis(scores, places, 1), expected, rtol=1e-4, atol=1e-9)
    assert_array_equal(predicted, np.take_along_axis(predictions, places, 1))


@pytest.mark.usefixtures("instruction_set")
@pytest.mark.parametrize("asked", [{}, {"n": 50}, {"by": "lowest"}, {"exclude": range(0, 900, 3)}])
def test_how_many_ask_at_once_changes_no_list(asked):
    """Few users stream past all items. Many have dense scores, or pass over the short rows."""
    model = SGD(epochs=2).fit(communities(700, 5, 200))
    together = model.recommend(**asked)[0]
    apart = [model.recommend(some, **asked)[0] for some in np.array_split(model.user_ids_, 9)]
    assert_array_equal(together, np.vstack(apart))


@pytest.mark.parametrize("cls", [PLFA, swarmlf.Gibbs, swarmlf.NLF])
def test_lists_hold_what_users_meet_and_like(cls):
    model = cls().fit(TRAIN)
    items = model.recommend(n=3)[0]
    assert (items // 30 == model.user_ids_[:, None] % 4).mean() > 0.9
    assert (items % 2 == 0).mean() > (0.8 if cls is swarmlf.NLF else 0.98)
    report = model.evaluate_ranking(TEST)
    assert report["ndcg"] > 2 * report["popular_ndcg"]
    assert report["ndcg"] > 2 * model.evaluate_ranking(TEST, by="highest")["ndcg"]


def test_newcomers_are_ranked_by_relevance():
    newcomer = MODEL.new_user([60, 62, 65], [4, 5, 2])
    items, predictions = newcomer.recommend(5)
    assert (items // 30 == 2).all() and (items % 2 == 0).all()
    assert_array_equal(predictions, newcomer.predict(items))
    assert set(newcomer.explain(items[0], 3)[0]) == {60, 62, 65}
    users = MODEL.new_item([1, 5, 9, 13, 17], [5] * 5).recommend()[0]
    assert (users % 4 == 1).all() and users.min() > 17


def test_an_unknown_user_gets_what_is_popular_and_liked():
    with pytest.warns(UserWarning, match="unknown"):
        items, predictions = MODEL.recommend("nobody", 6)
        assert_array_equal(predictions, MODEL.predict("nobody", items))
    assert (items % 30 <= 4).all() and (items % 2 == 0).all()


def test_highest_and_lowest_go_by_the_prediction():
    highest, lowest = (MODEL.recommend(7, 120, by=by)[1] for by in ("highest", "lowest"))
    highest, lowest = highest[~np.isnan(highest)], lowest[~np.isnan(lowest)]
    assert (np.diff(highest) <= 0).all()
    assert_array_equal(lowest, highest[::-1])


def has_ranking_part(model, path):
    model.save(path)
    return "relevance.vectors" in load_file(path)


def test_the_part_is_made_only_on_demand_and_then_kept(tmp_path):
    path, model = tmp_path / "model", SGD(epochs=5).fit(TRAIN)
    model.recommend(by="highest"), model.similar_items(by="factors"), model.update(TRAIN)
    assert not has_ranking_part(model, path)
    lazily = swarmlf.load(path).recommend()
    assert has_ranking_part(model.prepare_lists(), path)
    for copy in (swarmlf.load(path), pickle.loads(pickle.dumps(model))):
        assert has_ranking_part(copy, tmp_path / "copy")
        assert_array_equal(copy.recommend(), lazily)

    everything = TRAIN + TEST
    assert has_ranking_part(model.update(everything), path)
    assert_array_equal(model.item_vectors(), SGD(epochs=1).fit(everything).item_vectors())


def test_the_part_follows_a_small_update():
    everything = TRAIN + Ratings(["new", "new", 7], [60, 61, "thing"], [4, 2, 4])
    model = PLFA(n_fits=1).fit(TRAIN).prepare_lists().update(everything)
    assert_array_equal(model.item_vectors(), SGD(epochs=1).fit(everything).item_vectors())
    assert 60 <= int(model.recommend("new", 1)[0][0]) < 90


def test_threads_change_no_bit_and_may_race_to_make_the_part():
    ratings = communities(3000, 10, 120)
    alone = SGD(epochs=1, n_threads=1).fit(ratings)
    expected = alone.item_vectors(), alone.recommend()[0]
    shared = SGD(epochs=1, n_threads=3).fit(ratings)
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda _: (shared.item_vectors(), shared.recommend()[0]), range(4)))
    for vectors, items in results:
        assert_array_equal(vectors, expected[0])
        assert_array_equal(items, expected[1])


def test_a_file_of_version_1_gets_the_part():
    model = swarmlf.load(Path(__file__).with_name("stored") / "version-1.swarmlf")
    items, predictions = model.recommend("007", 3)
    assert_array_equal(predictions, model.predict("007", items))
    assert model.item_vectors().any()


def test_without_who_rated_what_a_file_hides_rare_items_and_still_recommends(tmp_path):
    secret = Ratings([0, 0, 1], [500, 501, 500], [5, 5, 5])
    PLFA().fit(TRAIN + secret).save(tmp_path / "model", include_rated=False)
    stored, model = load_file(tmp_path / "model"), swarmlf.load(tmp_path / "model")
    assert not [name for name in stored if name.startswith("rated")]
    rare = np.flatnonzero(model.item_ids_ >= 500)
    assert not stored["relevance.vectors"][rare, :63].any()
    assert not np.diff(stored["relevance.links.starts"])[rare].any()
    assert not np.isin(stored["relevance.links.items"], rare).any()

    items = model.recommend(n=3, skip_rated=False)[0]
    assert (items % 30 <= 4).mean() > 0.95 and (items % 2 == 0).all()
    assert (model.new_user([60, 62, 65], [4, 5, 2]).recommend(5)[0] // 30 == 2).all()
    popular = (m.evaluate_ranking(TEST, skip_rated=False)["popular_ndcg"] for m in (model, MODEL))
    assert next(popular) == pytest.approx(next(popular), abs=0.01)
    for call in (model.user_vectors, lambda: model.explain(0, 0)):
        with pytest.raises(ValueError, match="new_user"):
            call()
    with pytest.raises(ValueError, match="by='highest'"):
        model.new_item([1], [5]).recommend()


def test_a_file_may_leave_out_the_part_too(tmp_path):
    MODEL.prepare_lists().save(tmp_path / "model", include_rated=False, include_lists=False)
    assert not [name for name in load_file(tmp_path / "model") if name.startswith("relevance")]
    model = swarmlf.load(tmp_path / "model")
    with pytest.raises(ValueError, match="by='highest'"):
        model.recommend(skip_rated=False)
    assert_array_equal(model.similar_items(), MODEL.similar_items(by="factors"))
    assert_array_equal(model.update(TRAIN).item_vectors(), MODEL.item_vectors())


def test_vectors_give_the_scores_but_for_links():
    model = Ranker(validation_fraction=0, link_weight=0, rank=20).fit(as_events(TRAIN))
    users, items = model.user_vectors(), model.item_vectors()
    assert users.dtype == items.dtype == np.float32 and items.shape == (120, 21)
    assert_allclose(users @ items.T, all_scores(model), atol=1e-5)
    own = TRAIN.items[TRAIN.users == 7]
    assert_allclose(model.new_user(own).vector(), model.user_vectors(7), atol=1e-6)
    assert_array_equal(model.item_vectors(model.item_ids_[[4, 2]]), items[[4, 2]])
    with pytest.raises(ValueError, match="nothing is not one"):
        model.item_vectors(["nothing"])


@pytest.mark.parametrize(("side", "usual"), [("user", "factors"), ("item", "both")])
def test_neighbours_are_by_the_cosines_that_are_named(side, usual):
    def cosines(rows):
        unit = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        return unit @ unit.T - 3 * np.eye(len(rows))

    ids, similar = getattr(MODEL, f"{side}_ids_"), getattr(MODEL, f"similar_{side}s")
    factors = cosines(getattr(MODEL, f"{side}_factors_"))
    taste = cosines(getattr(MODEL, f"{side}_vectors")()[:, :-1])
    tables = {"factors": factors, "taste": taste, "both": (factors + taste) / 2}
    for by, table in {**tables, "auto": tables[usual]}.items():
        found, scores = similar(ids[:20], 4, by=by)
        assert_allclose(scores, -np.sort(-table[:20])[:, :4], atol=1e-5)
        assert_array_equal(found[:, 0], ids[table[:20].argmax(axis=1)])


@pytest.mark.parametrize("backend", ["pandas", "polars", "pyarrow"])
def test_a_frame_has_a_row_for_each_listed_item(backend):
    frame = MODEL.recommend_frame([7, "nobody"], 3, allow={7: [118]}, backend=backend)
    assert type(frame).__module__.startswith(backend)
    columns = {name: np.asarray(frame[name]).tolist() for name in ("user", "rank", "item", "score")}
    items, scores = MODEL.recommend([7, "nobody"], 3)
    assert columns["user"] == ["7", "nobody", "nobody", "nobody"]
    assert columns["rank"] == [1, 1, 2, 3]
    assert columns["item"] == [118, *items[1]]
    assert columns["score"] == [MODEL.predict(7, 118), *scores[1]]
    assert len(MODEL.recommend_frame(backend=backend)) == 10 * TRAIN.n_users


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: MODEL.recommend(by="best"), "by must be 'relevance' or"),
        (lambda: MODEL.similar_items(by=3), "by must be 'auto' or"),
        (lambda: MODEL.recommend_frame(backend="csv"), "backend must"),
        (lambda: MODEL.explain([1, 2], 3), "one of the users"),
        (lambda: MODEL.explain(1, "nothing"), "nothing is not one of the model's items"),
        (lambda: MODEL.explain(1, 2, n=0), "n must"),
        (lambda: MODEL.new_user([1, 2]), "by its values"),
        (lambda: MODEL.new_item([1], [4]).vector(), "only a new user"),
    ],
)
def test_bad_calls(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_users_with_very_many_items_still_show_which_go_together():
    rng = np.random.default_rng(0)
    has_twins = rng.random((200, 2500)) < 0.3
    users, items = rng.permutation(np.argwhere(has_twins.repeat(2, axis=1))).T
    # A first user with every item puts the twins' ids side by side.
    model = Ranker().fit(Ratings(np.r_[[200] * 5000, users], np.r_[:5000, items]))
    for item in range(0, 5000, 97):
        assert model.new_user([item]).recommend(1)[0] == [item ^ 1]
