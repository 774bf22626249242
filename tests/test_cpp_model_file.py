"""The model file, read as docs/model-file.md describes it."""

import itertools
import zlib
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file

import swarmlf

STORED = Path(__file__).with_name("stored") / "version-1.swarmlf"


@pytest.fixture(scope="module")
def expected():
    lines = STORED.with_suffix(".tsv").read_text(encoding="utf-8").splitlines()
    users, items, values = zip(*(line.split("\t") for line in lines), strict=True)
    return list(users), list(items), np.array(values, float)


@pytest.fixture(params=["stored", "saved now"])
def path(request, tmp_path):
    if request.param == "stored":
        return STORED
    swarmlf.load(STORED).save(tmp_path / "model.swarmlf")
    return tmp_path / "model.swarmlf"


def ids_of(arrays, side):
    text = arrays[f"{side}.ids.bytes"].tobytes()
    bounds = itertools.pairwise([0, *arrays[f"{side}.ids.ends"]])
    return [text[begin:end].decode() for begin, end in bounds]


def test_a_version_1_file_gives_its_predictions(path, expected):
    users, items, values = expected
    np.testing.assert_allclose(swarmlf.load(path).predict(users, items), values, atol=1e-5)


def test_a_version_1_file_can_be_updated(expected):
    users, items, values = expected
    model = swarmlf.load(STORED).update(swarmlf.Ratings(users, items, values), forget=True)
    assert model.known(users, items).all()


def test_safetensors_reads_the_metadata(path):
    with safe_open(path, "numpy") as file:
        metadata = file.metadata()
    assert (metadata["format"], metadata["kind"]) == ("swarmlf-model", "plfa")
    assert metadata["format_version"] == ("1" if path == STORED else "2")
    assert path == STORED or metadata["part.prior"] == "1"


def test_the_last_array_is_the_crc32_of_the_rest(path):
    checksum = zlib.crc32(path.read_bytes()[:-4])
    assert load_file(path)["checksum"].tobytes() == checksum.to_bytes(4, "little")


def test_predictions_follow_from_the_arrays(path, expected):
    arrays = load_file(path)

    def rows(side, asked):
        ids = ids_of(arrays, side)
        indices = np.array([ids.index(one) if one in ids else -1 for one in asked])
        return arrays[f"{side}.rows"][indices], indices == -1

    users, items, values = expected
    (user_rows, no_user), (item_rows, no_item) = rows("user", users), rows("item", items)
    scores = arrays["scale.offset"] + arrays["scale.unit"] * (user_rows * item_rows).sum(axis=1)
    scores = scores.clip(arrays["scale.low"], arrays["scale.high"])
    np.testing.assert_allclose(
        np.where(no_user & no_item, arrays["scale.mean"], scores), values, atol=1e-5
    )


@pytest.mark.parametrize("include_rated", [True, False])
def test_who_rated_what_is_stored_only_if_wanted(tmp_path, include_rated):
    ratings = swarmlf.Ratings(["a", "a", "b"], ["x", "y", "y"], [1, 2, 3])
    swarmlf.PLFA(n_threads=1).fit(ratings).save(tmp_path / "model", include_rated=include_rated)
    arrays = load_file(tmp_path / "model")
    assert (ids_of(arrays, "user"), ids_of(arrays, "item")) == (["a", "b"], ["x", "y"])
    rated = [arrays[name].tolist() for name in sorted(arrays) if name.startswith("rated.")]
    assert rated == ([[0, 1, 1], [0, 2, 3]] if include_rated else [])
