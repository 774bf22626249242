"""Gives the C++ master its trials: from the ledger, or from wherever they are to run."""

import os
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from typing import Any

from swarmlf import _core
from swarmlf._dpso.cluster import is_client, on_cluster
from swarmlf._dpso.executors import on_executor
from swarmlf._dpso.ledger import Ledger
from swarmlf._dpso.local import on_this_machine
from swarmlf._dpso.trials import Position, Runner, Trial


def conduct(
    master: _core.Master,
    *,
    settings: Mapping[str, Any],
    threads: int,
    n_workers: int,
    executor: Any,
    checkpoint: str | os.PathLike[str] | None,
) -> None:
    """Run the search to its end. `threads` and `n_workers` are 0 where the user gave none."""
    place = _place(master, threads, n_workers, executor)
    ledger = Ledger(master, settings, checkpoint)
    with place as runner:

        def trials_at(positions: Sequence[Position]) -> list[Trial]:
            if untried := ledger.untried(positions):
                for position, trial in runner(untried):
                    ledger.record(position, trial)
            return [ledger[position] for position in positions]

        master.run(trials_at)


def _place(
    master: _core.Master, threads: int, n_workers: int, executor: Any
) -> AbstractContextManager[Runner]:
    if executor is None:
        return on_this_machine(master, threads, n_workers)
    if isinstance(executor, Executor):
        return on_executor(executor, master.study, threads)
    if is_client(executor):
        return on_cluster(executor, master.study, threads)
    raise ValueError(
        "executor must be a dask.distributed.Client or a concurrent.futures.Executor, "
        f"not {executor!r}"
    )
