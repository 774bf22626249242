"""The DPSO master. The swarm and the trials are C++; this decides only where trials run."""

import os
from collections.abc import Mapping
from typing import Any

from swarmlf import _core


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
    try:
        while not tuning.done:
            tuning.tell([tuning.run(position) for position in tuning.ask()])
    except _core.Cancelled:
        return tuning.finish(at_once=True)
    return tuning.finish()
