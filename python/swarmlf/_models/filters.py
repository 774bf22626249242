"""`allow=` and `exclude=`: ids, a boolean mask, or a dict of either for each id asked about."""

import os
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmlf import _core
from swarmlf._data.arguments import ArgumentError
from swarmlf._data.ids import Indices, Labels, encode, is_single


def _as_mask(given: Any) -> NDArray[np.bool_] | None:
    if is_single(given):
        return np.array([given]) if isinstance(given, bool | np.bool_) else None
    first: Any = next(iter(given), None)
    is_flag = isinstance(first.as_py() if hasattr(first, "as_py") else first, bool | np.bool_)
    if not is_flag:
        return None
    mask = np.asarray(given)
    if mask.dtype != bool and not all(isinstance(one, bool | np.bool_) for one in mask.ravel()):
        raise ValueError("a mask must hold only True and False, and no gaps")
    return mask.astype(bool)


def _from_mask(name: str, given: Any, mask: NDArray[np.bool_], labels: Labels) -> Indices:
    index: Any = getattr(given, "index", None)
    fits_by_place = mask.shape == (len(labels.table),)
    if hasattr(index, "is_unique"):  # A pandas Series, whose index holds the ids.
        is_bare = type(index).__name__ == "RangeIndex" and fits_by_place
        by_label = labels.find(index[mask])
        if is_bare and set(by_label) != set(np.flatnonzero(mask)):
            raise ValueError(
                f"{name}= is a Series of flags whose index could be ids or only places: "
                "pass series.index[series] for ids, or series.to_numpy() for the model's order"
            )
        return by_label
    if not fits_by_place:
        raise ValueError(
            f"{name}= is a mask of shape {mask.shape}, and needs a flag for each of the model's "
            f"{len(labels.table):,} ids, in the order of item_ids_ (or user_ids_)"
        )
    return np.flatnonzero(mask).astype(np.uint32)


def _find(name: str, given: Any, labels: Labels) -> Indices:
    if isinstance(given, os.PathLike | Mapping):
        raise ArgumentError(f"{name}= takes ids or a mask here, not a {type(given).__name__}")
    given = list(given) if isinstance(given, Iterator) else given
    if (mask := _as_mask(given)) is not None:
        return _from_mask(name, given, mask, labels)
    found = labels.find(given)
    if len(found) == len(labels.table) > 2 and set(np.ravel(given).tolist()) <= {0, 1}:
        raise ValueError(f"{name}= holds only 0 and 1, once for each id: pass a mask as booleans")
    return found


def _warn_if_none_known(what: str, found: list[Indices]) -> None:
    if any(map(len, found)) and all((some == _core.unknown_id).all() for some in found):
        warnings.warn(f"{what} matches none of the model's ids, as they are spelled", stacklevel=6)


class Filter:
    """The candidates that one of the two arguments names, as the model's indices."""

    def __init__(self, name: str, given: Any, candidates: Labels, askers: Labels | None) -> None:
        """`askers` are the ids whose lists are made; a newcomer has none."""
        self.shared: Indices | None = None
        self._own: dict[str, Indices] = {}
        if isinstance(given, Mapping) and askers is not None:
            if any(isinstance(ids, bool | np.bool_) for ids in given.values()):
                raise ValueError(f"{name}= is a dict of flags, not of the ids for each user")
            self._own = {text: _find(name, given[key], candidates) for key, text in _texts(given)}
            _warn_if_none_known(f"every key of {name}=", [askers.find(list(given))])
            _warn_if_none_known(f"{name}=", list(self._own.values()))
        elif given is not None:
            self.shared = _find(name, given, candidates)
            _warn_if_none_known(f"{name}=", [self.shared])

    @property
    def is_shared(self) -> bool:
        return not self._own

    def of(self, asker: str) -> Indices | None:
        return self._own.get(asker, self.shared)


def _texts(ids: Any) -> list[tuple[Any, str]]:
    return list(zip(ids, texts_of(list(ids)), strict=True))


def texts_of(ids: Any) -> list[str]:
    """An id is its text, whether or not the model knows it."""
    column = encode(ids)
    return [str(one) for one in Labels(column.table).at(column.indices).tolist()]
