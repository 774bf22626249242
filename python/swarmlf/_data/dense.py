"""Dense arrays and frames, where a row is a user and a column is an item."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmlf._data.columns import numbers_rows, role_of
from swarmlf._data.frames import is_frame
from swarmlf._data.ids import encode
from swarmlf._data.values import as_values


def _holds_labels(name: object, dtype: Any) -> bool:
    """Whether a frame's first column labels the rows, by its type or its name."""
    import narwhals as nw

    if dtype in (nw.String, nw.Categorical, nw.Enum, nw.Date, nw.Datetime):
        return True
    role = role_of(str(name))
    return role == "user" or (dtype.is_integer() and (role == "item" or numbers_rows(str(name))))


def _numbers(series: Any) -> NDArray[Any] | None:
    """A frame's column as floats, or None if it is text that describes the rows."""
    from swarmlf._data.cells import is_description

    try:
        return as_values(series.to_numpy())
    except ValueError as error:
        if is_description([str(cell) for cell in series.drop_nulls().to_list()], len(series)):
            return None
        raise ValueError(f"column {series.name!r}: {error}") from None


def _refuse_repeats(labels: NDArray[Any], what: str) -> None:
    indices = encode(labels).indices
    if (repeats := labels[np.bincount(indices)[indices] > 1]).size:
        raise ValueError(f"more than one {what} has the label {repeats[0]}: each needs its own")


@dataclass
class Dense:
    values: NDArray[Any]
    users: NDArray[Any]
    items: NDArray[Any]
    rebuild: Callable[[NDArray[Any]], Any]  # The caller's kind of table, around other values.

    @classmethod
    def of(cls, matrix: Any) -> "Dense":
        if is_frame(matrix):
            return cls._of_frame(matrix)
        if hasattr(matrix, "tocoo"):
            raise ValueError("a sparse array is not a dense matrix: pass it to fit as it is")
        values = as_values(matrix)
        if values.ndim != 2:
            raise ValueError(f"a dense matrix has two dimensions, not the shape {values.shape}")
        rows, columns = values.shape
        return cls(values, np.arange(rows), np.arange(columns), lambda filled: filled)

    @classmethod
    def _of_frame(cls, matrix: Any) -> "Dense":
        """Rows are labelled by a first column of ids, or else by the index or their position."""
        import narwhals as nw

        frame = nw.from_native(matrix).lazy().collect()
        names = frame.columns
        labelled = bool(names) and _holds_labels(names[0], frame.schema[names[0]])
        columns = {name: _numbers(frame.get_column(name)) for name in names[labelled:]}
        numeric = {name: column for name, column in columns.items() if column is not None}
        items = list(numeric)
        values = np.column_stack([np.empty((len(frame), 0), np.float32), *numeric.values()])
        index = nw.maybe_get_index(frame)
        users = np.arange(len(frame)) if index is None else np.asarray(index)
        if labelled:
            users = frame.get_column(names[0]).to_numpy()
        item_labels, known = np.fromiter(items, object), ~np.isnan(values)
        _refuse_repeats(users[known.any(axis=1)], "row")
        _refuse_repeats(item_labels[known.any(axis=0)], "column")

        def rebuild(filled: NDArray[Any]) -> Any:
            if index is None:
                backend = frame.implementation
                pairs = zip(items, filled.T, strict=True)
                series = (nw.new_series(name, column, backend=backend) for name, column in pairs)
                return frame.with_columns(*series).to_native()
            is_item = matrix.columns.isin(items)
            result = type(matrix)(filled, index=index, columns=matrix.columns[is_item])
            for position in np.flatnonzero(~is_item).tolist():
                result.insert(position, names[position], matrix.iloc[:, position].array)
            return result

        return cls(values, users, item_labels, rebuild)

    def entries(self, missing: float | None = None) -> tuple[Any, Any, NDArray[Any]]:
        """The users, items and values of the known cells."""
        known = ~np.isnan(self.values)
        if missing is not None:
            known &= self.values != missing
        rows, columns = np.nonzero(known)
        return self.users[rows], self.items[columns], self.values[known]
