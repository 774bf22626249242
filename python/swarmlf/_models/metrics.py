"""Errors of predictions."""

import math

import numpy as np
from numpy.typing import NDArray


def errors(actual: NDArray[np.float64], predicted: NDArray[np.float64]) -> dict[str, float]:
    """RMSE, MAE, and the relative errors of service-quality work, which skip values of 0."""
    misses = np.abs(predicted - actual)
    sizes = np.abs(actual)
    mae = float(misses.mean())
    nmae = median = ninetieth = math.nan
    if (nonzero := sizes > 0).any():
        nmae = mae / float(sizes.mean())
        relative = np.divide(misses, sizes, out=sizes, where=nonzero)[nonzero]
        median, ninetieth = np.percentile(relative, [50, 90], overwrite_input=True).tolist()
    rmse = math.sqrt(np.square(misses, out=misses).mean())
    return {"rmse": rmse, "mae": mae, "nmae": nmae, "mre": median, "npre": ninetieth}
