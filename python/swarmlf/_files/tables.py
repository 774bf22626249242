"""Parquet and Netflix files as tables."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from swarmlf._data.cells import refuse
from swarmlf._data.tables import Table
from swarmlf._files.source import Bytes, line_at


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
