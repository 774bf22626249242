"""From a column of cells to ids, values or times."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from swarmlf._data import ids as _ids
from swarmlf._data.columns import OptionNeededError

Where = Callable[[int], str]  # Names a row in a message, such as "line 3 ('bo,dune,four')".

UNKNOWN = ("", "nan", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n")
_NUMBER = r"[-+]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][-+]?[0-9]+)?"
_THOUSANDS = r"^[-+]?[1-9][0-9]{0,2},[0-9]{3}$"


class Entries(NamedTuple):
    """What every format is read into. Ids are Arrow arrays."""

    users: Any
    items: Any
    values: NDArray[Any] | None
    times: NDArray[Any] | None = None
    guessed: bool = False

    def keep(self, mask: NDArray[np.bool_]) -> "Entries":
        values, times = (None if a is None else a[mask] for a in (self.values, self.times))
        users, items = self.users.filter(mask), self.items.filter(mask)
        return Entries(users, items, values, times, self.guessed)


def is_number(cell: str) -> bool:
    return re.fullmatch(_NUMBER, cell) is not None


def is_word(cell: str) -> bool:
    """Whether a cell is neither a number nor a way to write an unknown one."""
    return not is_number(cell) and cell.lower() not in UNKNOWN


def number(cell: str) -> float:
    return float(cell.replace(",", "."))


def is_fraction(cell: str) -> bool:
    return is_number(cell) and re.search("[.,]", cell) is not None and number(cell) % 1 != 0


def is_total(cell: str) -> bool:
    return re.fullmatch(r"(?i)(grand )?totals?:?|sum", cell) is not None


def text_of(cell: object) -> str:
    """A Python value as text, with a whole float written as its integer."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    if isinstance(cell, datetime | np.datetime64):
        return _ids.text_of(cell)
    return "" if cell is None else str(cell)


def text_column(cells: Iterable[str]) -> Any:
    return pa.chunked_array([pa.array([cell or None for cell in cells], pa.large_string())])


def is_text(column: Any) -> bool:
    return column.type in (pa.string(), pa.large_string())


def refuse(bad: Any, where: Where, reason: str) -> None:
    """Raise for the first row that `bad` marks, if there is one."""
    row = pc.index(bad, True).as_py()
    if row >= 0:
        raise ValueError(f"{where(row)} {reason}")


def as_ids(column: Any, where: Where, role: str) -> Any:
    """A column of text or integers, or a dictionary of them."""
    if pa.types.is_dictionary(column.type):
        if column.type.value_type in (pa.string(), pa.large_string()):
            return column
        column = column.cast(column.type.value_type)
    if pa.types.is_floating(column.type):
        column = column.cast(pa.float64()) if column.type != pa.float32() else column
        refuse(pc.is_nan(column), where, f"has no {role}")
        inexact = pa.array(_ids.is_inexact(column.fill_null(0).to_numpy()))
        refuse(inexact, where, f"has a float as its {role} id, and not an exact integer")
        return column.cast(pa.int64())
    if is_text(column) or pa.types.is_integer(column.type):
        return column
    if pa.types.is_boolean(column.type) or pa.types.is_temporal(column.type):
        distinct = column.unique()
        texts = text_column(map(_ids.text_of, distinct.to_numpy(zero_copy_only=False)))
        return texts.take(pc.index_in(column, distinct))
    try:
        return column.cast(pa.large_string())
    except pa.ArrowException:
        raise ValueError(f"{role} ids must be text or integers, not {column.type}") from None


def as_values(column: Any, where: Where, unknown: str = "") -> NDArray[Any]:
    """Finite numbers, and NaN for unknown. `unknown` is one more word for that."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if is_text(column):
        try:
            column = column.cast(pa.float64())
        except pa.ArrowInvalid:
            column = _parse_numbers(column, where, unknown)
    elif pa.types.is_temporal(column.type) or pa.types.is_nested(column.type):
        raise OptionNeededError(
            f"values must be numbers, not {column.type}", "choose with columns="
        )
    values: NDArray[Any] = column.cast(pa.float64(), safe=False).to_numpy()
    largest = np.finfo(np.float32).max
    if np.fmax.reduce(values, initial=0) > largest or np.fmin.reduce(values, initial=0) < -largest:
        refuse(pa.array(np.abs(values) > largest), where, "has an infinite or too large value")
    return values


def _parse_numbers(text: Any, where: Where, unknown: str) -> Any:
    text = pc.utf8_trim_whitespace(text)
    words = pa.array([*UNKNOWN, unknown.lower()], text.type)
    text = pc.if_else(pc.is_in(pc.utf8_lower(text), words), None, text)
    bad = pc.invert(pc.match_substring_regex(text, f"^({_NUMBER})$"))
    if (row := pc.index(bad, True).as_py()) >= 0:
        raise OptionNeededError(
            f"{where(row)} has {text[row].as_py()[:40]!r} where a number should be",
            "correct it, or pass missing= if it means unknown, or columns= if the values are "
            "elsewhere",
        )
    commas = pc.match_substring(text, ",")
    decimal = pc.and_not(commas, pc.match_substring_regex(text, _THOUSANDS))
    if not pc.any(decimal).as_py() or pc.any(pc.match_substring(text, ".")).as_py():
        refuse(
            commas,
            where,
            "has a comma that may mark thousands or decimals; "
            "write every value with a decimal point and no thousands separator",
        )
    return pc.replace_substring(text, ",", ".").cast(pa.float64())


def as_times(column: Any) -> NDArray[Any] | None:
    """Numbers or dates, or None unless every cell is one. Dates in text must be ISO 8601."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if is_text(column):
        for kind in (pa.int64(), pa.float64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
            with suppress(pa.ArrowInvalid):
                column[:100].cast(kind)  # A cast that fails is slow, so try a few cells first.
                column = column.cast(kind)
                break
        else:
            return None
    times: NDArray[Any] = column.to_numpy()
    return times if times.dtype.kind in "iufM" and np.isfinite(times).all() else None
