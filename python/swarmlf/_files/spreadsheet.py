"""Ids in CSV files, kept as text for spreadsheets by a leading apostrophe."""

import re
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

_WHOLE_FLOAT = r"[0-9]+\.0+|[0-9]\.[0-9]{6,}e\+[0-9]+"  # As pandas and numpy.savetxt write them.
_WHOLE_NUMBER = rf"0|-?(?:[1-9][0-9]*|{_WHOLE_FLOAT})"
# Apostrophes before such text gain one more, so that taking one away is always right.
_AT_RISK = rf"'*(?:[=+\-@\t\r]|(?:{_WHOLE_FLOAT})$)"


def escape(text: Any) -> Any:
    """Put an apostrophe before text that would be taken for a formula, or for an integer."""
    return pc.replace_substring_regex(text, f"^({_AT_RISK})", r"'\1")


def unescape(text: Any) -> Any:
    """Undo `escape`."""
    return pc.replace_substring_regex(text, f"^'({_AT_RISK})", r"\1")


def whole_floats_as_integers(text: Any) -> Any:
    """Turn 7.0 into 7, if every id of the column is a whole number. 007 is not one."""
    if not all(re.fullmatch(_WHOLE_NUMBER, cell) for cell in text[:10].drop_null().to_pylist()):
        return text
    # A search of the raw bytes spares columns of plain integers the far slower patterns.
    if not any(b"." in bytes(chunk.buffers()[2] or b"") for chunk in text.chunks):
        return text
    if not pc.all(pc.match_substring_regex(text, f"^({_WHOLE_NUMBER})$")).as_py():
        return text
    return text.cast(pa.float64())
