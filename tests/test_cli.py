import io
import json
import re
import subprocess
import sys

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import swarmlf
from support import sample
from swarmlf import _core
from swarmlf._cli import main
from swarmlf._models.estimator import ESTIMATORS

TRAIN, TEST = sample()


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds train.csv, test.csv and a fitted model."""
    monkeypatch.chdir(tmp_path)
    for name, part in {"train": TRAIN, "test": TEST}.items():
        table = {"user": part.users, "item": part.items, "rating": abs(part.values)}
        pd.DataFrame(table).to_csv(f"{name}.csv", index=False)

    def run(line, status=0):
        try:
            returned = main(line.split())
        except SystemExit as stopped:
            returned = stopped.code
        printed = capsys.readouterr()
        assert returned == status, printed.err
        return printed

    run("fit train.csv -o model")
    return run


def test_demo_and_info():
    def output(command):
        return subprocess.check_output([sys.executable, "-m", "swarmlf", command], text=True)

    error, floor, mean = map(float, re.findall(r"  +(\d\.\d{4})", output("demo")))
    assert floor < error < 1.1 * floor < mean
    assert f"instruction set: {_core.instruction_set()}" in output("info")


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_fit_says_what_it_understood(run, kind):
    said = run(
        f"fit train.csv -o other --model {kind} --rank 6 --set patience=4 --plot fit.svg"
    ).err
    assert "value = 'rating'" in said and f"{len(TRAIN):,} entries" in said
    model = swarmlf.load("other")
    assert (model.kind, model.rank_, model.patience) == (kind, 6, 4)


@pytest.mark.parametrize(
    ("suffix", "read"),
    [
        ("csv", pd.read_csv),
        ("parquet", pd.read_parquet),
        ("jsonl", lambda p: pd.read_json(p, lines=True)),
    ],
)
def test_predict(run, suffix, read):
    run(f"predict model test.csv -o out.{suffix}")
    table = read(f"out.{suffix}")
    assert table["user"].tolist() == TEST.users.tolist()
    assert_allclose(table["prediction"], swarmlf.load("model").predict(TEST))
    assert table["known"].all()


def test_evaluate_recommend_and_cv(run):
    model = swarmlf.load("model")
    scores = json.loads(run("evaluate model test.csv --output-format jsonl").out)
    assert scores == pytest.approx(model.evaluate("test.csv"))
    printed = run("recommend model --user 3 nobody -n 4")
    table = pd.read_csv(io.StringIO(printed.out))
    assert table["item"][:4].tolist() == model.recommend(3, 4)[0].tolist()
    assert "nobody" in printed.err
    everything = pd.read_csv(io.StringIO(run("recommend model -n 1000").out))
    assert len(everything) == TRAIN.n_users * TRAIN.n_items - len(TRAIN)
    assert pd.read_csv(io.StringIO(run("cv train.csv --folds 3").out))["n"].sum() == len(TRAIN)


def test_a_formula_stays_text(run, tmp_path):
    (tmp_path / "odd.csv").write_text("user,item,rating\n=1+1,a,1\nbo,@b,2\n")
    run("fit odd.csv -o odd")
    run("recommend odd -o out.csv")
    assert "'=1+1" in (tmp_path / "out.csv").read_text()
    assert swarmlf.read("out.csv", columns=["user", "item", "score"]).users[0] == "=1+1"


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("fit absent.csv -o new", 1, "absent.csv"),
        ("fit train.csv -o train.csv", 1, "destroy"),
        ("predict model test.csv -o model", 1, "destroy"),
        ("fit train.csv -o absent/new", 1, "folder"),
        ("fit train.csv -o new --rank 0", 1, "rank"),
        ("fit train.csv -o new --set nope=1", 1, "nope"),
        ("fit train.csv -o new --plot fit.doc", 1, ".png"),
        ("fit train.csv -o new --checkpoint search.json", 1, "pslf"),
        ("fit train.csv -o new --columns a,b,c", 1, "train.csv"),
        ("predict train.csv test.csv", 1, "not a swarmlf file"),
        ("predict model test.csv -o out.doc", 1, ".csv"),
        ("fit train.csv", 2, "-o"),
    ],
)
def test_bad_input_gets_one_line_and_changes_no_file(run, tmp_path, line, status, cause):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    printed = run(line, status)
    errors = [text for text in printed.err.splitlines() if ": error: " in text]
    assert errors == printed.err.splitlines()[-1:]
    assert cause in errors[0]
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_errors_name_the_setting_or_the_flag(run):
    assert "random_state must be" in run("cv train.csv --set random_state=1e3", 1).err
    run("fit train.csv --model sgd --without-rated -o private")
    assert "pass --include-rated" in run("recommend private", 1).err
