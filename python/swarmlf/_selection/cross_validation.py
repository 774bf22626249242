"""An estimator's errors on each fold."""

from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmlf._models.estimator import Estimator, require_estimator
from swarmlf._selection.splits import kfold


def cross_validate(
    estimator: Estimator, ratings: Any, n_splits: int = 5, random_state: int | None = 0
) -> dict[str, NDArray[np.float64]]:
    """What `evaluate` reports, and `fit_seconds`, for a copy of the estimator on each fold."""
    require_estimator(estimator)
    rows = []
    for train, test in kfold(ratings, n_splits, random_state):
        start = perf_counter()
        model = estimator.clone().fit(train)
        seconds = perf_counter() - start
        rows.append({**model.evaluate(test), "fit_seconds": seconds})
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}
