"""Writing columns as CSV, JSON Lines or Parquet."""

import json
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from swarmlf._files.atomic import replacing

_SUFFIXES = {".csv": "csv", ".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}
_SUFFIXES |= {".pq": "parquet", ".txt": "csv", "": "csv"}
_BATCH_ROWS = 1 << 18  # An Arrow array holds at most 2 GiB of text.


def output_format(path: str | os.PathLike[str] | None, format: str | None) -> str:
    """`format`, or else the one that the suffix names."""
    suffix = Path(path or "").suffix.lower()
    if format is None and suffix not in _SUFFIXES:
        raise ValueError(f"cannot write {suffix} files; use .csv, .jsonl or .parquet")
    if format not in (None, *_SUFFIXES.values()):
        raise ValueError(f"format must be csv, jsonl or parquet, not {format!r}")
    return format or _SUFFIXES[suffix]


def write_table(
    columns: Mapping[str, NDArray[Any]],
    path: str | os.PathLike[str] | None,
    format: str | None = None,
) -> None:
    """Write a whole file or none, or write to standard output if `path` is None.

    `format` is "csv", "jsonl" or "parquet", and by default follows the suffix.
    None and NaN are written as nulls.
    """
    import pyarrow as pa

    writers = {"csv": _write_csv, "jsonl": _write_json_lines, "parquet": _write_parquet}
    format = output_format(path, format)
    table = pa.table({name: _arrow(column) for name, column in columns.items()})
    if path is None:
        sys.stdout.flush()
        writers[format](table, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    else:
        with replacing(path) as stream:
            writers[format](table, stream)


def _arrow(column: NDArray[Any]) -> Any:
    import pyarrow as pa

    if column.dtype.kind in "UT":
        return pa.array(column.astype(object, copy=False), pa.string())
    return pa.array(column, from_pandas=True)


def _write_parquet(table: Any, stream: IO[bytes]) -> None:
    import pyarrow.parquet as pq

    pq.write_table(table, stream)


def _write_csv(table: Any, stream: IO[bytes]) -> None:
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.csv

    from swarmlf._files.spreadsheet import escape

    def needs_quotes(text: Any) -> bool:
        # Other separators too, so that no reader splits an id at one.
        return bool(pc.any(pc.match_substring_regex(text, r'[",;|\t\r\n]|::|^ | $')).as_py())

    names = escape(pa.array(table.column_names))
    texts = [k for k, column in enumerate(table.columns) if column.type == pa.string()]
    batches = table.to_batches(_BATCH_ROWS)
    quote_text = any(needs_quotes(batch[k].unique()) for batch in batches for k in texts)
    # pyarrow quotes all text or none, and always quotes a header.
    quote_header = needs_quotes(names)
    if not quote_header:
        stream.write(f"{','.join(names.to_pylist())}\n".encode())
    options = pa.csv.WriteOptions(
        include_header=quote_header, quoting_style="needed" if quote_text else "none"
    )
    schema = pa.schema(zip(names.to_pylist(), table.schema.types, strict=True))
    with pa.csv.CSVWriter(stream, schema, write_options=options) as writer:
        for batch in batches:
            columns = batch.columns
            for position in texts:
                coded = columns[position].dictionary_encode()  # Ids repeat; check each once.
                columns[position] = escape(coded.dictionary).take(coded.indices)
            writer.write_batch(pa.record_batch(columns, schema=schema))


def _write_json_lines(table: Any, stream: IO[bytes]) -> None:
    """pyarrow has no JSON writer, so its string kernels join the lines."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def as_json(column: Any) -> Any:
        if column.type == pa.string():
            plain = pc.binary_join_element_wise('"', column, '"', "")
            special = pc.match_substring_regex(column, r'["\\\x00-\x1f]').fill_null(False)
            texts = [json.dumps(text) for text in column.filter(special).to_pylist()]
            return pc.replace_with_mask(plain, special, pa.array(texts, pa.string()))
        if pa.types.is_floating(column.type):
            column = pc.if_else(pc.is_finite(column), column, None)
        return column.cast(pa.string())

    for batch in table.to_batches(_BATCH_ROWS):
        parts = []
        for position, name in enumerate(batch.schema.names):
            key = f"{', ' if position else '{'}{json.dumps(name)}: "
            parts += [key, as_json(batch[position]).fill_null("null")]
        lines = pc.binary_join_element_wise(*parts, "}\n", "")
        stream.write(lines.buffers()[2][: np.sum(pc.binary_length(lines).to_numpy())])
