"""Entries from a matrix: text with a row for each user, or a Matrix Market file."""

import io
import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from swarmlf._data import cells
from swarmlf._data.cells import Entries, is_word
from swarmlf._data.columns import Columns, numbers_rows, role_of
from swarmlf._files import layout
from swarmlf._files.delimited import Delimited
from swarmlf._files.layout import Record
from swarmlf._files.source import Bytes, line_at


def wide(
    data: Bytes, format: str, columns: Columns | None, unknown: str, notes: list[str]
) -> Entries:
    """The cells that are not empty in a "dense", "jester" or "wsdream" table."""
    separator = layout.find_separator(data)
    rows = layout.first_records(data, separator)
    titles = 0
    while titles < len(rows) - 1 and _is_title(rows[titles], rows[titles + 1], unknown):
        titles += 1
    rows = rows[titles:]
    header, labelled = _labels(rows, columns, unknown) if format == "dense" else (None, False)
    if not header and not titles and rows:  # Rows of bare separators count, even at the top.
        rows[0] = rows[0]._replace(offset=0)
    table = Delimited(data, separator, rows[bool(header) :], header)
    table.note_titles(titles)
    loaded = table.load(dict.fromkeys(range(len(table.names)), pa.string()))
    notes += table.notes

    height, first = len(loaded[0]), int(labelled or format == "jester")
    chunks = [chunk for column in loaded[first:] for chunk in column.chunks]
    text = pa.chunked_array(chunks, loaded[0].type)
    grid = cells.as_values(text, lambda k: table.where(k % height), unknown).reshape(-1, height).T
    known = ~np.isnan(grid)
    if format == "jester":
        _check_counts(cells.as_values(loaded[0], table.where), known & (grid != 99))

    users, items = pa.array(np.arange(height)), pa.array(np.arange(grid.shape[1]))
    if labelled:
        users = _label_ids(table, loaded[0], known, table.where, notes)
    if header:
        labels = cells.text_column(header[first:])
        items = _label_ids(table, labels, known.T, lambda k: f"column {k + first}", notes)
    notes.append(
        f"{'labelled' if labelled else 'numbered'} rows, "
        f"{'labelled' if header else 'numbered'} columns"
    )
    if not unknown:
        has_gaps = known.sum() < known.any(axis=0).sum() * known.any(axis=1).sum()
        _refuse_markers(grid[known], has_gaps)
    row, column = np.nonzero(known)
    ids = [users.take(row), items.take(column)]
    if header and labelled and role_of(header[0]) == "item":
        ids.reverse()
        notes.append("a row for each item")
    return Entries(ids[0], ids[1], grid[known])


def _refuse_markers(values: NDArray[Any], has_gaps: bool) -> None:
    """Raise if a dense table holds a number that is often written for unknown, and stands apart."""
    for marker in (-1, 99, -99, 999, -999, 9999, -9999, 0):
        others = values[values != marker]
        if not 0 < len(others) < len(values):
            continue
        if marker == 0:
            suspect = not has_gaps and others.min() > 0 and 4 * len(others) <= 3 * len(values)
        elif marker == -1:
            suspect = others.min() >= 0
        else:
            # A common marker stands out even beside a column of counts.
            share = 0.9 if 10 * len(others) <= 9 * len(values) else 1
            suspect = np.quantile(np.abs(others), share) < abs(marker) / 2
        if suspect:
            raise ValueError(
                f"{marker} may mean unknown here; pass missing={marker} if it does, "
                'or missing="nan" if it is a real value'
            )


def _is_title(row: Record, below: Record, unknown: str) -> bool:
    """One cell of words, unless it labels a row with no entries."""
    words = [cell for cell in below.cells[1:] if is_word(cell) and cell != unknown]
    unlabelled = not is_word(below.cells[0]) or role_of(below.cells[0])
    alone = row.filled == 1 and is_word(row.cells[0]) and row.cells[0] != unknown
    return alone and bool(len(row.cells) == 1 or below.filled == 1 or words or unlabelled)


def _labels(
    rows: list[Record], columns: Columns | None, unknown: str
) -> tuple[list[str] | None, bool]:
    """The header if there is one, and whether the first column labels the rows."""
    if not rows:
        return None, False
    top = rows[0].cells
    if len(rows) > 1 and all(row.length == len(top) + 1 for row in rows[1:]):
        return ["", *top], True  # R writes no cell above the row labels.
    corner, across, down = top[0], top[1 : rows[0].length], [row.cells[0] for row in rows[1:]]
    if columns is not None and list(columns) not in ([], [0], ["0"], [corner]):
        raise ValueError(f"columns= of a dense table is [], [0] or [{corner!r}], not {columns!r}")

    def words(line: list[str]) -> bool:
        return 2 * sum(is_word(cell) and cell != unknown for cell in line) > len(line)

    def distinct(line: list[str]) -> bool:
        whole = not any(not cell or cells.is_fraction(cell) for cell in line)
        return whole and len(set(line)) == len(line)

    if columns is not None and len(columns) == 0:
        return (top if words(top) else None), False
    named = role_of(corner) in ("user", "item") or (corner and numbers_rows(corner))
    if named or (columns is not None and list(columns) == [corner] != ["0"]):
        return top, True
    if columns is not None:
        return (top if words(across) or not corner else None), True
    if words(across):
        if words(down) or not corner or not distinct(down):
            return top, words(down) or not corner
        raise ValueError("pass columns=[0] if the first column holds labels, or else columns=[]")
    if not corner and (words(down) or (distinct(across) and distinct(down))):
        return top, True
    if not words([corner]):
        return None, False
    if not words(down):
        return top, True
    if distinct(across) and len(across) == len(top) - 1:
        raise ValueError(
            f"pass columns=[{corner!r}] if the first row holds labels, or else columns=[0]"
        )
    return None, True


def _label_ids(
    table: Delimited, labels: Any, known: NDArray[np.bool_], where: cells.Where, notes: list[str]
) -> Any:
    """Ids from the labels of the rows of `known`. A last row of totals is marked unknown."""
    used = known.any(axis=1)
    cells.refuse(pc.and_(labels.is_null(), pa.array(used)), where, "has values but no label")
    for last in np.flatnonzero(used)[-1:]:
        if cells.is_total(label := labels[last].as_py()):
            known[last] = False
            notes.append(f"skipped {label!r}")
    return cells.as_ids(table.ids(labels), where, "label")


def _check_counts(counts: NDArray[Any], known: NDArray[np.bool_]) -> None:
    if 2 * np.count_nonzero(np.nan_to_num(counts) != known.sum(axis=1)) > len(counts):
        raise ValueError(
            "the first column does not count each row's ratings, as Jester's does; "
            'try format="dense" with missing=99'
        )


def matrix_market(data: Bytes, need_values: bool) -> Entries:
    """Every stored entry, with zeros and repeats as they are."""
    import scipy.io

    field = scipy.io.mminfo(io.BytesIO(data))[4]
    if need_values and field in ("pattern", "complex"):
        raise ValueError(f"a {field} matrix has no real values")
    # SciPy stops at the first odd character of a number, and would take 4,5 for 4.
    odd = rb"[^-+0-9\s]" if field == "integer" else rb"[^-+.0-9eE\s]"
    comments = re.match(rb"(\s*%.*)*", data)
    body = re.compile(odd).search(data, comments.end() if comments else 0)
    if body:
        raise ValueError(f"{line_at(data, body.start())} has something other than {field} numbers")
    matrix = scipy.io.mmread(io.BytesIO(data), spmatrix=False)
    if isinstance(matrix, np.ndarray):
        (row, column), values = np.indices(matrix.shape).reshape(2, -1), matrix.ravel()
    else:
        row, column, values = matrix.row, matrix.col, matrix.data
    return Entries(pa.array(row), pa.array(column), values.real.astype(np.float64))
