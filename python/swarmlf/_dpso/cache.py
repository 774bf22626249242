"""The studies that a worker of any executor holds between trials.

An executor cannot address its workers, so one that lacks the study says so, and the master sends
the trial again with it. That also makes it safe to drop a study at any time.
"""

import os
import socket
import threading
import time

from swarmlf import _core
from swarmlf._dpso.trials import Position, Trial

IDLE_SECONDS = 30.0  # after which a study goes, in case its master never says so

_TURN_SECONDS = 0.02  # A worker that answered at once would take the tasks meant for the others.

studies: dict[str, _core.Study] = {}
_expiries: dict[str, threading.Timer] = {}


def worker_name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def run_trial(
    key: str, position: Position, threads: int, master: str, packed: bytes | None
) -> tuple[str, Trial | None]:
    """This worker's name and the trial, which is None if the study is needed."""
    name = worker_name()
    study = studies.get(key)
    if study is None:
        if packed is None:
            time.sleep(_TURN_SECONDS)
            return name, None
        study = _core.unpack_study(packed)
    try:
        return name, study.run(position, min(threads, _core.available_cores()))
    finally:
        if name != master:
            _keep(key, study)


def forget(key: str) -> str:
    _drop(key)
    time.sleep(_TURN_SECONDS)
    return worker_name()


def _keep(key: str, study: _core.Study) -> None:
    _drop(key)
    studies[key] = study
    expiry = _expiries[key] = threading.Timer(IDLE_SECONDS, _drop, [key])
    expiry.daemon = True
    expiry.start()


def _drop(key: str) -> None:
    studies.pop(key, None)
    if expiry := _expiries.pop(key, None):
        expiry.cancel()
