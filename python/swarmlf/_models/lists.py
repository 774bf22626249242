"""Recommendations and neighbours."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmlf import _core
from swarmlf._core import Side
from swarmlf._data.arguments import as_count
from swarmlf._data.ids import Indices, Labels, is_single
from swarmlf._models.filters import Filter, texts_of
from swarmlf._models.fitted import FittedModel
from swarmlf._models.predicting import warn_all_unknown

Ranked = tuple[NDArray[Any], NDArray[np.float64]]
Rank = Callable[[Indices, _core.Selection], tuple[Indices, NDArray[np.float64]]]


class Request:
    """Which of the `candidates` may be listed, and how many."""

    def __init__(
        self,
        candidates: Labels,
        askers: Labels | None,
        *,
        n: int,
        skip_rated: bool,
        allow: Any,
        exclude: Any,
    ) -> None:
        self._candidates = candidates
        self._n, self._skip_rated = as_count("n", n), bool(skip_rated)
        self._allow = Filter("allow", allow, candidates, askers)
        self._exclude = Filter("exclude", exclude, candidates, askers)

    def answer(self, rank: Rank, ids: Any, indices: Indices) -> Ranked:
        """The lists for `ids`, which have these `indices`. A single id gets one dimension."""
        found, scores = rank(indices, self._selection(self._allow.shared, self._exclude.shared))
        if not (self._allow.is_shared and self._exclude.is_shared):
            for row, asker in enumerate(texts_of(ids)):
                allowed, excluded = self._allow.of(asker), self._exclude.of(asker)
                if allowed is not self._allow.shared or excluded is not self._exclude.shared:
                    own = slice(row, row + 1)
                    found[own], scores[own] = rank(indices[own], self._selection(allowed, excluded))
        rows = 0 if is_single(ids) else slice(None)
        return self._candidates.at(found[rows]), scores[rows]

    def _selection(self, allowed: Indices | None, excluded: Indices | None) -> _core.Selection:
        excluded = np.empty(0, np.uint32) if excluded is None else excluded
        return _core.Selection(self._n, self._skip_rated, allowed, excluded)


def _asked(labels: Labels, ids: Any, threads: int) -> tuple[Any, Indices]:
    if ids is None:
        return labels.array, np.arange(len(labels.table), dtype=np.uint32)
    ids = list(ids) if isinstance(ids, Iterator) else ids
    return ids, labels.find(ids, threads)


def recommend(model: FittedModel, users: Any, threads: int, **options: Any) -> Ranked:
    users, indices = _asked(model.labels[Side.users], users, threads)
    if len(indices) and (indices == _core.unknown_id).all():
        warn_all_unknown(3)
    request = Request(model.labels[Side.items], model.labels[Side.users], **options)
    return request.answer(
        lambda some, selection: _core.recommend(model.core, some, selection, threads),
        users,
        indices,
    )


def similar(model: FittedModel, side: Side, ids: Any, threads: int, **options: Any) -> Ranked:
    labels = model.labels[side]
    ids, indices = _asked(labels, ids, threads)
    if (unknown := np.flatnonzero(indices == _core.unknown_id)).size:
        raise ValueError(f"{texts_of(ids)[unknown[0]]} is not one of the model's {side.name}")
    return Request(labels, labels, skip_rated=False, **options).answer(
        lambda some, selection: _core.similar(model.core, side, some, selection, threads),
        ids,
        indices,
    )
