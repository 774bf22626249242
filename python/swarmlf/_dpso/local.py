"""Trials on this machine: in this process, or in worker processes where those are worth it."""

import statistics
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager

from swarmlf import _core
from swarmlf._dpso import plan
from swarmlf._dpso.processes import Processes
from swarmlf._dpso.trials import Position, Results, Runner

# No room for the shared file, no semaphores, or not enough memory after all.
_CANNOT_USE_PROCESSES = (OSError, NotImplementedError, MemoryError, BrokenExecutor)


@contextmanager
def on_this_machine(master: _core.Master, threads: int, n_workers: int) -> Iterator[Runner]:
    particles = len(master.ask())
    budget = plan.thread_budget(threads, n_workers)
    workers = plan.asked_workers(n_workers or 1, particles)
    may_choose = n_workers == 0
    processes = Processes(master.study)
    seconds: list[float] = []

    def run(positions: Sequence[Position]) -> Results:
        nonlocal workers, may_choose
        left = list(positions)
        while left:
            if workers == 1:
                position = left.pop(0)
                trial = master.run_here(position)
                yield position, trial
                if may_choose:
                    seconds.append(trial[2])
                    workers = plan.default_workers(statistics.fmean(seconds), particles, budget)
                continue
            try:
                for position, trial in processes.run(left, workers, max(1, budget // workers)):
                    left.remove(position)
                    yield position, trial
            except _CANNOT_USE_PROCESSES:
                if n_workers:
                    raise
                processes.close()  # Nobody asked for them, so they must not fail the fit.
                workers, may_choose = 1, False

    try:
        yield run
    finally:
        processes.close()
