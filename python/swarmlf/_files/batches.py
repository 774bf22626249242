"""The entries of files a batch at a time, each read as `read` would read it among the others."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from itertools import chain
from typing import IO, NamedTuple

from swarmlf import _core
from swarmlf._data.cells import Entries, MissingTimesError
from swarmlf._data.choosing import choose
from swarmlf._data.columns import Columns
from swarmlf._data.ids import encode
from swarmlf._data.tables import HEAD_ROWS, Table
from swarmlf._data.triples import triples
from swarmlf._files import formats, layout, source
from swarmlf._files.columnar import Parquet
from swarmlf._files.delimited import Delimited
from swarmlf._files.json_lines import JsonLines
from swarmlf._files.parts import Parts
from swarmlf._files.paths import Part, naming
from swarmlf._files.source import EmptyError

TEXT_BYTES = 32 << 20
PARQUET_ROWS = 2_000_000
_QUOTED_LINES = 1000  # A cell with more lines than this is taken for a stray quote.


class Batch(NamedTuple):
    entries: Entries
    notes: list[str]
    done: float  # bytes of the files so far


class _Piece(NamedTuple):
    table: Table | bytes  # A matrix is not a table of entries.
    format: str
    done: float  # bytes of its file so far
    lines: int = 0  # by which its line numbers are short of the file's
    repeated: int = 0  # rows at its top, that an earlier piece had


def size_of(part: Part) -> int:
    return part.path.stat().st_size if part.path.is_file() else 0


@dataclass(frozen=True)
class Batches:
    parts: list[Part]
    format: str | None
    columns: Columns | None
    marker: str
    encoding: str | None

    def __iter__(self) -> Iterator[Batch]:
        kinds_of_time: set[str] = set()
        reason: object = "some are dates and some are numbers"
        for batch in self._batches():
            times, error = batch.entries.times, batch.entries.bad_times
            if times is not None:
                kinds_of_time.add("dates" if times.dtype.kind == "M" else "numbers")
            elif error is not None and not isinstance(error, MissingTimesError):
                kinds_of_time.add("bad")
                reason = error
            if len(kinds_of_time) > 1:
                raise ValueError(
                    f"its times cannot be read a piece at a time: {reason}; correct them, or pass "
                    "columns= without them"
                )
            yield batch

    def _batches(self) -> Iterator[Batch]:
        first: tuple[Part, Table] | None = None
        columns, before = self.columns, 0
        for part in self.parts:
            opening: Entries | None = None
            for piece in self._pieces(part):
                notes = [piece.format]
                if isinstance(piece.table, bytes):
                    entries = formats.matrix(piece.table, piece.format, columns, self.marker, notes)
                else:
                    table = Parts([first or (part, piece.table), (part, piece.table)], skipped=1)
                    with _renumbering(piece.lines):
                        entries = triples(table, columns, unknown=self.marker)
                    notes += table.notes[1:]
                    if first is None:  # What it showed of the columns holds for all.
                        first, columns = (part, piece.table), choose(table, columns, "values")[:5]
                opening = opening or entries.rows(slice(HEAD_ROWS))
                if piece.repeated:
                    _refuse_other_ids(opening, entries, piece.repeated)
                    entries = entries.rows(slice(piece.repeated, None))
                entries = formats.without_marker(entries, self.marker)[0]
                if len(entries.users):
                    yield Batch(entries, notes, before + piece.done)
            before += size_of(part)

    def _pieces(self, part: Part) -> Iterator[_Piece]:
        with naming(part.name), suppress(EmptyError):  # Spark writes empty parts.
            if formats.is_parquet_file(part.path, self.format):
                for table, share in Parquet(part.path).pieces(PARQUET_ROWS):
                    yield _Piece(table, "parquet", share * size_of(part))
            elif str(part.path) == "-" or part.path.exists():
                is_piped = str(part.path) == "-"
                with nullcontext(sys.stdin.buffer) if is_piped else part.path.open("rb") as file:
                    yield from self._stream(part, file)
            else:
                yield self._whole(part, *source.load(part.path), size_of(part))

    def _whole(self, part: Part, data: bytes, inside: str, done: int) -> _Piece:
        data, format = formats.identified(data, inside, self.format, self.encoding, [])
        if formats.is_matrix(format) and not part.name:
            return _Piece(data, format, done)
        return _Piece(formats.open_table(part.path, data, format, self.columns), format, done)

    def _stream(self, part: Part, file: IO[bytes]) -> Iterator[_Piece]:
        """Each block of lines goes below the file's first rows, from which its layout is told."""
        blocks = _blocks_of_lines(file)
        start, done = next(blocks)
        if formats.is_matrix(self.format) or not _has_a_row_a_line(start):
            rest = b"".join(chain([start], (block for block, _ in blocks)))
            yield self._whole(part, rest, "", size_of(part))
            return
        first = self._whole(part, start, "", done)
        yield first
        assert isinstance(first.table, Delimited | JsonLines)
        above, rows = first.table.head_lines(), len(first.table.head)
        opening = b"".join(line + b"\n" for line in start.split(b"\n", above)[:above])
        lines = start.count(b"\n") - above
        for block, done in blocks:
            with _renumbering(lines):
                piece = self._whole(part, opening + block, "", done)
                yield piece._replace(lines=lines, repeated=rows)
            lines += block.count(b"\n")


def _refuse_other_ids(first: Entries, again: Entries, rows: int) -> None:
    """7.0 is the id 7 only where all ids are whole numbers, which no piece can know."""
    for role, *both in zip(("user", "item"), first[:2], again[:2], strict=True):
        one, other = (encode(ids[:rows]) for ids in both)
        if [one.table[k] for k in one.indices] != [other.table[k] for k in other.indices]:
            raise ValueError(
                f"its {role} ids have both words and numbers such as 7.0; write those as 7"
            )


def _has_a_row_a_line(start: bytes) -> bool:
    """Not binary, UTF-16, a JSON array, lines ending in CR, or rows that need earlier lines."""
    opening = formats.text_format(start.removeprefix(b"\xef\xbb\xbf"))
    is_json_lines = opening == "jsonl" and re.match(rb"\s*\{.*\}\s*\n", start) is not None
    ends_in_return = re.match(rb"[^\r\n]*\r+[^\r\n]", start) is not None
    return b"\0" not in start[:64] and not ends_in_return and (opening == "csv" or is_json_lines)


def _blocks_of_lines(file: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    held, done, separator = bytearray(), 0, ""
    for piece, done in source.unpacked(file):
        held += piece
        if len(held) >= TEXT_BYTES and b"\n" in piece:
            separator = separator or layout.find_separator(bytes(held[: 1 << 16]))
            end = _last_row_end(held, separator)
            yield bytes(held[:end]), done
            del held[:end]
    yield bytes(held), done


def _last_row_end(text: bytearray, separator: str) -> int:
    """After the last line that does not end within quotes."""
    last = text.rindex(b"\n") + 1
    if all(line.count(b'"') % 2 == 0 for line in text.rsplit(b"\n", _QUOTED_LINES)[1:-1]):
        return last
    # The quote closes a cell that is still open, whose row is then the last.
    return _core.last_row_start(bytes(text[:last]) + b'"', separator) or last


@contextmanager
def _renumbering(lines: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        if not lines:
            raise
        text = re.sub(
            r"(?<=\bline )\d+", lambda found: str(int(found[0]) + lines), str(error), count=1
        )
        raise ValueError(text) from None
