"""Trials on any `concurrent.futures.Executor`. The executor stays the caller's, and stays open."""

import functools
import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, Future, wait
from contextlib import contextmanager, suppress

from swarmlf import _core
from swarmlf._dpso import cache
from swarmlf._dpso.trials import Position, Results, Runner, Trial, arrivals, packed

_FORGET_SECONDS = 0.4  # Workers that are not reached by then drop the study once it is idle.


@contextmanager
def on_executor(executor: Executor, study: _core.Study, threads: int) -> Iterator[Runner]:
    key = uuid.uuid4().hex
    master = cache.worker_name()
    payload = functools.cache(lambda: packed(study))
    holders: set[str] = set()
    # Each task's position, and the worker whose miss made it carry the study.
    pending: dict[Future[tuple[str, Trial | None]], tuple[Position, str | None]] = {}

    def submit(position: Position, missed_by: str | None = None) -> None:
        data = None if missed_by is None else payload()
        # An executor usually has a worker for each core, hence one thread unless told.
        future = executor.submit(cache.run_trial, key, position, threads or 1, master, data)
        pending[future] = position, missed_by

    def run(positions: Sequence[Position]) -> Results:
        for position in positions:
            submit(position)
        waiting: list[Position] = []  # for a copy that is on its way
        for (position, _), (worker, trial) in arrivals(pending):
            if trial is not None:
                holders.add(worker)
                yield position, trial
                while waiting:
                    submit(waiting.pop(0))
            elif any(worker == missed_by for _, missed_by in pending.values()):
                waiting.append(position)
            else:
                submit(position, worker)

    cache.studies[key] = study  # Threads of this process need no copy.
    try:
        yield run
    finally:
        del cache.studies[key]
        for future in pending:
            future.cancel()
        _forget(executor, key, holders - {master})


def _forget(executor: Executor, key: str, holders: set[str]) -> None:
    deadline = time.monotonic() + _FORGET_SECONDS
    with suppress(RuntimeError):  # The executor is broken or shut down.
        while holders and (seconds := deadline - time.monotonic()) > 0:
            done, _ = wait([executor.submit(cache.forget, key) for _ in holders], seconds)
            holders -= {f.result() for f in done if not f.cancelled() and not f.exception()}
