"""Archives, Parquet, workbooks, JSON Lines, Netflix files and matrices."""

import bz2
import datetime
import gzip
import lzma
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from swarmlf._files import read, read_pairs
from test_read import INPUTS, TABLE, entries, saved

TEXT = b"1,10,4.5\n1,20,2\n2,10,0\n"
BANNER = "%%MatrixMarket matrix "


def zipped(folder, members):
    with zipfile.ZipFile(folder / "data.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return folder / "data.zip"


def workbook(folder, sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


@pytest.mark.parametrize("module", [gzip, bz2, lzma])
def test_compression(tmp_path, module):
    assert entries(read(saved(tmp_path, module.compress(TEXT)))) == TABLE
    with pytest.raises(ValueError, match=r"ratings\.csv"):
        read(saved(tmp_path, module.compress(TEXT)[:-9]))


@pytest.mark.parametrize(
    ("member", "others"),
    [
        ("ml-100k/u.data", ["ml-100k/u.item", "ml-100k/u1.base"]),
        ("ml-10M100K/ratings.dat", ["ml-10M100K/tags.dat", "ml-10M100K/split_ratings.sh"]),
        ("ratings.csv", ["movies.csv", "__MACOSX/._ratings.csv"]),
        ("marks.csv", ["README.txt", "folder/"]),
    ],
)
def test_the_ratings_are_found_in_an_archive(tmp_path, member, others):
    ratings = read(zipped(tmp_path, dict.fromkeys(others, "9,9,9\n") | {member: TEXT}))
    assert entries(ratings) == TABLE
    assert member in ratings.source


def test_an_unclear_archive_needs_a_member(tmp_path):
    path = zipped(tmp_path, {"d/train.csv": TEXT, "d/test.csv": "9,9,9\n"})
    for unclear in (path, path / "other.csv"):
        with pytest.raises(ValueError, match=r"FILE/d/train\.csv"):
            read(unclear)
    assert entries(read(path / "d/train.csv")) == entries(read(path / "train.csv")) == TABLE


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="absent"):
        read(tmp_path / "absent.csv")


def test_parquet(tmp_path):
    columns = {
        "tags": [[1], [], None],
        "rating": pa.array([4.5, 2, 0], pa.float32()),
        "item": pa.array(["10", "20", "10"]).dictionary_encode(),
        "user": [1.0, 1.0, 2.0],
        "date": [datetime.date(2020, 1, day) for day in (1, 2, 3)],
    }
    pq.write_table(pa.table(columns), tmp_path / "r.parquet")
    ratings = read(tmp_path / "r.parquet")
    assert entries(ratings) == TABLE
    assert ratings.times[2] == np.datetime64("2020-01-03")
    with pytest.raises(ValueError, match=r"r\.parquet"):
        read(saved(tmp_path, (tmp_path / "r.parquet").read_bytes()[:-20], "r.parquet"))


def test_workbook(tmp_path):
    rows = [[], ["Survey"], ["User", "Item", "Rating"], [1, "10", 4.5], ["1", 20, "2"], [2, 10, 0]]
    assert entries(read(workbook(tmp_path, {"About": [["A survey"]], "May": rows}))) == TABLE
    path = workbook(tmp_path, {"May": rows, "June": [*rows, [3, 10, "good"]]})
    assert entries(read(path / "May")) == TABLE
    with pytest.raises(ValueError, match="FILE/May"):
        read(path)
    with pytest.raises(ValueError, match=r"line 7 .*good"):
        read(path / "June")


def test_json_lines_with_types_that_vary(tmp_path):
    text = (
        '{"user": 1, "item": "10", "rating": 4.5, "note": [1]}\n\n'
        '{"user": "1", "item": 20, "rating": "2", "note": "x"}\n'
        '{"rating": 0, "item": 10.0, "user": 2}\n'
    )
    assert entries(read(saved(tmp_path, text))) == TABLE
    with pytest.raises(ValueError, match=r"line 5 .*JSON"):
        read(saved(tmp_path, text + '{"user": 3, "it'))
    with pytest.raises(ValueError, match=r"line 5 .*no item"):
        read(saved(tmp_path, text + '{"user": 3, "rating": 1}'))


def test_netflix(tmp_path):
    assert read(INPUTS / "netflix.txt").times[0] == np.datetime64("2004-02-11")
    users, items = read_pairs(saved(tmp_path, "10:\r\n1\r\n2\r\n20:\r\n1\r\n"))
    assert (users.to_pylist(), items.to_pylist()) == (["1", "2", "1"], ["10", "10", "20"])
    with pytest.raises(ValueError, match=r"line 4 .*3 fields"):
        read(saved(tmp_path, "10:\r\n1,4,2004-02-11\r\n\r\n2,1"))


def test_matrix_market(tmp_path):
    text = BANNER + "coordinate real general\n2 2 3\n1 1 1\n1 1 2\n2 1 0\n"
    with pytest.warns(UserWarning, match="1"):
        assert entries(read(saved(tmp_path, text))) == [("0", "0", 2), ("1", "0", 0)]
    text = BANNER + "array real general\n1 2\n3\n0\n"
    assert entries(read(saved(tmp_path, text))) == [("0", "0", 3), ("0", "1", 0)]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("coordinate real general\n2 2 1\n1 1 4,5\n", "line 3"),
        ("coordinate real general\n2 2 1\n1 1 inf\n", "line 3"),
        ("coordinate integer general\n2 2 1\n1 1 4.5\n", "line 3"),
        ("coordinate real general\n2 2 2\n1 1 4\n", "Truncated"),
        ("coordinate pattern general\n2 2 1\n1 1\n", "no real values"),
    ],
)
def test_bad_matrix_market(tmp_path, text, complaint):
    with pytest.raises(ValueError, match=complaint):
        read(saved(tmp_path, BANNER + text))


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        (",10,20\n1,4.5,2\n2,0,\n", None),
        ("Survey,,\n,,\nuser_ID,10,20\n1,4.5,2\n,,\n2,0,NA\n", None),
        ("movieId;1;2\n10;4,5;0\n20;2;\n", None),
        ('"10" "20"\n"1" 4.5 2\n"2" 0 NA\n', None),
        ("user,10,20,Grand Total\n1,4.5,2,6.5\n2,0,,0\nGrand Total,4.5,2,6.5\n", None),
        ("who,10,20\n1,4.5,2\n2,0,\n", ["who"]),
    ],
)
def test_dense_with_labels(tmp_path, text, columns):
    assert entries(read(saved(tmp_path, text), format="dense", columns=columns)) == TABLE


def test_dense_without_labels_counts_empty_rows(tmp_path):
    ratings = read(saved(tmp_path, ",,\n,4.5,\n,,\n2,,3\n"), format="dense")
    assert entries(ratings) == [("1", "1", 4.5), ("3", "0", 2), ("3", "2", 3)]


def test_dense_asks_about_a_first_column_of_integers(tmp_path):
    path = saved(tmp_path, "dune,up\n1,4\n2,3\n")
    with pytest.raises(ValueError, match="columns="):
        read(path, format="dense")
    assert entries(read(path, format="dense", columns=[0])) == [("1", "up", 4), ("2", "up", 3)]
    assert len(read(path, format="dense", columns=[])) == 4


@pytest.mark.parametrize("marker", [-1, 99, 0])
def test_dense_asks_about_a_likely_marker(tmp_path, marker):
    path = saved(tmp_path, f"4,{marker}\n{marker},2\n")
    with pytest.raises(ValueError, match=f"missing={marker}"):
        read(path, format="dense")
    assert len(read(path, format="dense", missing=marker)) == 2
    assert len(read(path, format="dense", missing=np.nan)) == 4


def test_jester_needs_its_counts(tmp_path):
    with pytest.raises(ValueError, match="count"):
        read(saved(tmp_path, "-4.25,99,0\n99,99,8.5\n"), format="jester")
