"""The default number of workers."""

from concurrent.futures import ThreadPoolExecutor
from unittest.mock import Mock

import pytest

from swarmlf._dpso import plan


@pytest.fixture
def room(monkeypatch):
    monkeypatch.setattr(plan.multiprocessing, "parent_process", lambda: None)
    monkeypatch.setattr(plan, "workers_that_fit", Mock(return_value=100))
    return plan.workers_that_fit


@pytest.mark.parametrize(
    ("seconds", "cores", "memory", "workers"),
    [
        (0.01, 64, 100, 1),
        (60, 2, 100, 1),
        (60, 4, 100, 4),
        (60, 64, 100, 8),
        (60, 64, 4, 4),
        (60, 64, 1, 1),
    ],
)
def test_workers_need_long_trials_many_cores_and_memory(room, seconds, cores, memory, workers):
    room.return_value = memory
    assert plan.default_workers(seconds, 8, cores) == workers


def test_fits_on_threads_start_no_workers(room):
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(plan.default_workers, 60, 8, 64).result() == 1


def test_workers_get_half_the_spare_memory(monkeypatch):
    monkeypatch.setattr(plan.resource, "getrusage", lambda who: Mock(ru_maxrss=1024))
    monkeypatch.setattr(plan._core, "spare_memory", lambda: 8 * 2**20)
    assert plan.workers_that_fit() == 4
