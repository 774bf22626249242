"""Entries from a table that has a row for each."""

import re
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from swarmlf._data import cells
from swarmlf._data.cells import Entries
from swarmlf._data.columns import Choice, Columns, choose, role_of, unclear
from swarmlf._data.tables import Table

_EARLIEST = 1e8  # Smaller numbers are not taken for times: as seconds, this is in 1973.


def triples(
    table: Table, columns: Columns | None, *, need_values: bool = True, unknown: str = ""
) -> Entries:
    """Choose the columns, load them and check them."""
    choice = _choose(table, columns, need_values)
    types = {choice.user: pa.string(), choice.item: pa.string()}
    if choice.value is not None:
        types[choice.value] = pa.float64()
    if choice.time is not None:
        whole = all(map(str.isdecimal, table.sample(choice.time)))
        types[choice.time] = pa.int64() if whole else pa.string()
    loaded = table.load(types)
    chosen = zip(("user", "item", "value", "time"), types, strict=False)
    table.notes.append(", ".join(f"{role} = {_name(table, k)}" for role, k in chosen))

    where: cells.Where = table.where
    if table.head and all(column.null_count for column in loaded):
        rows = np.flatnonzero(np.any([column.is_valid().to_numpy() for column in loaded], axis=0))
        loaded = [column.take(rows) for column in loaded]  # Without the empty rows of a text file.

        def where(row: int) -> str:
            return table.where(rows[row])

    users, items = (
        _ids(table.ids(column), where, role)
        for column, role in zip(loaded, ("user", "item"), strict=False)
    )
    if not need_values:
        return Entries(users, items, None)
    if columns is None:
        _refuse_numbered_header(table, users, where)
    values = cells.as_values(loaded[2], where, unknown)
    _refuse_totals(users, items, values, where)
    times = None if choice.time is None else cells.as_times(loaded[3])
    if times is None and choice.time is not None:
        table.notes.append("skipped the times: not all are numbers or ISO dates")
    return Entries(users, items, values, times, choice.guessed)


def _name(table: Table, position: int) -> str:
    return repr(table.names[position]) if table.names[position] else f"column {position}"


def _choose(table: Table, columns: Columns | None, need_values: bool) -> Choice:
    try:
        choice = choose(table.names, columns, need_values=need_values)
        if choice.guessed:
            _check_guess(table, choice)
    except ValueError as error:
        if columns is None and table.head and len(table.names) > 2:
            raise ValueError(
                f'{error}, or format="dense", "jester" or "wsdream" if it has a row for each user'
            ) from None
        raise
    if not need_values:
        return choice._replace(time=None)
    fourth_is_free = len(table.names) > 3 and 3 not in choice[:3] and not any(table.names)
    if choice.time is None and fourth_is_free and _holds_times(table.sample(3)):
        return choice._replace(time=3)
    return choice


def _check_guess(table: Table, choice: Choice) -> None:
    """Columns taken by their order must look the part, and no other column may."""
    for position in (choice.user, choice.item):
        if not role_of(table.names[position]):
            sample = table.sample(position)
            if any(map(cells.is_fraction, sample)) and not any(map(cells.is_word, sample)):
                raise unclear("there are fractions where ids should be", table.names)
    if choice.value is None or role_of(table.names[choice.value]):
        return
    if _holds_times(table.sample(choice.value)):
        raise unclear("there are times where values should be", table.names)
    for position, name in enumerate(table.names):
        if position > choice.value and position not in choice[:2] and not role_of(name):
            sample = table.sample(position)
            numeric = any(map(cells.is_number, sample)) and not any(map(cells.is_word, sample))
            if not table.head or (numeric and not _holds_times(sample)):
                raise unclear("more than one column could be the value", table.names)


def _holds_times(sample: list[str]) -> bool:
    def is_time(cell: str) -> bool:
        if cells.is_number(cell):
            return cells.number(cell) >= _EARLIEST
        return re.match(r"\d{4}-\d\d-\d\d", cell) is not None

    return 2 * sum(map(is_time, sample)) > len(sample)


def _ids(column: Any, where: cells.Where, role: str) -> Any:
    if column.null_count:
        cells.refuse(pc.is_null(column), where, f"has no {role}")
    return cells.as_ids(column, where, role)


def _refuse_numbered_header(table: Table, users: Any, where: cells.Where) -> None:
    """pandas writes 0,1,2 above unnamed columns. It passes for an entry if user 0 has others."""
    numbers = [str(k) for k in range(len(table.names))]
    if any(table.names) or table.head[:1] != [numbers] or len(users) < 2:
        return
    if pc.index(users[1:], users[0]).as_py() < 0:
        raise ValueError(
            f"{where(0)} could be a header or an entry; remove it if it is a header, or pass "
            "columns=[0, 1, 2] if it is an entry"
        )


def _refuse_totals(users: Any, items: Any, values: NDArray[Any], where: cells.Where) -> None:
    if len(values) < 3:
        return
    labelled = any(cells.is_total(str(ids[-1].as_py())) for ids in (users, items))
    if labelled and np.isclose(values[-1], np.nansum(values[:-1])):
        raise ValueError(f"{where(len(values) - 1)} is a row of totals; remove it")
