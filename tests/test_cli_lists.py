"""Lists from the command line."""

import io
import shlex

import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import swarmlf
from events import communities
from swarmlf._cli import main

TRAIN, TEST = swarmlf.split(communities())


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command line, and returns the table that it wrote, or else what it said."""
    monkeypatch.chdir(tmp_path)
    for name, part in {"train": TRAIN, "test": TEST}.items():
        table = pd.DataFrame({"user": part.users, "item": part.items, "rating": part.values})
        table.to_csv(f"{name}.csv", index=False)
        table[["user", "item"]].to_csv(f"{name}-events.csv", index=False)

    def run(line, status=0):
        assert main(shlex.split(line)) == status
        printed = capsys.readouterr()
        return pd.read_csv(io.StringIO(printed.out)) if printed.out else printed.err

    return run


def test_events_and_equal_values_get_a_ranker(run):
    pd.read_csv("train.csv").assign(rating=2).to_csv("equal.csv", index=False)
    for files in (
        "equal.csv",
        "train-events.csv train-events.csv test-events.csv --duplicates sum",
    ):
        assert "is a Ranker" in run(f"fit {files} -o model --set novelty=0")
        assert swarmlf.load("model").kind == "ranker"
    assert "Ranker" not in run("fit equal.csv --model sgd -o model")

    run("fit train-events.csv -o model --checkpoint search.json")
    model = swarmlf.load("model")
    assert run("recommend model --user 7")["item"].tolist() == model.recommend(7)[0].tolist()
    report = run("evaluate model test-events.csv").iloc[0].to_dict()
    assert report == pytest.approx(model.evaluate_ranking(TEST))
    assert "use `swarmlf recommend`" in run("predict model test.csv", 1)
    assert (run("cv train-events.csv --folds 2")["ndcg"] > 0.1).all()
    run("update model train-events.csv test-events.csv")
    assert len(swarmlf.load("model").user_ids_) == 400


@pytest.mark.parametrize("flags", ["", "--no-lists", "--no-lists --without-rated"])
def test_fit_makes_the_ranking_part_unless_told_and_update_follows(run, flags):
    for line in (f"fit train.csv -o model {flags}", "update model train.csv test.csv"):
        run(line)
        assert swarmlf.load("model")._fitted.core.has_lists == (not flags)
    if "--without-rated" in flags:
        assert "--by highest" in run("recommend model --include-rated", 1)
    run("update model train.csv test.csv --lists")
    run("recommend model --include-rated")


def test_each_command_gives_what_python_does(run):
    run("fit train.csv -o model")
    model = swarmlf.load("model")
    lowest = run("recommend model --user 7 --by lowest")
    assert_array_equal(lowest["item"], model.recommend(7, by="lowest")[0])
    near = run("similar model --item 3 --by taste")
    assert_array_equal(near["neighbour"], model.similar_items(3, by="taste")[0])
    assert_array_equal(run("explain model 7 90 -n 2")["item"], model.explain(7, 90, 2)[0])
    assert_allclose(run("vectors model").iloc[:, 1:], model.item_vectors(), rtol=1e-6)
    assert_allclose(run("vectors model --users").iloc[:, 1:], model.user_vectors(), rtol=1e-6)
    report = run("evaluate model test.csv --top 3 --threshold 4").iloc[0].to_dict()
    expected = model.evaluate(TEST) | model.evaluate_ranking(TEST, n=3, threshold=4)
    assert report == pytest.approx(expected)
    assert {"rmse", "popular_recall"} <= set(run("cv train.csv --folds 2 --top 5"))
