"""Worker processes on one machine."""

import multiprocessing
import os
import signal
import sys
import tempfile
from concurrent.futures import BrokenExecutor

import psutil
import pytest

import swarmlf
from dpso_support import (
    SEARCHES,
    SMALL,
    after_result,
    bits,
    expected,
    is_alive,
    needs_two_cores,
    ratings,
    script,
    search,
    send_bad_position,
    started,
    wait_until,
    workers_of,
)
from swarmlf._dpso import plan, processes

pytestmark = needs_two_cores
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


@pytest.fixture(autouse=True)
def nothing_outlives_the_fit(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    others = workers_of()
    yield
    assert set(workers_of()) <= set(others)
    assert list(folder.iterdir()) == []
    if sys.platform == "linux":
        links = [f"/proc/self/fd/{number}" for number in os.listdir("/proc/self/fd")]  # noqa: PTH208
        assert not [link for link in links if os.path.realpath(link).startswith(str(folder))]


@pytest.fixture
def workers():
    others = workers_of()
    return lambda: [worker for worker in workers_of() if worker not in others]


def study_maps(process):
    return [found for found in process.memory_maps(grouped=False) if "/temporary/" in found.path]


@pytest.mark.parametrize("kind", SEARCHES)
def test_workers_and_threads_give_the_same_bits(kind, workers):
    counts = set()
    model = search(kind, n_workers=2, callback=lambda row: counts.add(len(workers())))
    assert counts == {2}
    assert bits(model) == bits(search(kind, n_workers=1, n_threads=2)) == expected(kind)


@pytest.mark.parametrize("n_workers", [None, 1])
def test_small_data_starts_no_process(n_workers, workers):
    counts = set()
    model = swarmlf.PSLF(n_workers=n_workers, **SMALL)
    model.fit(ratings(), callback=lambda row: counts.add(len(workers())))
    assert counts == {0}


def test_default_moves_to_workers_when_they_gain(monkeypatch, workers):
    monkeypatch.setattr(plan, "default_workers", lambda *arguments: 2)
    counts = set()
    assert bits(search(callback=lambda row: counts.add(len(workers())))) == expected()
    assert counts == {2}


def test_default_carries_on_if_workers_cannot_start(monkeypatch, tmp_path):
    monkeypatch.setattr(plan, "default_workers", lambda *arguments: 2)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    assert bits(search()) == expected()
    with pytest.raises(FileNotFoundError):
        search(n_workers=2)


@pytest.mark.parametrize(
    ("cores", "n_workers", "n_threads", "shape"),
    [(2, 50, None, (2, 1)), (8, 3, None, (3, 2)), (8, 2, 4, (2, 2)), (4, 2, 64, (2, 2))],
)
def test_workers_times_threads_stay_within_the_cores(
    monkeypatch, cores, n_workers, n_threads, shape
):
    shapes = set()

    def run(self, positions, workers, threads):
        shapes.add((workers, threads))
        return [(position, self._study.run(position, 1)) for position in positions]

    for limit in ("available_cores", "default_threads"):
        monkeypatch.setattr(swarmlf._core, limit, lambda: cores)
    monkeypatch.setattr(processes.Processes, "run", run)
    search(n_workers=n_workers, n_threads=n_threads)
    assert shapes == {shape}


@on_linux
def test_workers_map_one_private_read_only_file(workers):
    files = set()

    def look(row):
        for worker in workers():
            (mapped,) = wait_until(lambda worker=worker: study_maps(worker))
            files.add((mapped.path, mapped.perms))

    search(n_workers=2, callback=look)
    ((path, permissions),) = files
    assert permissions == "r--s"
    assert not os.path.exists(path)  # noqa: PTH110


@pytest.mark.parametrize("result", [2, 6], ids=["busy", "between generations"])
def test_killed_worker_changes_nothing(result, monkeypatch, workers):
    reference, killed = expected(), []

    def kill():
        killed.append(workers()[0])
        killed[0].kill()

    after_result(result, kill, monkeypatch.setattr)
    assert bits(search(n_workers=2)) == reference
    assert killed


def test_worker_killed_after_the_last_trial_does_not_hang_the_rest(workers):
    def kill(row):
        if (row["generation"], row["particle"]) == (3, 5):
            workers()[0].kill()

    assert bits(search(n_workers=2, callback=kill)) == expected()


def test_workers_that_keep_dying_end_the_fit(monkeypatch):
    monkeypatch.setattr(processes, "_MOST_RESTARTS", 1)
    monkeypatch.setattr(processes, "_run_trial", lambda position, threads: os._exit(1))
    with pytest.raises(BrokenExecutor, match="died 2 times in a row"):
        search(n_workers=2)


def test_exception_in_a_worker_reaches_the_caller(monkeypatch):
    send_bad_position(monkeypatch)
    with pytest.raises(ValueError, match="no_such_setting"):
        search(n_workers=2)


def test_diverging_particle_scores_worst_and_stops_nothing(tmp_path):
    def fit(n_workers):
        solver = swarmlf.SGD(rank=6, epochs=10)
        ranges = {"learning_rate": (1e-3, 1e3, "log")}
        options = {"n_workers": n_workers, "checkpoint": tmp_path / "search.json"}
        return swarmlf.tune(solver, ratings(), ranges, max_generations=2, **options)

    model = fit(2)
    diverged = [row["error"] for row in model.history_ if row["stop_reason"] == "diverged"]
    assert set(diverged) == {float("inf")}
    assert len(diverged) < len(model.history_) == 16
    assert model.validation_error_ is not None
    assert bits(fit(1)) == bits(model)


@pytest.mark.parametrize("kind", ["default", "paper"])
def test_callback_stops_with_the_best_trial_wherever_it_ran(kind):
    here, there = (search(kind, n_workers=count, callback=lambda row: False) for count in (1, 2))
    assert there.stop_reason_ == "cancelled"
    assert bits(there) == bits(here)


@pytest.mark.parametrize("n_workers", [1, 2])
def test_ctrl_c_leaves_a_model(n_workers, monkeypatch):
    after_result(8, lambda: signal.raise_signal(signal.SIGINT), monkeypatch.setattr)
    model = swarmlf.PSLF(n_workers=n_workers, **SMALL)
    with pytest.raises(KeyboardInterrupt):
        model.fit(ratings())
    assert model.stop_reason_ == "cancelled"
    assert len(model.history_) == 6
    assert model.evaluate(ratings())["rmse"] < ratings().values.std()


@on_linux
@pytest.mark.parametrize("moment", ["starting", "running"])
def test_ctrl_c_stops_endless_trials(tmp_path, moment):
    code = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    endless_search(n_workers=2)
except KeyboardInterrupt:
    print("workers:", len(workers_of()))
"""
    with script(tmp_path, code) as master:
        wait_until(lambda: workers_of(master.pid))
        if moment == "running":
            wait_until(lambda: sum(bool(study_maps(one)) for one in workers_of(master.pid)) == 2)
        os.killpg(master.pid, signal.SIGINT)  # as a terminal does
        assert master.communicate() == ("workers: 0\n", "")


@on_linux
def test_killed_master_leaves_no_process(tmp_path):
    with script(tmp_path, "endless_search(n_workers=2)") as master:
        wait_until(lambda: sum(bool(study_maps(one)) for one in workers_of(master.pid)) == 2)
        children = psutil.Process(master.pid).children()
        master.kill()
        assert wait_until(lambda: not any(map(is_alive, children)))


def test_script_without_a_guard_and_code_without_a_file(tmp_path):
    code = "print(bits(search(n_workers=2)))"
    with script(tmp_path, code) as in_file:
        assert in_file.communicate() == (expected() + "\n", "")
    with started(sys.executable, "-c", f"from dpso_support import *; {code}") as typed:
        assert typed.communicate() == (expected() + "\n", "")


def fit_inside_a_worker():
    return bits(search(n_workers=2)), plan.default_workers(60, 8, 64)


def test_fit_inside_a_daemonic_process():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(fit_inside_a_worker) == (expected(), 1)


def test_fit_inside_a_loky_worker():
    import loky

    with loky.ProcessPoolExecutor(1) as pool:
        assert pool.submit(fit_inside_a_worker).result() == (expected(), 1)


@needs_two_cores
@pytest.mark.parametrize(
    "setting", [{"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}, {"OMP_NUM_THREADS": "1"}]
)
def test_openmp_settings_do_not_crowd_the_workers(tmp_path, setting):
    code = """
after_result(8, lambda: print([len(worker.cpu_affinity()) for worker in workers_of()]))
search(n_workers=2)
"""
    with script(tmp_path, code, **setting) as master:
        assert master.communicate() == (f"{[len(os.sched_getaffinity(0))] * 2}\n", "")
