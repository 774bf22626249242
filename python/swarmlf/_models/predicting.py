"""Predictions and their errors."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmlf import _core
from swarmlf._core import Side
from swarmlf._data.ids import Indices, is_single
from swarmlf._data.ratings import Dropped, Ratings, as_value_list
from swarmlf._files.inputs import as_pairs, as_ratings
from swarmlf._models.fitted import Fitted
from swarmlf._models.metrics import errors


def warn_all_unknown(stacklevel: int) -> None:
    warnings.warn(
        "every id asked about is unknown to the model, or paired with an unknown one: "
        "check that ids are spelled as in training, and that users come before items",
        stacklevel=stacklevel + 1,
    )


def _is_plain(one: object) -> bool:
    if isinstance(one, int | np.integer):
        return type(one) is not bool and -(2**63) <= int(one) < 2**63
    return type(one) is str and one.isascii()


def both_known(users: Indices, items: Indices) -> NDArray[np.bool_]:
    known: NDArray[np.bool_] = np.maximum(users, items) != _core.unknown_id
    return known


class Predicting(Fitted):
    def predict(self, users: Any, items: Any = None) -> Any:
        """An array with a prediction for each pair, clipped to the training range.

        Takes users and items, either of which may be a single id; or one argument that holds
        pairs: `Ratings`, a frame, a sparse array or two columns. Two single ids give a float.
        """
        if _is_plain(users) and _is_plain(items):
            prediction, known = self._fitted.core.predict_one(users, items)
            if not known:
                warn_all_unknown(2)
            return np.float64(prediction)
        predictions = self._predict(*self._indices(users, items))
        return (
            predictions[0]
            if is_single(users) and items is not None and is_single(items)
            else predictions
        )

    def known(self, users: Any, items: Any = None) -> NDArray[np.bool_]:
        """For each pair, as `predict` takes them, whether the model knows both of its ids."""
        return both_known(*self._indices(users, items))

    def evaluate(self, data: Any, y: Any = None) -> dict[str, float]:
        """rmse, mae, nmae, mre and npre over `n` entries; `n_unknown` had an unknown id."""
        ratings = as_ratings(data, y)
        users, items = self._indices(ratings, None)
        unknown = len(ratings) - int(both_known(users, items).sum())
        scores = errors(ratings.values, self._predict(users, items))
        return {**scores, "n": len(ratings), "n_unknown": unknown}

    def score(self, data: Any, y: Any = None) -> float:
        """R², as scikit-learn expects of a regressor."""
        if y is None:
            data = as_ratings(data)
        actual, predicted = as_value_list(data.values if y is None else y), self.predict(data)
        if len(actual) != len(predicted):
            raise ValueError(f"y has {len(actual)} values for {len(predicted)} pairs")
        known = ~np.isnan(actual)
        if not known.any() or np.isinf(actual).any():
            raise ValueError("y must have a value that is not NaN, and none that is infinite")
        Dropped(unknown=len(known) - int(known.sum())).warn()
        variance = float(actual[known].var())
        squared = float(np.square(predicted - actual)[known].mean())
        return 1 - squared / variance if variance else float(squared == 0)

    def _indices(self, users: Any, items: Any) -> tuple[Indices, Indices]:
        labels = self._fitted.labels
        if isinstance(users, Ratings) and items is None:
            user, item = (users._core.ids(side).indices_in(labels[side].table) for side in Side)
            return user, item
        if items is None:
            users, items = as_pairs(users)
        user = labels[Side.users].find(users, self._threads)
        item = labels[Side.items].find(items, self._threads)
        if len(user) == len(item):
            return user, item
        if is_single(users):
            return user.repeat(len(item)), item
        if is_single(items):
            return user, item.repeat(len(user))
        raise ValueError(
            f"users and items must have the same length, but have {len(user)} and {len(item)}"
        )

    def _predict(self, users: Indices, items: Indices) -> NDArray[np.float64]:
        # The first pair nearly always settles it, which saves a pass.
        if (
            len(users)
            and max(users[0], items[0]) == _core.unknown_id
            and not both_known(users, items).any()
        ):
            warn_all_unknown(3)
        return self._fitted.core.predict(users, items, self._threads)
