"""A delimited table whose gaps are filled in place, so that all else stays as it was typed."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swarmlf import _core
from swarmlf._data import cells, suspects
from swarmlf._data.columns import OptionNeededError
from swarmlf._data.notation import Notation, is_typed_number, shapes, shown_marks, sole
from swarmlf._files import layout, matrices
from swarmlf._files.layout import Record
from swarmlf._files.source import EmptyError, line_at

# A sign before a number or nothing is no formula.
_FORMULA = re.compile(r"=|[+\-@].*[^\d\s.,%+\-]", re.DOTALL)
_STATISTIC = (
    r"(?i)(sub-?total|(std?\.?|standard) ?dev(iation|\.)?|sd|variance|m(in|ax)(imum)?|count|n):?"
)


def _header(head: list[Record], unknown: str) -> tuple[list[str] | None, bool]:
    """The names of the columns, if they have any, and whether the first column labels the rows."""
    top = head[0].cells
    if top == [str(k) for k in range(len(top))] and head[-1].cells[0] != str(len(head) - 1):
        return top, False  # pandas numbers unnamed columns.
    if (
        len(top) > 2
        and all(re.fullmatch(r"(19|20)\d\d", cell) for cell in top)
        and top == sorted(set(top))
    ):
        return top, False  # Years.
    try:
        return matrices.find_labels(head, None, unknown)
    except ValueError:
        # A first row or column that is in doubt has no gaps, and is kept either way.
        return top, False


def _is_label(cell: str) -> bool:
    return cells.is_word(cell) and not is_typed_number(cell)


def _is_formula(cell: str) -> bool:
    return _FORMULA.match(cell) is not None and not is_typed_number(cell)


def _as_texts(values: NDArray[Any], spread: float) -> Iterator[str]:
    """Seven digits, and more where a column's values lie close together."""
    closeness = np.log10(np.fmax(np.abs(values) / spread, 1)) if spread else np.full(len(values), 8)
    for value, more in zip(values.tolist(), closeness.astype(int).tolist(), strict=True):
        yield repr(float(f"{value:.{7 + more}g}")).removesuffix(".0")


class GappyText:
    """`values` has the columns of numbers, and `left_alone` names the others that have gaps."""

    def __init__(self, data: bytes, unknown: str) -> None:
        self._data, self._unknown = data, unknown
        self._separator = layout.find_separator(data)
        head = layout.first_records(data, self._separator)
        head = head[matrices.count_titles(head, unknown) :]
        header, labelled = _header(head, unknown) if head else (None, False)
        if len(head) <= bool(header):
            raise EmptyError
        self._records = list(layout.records(data, self._separator))
        self._all_shapes = shapes(chain.from_iterable(row.cells for row in self._records))
        width = len(header) if header else layout.usual_width(head)
        self._rows = self._body(head[0].offset + bool(header), width, labelled)
        typed = list(zip(*(row.cells[:width] for row in self._rows), strict=True)) or [()] * width
        self._shapes = list(map(shapes, typed))
        marks = list(map(shown_marks, self._shapes))
        usual = sole(set[str]().union(*marks[labelled:]))
        self._notations = [
            Notation.of(column, sole(own) or usual)
            for column, own in zip(self._shapes, marks, strict=True)
        ]
        # Labels have no gaps and no fractions, whatever their column's name.
        measured = any(cell == "" or cells.is_fraction(cell) for cell in typed[0])
        columns = {k: self._numbers(k, typed[k]) for k in range(labelled and not measured, width)}
        numeric = {k: column for k, column in columns.items() if column is not None}
        if not numeric:
            raise ValueError("it has no column of numbers")
        self._positions = list(numeric)
        self.values = np.column_stack(list(numeric.values()))
        names = header or [str(k) for k in range(width)]
        self.left_alone = [
            name for k, name in enumerate(names) if k not in numeric and "" in typed[k]
        ]

    def filled(self, values: NDArray[Any]) -> bytes:
        """The text, with these values in its gaps. A label cannot run as a formula."""
        offsets = np.array([row.offset for row in self._rows])
        changes: list[tuple[int, int, str | None]] = []
        for position, given, whole in zip(self._positions, self.values.T, values.T, strict=True):
            gaps = np.isnan(given)
            texts = _as_texts(whole[gaps], float(np.nanstd(given)))
            typed = map(self._notations[position].typed, texts)
            changes += zip(offsets[gaps].tolist(), repeat(position), typed)
        if any(map(_is_formula, self._all_shapes)):
            filled = {change[:2] for change in changes}
            changes += (
                (row.offset, position, None)
                for row in self._records
                for position, cell in enumerate(row.cells)
                if _is_formula(cell) and (row.offset, position) not in filled
            )
        return _core.change_cells(self._data, self._separator, changes)

    def _body(self, start: int, width: int, labelled: bool) -> list[Record]:
        """The rows from `start` on, but for totals, notes and the blank rows between sections."""
        rows, below_total = [], False
        # ALL is a ticker or a code, and Max may be a name.
        totals = set(filter(cells.is_summary, self._all_shapes)) - {"ALL"}
        for row in (row for row in self._records if row.offset >= start):
            stands_out = below_total or row.filled == 1 or not totals.isdisjoint(row.cells)
            words = list(filter(_is_label, row.cells)) if stands_out else []
            is_total = not totals.isdisjoint(words[:2])
            if is_total or (below_total and any(re.fullmatch(_STATISTIC, word) for word in words)):
                below_total = True
                continue
            is_note = row.filled == len(words) == 1 and (len(row.cells) == 1 or ":" in words[0])
            if row.cells != [""] and not is_note and (row.filled or not labelled):
                below_total = False
                rows.append(row)
        while rows and not rows[-1].filled:
            rows.pop()
        for row in rows:
            if len(row.cells) != width and not row.length <= width < len(row.cells):
                where = line_at(self._data, row.offset)
                raise ValueError(f"{where} should have {width} fields, not {len(row.cells)}")
        return rows

    def _numbers(self, position: int, typed: Sequence[str]) -> NDArray[Any] | None:
        """None for a column that is empty, mostly words, or codes with leading zeros."""
        notation, found = self._notations[position], self._shapes[position]
        counts = [(notation.plain(shape), count) for shape, count in found.items()]
        numbers = sum(count for cell, count in counts if cells.is_number(cell))
        words = sum(count for cell, count in counts if cells.is_word(cell))
        words -= typed.count(self._unknown) if cells.is_word(self._unknown) else 0
        if not numbers or numbers < words or any(re.fullmatch(r"0\d+", cell) for cell, _ in counts):
            return None
        plain = typed if counts == list(found.items()) else map(cache(notation.plain), typed)

        def where(row: int) -> str:
            return line_at(self._data, self._rows[row].offset)

        try:
            values = cells.as_values(cells.text_column(plain), where, self._unknown)
        except OptionNeededError as error:
            raise ValueError(
                f"{error.args[0]}; correct it, or pass missing= if it means unknown"
            ) from None
        if cells.is_number(self._unknown):
            return np.where(values == cells.number(self._unknown), np.nan, values)
        if not self._unknown and not suspects.are_votes(values):
            suspects.refuse_markers(values)
        return values
