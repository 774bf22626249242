"""Tables whose columns are loaded on demand: the base class, frames, Parquet and Netflix files."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swarmlf._files.cells import refuse, text_column, text_of
from swarmlf._files.source import Bytes, line_at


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


class Parquet(Table):
    def __init__(self, data: Bytes) -> None:
        import pyarrow.parquet as pq

        self._file = pq.ParquetFile(pa.BufferReader(data))
        super().__init__(self._file.schema_arrow.names)

    def load(self, types: dict[int, Any]) -> list[Any]:
        names = [self.names[position] for position in types]
        return list(self._file.read(names).select(names).columns)


class Netflix(Table):
    """A line `item:`, and then a line `user,rating,date` for each of that item's entries."""

    def __init__(self, data: Bytes) -> None:
        self._data = data
        text = pa.array([data[:].replace(b"\r", b"\n")], pa.large_string())
        lines = pc.split_pattern(text, "\n").flatten()
        lengths = pc.binary_length(lines).to_numpy() + 1
        lines = pc.ascii_trim_whitespace(lines)
        is_item = pc.ends_with(lines, ":").to_numpy(zero_copy_only=False)
        is_entry = ~is_item & (pc.binary_length(lines).to_numpy() > 0)
        self._offsets = (np.cumsum(lengths) - lengths)[is_entry]
        blocks = np.cumsum(is_item)[is_entry] - 1
        refuse(pa.array(blocks < 0), self.where, "comes before any `item:` line")
        cells = pc.split_pattern(lines.filter(is_entry), ",")
        if not len(cells):
            raise ValueError("it holds no entries")
        width = min(len(cells[0]), 3)
        ragged = pc.not_equal(pc.list_value_length(cells), width)
        refuse(ragged, self.where, f"does not have {width} fields")
        self._columns = [pc.ascii_rtrim(lines.filter(is_item), ": ").take(blocks)]
        self._columns += [pc.ascii_trim_whitespace(pc.list_element(cells, k)) for k in range(width)]
        # The prize's qualifying file has dates and no ratings.
        dated = width == 2 and self._columns[2][0].as_py().count("-") == 2
        super().__init__(["item", "user", "date" if dated else "rating", "date"][: width + 1])

    def load(self, types: dict[int, Any]) -> list[Any]:
        columns = [self._columns[position] for position in types]
        return [pa.chunked_array([pc.if_else(pc.equal(c, ""), None, c)]) for c in columns]

    def where(self, row: int) -> str:
        return line_at(self._data, self._offsets[row])
