"""Cells of the result tables."""

import numpy as np


def spread(rows, field, form):
    """The mean of a field, and its standard deviation if there are several rows."""
    values = [row[field] for row in rows]
    mean = format(np.mean(values), form)
    return mean if len(values) == 1 else f"{mean} ± {np.std(values, ddof=1):{form}}"


def settings(chosen):
    return ", ".join(f"{name}={value:.3g}" for name, value in chosen.items())
