"""Recommendations, neighbours and newcomers."""

import numbers
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmlf import _core
from swarmlf._core import Side
from swarmlf._data.ids import Indices, Labels, is_single
from swarmlf._data.ratings import as_value_list
from swarmlf._models.fitted import Fitted, State
from swarmlf._models.predicting import warn_all_unknown

Ranked = tuple[NDArray[Any], NDArray[np.float64]]


def _selection(
    labels: Labels, n: int, skip_rated: bool, allow: Any, exclude: Any
) -> _core.Selection:
    if not isinstance(n, numbers.Integral) or not 1 <= n < 2**31 - 1:
        raise ValueError(f"n must be a whole number from 1 to 2,147,483,646, not {n!r}")
    allowed = None if allow is None else labels.find(allow)
    excluded = np.empty(0, np.uint32) if exclude is None else labels.find(exclude)
    return _core.Selection(n, bool(skip_rated), allowed, excluded)


def _named(labels: Labels, ranked: tuple[Indices, NDArray[np.float64]], single: bool) -> Ranked:
    indices, scores = (rows[0] for rows in ranked) if single else ranked
    return labels.at(indices), scores


class Newcomer:
    """A new user or item, placed among the model's own from a few values."""

    def __init__(self, state: State, side: Side, partners: Any, values: Any) -> None:
        self._partners = state.labels[Side.items if side is Side.users else Side.users]
        indices = self._partners.find(partners)
        values = as_value_list(np.atleast_1d(values))
        self._core = _core.Newcomer(state.core, side, indices, values)
        if len(indices) and (indices == _core.unknown_id).all():
            warn_all_unknown(3)

    @property
    def n_known(self) -> int:
        """How many of its values were used: those whose id the model knows."""
        return self._core.known_entries

    def predict(self, ids: Any) -> Any:
        """Its values with these items, or with these users if it is an item."""
        predictions = self._core.predict(self._partners.find(ids))
        return predictions[0] if is_single(ids) else predictions

    def recommend(
        self, n: int = 10, *, skip_rated: bool = True, allow: Any = None, exclude: Any = None
    ) -> Ranked:
        """Its best items, or its best users if it is an item, and their predictions."""
        selection = _selection(self._partners, n, skip_rated, allow, exclude)
        return _named(self._partners, self._core.recommend(selection), single=True)


class Ranking(Fitted):
    """Each ranking is two arrays, ids and scores, with a row for each id asked about, best first.

    A single id gives one-dimensional arrays. Where fewer than `n` remain, rows end in None and NaN.
    """

    def recommend(
        self,
        users: Any = None,
        n: int = 10,
        *,
        skip_rated: bool = True,
        allow: Any = None,
        exclude: Any = None,
    ) -> Ranked:
        """Top items and their predictions, for these users or for all of `user_ids_`.

        `allow` and `exclude` are lists of items. An unknown user gets what a stranger would like.
        """
        state = self._fitted
        items = state.labels[Side.items]
        indices = self._queries(Side.users, users)
        if len(indices) and (indices == _core.unknown_id).all():
            warn_all_unknown(2)
        selection = _selection(items, n, skip_rated, allow, exclude)
        ranked = state.core.recommend(indices, selection, self._threads)
        return _named(items, ranked, users is not None and is_single(users))

    def similar_items(
        self, items: Any = None, n: int = 10, *, allow: Any = None, exclude: Any = None
    ) -> Ranked:
        """The nearest other items, and the cosines of their factors."""
        return self._similar(Side.items, items, n, allow, exclude)

    def similar_users(
        self, users: Any = None, n: int = 10, *, allow: Any = None, exclude: Any = None
    ) -> Ranked:
        """The nearest other users, and the cosines of their factors."""
        return self._similar(Side.users, users, n, allow, exclude)

    def new_user(self, items: Any, values: Any) -> Newcomer:
        """A user that the model has not seen, from a few values. The model does not change."""
        return Newcomer(self._fitted, Side.users, items, values)

    def new_item(self, users: Any, values: Any) -> Newcomer:
        """An item that the model has not seen, from a few values. The model does not change."""
        return Newcomer(self._fitted, Side.items, users, values)

    def _queries(self, side: Side, ids: Any) -> Indices:
        labels = self._fitted.labels[side]
        if ids is None:
            return np.arange(len(labels.table), dtype=np.uint32)
        return labels.find(ids, self._threads)

    def _similar(self, side: Side, ids: Any, n: int, allow: Any, exclude: Any) -> Ranked:
        labels = self._fitted.labels[side]
        ids = list(ids) if isinstance(ids, Iterator) else ids
        indices = self._queries(side, ids)
        if (unknown := np.flatnonzero(indices == _core.unknown_id)).size:
            stranger = ids if is_single(ids) else list(ids)[unknown[0]]
            raise ValueError(f"{stranger} is not one of the model's {side.name}")
        selection = _selection(labels, n, False, allow, exclude)
        ranked = self._fitted.core.similar(side, indices, selection, self._threads)
        return _named(labels, ranked, ids is not None and is_single(ids))
