"""Filling the gaps of a dense table."""

from typing import Any

import numpy as np

from swarmlf import _core
from swarmlf._core import Side
from swarmlf._data.dense import Dense
from swarmlf._models.fitted import FittedModel


def completed(table: Dense, model: FittedModel, threads: int) -> Any:
    users = model.labels[Side.users].find(table.users)
    items = model.labels[Side.items].find(table.items)
    if len(items) and (items == _core.unknown_id).all():
        raise ValueError("the model knows none of the matrix's columns as items")
    filled = table.values.copy()
    gaps = np.isnan(filled)
    rows, columns = np.nonzero(gaps)
    filled[gaps] = model.core.predict(users[rows], items[columns], threads)
    partly_known = gaps.any(axis=1) & ~gaps.all(axis=1)
    for row in np.flatnonzero((users == _core.unknown_id) & partly_known):
        newcomer = _core.Newcomer(model.core, Side.users, items, table.values[row])
        filled[row, gaps[row]] = newcomer.predict(items[gaps[row]])
    return table.rebuild(filled)
