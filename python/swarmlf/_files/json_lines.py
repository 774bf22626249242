"""JSON Lines: an object a line."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.json

from swarmlf._data.cells import text_column, text_of
from swarmlf._data.tables import Table
from swarmlf._files.source import Bytes, line_at


class JsonLines(Table):
    def __init__(self, data: Bytes) -> None:
        self._data = data
        self._first = list(islice(self._objects(), 200))
        names = list(dict.fromkeys(key for record in self._first for key in record))
        head = [[text_of(record.get(name)) for name in names] for record in self._first]
        super().__init__(names, head)

    def load(self, types: dict[int, Any]) -> list[Any]:
        names = [self.names[position] for position in types]
        schema = pa.schema(
            (name, self._type_of(name, hint))
            for name, hint in zip(names, types.values(), strict=True)
        )
        options = pa.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
        with suppress(pa.ArrowInvalid):
            return list(pa.json.read_json(pa.BufferReader(self._data), None, options).columns)
        # A key whose type varies, or a bad line, which only this slower way can name.
        rows = [[text_of(record.get(name)) for name in names] for record in self._objects()]
        return [text_column(cells) for cells in zip(*rows, strict=True)]

    def where(self, row: int) -> str:
        return line_at(self._data, next(islice(self._lines(), row, None)).start())

    def _type_of(self, name: str, hint: Any) -> Any:
        kinds = {type(record.get(name)) for record in self._first}
        if str in kinds:
            return pa.string()
        if bool in kinds:
            return pa.bool_()
        return pa.float64() if float in kinds or hint == pa.float64() else pa.int64()

    def _lines(self) -> Iterator[re.Match[bytes]]:
        return re.finditer(rb"\S[^\r\n]*", self._data)

    def _objects(self) -> Iterator[dict[str, Any]]:
        for line in self._lines():
            try:
                record = json.loads(line.group())
            except ValueError:
                record = None
            if not isinstance(record, dict):
                raise ValueError(
                    f"{line_at(self._data, line.start())} is not one JSON object, "
                    "as each line of JSON Lines must be"
                )
            yield record
