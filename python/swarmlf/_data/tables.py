"""Tables whose columns are loaded on demand."""

from abc import ABC, abstractmethod
from typing import Any

import pyarrow as pa

from swarmlf._data.cells import text_column, text_of


class Table(ABC):
    def __init__(self, names: list[str], head: list[list[str]] | None = None) -> None:
        self.names = names  # All "" where there is no header.
        self.head = head or []  # The first rows, where the columns have no types to go by.
        self.notes: list[str] = []

    @abstractmethod
    def load(self, types: dict[int, Any]) -> list[Any]:
        """The columns at some positions. The types are hints, which make parsing quicker."""

    def where(self, row: int) -> str:
        return f"row {row} (counting from 0)"

    def ids(self, column: Any) -> Any:
        """A column of ids with the format's own spelling undone."""
        return column

    def sample(self, position: int) -> list[str]:
        return [row[position] for row in self.head if position < len(row) and row[position]]


class Frame(Table):
    def __init__(self, frame: Any) -> None:
        import narwhals as nw

        self._frame = nw.from_native(pa.table(frame) if type(frame) is pa.RecordBatch else frame)
        lazy = isinstance(self._frame, nw.LazyFrame)
        self._keys = self._frame.collect_schema().names() if lazy else list(self._frame.columns)
        super().__init__([key if isinstance(key, str) else "" for key in self._keys])

    def load(self, types: dict[int, Any]) -> list[Any]:
        keys = [self._keys[position] for position in types]
        frame = self._frame
        if hasattr(frame, "collect"):
            frame = frame.select(keys).collect()
        return [self._arrow(frame.get_column(key)) for key in keys]

    @staticmethod
    def _arrow(series: Any) -> Any:
        try:
            column = series.to_arrow()
        except (pa.ArrowException, OverflowError):  # Objects of several types, such as 7 and "7".
            cells = zip(series.to_list(), series.is_null().to_list(), strict=True)
            return text_column("" if null else text_of(cell) for cell, null in cells)
        return column if isinstance(column, pa.ChunkedArray) else pa.chunked_array([column])
