"""Whatever the ids and the spelling, a file reads back as what was written, or is refused."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarmlf._files import read, read_pairs, write_table
from test_read import entries, saved

quick = settings(max_examples=150, derandomize=True, database=None, deadline=None)
values = st.integers(-40, 40).map(lambda n: n / 4)
any_ids = st.text("aé千0 17.,;:|'\"=+-@#\\\t\r\n", min_size=1, max_size=5)
plain_ids = st.text("abé千017", min_size=1, max_size=4) | st.sampled_from(["NA", "null"])


def tables(ids):
    pairs = st.dictionaries(st.tuples(ids, ids), values, min_size=1, max_size=8)
    return pairs.map(lambda table: [(*pair, value) for pair, value in table.items()])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@quick
@given(
    rows=tables(plain_ids),
    separator=st.sampled_from([",", ";", "\t", "|", "::", " ", "   ", ", ", "\t\t"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r", "\n\n"]),
    quote=st.sampled_from(["", '"']),
    top=st.sampled_from(["none", "header", "title"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_spelling_does_not_matter(folder, rows, separator, line_end, quote, top, encoding):
    header = [] if top == "none" else [("User", "item_id", "RATING")]
    lines = [separator.join(f"{quote}{cell}{quote}" for cell in row) for row in header + rows]
    text = line_end.join(["Export"] * (top == "title") + lines)
    assert entries(read(saved(folder, text.encode(encoding)))) == sorted(rows)


@quick
@given(rows=tables(any_ids), suffix=st.sampled_from([".csv", ".csv", ".jsonl", ".parquet"]))
def test_written_tables_read_back(folder, rows, suffix):
    users, items, ratings = zip(*rows, strict=True)
    path = folder / f"written{suffix}"
    columns = {"user": np.array(users, object), "item": np.array(items), "value": np.array(ratings)}
    write_table(columns, path)
    assert entries(read(path)) == sorted(rows)
    assert [tuple(ids.to_pylist()) for ids in read_pairs(path)] == [users, items]
    if suffix == ".csv":
        written = csv.reader(io.StringIO(path.read_bytes().decode(), newline=""))
        assert not any(cell[0] in "=+-@\t\r" for row in written for cell in row[:2])


@quick
@given(
    text=st.text('a1.,; \t\n\n"{}:', max_size=30),
    format=st.sampled_from([None, "dense", "jester", "wsdream", "netflix", "jsonl", "mtx"]),
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_noise_is_read_or_refused_by_name(folder, text, format):
    try:
        assert len(read(saved(folder, text), format=format)) > 0
    except ValueError as error:
        assert "ratings.csv" in str(error)
