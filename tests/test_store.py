"""`prepare`, and fits from the store that it makes."""

import gzip
import os
import shutil
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import swarmlf
from support import run_python
from swarmlf._cli import main
from swarmlf._data.synthetic import generate
from swarmlf._dpso import cluster, executors
from swarmlf._files import batches, reading

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "user": [f"u{k}" for k in RNG.integers(0, 90, 3000)],
        "item": RNG.integers(0, 60, 3000),
        "rating": np.r_[RNG.integers(1, 6, 2000), RNG.random(999), np.nan],
        "timestamp": RNG.integers(10**9, 2 * 10**9, 3000),
        "note": RNG.choice(["", 'two\n"lines"', "a,b"], 3000),
    }
)
pytestmark = pytest.mark.filterwarnings("ignore:skipped .* no value", "ignore:.* repeat a pair")


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "TEXT_BYTES", 5000)
    monkeypatch.setattr(batches, "PARQUET_ROWS", 300)
    monkeypatch.setattr(batches, "_QUOTED_LINES", 20)
    monkeypatch.setattr(swarmlf._files.source, "_PIECE_BYTES", 1000)


def parts(folder):
    for year, start in enumerate(range(0, 3000, 1000)):
        (folder / f"year={year}").mkdir(parents=True)
        columns = FRAME.columns[:: 1 if start else -1]
        FRAME[start : start + 1000][columns].to_parquet(folder / f"year={year}" / "0.parquet")


REVIEWS = FRAME.iloc[:, :3].assign(review='Good,\n"very" good\n').to_csv(index=False)
WRITERS = {
    "csv": lambda path: FRAME.to_csv(path, index=False),
    "gzip": lambda path: path.write_bytes(gzip.compress(FRAME.to_csv(index=False).encode())),
    "no header": lambda path: FRAME.iloc[:, :4].to_csv(path, index=False, header=False),
    "excel's": lambda path: FRAME.to_csv(
        path, index=False, sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"
    ),
    "utf-16": lambda path: FRAME.to_csv(path, index=False, encoding="utf-16"),
    "events": lambda path: FRAME[["user", "item"]].to_csv(path, index=False),
    "weights": lambda path: FRAME.assign(sample_weight=FRAME.index % 3).to_csv(path, index=False),
    "json lines": lambda path: FRAME.to_json(path, orient="records", lines=True),
    "json": lambda path: FRAME.to_json(path, orient="records", indent=1),
    "parquet": lambda path: FRAME.to_parquet(path, row_group_size=200),
    "parts": parts,
    "r's": lambda path: FRAME.iloc[1:, :3].to_csv(path, index_label=False, sep="\t"),
    "later gaps": lambda path: (
        FRAME.iloc[:, :4]
        .assign(timestamp=FRAME.timestamp[:400].astype(str))
        .to_csv(path, index=False, header=False)
    ),
    "an optional key": lambda path: path.write_text(
        FRAME.iloc[:, :3]
        .to_json(orient="records", lines=True)
        .replace('{"user":"u7",', '{"image":1,"user":"u7",')
    ),
    "reviews": lambda path: path.write_text(REVIEWS),
    "reviews and a stray quote": lambda path: path.write_text(
        REVIEWS.replace("\n", '\nu,1,2,the "best\n', 1)
    ),
    "matrix market": lambda path: path.write_text(
        "%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 1 3\n2 1 4\n"
    ),
}


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize("kind", WRITERS)
def test_a_store_holds_what_read_gives(kind, tmp_path):
    WRITERS[kind](tmp_path / "source")
    expected = swarmlf.read(tmp_path / "source")
    made = swarmlf.prepare(tmp_path / "source", tmp_path / "store")
    for stored in (made, swarmlf.read(tmp_path / "store")):
        for name in ("users", "items", "values", "times", "weights"):
            assert_array_equal(getattr(stored, name), getattr(expected, name))
    assert len(list((tmp_path / "store").iterdir())) == 1


@pytest.mark.usefixtures("small_batches")
def test_a_bad_row_is_named_and_the_old_store_stays(tmp_path):
    source, store = tmp_path / "source.csv", tmp_path / "store"
    text = FRAME.iloc[:, :3].to_csv(index=False)
    source.write_text(text + "ann,3,four\n")
    with pytest.raises(ValueError, match=r"source.csv: line 3002 .*four"):
        swarmlf.prepare(source, store)
    assert not store.exists()
    source.write_text(text)
    size = len(swarmlf.prepare(source, store))
    with pytest.raises(ValueError, match="a pair is repeated"):
        swarmlf.prepare(source, store, duplicates="error")
    assert len(swarmlf.read(store)) == size


@pytest.mark.usefixtures("small_batches")
@pytest.mark.parametrize(
    ("first", "last", "cause"),
    [
        ("{0}.0,1,3,2024-01-05", "guest,1,3,2024-01-05", "words and numbers"),
        ("{0},1,3,{1}/01/2024", None, "day and month cannot be told apart"),
    ],
)
def test_pieces_that_disagree_are_refused(first, last, cause, tmp_path):
    rows = [first.format(k, 1 + k // 100) for k in range(2000)]
    (tmp_path / "source").write_text("\n".join(["user,item,rating,date", *rows, last or ""]))
    with pytest.raises(ValueError, match=cause):
        swarmlf.prepare(tmp_path / "source", tmp_path / "store")


@pytest.mark.usefixtures("small_batches")
def test_lines_may_end_in_returns_above_cells_with_line_feeds(tmp_path):
    rows = (f'u{k % 37},i{k},{k % 5},"good\nu1,i1,3"\r' for k in range(20_000))
    (tmp_path / "source").write_bytes(f"user,item,rating,review\r{''.join(rows)}".encode())
    assert len(swarmlf.prepare(tmp_path / "source", tmp_path / "store")) == 20_000


def test_a_store_goes_with_its_source(tmp_path):
    dated = FRAME.assign(timestamp=pd.to_datetime(FRAME.timestamp, unit="s"))
    dated.to_csv(tmp_path / "all.csv", index=False)
    for _ in range(2):
        stored = swarmlf.prepare(tmp_path, tmp_path / "store")
    assert_array_equal(np.sort((stored + swarmlf.read(tmp_path)).times), np.sort(stored.times))
    assert len(reading.read_pairs(tmp_path / "store")[0]) == len(stored)


def test_refusals(tmp_path, monkeypatch):
    source, store = tmp_path / "source.csv", tmp_path / "store"
    WRITERS["csv"](source)
    with pytest.raises(ValueError, match="must not hold its source"):
        swarmlf.prepare(source, tmp_path)
    store.mkdir()
    (store / "mine.txt").touch()
    with pytest.raises(ValueError, match="holds other files"):
        swarmlf.prepare(source, store)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=1000))
    with pytest.raises(OSError, match="needs about"):
        swarmlf.prepare(source, tmp_path / "other")
    assert not (tmp_path / "other").exists()


def test_a_store_is_checked_on_opening(tmp_path):
    WRITERS["csv"](tmp_path / "source")
    swarmlf.prepare(tmp_path / "source", tmp_path / "store")
    (file,) = (tmp_path / "store").iterdir()
    whole = file.read_bytes()
    for damaged, message in (
        (b"", "damaged"),
        (whole[:-100], "damaged"),
        (whole[:5000] + bytes([whole[5000] ^ 1]) + whole[5001:], "checksum"),
        (whole.replace(b'"format_version":"1"', b'"format_version":"2"'), "version 2.*upgrade"),
    ):
        file.unlink()
        file.write_bytes(damaged)
        with pytest.raises(ValueError, match=f"cannot open the store.*{message}"):
            swarmlf.PLFA().fit(tmp_path / "store")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Large enough that the fit's own arrays go to disk."""
    folder = tmp_path_factory.mktemp("large")
    columns = generate(2000, 500, 300_000)
    frame = pd.DataFrame(dict(zip(("user", "item", "rating"), columns, strict=True)))
    frame.sample(frac=1, random_state=0).to_parquet(folder / "source")
    swarmlf.prepare(folder / "source", folder / "store")
    return folder


@pytest.mark.parametrize(
    "model",
    [swarmlf.PLFA(rank=4), swarmlf.Gibbs(rank=2, sweeps=1), swarmlf.Ranker(rank=4, n_particles=1)],
    ids=lambda model: model.kind,
)
def test_a_fit_has_the_bits_of_one_in_memory(large, model):
    lists = [model.clone().fit(large / name).recommend([0, 1]) for name in ("store", "source")]
    assert_array_equal(*lists)
    assert len(list((large / "store").iterdir())) == 1


def test_scratch_files_go_where_they_are_sent(large, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(large / "absent"))
    with pytest.raises(OSError, match=r"set TMPDIR.*absent"):
        swarmlf.SGD().fit(large / "store")


def test_a_fit_needs_no_memory_for_the_entries(tmp_path):
    users, items = np.divmod(np.arange(4_000_000), 2000)
    frame = pd.DataFrame({"user": items, "item": users, "rating": np.sin(users) * np.cos(items)})
    frame.to_parquet(tmp_path / "source")
    swarmlf.prepare(tmp_path / "source", tmp_path / "store")
    script = """
        import psutil, resource, sys, swarmlf
        limit = psutil.Process().memory_info().data + 15_000_000
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
        model = swarmlf.SGD(rank=2, epochs=3, n_threads=1).fit(sys.argv[1])
        print(model.predict(0, 1))
    """
    printed = run_python(script, tmp_path / "store", env=os.environ | {"OMP_NUM_THREADS": "1"})
    assert float(printed) == pytest.approx(np.sin(1), abs=0.05)


def search(source, executor=None):
    solver, ranges = swarmlf.SGD(rank=2, epochs=1, n_threads=1), {"reg": (0.01, 1)}
    model = swarmlf.tune(
        solver, source, ranges, n_particles=2, max_generations=1, executor=executor
    )
    return [row["error"] for row in model.history_]


def test_workers_map_the_store(large, monkeypatch):
    from distributed import Client

    for module in (cluster, executors):
        monkeypatch.setattr(module, "cut", lambda *_: pytest.fail("the data was sent"))
    expected = search(large / "source")
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert search(large / "store", pool) == expected
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with Client(processes=False, protocol="tcp", host="127.0.0.1", **options) as client:
        assert search(large / "store", client) == expected
    assert os.listdir(large / "store") == [swarmlf._core.store_file]  # noqa: PTH208


def test_the_command(tmp_path):
    source, store, model = (str(tmp_path / name) for name in ("source", "store", "model"))
    WRITERS["csv"](source)
    assert main(["prepare", source, "-o", store, "--duplicates", "mean"]) == 0
    assert main(["fit", store, "-o", model]) == 0
    expected = swarmlf.PLFA().fit(swarmlf.read(source, duplicates="mean"))
    assert swarmlf.load(model).predict("u1", 1) == expected.predict("u1", 1)
