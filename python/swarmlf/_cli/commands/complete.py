"""Fill the gaps of a table, and keep all else as it was typed."""

import codecs
import sys
from argparse import ArgumentParser, Namespace
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np

from swarmlf._cli.inputs import given
from swarmlf._cli.messages import tell
from swarmlf._cli.models import add_set
from swarmlf._cli.outputs import STREAM, check_paths
from swarmlf._files.atomic import replacing
from swarmlf._files.paths import describe, naming
from swarmlf._models.imputer import complete

_TEXT_SUFFIXES = ("", ".csv", ".tsv", ".txt", ".dat")
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def add_flags(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "table", type=Path, metavar="TABLE", help="delimited text, a sheet, or - for standard input"
    )
    add("-o", "--output", type=Path, default=STREAM, help="by default, standard output")
    add("--missing", default="", help="a number or word that means unknown")
    add("--encoding", help="if not UTF-8")
    add("--seed", dest="random_state", type=int, metavar="N")
    add_set(add)


def _encoding(options: Namespace) -> str:
    """That of the input. A spreadsheet takes text for UTF-8 only after a byte-order mark."""
    marked = False
    if options.table.is_file():
        with options.table.open("rb") as stream:
            marked = stream.read(4).startswith((*_MARKS, b"PK\x03\x04"))
    return str(options.encoding or ("utf-8-sig" if marked else "utf-8"))


def run(options: Namespace) -> None:
    from swarmlf._files.formats import open_file
    from swarmlf._files.gappy_text import GappyText

    if options.output.suffix.lower() not in _TEXT_SUFFIXES:
        raise ValueError(f"cannot write {options.output.suffix} files: the filled table is text")
    check_paths([options.table], [options.output])
    settings: dict[str, Any] = given(options, "random_state", "n_threads") | dict(options.set)
    with naming(describe(options.table)):
        data, format = open_file(options.table, None, options.encoding, [])
        if format not in ("csv", "excel"):
            raise ValueError(f"it is {format}, not a table in text: pass its frame to complete()")
        table = GappyText(data, options.missing.strip())
    rows, columns = table.values.shape
    gaps = np.count_nonzero(np.isnan(table.values))
    tell(f"{describe(options.table)}: {rows:,} rows, {columns:,} columns of numbers, {gaps:,} gaps")
    if table.left_alone:
        tell(f"left the gaps of columns that hold no numbers: {', '.join(table.left_alone)}")
    text = table.filled(complete(table.values, **settings)).decode()
    output = (
        nullcontext(sys.stdout.buffer) if options.output == STREAM else replacing(options.output)
    )
    with output as stream:
        stream.write(text.encode(_encoding(options)))
