"""Saving a search and resuming it."""

import json
import signal

import pytest

import swarmlf
from dpso_support import SEARCHES, SMALL, bits, expected, ratings, script, search
from swarmlf import _core


@pytest.fixture
def path(tmp_path):
    return tmp_path / "search.json"


@pytest.fixture
def ran(monkeypatch):
    """The positions whose trials run in this process."""
    for kind in SEARCHES:
        expected(kind)
    positions, run = [], _core.Master.run_here

    def noted(tuning, position):
        positions.append(position)
        return run(tuning, position)

    monkeypatch.setattr(_core.Master, "run_here", noted)
    return positions


def saved(path):
    content = json.loads(path.read_text(), parse_constant=pytest.fail)
    return [trial["position"] for trial in content["trials"]]


def refused(path, reason, fit):
    before = path.read_bytes()
    with pytest.raises(ValueError, match=reason):
        fit(checkpoint=path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("kind", SEARCHES)
def test_resume_gives_the_same_bits_and_repeats_nothing(kind, path, ran):
    search(kind, checkpoint=path, callback=lambda row: row["generation"] < 2)
    assert 6 < len(ran) == len(saved(path)) <= 12
    assert bits(search(kind, checkpoint=path)) == expected(kind)
    assert bits(search(kind, checkpoint=path)) == expected(kind)
    assert ran == saved(path)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("n_workers", [1, 2])
def test_killed_master_repeats_no_finished_trial(n_workers, path, ran):
    code = f"""
after_result(8, lambda: os.kill(os.getpid(), 9))
search(n_workers={n_workers}, checkpoint={str(path)!r})
"""
    with script(path.parent, code) as master:
        master.communicate()
        assert master.returncode == -signal.SIGKILL
    finished = saved(path)
    assert len(finished) == 8
    assert bits(search(checkpoint=path)) == expected()
    assert not any(position in finished for position in ran)
    assert finished + ran == saved(path)


def test_identical_positions_run_once(ran):
    solver = swarmlf.SGD(epochs=3, n_threads=1)
    model = swarmlf.tune(solver, ratings(), {"rank": (2, 3)}, max_generations=2)
    assert len(model.history_) == 16
    assert sorted(position["rank"] for position in ran) == [2, 3]


def test_other_data_or_settings_are_refused(path):
    def pslf(data, validation=None, **changes):
        model = swarmlf.PSLF(n_threads=1, **SMALL | changes)
        return lambda checkpoint: model.fit(data, validation=validation, checkpoint=checkpoint)

    data = ratings()
    values = data.values.copy()
    values[5] += 0.5
    search(checkpoint=path)
    refused(path, "other data", pslf(ratings(1)))
    refused(path, "other data", pslf(swarmlf.Ratings(data.users, data.items, values)))
    refused(path, "other validation", pslf(data, validation=ratings(1)))
    refused(path, "other settings .rank was 6", pslf(data, rank=7))
    refused(path, "other settings .random_state", pslf(data, random_state=None))
    refused(path, "other settings", lambda **options: search("tune", **options))


def test_other_ranges_are_refused(path):
    def tune(*bounds):
        solver = swarmlf.SGD(rank=2, epochs=2, n_threads=1)
        return lambda **options: swarmlf.tune(solver, ratings(), {"reg": bounds}, **options)

    tune(0.1, 1)(checkpoint=path)
    refused(path, "other ranges", tune(0.1, 2))
    refused(path, "other ranges", tune(0.1, 1, "log"))


def test_other_release_is_refused(path, monkeypatch):
    search(checkpoint=path)
    monkeypatch.setattr(_core, "version", "99.0")
    refused(path, "this is 99.0", search)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: text.replace(b'"error": ', b'"error": -', 1), "damaged"),
        (lambda text: text.replace(b'"trials"', b'"trails"'), "damaged"),
        (lambda text: text.replace(b"steps", b"st\xffps"), "damaged"),
        (lambda text: text.replace(b'_version": 1', b'_version": 2'), "format version 2"),
        (lambda text: b'{"name": "thesis"}', "not a swarmlf checkpoint"),
        (lambda text: b"user,item,rating\n1,2,3\n", "not a swarmlf checkpoint"),
        (lambda text: b"", "not a swarmlf checkpoint"),
    ],
)
def test_damaged_or_unrelated_file_is_left_alone(path, change, reason):
    search(checkpoint=path)
    path.write_bytes(change(path.read_bytes()))
    refused(path, reason, search)


def test_bad_path_fails_before_any_trial(tmp_path, ran):
    with pytest.raises(FileNotFoundError, match="absent"):
        search(checkpoint=tmp_path / "absent" / "search.json")
    with pytest.raises(ValueError, match="is not a file"):
        search(checkpoint=tmp_path)
    with pytest.raises(ValueError, match="checkpoint must be the path"):
        search(checkpoint=True)
    assert ran == []
