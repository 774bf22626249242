"""The splitting of rows into cells, against its grammar as a regular expression."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarmlf import _core
from swarmlf._files import layout


def by_grammar(data, separator, skip_empty):
    blanks = " " if separator == "\t" else " \t"
    letters = blanks if separator == " " else re.escape(separator[0])
    between = f"[{letters}]" * len(separator)
    bare = rf"(?:[^{letters}\r\n]++|(?!{between})[{letters}])*+"
    end = rf"[\r\n](?:[{blanks}{letters * skip_empty}\r\n]*[\r\n])?|\Z"
    cell = rf'[{blanks}]*+(?:"((?:[^"]++|"")*+)"|({bare}))[{blanks}]*(?:({end})|{between})'
    start, cells = 0, []
    for match in re.finditer(cell.encode(), data):
        quoted, plain, line_end = match.groups()
        text = plain.rstrip(blanks.encode()) if quoted is None else quoted.replace(b'""', b'"')
        cells.append(text.decode())
        if line_end is not None and start < len(data):
            yield start, cells
            start, cells = match.end(), []


@settings(max_examples=600, deadline=None, derandomize=True, database=None)
@given(st.text('aé"" \t,;:|\r\n', max_size=24), st.sampled_from(layout.SEPARATORS), st.booleans())
def test_rows_follow_the_grammar(text, separator, skip_empty):
    data = text.encode()
    rows = list(layout.records(data, separator, skip_empty=skip_empty))
    assert rows == list(by_grammar(data, separator, skip_empty))
    if rows and not skip_empty:
        assert _core.last_row_start(data, separator) == rows[-1].offset


def test_only_the_text_of_a_cell_is_changed():
    text = b'a, "" ,=1\r\n\n NA ,"x""y",\n'
    changes = [(12, 2, "3"), (0, 1, "1,5"), (0, 2, None), (12, 0, "2,5")]
    assert _core.change_cells(text, ",", changes) == b'a, "1,5" ,\'=1\r\n\n "2,5" ,"x""y",3\n'


@pytest.mark.parametrize("padding", ["", "a", "aa"])
def test_the_separator_is_found_above_a_cut_through_a_letter(padding):
    header = padding + ";".join(["映画" * 100] * 2000)
    assert layout.find_separator(f"{header}\n".encode()) == ";"
