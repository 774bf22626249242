"""How delimited text is laid out: its separator, its header, and where its rows start."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from swarmlf import _core
from swarmlf._data.cells import is_number, is_word
from swarmlf._data.columns import Columns, role_of
from swarmlf._data.tables import HEAD_ROWS
from swarmlf._files.source import line_at

SEPARATORS = ("::", "\t", ";", ",", "|", " ")  # The first wins a tie. " " is any run of blanks.
LONGEST_LINE = 1 << 22  # Bytes. pyarrow parses blocks of this size.
_MOST_COLUMNS = 10_000  # Looking for names among millions of cells takes minutes.


class Record(NamedTuple):
    offset: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def length(self) -> int:
        """The number of cells up to the last that is not empty."""
        return max((k + 1 for k, cell in enumerate(self.cells) if cell), default=0)


def records(
    data: bytes, separator: str, start: int = 0, *, skip_empty: bool = False
) -> Iterator[Record]:
    """Every row, with the blanks around its cells removed unless they are in quotes.

    Blank lines are passed over, and with `skip_empty` so are rows of bare separators.
    The csv module cannot do this: it has no long separators and forgets what was quoted.
    """
    while start < len(data):
        cells, following = _core.split_row(data, separator, start, skip_empty)
        yield Record(start, cells)
        start = following


def first_records(data: bytes, separator: str, start: int = 0) -> list[Record]:
    """Enough rows to tell the layout from, without the empty ones. Long rows are fewer."""
    head, cells = [], 0
    for record in records(data, separator, start, skip_empty=True):
        if record.filled:
            head.append(record)
            cells += len(record.cells)
        if len(head) >= (HEAD_ROWS if cells < 1 << 15 else 10 if cells < 1 << 19 else 3):
            break
    return head


def usual_width(rows: list[Record]) -> int:
    """The commonest number of cells in a row; the larger, in a tie."""
    counts = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(counts, key=lambda width: (counts[width], width), default=1)


def find_separator(data: bytes) -> str:
    """The separator that gives the most rows of one width that look like entries."""

    def score(separator: str) -> int:
        rows = first_records(start, separator)
        width = usual_width(rows)
        regular = [row.cells for row in rows if row.length <= width <= len(row.cells) > 1]
        if separator == " ":  # Blanks beside another separator are padding, or part of an id.
            regular = [
                cells
                for cells in regular
                if all(is_number(cell) or not re.search("[,;|]|::", cell) for cell in cells)
            ]
        return sum(1 + (width > 2) + any(map(is_number, cells)) for cells in regular)

    _refuse_long_lines(data)
    # The cut may fall within a letter.
    start = data.lstrip(b"\r\n ")[: 1 << 20].decode(errors="replace").encode()
    return max((s for s in SEPARATORS if s.encode() in start), key=score, default=",")


def _refuse_long_lines(data: bytes) -> None:
    start = 0
    while (stop := start + LONGEST_LINE) < len(data):
        end = data.rfind(b"\n", start, stop)
        if end < 0 and (end := data.rfind(b"\r", start, stop)) < 0:
            raise ValueError(
                f"{line_at(data, start)} is longer than {LONGEST_LINE >> 20} MiB, "
                "the limit for a line of delimited text"
            )
        start = end + 1


def find_header(rows: list[Record], columns: Columns | None) -> tuple[list[str] | None, int]:
    """The names of the columns, if they have any, and the index of the first row of data.

    A row is passed over only if it cannot be data, so that a bad first row is still reported.
    """
    width = usual_width(rows)
    if max(len(row.cells) for row in rows) > _MOST_COLUMNS:
        raise ValueError(
            f"it has over {_MOST_COLUMNS:,} columns, the limit for a list of entries; "
            'pass format="dense" if it has a row for each user'
        )
    asked = {c.casefold() for c in columns or () if isinstance(c, str) and not c.isdecimal()}
    header, most = None, 0
    for index, row in enumerate(rows[:30]):
        cells = _uncommented(row)
        known = len({role_of(cell) for cell in cells} - {None})
        if (
            known >= 3
            or _is_stacked(cells)
            or (asked and asked <= {cell.casefold() for cell in cells})
        ):
            return cells, index + 1
        if _is_entry(row, width):
            break
        is_name_row = len(cells) >= width > 1 and not any(map(is_number, cells))
        is_familiar = known > max(most, 0 if index == 0 and row.filled > 1 else 1)
        if is_name_row and is_familiar and not _recurs(row, rows[index + 1 :]):
            header, most = index, known
    if header is not None:
        return _uncommented(rows[header]), header + 1

    start = 0
    while start < len(rows) - 1 and _is_title(rows[start], rows[start + 1 :], width):
        start += 1
    if _stands_out(rows[start], rows[start + 1 :]):
        return rows[start].cells, start + 1
    return None, start


def has_row_names(data: bytes, separator: str, rows: list[Record]) -> bool:
    """Whether a header has no cell above a first column of row numbers, as R writes them."""
    top, below = rows[0], rows[1:]
    ends_bare = not any(row.cells[-1] for row in below)  # A last separator adds a cell too.
    if ends_bare or is_comment(top) or any(map(is_number, top.cells)):
        return False
    labels = [row.cells[0] for row in below if len(row.cells) == len(top.cells) + 1]
    # Decimal commas add a cell too, so unquoted numbers between commas prove nothing.
    quoted = data.startswith(b'"', below[0].offset) and all(map(is_number, labels))
    counting = separator != "," and labels == [str(k + 1) for k in range(len(labels))]
    return len(set(labels)) == len(below) and (quoted or counting)


def _is_stacked(cells: list[str]) -> bool:
    """Whether a row is a header such as `user,level_1,0`, as pandas writes after `stack`."""
    *ids, value = cells
    named = (role_of(cell) or re.fullmatch(r"(level_\d)?", cell) for cell in ids)
    return value == "0" and len(ids) > 1 and all(named)


def is_comment(row: Record) -> bool:
    return re.match(r"(#+|%+|//)( |$)", row.cells[0]) is not None


def _uncommented(row: Record) -> list[str]:
    """The cells of a header that may be written as a comment, such as `# user item rating`."""
    return row.cells[1:] if row.cells[0] in ("#", "%") and len(row.cells) > 3 else row.cells


def _is_entry(row: Record, width: int) -> bool:
    full = row.length <= width and row.filled >= min(width, 3)
    return full and not is_comment(row) and any(map(is_number, row.cells))


def _recurs(row: Record, below: list[Record]) -> bool:
    """Whether one of a row's first cells comes again in its column, as ids do and names do not."""
    return any(
        cell and cell == other
        for later in below
        if later.cells != row.cells
        for cell, other in zip(row.cells[:2], later.cells, strict=False)
    )


def _is_title(row: Record, below: list[Record], width: int) -> bool:
    if is_comment(row):
        return True
    if _is_entry(row, width) or _recurs(row, below) or is_number(row.cells[0]):
        return False
    # "Exported:,Monday" is a title, but "ann,dune" is an entry that lacks its value.
    return row.filled == 1 or row.cells[0].endswith(":")


def _stands_out(row: Record, below: list[Record]) -> bool:
    """Whether a row of unfamiliar names is a header: words above columns of numbers."""
    columns = list(zip(*(later.cells for later in below), strict=False))
    if row.cells == [str(k) for k in range(len(row.cells))]:  # pandas numbers unnamed columns.
        return any(all(is_word(c) or len(c) > 8 for c in column) for column in columns[:2])
    if any(map(is_number, row.cells)) or _recurs(row, below):
        return False
    numeric = [
        k
        for k, (cell, column) in enumerate(zip(row.cells, columns, strict=False))
        if is_word(cell) and 2 * sum(map(is_number, column)) > sum(map(bool, column))
    ]
    return len(numeric) > 1 or any(k > 1 for k in numeric)
