"""The master's loop: ask the swarm, get each trial from the ledger or a runner, and tell."""

import math
import os
from collections.abc import Mapping
from concurrent.futures import Executor
from contextlib import AbstractContextManager, suppress
from typing import Any

from swarmlf import _core
from swarmlf._dpso.cluster import is_client, on_cluster
from swarmlf._dpso.executors import on_executor
from swarmlf._dpso.ledger import Ledger
from swarmlf._dpso.local import on_this_machine
from swarmlf._dpso.trials import Position, Runner


def run_search(
    tuning: _core.Tuning,
    session: _core.Session,
    *,
    settings: Mapping[str, Any],
    threads: int,
    n_workers: int,
    executor: Any,
    checkpoint: str | os.PathLike[str] | None,
) -> _core.Model:
    """Run the search to its end. `threads` and `n_workers` are 0 where the user gave none."""
    ran_here: list[Position] = []
    try:
        place = _place(tuning, threads, n_workers, executor, ran_here)
        ledger = Ledger(tuning, settings, checkpoint)
        with place as runner:
            stopped_at = _search(tuning, ledger, runner)
        # Workers return only errors. Unlike Ctrl-C, a callback can wait for the best factors.
        if stopped_at and stopped_at not in ran_here and session.error is None:
            with suppress(_core.Cancelled):
                tuning.run(stopped_at)
    except KeyboardInterrupt as interrupt:
        session.error = interrupt
        return tuning.finish(at_once=True)
    return tuning.finish(at_once=stopped_at is not None)


def _place(
    tuning: _core.Tuning, threads: int, n_workers: int, executor: Any, ran_here: list[Position]
) -> AbstractContextManager[Runner]:
    if executor is None:
        return on_this_machine(tuning, threads, n_workers, ran_here)
    if isinstance(executor, Executor):
        return on_executor(executor, tuning.study, threads)
    if is_client(executor):
        return on_cluster(executor, tuning.study, threads)
    raise ValueError(
        "executor must be a dask.distributed.Client or a concurrent.futures.Executor, "
        f"not {executor!r}"
    )


def _search(tuning: _core.Tuning, ledger: Ledger, runner: Runner) -> Position | None:
    """None if the search ends by itself; if it is cancelled, its best position (empty if none)."""
    best: Position = {}
    least_error = math.inf
    try:
        while not tuning.done:
            generation = tuning.ask()
            if untried := ledger.untried(generation):
                for position, trial in runner(untried):
                    ledger.record(position, trial)
            trials = [ledger[position] for position in generation]
            for position, (error, *_) in zip(generation, trials, strict=True):
                if error < least_error:
                    best, least_error = position, error
            tuning.tell(trials)
    except _core.Cancelled:
        return best
    return None
