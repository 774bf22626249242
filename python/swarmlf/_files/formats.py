"""Telling a file's format from its content, and handing it to that format's reader."""

import re
from pathlib import Path

import numpy as np

from swarmlf._data import cells
from swarmlf._data.cells import Entries
from swarmlf._data.columns import Columns
from swarmlf._data.tables import Table
from swarmlf._data.triples import triples
from swarmlf._files import matrices, source
from swarmlf._files.delimited import Delimited
from swarmlf._files.json_lines import JsonLines
from swarmlf._files.source import Bytes
from swarmlf._files.tables import Netflix, Parquet
from swarmlf._files.workbook import sheet_as_csv

_WIDE = {"dense": "", "jester": "99", "wsdream": "-1"}  # With each one's marker for unknown.
_OPENINGS = {
    "mtx": rb"(?i)%%MatrixMarket",
    "jsonl": rb'\s*((//|```).*\s*)?(\[\s*)?\{\s*["\']',
    "netflix": rb"\s*\d+: *[\r\n]",
}


def read_entries(
    path: Path,
    format: str | None,
    columns: Columns | None,
    missing: float | str | None,
    encoding: str | None,
    need_values: bool,
) -> tuple[Entries, list[str]]:
    """A file's entries in its own order, and notes on how it was understood."""
    notes: list[str] = []
    data, format = _open(path, format, encoding, notes)
    notes.insert(0, format)
    marker = _WIDE.get(format, "") if missing is None else str(missing).strip()

    if format in _WIDE:
        entries = matrices.wide(data, format, columns, marker, notes)
    elif format == "mtx":
        if columns is not None:
            raise ValueError("columns= does not apply to a Matrix Market file")
        entries = matrices.matrix_market(data, need_values)
    else:
        table = _table(data, format, columns)
        entries = triples(table, columns, need_values=need_values, unknown=marker)
        notes += table.notes

    if cells.is_number(marker) and entries.values is not None:
        # Compared as stored, since a float32 column cannot hold a marker such as 99.9 exactly.
        marked = entries.values.astype(np.float32) == np.float32(cells.number(marker))
        entries = entries.keep(~marked)
        notes.append(f"skipped {np.count_nonzero(marked):,} values of {marker} as unknown")
    if not len(entries.users):
        raise ValueError("it holds no entries")
    return entries, notes


def _open(
    path: Path, format: str | None, encoding: str | None, notes: list[str]
) -> tuple[Bytes, str]:
    data, inside = source.unpack(*source.load(path), notes)
    if format == "parquet" or data[:5] == b"PAR1\x15":
        if format not in (None, "parquet"):
            raise ValueError(f"it is a Parquet file, which format={format!r} cannot read")
        return data, "parquet"
    if format == "excel" or source.is_workbook(data):
        return sheet_as_csv(data, inside, notes), format if format in _WIDE else "excel"
    data = source.as_utf8(data, encoding)
    found = (name for name, opening in _OPENINGS.items() if re.match(opening, data[:1000]))
    return data, format or next(found, "csv")


def _table(data: Bytes, format: str, columns: Columns | None) -> Table:
    if format == "parquet":
        return Parquet(data)
    if format == "jsonl":
        return JsonLines(data)
    if format == "netflix":
        return Netflix(data)
    return Delimited.of_entries(data, columns)
