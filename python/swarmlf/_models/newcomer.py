"""A user or an item that the model has not seen."""

from typing import Any

import numpy as np

from swarmlf import _core
from swarmlf._core import Side
from swarmlf._data.ids import Indices, is_single
from swarmlf._data.ratings import as_value_list
from swarmlf._models.fitted import FittedModel
from swarmlf._models.lists import Ranked, Request
from swarmlf._models.predicting import as_level, warn_all_unknown


def _opposite(side: Side) -> Side:
    return Side.items if side is Side.users else Side.users


class Newcomer:
    """A new user or item, placed among the model's own from a few values."""

    def __init__(self, model: FittedModel, side: Side, partners: Any, values: Any) -> None:
        indices = model.labels[_opposite(side)].find(partners)
        self._place(model, side, indices, as_value_list(np.atleast_1d(values)).copy())
        if len(indices) and (indices == _core.unknown_id).all():
            warn_all_unknown(3)

    def _place(self, model: FittedModel, side: Side, partners: Indices, values: Any) -> None:
        self._model, self._side, self._entries = model, side, (partners, values)
        self._partners = model.labels[_opposite(side)]
        self._core = _core.Newcomer(model.core, side, partners, values)

    def __getstate__(self) -> tuple[Any, ...]:
        return self._model.core.to_bytes(), self._side.name, *self._entries

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        file, side, partners, values = state
        self._place(FittedModel(_core.from_bytes(file)), Side[side], partners, values)

    @property
    def n_known(self) -> int:
        """How many of its values were used: those whose id the model knows."""
        return self._core.known_entries

    def predict(self, ids: Any) -> Any:
        """Its values with these items, or with these users if it is an item."""
        predictions = self._core.predict(self._partners.find(ids))
        return predictions[0] if is_single(ids) else predictions

    def predict_interval(self, ids: Any, level: float = 0.9) -> tuple[Any, Any]:
        """`low` and `high` for its values with these ids, if the model is a `Gibbs`."""
        low, high = _core.newcomer_intervals(self._core, self._partners.find(ids), as_level(level))
        return (low[0], high[0]) if is_single(ids) else (low, high)

    def recommend(
        self, n: int = 10, *, skip_rated: bool = True, allow: Any = None, exclude: Any = None
    ) -> Ranked:
        """Its best items, or its best users if it is an item, and their predictions."""
        request = Request(
            self._partners, None, n=n, skip_rated=skip_rated, allow=allow, exclude=exclude
        )
        return request.answer(
            lambda _, selection: self._core.recommend(selection), "itself", np.zeros(1, np.uint32)
        )
