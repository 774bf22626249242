import io
import json
import re
import shlex
import signal
import subprocess
import sys

import pandas as pd
import psutil
import pytest
from numpy.testing import assert_allclose

import swarmlf
from dpso_support import started, wait_until
from support import sample
from swarmlf import _core
from swarmlf._cli import main
from swarmlf._models.recommender import ESTIMATORS

TRAIN, TEST = sample()
SWARMLF = f"{shlex.quote(sys.executable)} -m swarmlf"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line in a folder that holds train.csv, test.csv and a fitted model."""
    monkeypatch.chdir(tmp_path)
    for name, part in {"train": TRAIN, "test": TEST}.items():
        table = {"user": part.users, "item": part.items, "rating": abs(part.values)}
        pd.DataFrame(table).to_csv(f"{name}.csv", index=False)

    def run(line, status=0):
        try:
            returned = main(shlex.split(line))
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
        f"fit train.csv -o other --model {kind} --rank 6 --set random_state=4 --plot fit.svg"
    ).err
    assert "value = 'rating'" in said and f"{len(TRAIN):,} entries" in said
    model = swarmlf.load("other")
    assert (model.kind, model.rank_, model.random_state) == (kind, 6, 4)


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


def test_predict_with_intervals(run):
    assert "Gibbs" in run("predict model test.csv --interval", 1).err
    run("fit train.csv --model gibbs -o sampled")
    for flag, level in [("--interval", 0.9), ("--interval 0.5", 0.5)]:
        table = pd.read_csv(io.StringIO(run(f"predict sampled test.csv {flag}").out))
        expected = swarmlf.load("sampled").predict_interval(TEST, level=level)
        assert_allclose([table["low"], table["high"]], expected)
    assert "level must be" in run("predict sampled test.csv --interval 90", 1).err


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
        ("fit train.csv -o new --rank 0", 2, "rank"),
        ("fit train.csv -o new --set nope=1", 1, "nope"),
        ("fit train.csv -o new --plot fit.doc", 1, ".png"),
        ("fit train.csv -o new --model sgd --checkpoint search.json", 1, "pslf"),
        ("fit train.csv -o /proc/new", 1, "/proc/new"),
        (f"fit train.csv -o {'n' * 300}", 1, "too long"),
        ("fit train.csv -o .", 1, "directory"),
        ("fit . -o train.csv", 1, "destroy"),
        ("fit - --validation - -o new", 1, "only once"),
        ("cv train.csv -o out.doc", 1, ".csv"),
        ("update model train.csv -o train.csv", 1, "destroy"),
        ("recommend model --exclude absent.txt", 1, "absent.txt"),
        ("recommend model --exclude test.csv -o test.csv", 1, "destroy"),
        ("recommend model --exclude test.csv 3", 1, "alone"),
        ("recommend model --allow nothing,known", 1, "none of the model's items"),
        ("similar model --item nothing", 1, "nothing"),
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
    assert " entries" not in printed.err  # Nothing was read in vain.
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_errors_name_the_setting_or_the_flag(run):
    assert "random_state must be" in run("cv train.csv --set random_state=1e3", 1).err
    run("fit train.csv --model sgd --without-rated -o private")
    assert "pass --include-rated" in run("recommend private", 1).err


def table_of(printed):
    return pd.read_csv(io.StringIO(printed.out))


def shell(line):
    command = ["bash", "-o", "pipefail", "-c", line.replace("swarmlf", SWARMLF)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("text", "flags", "advice"),
    [
        ("user,item,rating\n1,1,4\n1,2,-1\n2,1,3\n", "", "--missing -1"),
        ("user,item,rating\n1,1,4\n1,2,-1\n2,1,3\n", "", "--missing nan"),
        ("user,item,a,b\n1,1,4,5\n1,2,3,1\n", "", "--columns user,item"),
        ("user,a,b,c\nann,1,4,5\nbo,2,3,1\n", "", "--format dense"),
        ("a,b\n1,4\n2,3\n", "--format dense", "--columns ''"),
    ],
)
def test_advice_can_be_typed(run, tmp_path, text, flags, advice):
    (tmp_path / "odd.csv").write_text(text)
    assert advice in run(f"fit odd.csv -o odd {flags}", 1).err
    run(f"fit odd.csv -o odd {flags} {advice}")


def test_similar(run):
    model = swarmlf.load("model")
    table = table_of(run("similar model --item 3,5 -n 4 --exclude 0"))
    neighbours, cosines = model.similar_items([3, 5], 4, exclude=[0])
    assert table["item"].tolist() == [3] * 4 + [5] * 4
    assert table["neighbour"].tolist() == neighbours.ravel().tolist()
    assert_allclose(table["similarity"], cosines.ravel())
    assert len(table_of(run("similar model -n 1000"))) == TRAIN.n_items * (TRAIN.n_items - 1)
    assert table_of(run("similar model --user -n 1"))["user"].tolist() == model.user_ids_.tolist()


def test_update(run, tmp_path):
    (tmp_path / "today.csv").write_text("user,item,rating\nann,1,2\nann,2,1\n")
    before = (tmp_path / "model").read_bytes()
    assert "--forget" in run("update model today.csv", 1).err
    run("update model today.csv --forget -o small")
    assert (tmp_path / "model").read_bytes() == before
    assert list(swarmlf.load("small").user_ids_) == ["ann"]
    run("update model train.csv today.csv")
    assert len(swarmlf.load("model").user_ids_) == TRAIN.n_users + 1
    run("recommend model --user ann")


def test_an_update_does_not_reveal_who_rated_what(run):
    run("fit train.csv --model sgd --without-rated -o private")
    run("update private train.csv test.csv")
    assert "--include-rated" in run("recommend private", 1).err


@pytest.mark.parametrize(
    "content",
    [
        "1\n2\n",
        "\ufeff1\r\n\r\n2",
        "1, 2\n",
        'item\n"1"\n"2"\n',
        "title;movieId\nUp;1\nIt;2\n",
        ",item\n0,1\n1,2\n",
        "1.0\n2.0\n",
        '{"id": 1}\n{"id": 2}',
    ],
)
def test_ids_from_a_file(run, tmp_path, content):
    (tmp_path / "ids").write_text(content)
    for ids in ("ids", "1,2", "1 2"):
        allowed = run(f"recommend model --user 3 --include-rated --allow {ids}")
        assert (sorted(table_of(allowed)["item"]), allowed.err) == ([1, 2], "")
    others = table_of(run("recommend model --user 3 -n 1000 --include-rated --exclude ids"))
    assert set(TRAIN.items) - set(others["item"]) == {1, 2}


def test_users_from_a_table_and_exclusions_for_each(run):
    table = table_of(run("recommend model -n 1000 --user test.csv --exclude test.csv"))
    assert set(table["user"]) == set(TEST.users)
    listed = set(zip(table["user"], table["item"], strict=True))
    assert listed.isdisjoint(zip(TEST.users, TEST.items, strict=True))
    assert set(table["item"]) & set(TEST.items)


def test_an_id_is_not_split_or_taken_for_a_file(run, tmp_path):
    (tmp_path / "odd.csv").write_text('user,item,rating\nann,"Up, Up",1\nann,model,2\nbo,Up,3\n')
    run("fit odd.csv -o odd")
    printed = run("recommend odd --user bo --allow 'Up, Up' model typo")
    assert sorted(table_of(printed)["item"]) == ["Up, Up", "model"]
    assert "1 not among the model's items: 'typo'" in printed.err


def test_a_dash_is_a_standard_stream(run, tmp_path):
    done = shell("cat train.csv | swarmlf fit - -o - | swarmlf predict - test.csv -o -")
    assert done.stdout == run("predict model test.csv").out
    assert not (tmp_path / "-").exists()


@pytest.mark.parametrize(
    ("line", "status", "said"),
    [
        ("swarmlf recommend model >&-", 1, "standard output is closed"),
        ("swarmlf fit - -o new <&-", 1, "standard input: it is closed"),
        ("swarmlf info >/dev/full", 1, "No space left"),
        ("swarmlf recommend model | true", 141, ""),
        ("swarmlf fit train.csv -o new >&- 2>&-", 0, ""),
        ("swarmlf fit train.csv -o new 2>&1 | true", 0, ""),
    ],
)
def test_closed_streams(run, tmp_path, line, status, said):
    done = shell(line)
    assert (done.returncode, len(done.stderr.splitlines())) == (status, bool(said)), done.stderr
    assert said in done.stderr
    assert (tmp_path / "new").exists() == (status == 0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_the_best_model_and_nothing_else(run, tmp_path, number):
    before = {path.name for path in tmp_path.iterdir()}
    endless = "--model sgd --set epochs=1000000000 --set patience=1000000000 --threads 1"
    with started(*shlex.split(f"{SWARMLF} fit train.csv -o new.swarmlf {endless}")) as process:
        process.stderr.readline()
        start = psutil.Process(process.pid).cpu_times().user
        wait_until(lambda: psutil.Process(process.pid).cpu_times().user > start + 0.3)
        process.send_signal(number)
        assert process.communicate()[1].endswith("swarmlf: interrupted\n")
    assert process.returncode == 128 + number
    assert {path.name for path in tmp_path.iterdir()} - before == {"new.interrupted.swarmlf"}
    assert swarmlf.load("new.interrupted.swarmlf").stop_reason_ == "cancelled"
