"""A sheet of a workbook as CSV, so that titles and headers are found as in any other table."""

import csv
import io

from python_calamine import CalamineError, CalamineWorkbook

from swarmlf._data.cells import text_of
from swarmlf._data.tables import HEAD_ROWS
from swarmlf._files.source import choose_part


def sheet_as_csv(data: bytes, sheet: str, notes: list[str]) -> bytes:
    """The sheet's cells, with each row on the line of its own number."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = book.sheet_names
        if not sheet and len(names) > 1:
            names = [name for name in names if _is_table(book, name, notes)]
        sheet = choose_part(names, sheet, "sheet")
        cells = book.get_sheet_by_name(sheet, load_merged_cells=False)
    except CalamineError as error:
        raise ValueError(f"cannot read it as a workbook: {error}") from None
    notes.append(f"sheet {sheet}")
    top, _ = cells.start or (0, 0)
    text = io.StringIO()
    text.write("\n" * top)
    csv.writer(text).writerows([text_of(cell).strip() for cell in row] for row in cells.to_python())
    return text.getvalue().encode()


def _is_table(book: CalamineWorkbook, name: str, notes: list[str]) -> bool:
    """Whether a sheet has two rows of several cells near its top, unlike notes and stray cells."""
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:  # A far corner's cell makes a sheet too large to load.
        notes.append(f"skipped sheet {name} ({error})")
        return False
    rows = sheet.to_python(nrows=HEAD_ROWS)
    return sum(len(row) - row.count("") > 1 for row in rows) > 1
