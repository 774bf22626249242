"""Recommendations, neighbours and vectors of a fitted model."""

import math
from collections.abc import Callable, Iterator
from enum import Enum
from numbers import Real
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from swarmlf import _core
from swarmlf._core import Side
from swarmlf._data.arguments import ArgumentError, as_count
from swarmlf._data.ids import Indices, Labels, encode, is_single
from swarmlf._data.ratings import Ratings
from swarmlf._models.filters import Filter, texts_of
from swarmlf._models.fitted import FittedModel
from swarmlf._models.predicting import warn_all_unknown

Ranked = tuple[NDArray[Any], NDArray[np.float64]]
Rank = Callable[[Indices, _core.Selection], tuple[Indices, NDArray[np.float64]]]
_Choice = TypeVar("_Choice", bound=Enum)


def _chosen(choices: type[_Choice], by: object) -> _Choice:
    if not isinstance(by, str) or by not in choices.__members__:
        raise ArgumentError(f"by must be {' or '.join(map(repr, choices.__members__))}, not {by!r}")
    return choices[by]


class Request:
    """Which of the `candidates` may be listed, and how many."""

    def __init__(
        self,
        candidates: Labels,
        askers: Labels | None,
        *,
        n: int,
        by: str = "relevance",
        skip_rated: bool = False,
        allow: Any = None,
        exclude: Any = None,
    ) -> None:
        self._candidates = candidates
        self._n, self._skip_rated = as_count("n", n), bool(skip_rated)
        self._order = _chosen(_core.Order, by)
        self._allow = Filter("allow", allow, candidates, askers)
        self._exclude = Filter("exclude", exclude, candidates, askers)

    @property
    def shared(self) -> _core.Selection:
        return self._selection(self._allow.shared, self._exclude.shared)

    def rank(self, rank: Rank, ids: Any, indices: Indices) -> tuple[Indices, NDArray[np.float64]]:
        """A row of indices and one of scores for each of `ids`, which have these `indices`."""
        found, scores = rank(indices, self.shared)
        if not (self._allow.is_shared and self._exclude.is_shared):
            for row, asker in enumerate(texts_of(ids)):
                allowed, excluded = self._allow.of(asker), self._exclude.of(asker)
                if allowed is not self._allow.shared or excluded is not self._exclude.shared:
                    own = slice(row, row + 1)
                    found[own], scores[own] = rank(indices[own], self._selection(allowed, excluded))
        return found, scores

    def _selection(self, allowed: Indices | None, excluded: Indices | None) -> _core.Selection:
        excluded = np.empty(0, np.uint32) if excluded is None else excluded
        return _core.Selection(self._n, self._skip_rated, allowed, excluded, self._order)


def named(labels: Labels, ranked: tuple[Indices, NDArray[np.float64]], single: bool) -> Ranked:
    """Ids in place of indices. A single list has one dimension."""
    rows = 0 if single else slice(None)
    return labels.at(ranked[0][rows]), ranked[1][rows]


def _asked(labels: Labels, ids: Any, threads: int) -> tuple[Any, Indices]:
    if ids is None:
        return labels.array, np.arange(len(labels.table), dtype=np.uint32)
    ids = list(ids) if isinstance(ids, Iterator) else ids
    return ids, labels.find(ids, threads)


def _known(model: FittedModel, side: Side, ids: Any, threads: int) -> tuple[Any, Indices]:
    ids, indices = _asked(model.labels[side], ids, threads)
    if (unknown := np.flatnonzero(indices == _core.unknown_id)).size:
        raise ValueError(f"{texts_of(ids)[unknown[0]]} is not one of the model's {side.name}")
    return ids, indices


def one_known(model: FittedModel, side: Side, one: Any) -> int:
    if one is None or not is_single(one):
        raise ArgumentError(f"explain takes one of the {side.name}, not {one!r}")
    return int(_known(model, side, one, 1)[1][0])


def _users(model: FittedModel, users: Any, threads: int) -> tuple[Any, Indices]:
    users, indices = _asked(model.labels[Side.users], users, threads)
    if len(indices) and (indices == _core.unknown_id).all():
        warn_all_unknown(4)
    return users, indices


def _recommender(model: FittedModel, threads: int) -> Rank:
    return lambda some, selection: _core.recommend(model.core, some, selection, threads)


def recommend(model: FittedModel, users: Any, threads: int, **options: Any) -> Ranked:
    users, indices = _users(model, users, threads)
    request = Request(model.labels[Side.items], model.labels[Side.users], **options)
    ranked = request.rank(_recommender(model, threads), users, indices)
    return named(model.labels[Side.items], ranked, is_single(users))


def recommend_frame(
    model: FittedModel, users: Any, threads: int, backend: str, **options: Any
) -> Any:
    import narwhals

    if backend not in ("pandas", "polars", "pyarrow"):
        raise ArgumentError(f"backend must be 'pandas', 'polars' or 'pyarrow', not {backend!r}")
    users, indices = _users(model, users, threads)
    request = Request(model.labels[Side.items], model.labels[Side.users], **options)
    found, scores = request.rank(_recommender(model, threads), users, indices)
    rows, places = np.nonzero(found != _core.unknown_id)
    if (indices == _core.unknown_id).any():
        asked = encode(users)
        user_ids = Labels(asked.table).at(asked.indices)
    else:
        user_ids = model.labels[Side.users].at(indices)
    columns = {
        "user": user_ids[rows],
        "rank": places + 1,
        "item": model.labels[Side.items].at(found[rows, places]),
        "score": scores[rows, places],
    }
    return narwhals.from_dict(columns, backend=backend).to_native()  # type: ignore[arg-type]


def similar(
    model: FittedModel, side: Side, ids: Any, by: str, threads: int, **options: Any
) -> Ranked:
    labels, likeness = model.labels[side], _chosen(_core.Likeness, by)
    ids, indices = _known(model, side, ids, threads)
    ranked = Request(labels, labels, **options).rank(
        lambda some, selection: _core.similar(model.core, side, some, selection, likeness, threads),
        ids,
        indices,
    )
    return named(labels, ranked, is_single(ids))


def explain(model: FittedModel, user: Any, item: Any, n: int, threads: int) -> Ranked:
    pair = one_known(model, Side.users, user), one_known(model, Side.items, item)
    ranked = _core.explain(model.core, *pair, as_count("n", n), threads)
    return named(model.labels[Side.items], ranked, single=True)


def vectors(model: FittedModel, side: Side, ids: Any, threads: int) -> NDArray[np.float32]:
    ids, indices = (
        _users(model, ids, threads) if side is Side.users else _known(model, side, ids, threads)
    )
    rows = _core.vectors(model.core, side, indices, threads)
    return rows[0] if is_single(ids) else rows


def evaluate(
    model: FittedModel, test: Ratings, threshold: float | None, threads: int, **options: Any
) -> dict[str, float]:
    if threshold is not None and (not isinstance(threshold, Real) or math.isnan(threshold)):
        raise ArgumentError(f"threshold must be a number, not {threshold!r}")
    selection = Request(model.labels[Side.items], None, **options).shared
    limit = math.nan if threshold is None else float(threshold)
    return _core.evaluate_ranking(model.core, test._core, selection, limit, threads)
