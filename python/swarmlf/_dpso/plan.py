"""How many local workers to start, and how many threads each gets."""

import math
import multiprocessing
import resource
import threading

from swarmlf import _core

_SERIAL_SHARE = 0.11  # of a trial, by Amdahl's law from its 1.8× on two threads
_LEAST_GAIN = 1.25
_LEAST_SAVING = 1.0  # seconds a generation, which is more than starting the workers takes


def thread_budget(threads: int, n_workers: int) -> int:
    """The threads of all workers together. OMP_NUM_THREADS lowers only what was left open."""
    return min(threads or max(_core.default_threads(), n_workers), _core.available_cores())


def asked_workers(n_workers: int, particles: int) -> int:
    """As many of `n_workers` as can be kept busy. One means this process."""
    if multiprocessing.current_process().daemon:  # which may not have children
        return 1
    return min(n_workers, particles, _core.available_cores())


def default_workers(seconds: float, particles: int, budget: int) -> int:
    """The number of workers worth starting, given the `seconds` a trial takes in this process."""
    if multiprocessing.parent_process() or threading.current_thread() != threading.main_thread():
        return 1  # The caller is running things side by side already.

    def trial_time(threads: int) -> float:
        return _SERIAL_SHARE + (1 - _SERIAL_SHARE) / threads

    def generation_seconds(workers: int) -> float:
        rounds = math.ceil(particles / workers)
        return rounds * seconds * trial_time(budget // workers) / trial_time(budget)

    here = generation_seconds(1)
    limit = min(here / _LEAST_GAIN, here - _LEAST_SAVING)
    gaining = [n for n in range(2, min(particles, budget) + 1) if generation_seconds(n) < limit]
    room = workers_that_fit() if gaining else 0
    return min((n for n in gaining if n <= room), key=generation_seconds, default=1)


def workers_that_fit() -> int:
    """In half the spare memory. This process has run a trial, so no worker exceeds its peak."""
    import psutil

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    return int(min(psutil.virtual_memory().available, _core.spare_memory()) / 2 / peak)
