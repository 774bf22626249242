"""Arguments as callers really give them."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import swarmlf
from support import sample
from swarmlf import PLFA, SGD, Ratings, Swarm

TRAIN, TEST = sample()
MODEL = PLFA(n_fits=1).fit(TRAIN)
ITEMS = MODEL.item_ids_
MASK = ITEMS % 3 == 0


def listed(*users, **options):
    return MODEL.recommend(users, 5, **options)[0].tolist()


@pytest.mark.parametrize("name", ["allow", "exclude"])
@pytest.mark.parametrize(
    "mask",
    [MASK, MASK.tolist(), pl.Series(MASK), pd.Series(MASK, ITEMS).sort_index(ascending=False)],
    ids=["array", "list", "polars", "pandas by id"],
)
def test_a_mask_is_the_ids_that_it_marks(name, mask):
    assert listed(1, 2, **{name: mask}) == listed(1, 2, **{name: ITEMS[MASK]}) != listed(1, 2)


@pytest.mark.parametrize("name", ["allow", "exclude"])
def test_a_dict_gives_each_user_their_own(name):
    own = {1: listed(1)[0][1:], "2": MASK, "nobody": [4]}
    expected = [*listed(2, **{name: MASK}), *listed(3), *listed(1, **{name: own[1]})]
    assert listed(2, 3, 1, **{name: own}) == expected
    assert MODEL.recommend(1, 5, **{name: own})[0].tolist() == expected[2]
    assert MODEL.recommend(n=5, **{name: own})[0][MODEL.user_ids_ == 1].tolist() == expected[2:]


@pytest.mark.parametrize("name", ["allow", "exclude"])
@pytest.mark.parametrize("ids", ["1,2", "banned.txt", ["x", "y"], {1: ["x"]}, {"x": [1]}])
def test_a_list_that_matches_nothing_says_so(name, ids):
    with pytest.warns(UserWarning, match=f"{name}= matches none"):
        listed(1, **{name: ids})


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (MASK[1:], "a flag for each"),
        (MASK.astype(int), "as booleans"),
        (pd.Series(MASK), "ids or only places"),
        (pd.Series([True, np.nan], ITEMS[:2]), "no gaps"),
        ({3: True}, "dict of flags"),
        (Path("banned.txt"), "ids or a mask"),
    ],
)
def test_an_unclear_filter_is_refused(given, cause):
    with pytest.raises(ValueError, match=cause):
        listed(1, exclude=given)


@pytest.mark.parametrize(("keep", "value"), [("last", 1), ("first", 2), ("sum", 10), ("mean", 2.5)])
@pytest.mark.parametrize("times", [[9, 1, 5, 5], [f"2024-01-0{day}" for day in (9, 1, 5, 5)]])
@pytest.mark.filterwarnings("ignore:3 entries repeat")
def test_repeats_go_by_time(keep, value, times):
    ratings = Ratings([0] * 4, [0] * 4, [1, 2, 3, 4], times=times, duplicates=keep)
    assert ratings.values.tolist() == [value]
    assert str(ratings.times[0])[:10] == str(times[keep == "first"])


def test_a_newcomer_and_a_swarm_can_be_pickled():
    newcomer = MODEL.new_user(ITEMS[:3], [5, 1, 4])
    copy = pickle.loads(pickle.dumps(newcomer))
    assert_array_equal(copy.recommend(), newcomer.recommend())
    swarm = Swarm([0, 0], [1, 1])
    swarm.tell(swarm.ask().sum(axis=1))
    twin = pickle.loads(pickle.dumps(swarm))
    for one in (swarm, twin) * 3:
        one.tell(one.ask()[:, 0])
    assert_allclose(twin.ask(), swarm.ask(), rtol=0)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: MODEL.save(None), "path"),
        (lambda: swarmlf.load(3), "path"),
        (lambda: MODEL.plot(3), "path"),
        (lambda: MODEL.recommend(n="3"), "n must"),
        (lambda: PLFA(rnak=3), "rnak"),
        (lambda: PLFA(rank=[3]).fit(TRAIN), "rank"),
        (lambda: PLFA(biases="yes").fit(TRAIN), "biases"),
        (lambda: PLFA(n_threads="2").fit(TRAIN), "n_threads"),
        (lambda: PLFA().fit(TRAIN, checkpoint="search.json"), "no search"),
        (lambda: swarmlf.tune(SGD(), TRAIN, {"reg": ("a", "b")}), "range of reg"),
        (lambda: Swarm(0, 1), "low"),
        (lambda: Swarm([0], [1], n_particles=2.5), "n_particles"),
        (lambda: Swarm([0], [1], rho="a"), "rho"),
        (lambda: Swarm([0], [1]).tell("a"), "numbers"),
        (lambda: Ratings([1], [1], [1], duplicates=["last"]), "duplicates"),
    ],
)
def test_a_wrong_type_names_the_argument(call, named):
    with pytest.raises(ValueError, match=named):
        call()
