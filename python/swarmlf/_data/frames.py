"""Columns of pandas, polars and Arrow frames."""

import sys
from typing import Any

from numpy.typing import NDArray

from swarmlf._data.columns import Columns, OptionNeededError

_FRAME_TYPES = {
    "pandas": ("DataFrame",),
    "polars": ("DataFrame", "LazyFrame"),
    "pyarrow": ("Table", "RecordBatch"),
}


def is_frame(obj: object) -> bool:
    """Whether `obj` is a frame. A library that is not yet imported cannot have made it."""
    return any(
        isinstance(obj, getattr(sys.modules.get(library), name, ()))
        for library, names in _FRAME_TYPES.items()
        for name in names
    )


def frame_columns(
    frame: Any, *, columns: Columns | None = None, need_values: bool = True
) -> tuple[Any, Any, NDArray[Any] | None, NDArray[Any] | None]:
    """A frame's users, items, values and times, chosen as `read` chooses a file's.

    Integer ids come as NumPy arrays and other ids as Arrow arrays. Unknown values are NaN.
    Without `need_values`, the values and times are None.
    """
    import pyarrow as pa

    from swarmlf._data.tables import Frame
    from swarmlf._data.triples import triples

    try:
        found = triples(Frame(frame), columns, need_values=need_values)
    except OptionNeededError as error:
        raise ValueError(
            f"{error.args[0]}; select or rename the frame's columns to user, item and a numeric "
            "rating, or use Ratings.from_dense(frame) if it has a row for each user"
        ) from None
    users, items = (
        ids.to_numpy() if pa.types.is_integer(ids.type) else ids
        for ids in (found.users, found.items)
    )
    return users, items, found.values, found.times
