"""What a fitted model shows of itself."""

import os
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmlf import _core
from swarmlf._core import Side
from swarmlf._data.ids import Labels
from swarmlf._models.params import positive_count, readable


class NotFittedError(ValueError, AttributeError):
    """The estimator has no model yet."""


class State:
    """A C++ model, and what Python derives from it on first use."""

    def __init__(self, core: _core.Model) -> None:
        self.core = core
        self.labels = {side: Labels(core.ids(side)) for side in Side}

    def __reduce__(self) -> tuple[Any, ...]:
        return State, (self.core,)

    @cached_property
    def factors(self) -> dict[Side, NDArray[np.float64]]:
        return {side: self.core.factors(side) for side in Side}

    @cached_property
    def biases(self) -> dict[Side, NDArray[np.float64]]:
        return {side: self.core.biases(side) for side in Side}

    @cached_property
    def history(self) -> list[dict[str, Any]]:
        columns = dict(self.core.history)
        rows = zip(*columns.values(), strict=True)
        return [readable(dict(zip(columns, row, strict=True)), _core.stop_names) for row in rows]


class Fitted:
    """Before clipping, a prediction is `offset_` + the two biases + the product of the factors."""

    n_threads: int | None = None
    _state: State | None = None

    @property
    def _fitted(self) -> State:
        if self._state is None:
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet: call fit first")
        return self._state

    @property
    def _threads(self) -> int:
        return positive_count("n_threads", self.n_threads)

    @property
    def user_ids_(self) -> NDArray[Any]:
        return self._fitted.labels[Side.users].array

    @property
    def item_ids_(self) -> NDArray[Any]:
        return self._fitted.labels[Side.items].array

    @property
    def user_factors_(self) -> NDArray[np.float64]:
        return self._fitted.factors[Side.users]

    @property
    def item_factors_(self) -> NDArray[np.float64]:
        return self._fitted.factors[Side.items]

    @property
    def user_bias_(self) -> NDArray[np.float64]:
        return self._fitted.biases[Side.users]

    @property
    def item_bias_(self) -> NDArray[np.float64]:
        return self._fitted.biases[Side.items]

    @property
    def offset_(self) -> float:
        return self._fitted.core.offset

    @property
    def rank_(self) -> int:
        return self._fitted.core.rank

    @property
    def best_params_(self) -> dict[str, Any]:
        """The settings that the fit chose."""
        return readable(self._fitted.core.tuned, _core.stop_names)

    @property
    def history_(self) -> list[dict[str, Any]]:
        """A row for each sweep or step, or for each trial of a search."""
        return self._fitted.history

    @property
    def validation_error_(self) -> float | None:
        """The best error on the validation entries, or None if there were none."""
        error = self._fitted.core.validation_error
        return error if np.isfinite(error) else None

    @property
    def stop_reason_(self) -> str:
        return self._fitted.core.stop

    def save(self, path: str | os.PathLike[str], *, include_rated: bool = True) -> None:
        """Write the model, atomically. `include_rated=False` leaves out who rated what."""
        self._fitted.core.save(path, include_rated)

    def plot(self, path: str | os.PathLike[str] | None = None) -> Any:
        """Draw the learning curve or the search. Returns the figure, and saves it to `path`."""
        from swarmlf._models.plots import draw

        return draw(self, path)
