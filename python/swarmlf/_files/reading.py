"""The two ways to read a file: as ratings, or as pairs to predict."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from swarmlf._data.columns import Columns
from swarmlf._data.ratings import Ratings, assemble

FORMATS = (
    "csv",
    "tsv",
    "jsonl",
    "parquet",
    "excel",
    "mtx",
    "netflix",
    "dense",
    "jester",
    "wsdream",
)


def read(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    columns: Columns | None = None,
    missing: float | str | None = None,
    duplicates: str = "last",
    encoding: str | None = None,
) -> Ratings:
    """Read ratings from a file, which may be compressed or in a zip archive.

    Args:
        path: The file. `archive.zip/member` names a member and `book.xlsx/sheet` a sheet.
        format: Told from the content, except for tables with a row for each user: "dense",
            "jester" and "wsdream". The others are "csv" (any separator), "jsonl", "parquet",
            "excel", "mtx" and "netflix".
        columns: The user, item, value and optionally time columns, by name or position from 0.
        missing: A number or word that means unknown. Empty cells and NaN always do.
        duplicates: What a repeated pair keeps: "last", "first" or "mean"; or "error".
        encoding: The text's encoding, if it is not UTF-8 and has no byte-order mark.

    Returns:
        The ratings, whose `source` says how the file was understood.

    Raises:
        ValueError: The file has a bad row, or could be read in more than one way.
    """
    from swarmlf._files.formats import read_entries

    with _naming(path):
        found, notes = read_entries(Path(path), _known(format), columns, missing, encoding, True)
        assert found.values is not None
        ratings, dropped = assemble(
            found.users, found.items, found.values, times=found.times, duplicates=duplicates
        )
        if found.guessed and duplicates == "last" and dropped.repeats > max(len(ratings), 10):
            raise ValueError(
                "most pairs repeat, so the columns may not be user, item and value in that order; "
                "pass columns= to say which they are"
            )
    counts = {"unknown values": dropped.unknown, "repeats of a pair": dropped.repeats}
    notes += [f"{what} skipped: {count:,}" for what, count in counts.items() if count]
    ratings.source = "; ".join(notes)
    dropped.warn()
    return ratings


def read_pairs(
    path: str | os.PathLike[str],
    *,
    format: str | None = None,
    columns: Columns | None = None,
    encoding: str | None = None,
) -> tuple[Any, Any]:
    """The users and items of a file as Arrow arrays, in order and with repeats. See `read`."""
    from swarmlf._files.formats import read_entries

    with _naming(path):
        found, _ = read_entries(Path(path), _known(format), columns, None, encoding, False)
    return found.users, found.items


def _known(format: str | None) -> str | None:
    if format is not None and format not in FORMATS:
        raise ValueError(f"format must be one of {', '.join(FORMATS)}, not {format!r}")
    return format


@contextmanager
def _naming(path: str | os.PathLike[str]) -> Iterator[None]:
    """Put the file's name before any complaint about it."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None
