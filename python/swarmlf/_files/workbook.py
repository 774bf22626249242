"""A sheet of a workbook as CSV, so that titles and headers are found as in any other table."""

import csv
import io

from python_calamine import CalamineError, CalamineWorkbook

from swarmlf._data.cells import text_of
from swarmlf._files.source import Bytes, choose_part


def sheet_as_csv(data: Bytes, sheet: str, notes: list[str]) -> bytes:
    """The sheet's cells, with each row on the line of its own number."""
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False) for name in book.sheet_names
        }
    except CalamineError as error:
        raise ValueError(f"cannot read it as a workbook: {error}") from None
    tables = [name for name in sheets if sheets[name].width > 1]  # Notes take one column.
    sheet = choose_part(tables, sheet, "sheet")
    notes.append(f"sheet {sheet}")
    top, _ = sheets[sheet].start or (0, 0)
    text = io.StringIO()
    text.write("\n" * top)
    csv.writer(text).writerows(
        [text_of(cell).strip() for cell in row] for row in sheets[sheet].to_python()
    )
    return text.getvalue().encode()
