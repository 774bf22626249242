"""The papers' protocols in their quick mode, and I-AutoRec."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.sparse import csr_array

import swarmlf
from papers import autorec, cli
from papers.folds import rotating_folds
from papers.runs import Runs
from swarmlf._data.synthetic import generate


@pytest.fixture(scope="module")
def ratings():
    users, items, values = generate(150, 60, 4000, rank=2, noise=0.3, skew=0.3)
    return swarmlf.Ratings(users, items, values.clip(1, 5))


@pytest.fixture
def file(ratings, tmp_path):
    path = tmp_path / "ratings.csv"
    rows = zip(ratings.users, ratings.items, ratings.values, strict=True)
    path.write_text("".join(f"u{user},i{item},{value:.3f}\n" for user, item, value in rows))
    return path


def first_figures(output):
    """Each method's first figure in the first table."""
    table = output.split("\n\n")[1].splitlines()[2:]
    cells = [line.strip("| ").split(" | ") for line in table]
    return {name: float(figure.split()[0]) for name, figure, *_ in cells}


def test_plfa_protocol_compares_and_plots(ratings, file, tmp_path, capsys):
    cli.main(["plfa", str(file), "--quick", "--out", str(tmp_path)])
    errors = first_figures(capsys.readouterr().out)
    assert len(errors) == 6
    assert max(errors.values()) < 0.8 * ratings.values.std()
    plots = {path.name for path in tmp_path.glob("*/*.png")}
    assert plots == {"plfa-sensitivity.png", "plfa-rates.png"}


def test_pslf_protocol_runs_as_a_command_and_resumes(ratings, file, tmp_path, capsys):
    arguments = ["pslf", str(file), "--quick", "--out", str(tmp_path)]
    command = [sys.executable, Path(cli.__file__).parent, *arguments]
    output = subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout
    errors = first_figures(output)
    assert list(errors) == ["PSLF", "NLF", "ANLF", "I-AutoRec", "SLF, grid"]
    assert max(errors.values()) < ratings.values.std()

    (saved,) = tmp_path.glob("*/runs.json")
    before = json.loads(saved.read_text())
    cli.main(arguments)
    assert capsys.readouterr().out == output
    assert json.loads(saved.read_text()) == before


@pytest.mark.parametrize("size", [["--folds", "6"], ["--searches", "0"]])
def test_impossible_sizes_are_refused(size):
    with pytest.raises(SystemExit):
        cli.parse(["pslf", "ratings.csv", *size])


@pytest.mark.parametrize("shares", [(7, 1, 2), (3, 1, 1)])
def test_folds_are_disjoint_and_rotate(ratings, shares):
    def cells(part):
        return set(zip(part.users, part.items, strict=True))

    validated = set()
    for _, *parts in rotating_folds(ratings, shares, sum(shares)):
        assert [len(part) * sum(shares) / len(ratings) for part in parts] == list(shares)
        assert set.union(*map(cells, parts)) == cells(ratings)
        validated |= cells(parts[1])
    assert validated == cells(ratings)


def test_test_entries_do_not_steer_a_grid(ratings, tmp_path):
    fold = next(rotating_folds(ratings, (3, 1, 1), 1))
    flat = swarmlf.Ratings(fold.test.users, fold.test.items, np.ones(len(fold.test)))
    points = [{"reg": 0.02}, {"reg": 1.0}]

    def make(reg):
        return swarmlf.NLF.paper(reg=reg, epochs=30, n_threads=1)

    row = Runs(tmp_path).grid(make, fold._replace(test=flat), points)
    assert row["chosen"] == points[0]
    assert Runs(tmp_path).fit(make(**points[1]), fold)["rmse"] < row["rmse"]


@pytest.mark.parametrize("dense_share", [0, 1])
def test_autorec_gradient_matches_finite_differences(dense_share, monkeypatch):
    monkeypatch.setattr(autorec, "DENSE_SHARE", dense_share)
    monkeypatch.setattr(autorec, "BLOCK_CELLS", 10)
    rng = np.random.default_rng(0)
    matrix = rng.uniform(1, 5, (7, 5)) * (rng.random((7, 5)) < 0.5)
    known, reg = csr_array(matrix), 0.7
    weights = autorec.Weights(*(rng.normal(0, 0.3, shape) for shape in [(7, 3), (7, 3), 3, 7]))

    def loss():
        encoder, decoder, hidden_bias, user_bias = weights
        hidden = 1 / (1 + np.exp(-matrix.T @ encoder - hidden_bias))
        misses = (decoder @ hidden.T + user_bias[:, None] - matrix)[matrix > 0]
        return (np.sum(misses**2) + reg * np.sum(encoder**2 + decoder**2)) / 2

    value, gradient = autorec.objective(weights, known, autorec.encode(weights, known), reg)
    assert value == pytest.approx(loss())
    for array, slopes in zip(weights, gradient, strict=True):
        for index in np.ndindex(array.shape):
            array[index] += 1e-6
            above = loss()
            array[index] -= 2e-6
            below = loss()
            array[index] += 1e-6
            assert slopes[index] == pytest.approx((above - below) / 2e-6, abs=1e-6)


def test_autorec_keeps_its_best_step_and_gives_strangers_the_mean(ratings):
    _, train, validation, _ = next(rotating_folds(ratings, (3, 1, 1), 1))
    model = autorec.AutoRec(reg=1, hidden_units=16).fit(train, validation=validation)
    assert model.evaluate(validation)["rmse"] == min(row["error"] for row in model.history_)
    assert {array.dtype for array in model._best[0]} == {np.dtype(np.float32)}
    strangers = swarmlf.Ratings([0, 999], [999, 0], [train.values.mean()] * 2)
    assert model.evaluate(strangers)["rmse"] < 1e-5
