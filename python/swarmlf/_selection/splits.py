"""Ways to divide entries into parts for training and testing."""

from collections.abc import Iterator, Sequence
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from swarmlf._core import Side
from swarmlf._data.arguments import as_count, as_seed
from swarmlf._data.ratings import Ratings
from swarmlf._files.inputs import as_ratings

By = Literal["entry", "user", "time"]


def _is_integer_from(least: int, value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= least


def _is_between(low: float, value: object, high: float) -> bool:
    return isinstance(value, Real) and low < float(value) < high


def _by_time(ratings: Ratings) -> NDArray[np.intp]:
    """The entries' positions, earliest first."""
    if ratings.times is None or (ratings.times != ratings.times).any():
        read_as = f". These were read as: {ratings.source}" if ratings.source else ""
        raise ValueError(
            f"a split by time needs a time for every entry: see Ratings(times=){read_as}"
        )
    return np.argsort(ratings.times, kind="stable")


def _within_users(ratings: Ratings, order: NDArray[np.intp]) -> tuple[NDArray[Any], ...]:
    """`order` grouped by user, each entry's rank in its group, and the groups' sizes."""
    users = ratings._core.ids(Side.users).indices
    sizes = np.bincount(users)
    ranks = np.arange(len(users)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return order[np.argsort(users[order], kind="stable")], ranks, sizes


def _places(ratings: Ratings, by: By, random_state: int | None) -> NDArray[np.float64]:
    """Each entry's place from 0 to 1, in the order that parts are cut from."""
    seed = as_seed(random_state)
    if not _is_integer_from(0, seed):
        raise ValueError(f"random_state must be an integer from 0 or None, not {random_state!r}")
    count, random = len(ratings), np.random.default_rng(seed)
    if by == "time":
        order = _by_time(ratings)
    elif by in ("entry", "user"):
        order = random.permutation(count)
    else:
        raise ValueError(f"by must be 'entry', 'user' or 'time', not {by!r}")

    places = np.empty(count)
    if by == "user":
        order, ranks, sizes = _within_users(ratings, order)
        # A fixed offset would round the shares of all users with few entries the same way.
        offsets = np.repeat(random.random(len(sizes)), sizes)
        # A user's first entry has place 0, so every user is in the first part.
        places[order] = np.where(ranks > 0, ranks + offsets, 0) / np.repeat(sizes, sizes)
    else:
        places[order] = (np.arange(count) + 0.5) / count
    return places


def _between(ratings: Ratings, places: NDArray[np.float64], low: float, high: float) -> Any:
    chosen = (low <= places) & (places < high)
    if not chosen.any():
        raise ValueError(f"{len(ratings)} entries are too few for this split: a part is empty")
    return chosen


def split(
    ratings: Any,
    fractions: Sequence[float] = (0.8, 0.2),
    random_state: int | None = 0,
    *,
    by: By = "entry",
) -> tuple[Ratings, ...]:
    """Disjoint parts with these shares of the entries.

    `by="user"` divides each user's entries, and `by="time"` puts earlier entries in earlier parts.
    """
    shares = np.asarray(fractions, dtype=float)
    if shares.ndim != 1 or not (shares > 0).all() or not abs(shares.sum() - 1) < 1e-6:
        raise ValueError(f"fractions must be positive and add up to 1, not {fractions!r}")
    data = as_ratings(ratings)
    places = _places(data, by, random_state)
    cuts = [0, *np.cumsum(shares)[:-1], 1]
    return tuple(data[_between(data, places, *cuts[k : k + 2])] for k in range(len(shares)))


def split_last(ratings: Any, n: int = 1) -> tuple[Ratings, Ratings]:
    """(train, test), where the test is each user's last `n` entries by time, but never their first.

    Entries of one time count in the order that they were given.
    """
    data, n = as_ratings(ratings), as_count("n", n)
    order, ranks, sizes = _within_users(data, _by_time(data))
    is_test = np.empty(len(data), bool)
    is_test[order] = ranks >= np.repeat(np.maximum(sizes - n, 1), sizes)
    if not is_test.any():
        raise ValueError("every user has one entry, so none can be held out")
    return data[~is_test], data[is_test]


def split_density(
    ratings: Any,
    density: float,
    random_state: int | None = 0,
    *,
    shape: tuple[int, int] | None = None,
) -> tuple[Ratings, ...]:
    """WS-DREAM's split: training fills `density` of all cells, and the other entries are the test.

    `shape` counts rows and columns that have no entry.
    """
    data = as_ratings(ratings)
    if shape is not None and not (
        np.shape(shape) == (2,) and all(_is_integer_from(1, size) for size in shape)
    ):
        raise ValueError(f"shape must be two positive integers, not {shape!r}")
    users, items = (data.n_users, data.n_items) if shape is None else shape
    present = len(data) / (users * items)
    if not _is_between(0, density, present):
        raise ValueError(
            f"density must be above 0 and below the data's own, {present:.4g}, not {density!r}"
        )
    return split(data, (density / present, 1 - density / present), random_state)


def kfold(
    ratings: Any, n_splits: int = 5, random_state: int | None = 0
) -> Iterator[tuple[Ratings, Ratings]]:
    """(train, test) for each of `n_splits` random folds."""
    data = as_ratings(ratings)
    if not _is_integer_from(2, n_splits) or n_splits > len(data):
        raise ValueError(
            f"n_splits must be an integer from 2 to the number of entries, not {n_splits!r}"
        )
    places = _places(data, "entry", random_state)
    tests = (_between(data, places, k / n_splits, (k + 1) / n_splits) for k in range(n_splits))
    return ((data[~test], data[test]) for test in tests)
