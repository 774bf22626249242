"""What the tests of the distributed search share. The scripts that they start import it too."""

import functools
import hashlib
import itertools
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest

import swarmlf
from swarmlf import _core
from swarmlf._dpso.ledger import Ledger

SMALL = {"n_particles": 6, "max_generations": 3, "rank": 6}
SEARCHES = ("default", "paper", "tune")

needs_two_cores = pytest.mark.skipif(_core.available_cores() < 2, reason="needs two cores")


@functools.cache
def ratings(seed=0):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(300, 4)) @ rng.normal(size=(4, 200))
    matrix += rng.normal(0, 0.3, matrix.shape)
    matrix[rng.random(matrix.shape) > 0.4] = np.nan
    return swarmlf.Ratings.from_dense(matrix)


def search(kind="default", *, n_workers=None, n_threads=None, **options):
    if n_workers is None and n_threads is None:
        n_threads = 1
    if kind == "tune":
        return swarmlf.tune(
            swarmlf.SGD(rank=6, epochs=10, n_threads=n_threads),
            ratings(),
            {"learning_rate": (1e-3, 0.1, "log"), "reg": (0.01, 1, "log")},
            n_workers=n_workers,
            n_particles=6,
            max_generations=3,
            **options,
        )
    make = swarmlf.PSLF if kind == "default" else functools.partial(swarmlf.PSLF.paper, max_steps=9)
    return make(n_workers=n_workers, n_threads=n_threads, **SMALL).fit(ratings(), **options)


def endless_search(**options):
    """Its trials take days."""
    solver = swarmlf.SGD(rank=6, epochs=10**9, patience=10**9, learning_rate=1e-3)
    return swarmlf.tune(solver, ratings(), {"reg": (0.01, 1)}, **options)


def bits(model):
    """A digest of everything in a model but its timings."""
    history = [
        [value for name, value in row.items() if name not in ("seconds", "elapsed")]
        for row in model.history_
    ]
    arrays = model.user_factors_, model.item_factors_, model.user_bias_, model.item_bias_
    text = repr((history, model.best_params_, model.stop_reason_))
    return hashlib.sha256(text.encode() + b"".join(array.tobytes() for array in arrays)).hexdigest()


_expected = functools.cache(lambda kind: bits(search(kind)))


def expected(kind="default"):
    """From one thread of this process."""
    return _expected(kind)


def after_result(number, action, patch=setattr):
    """Call `action` when the master has recorded `number` results."""
    record, count = Ledger.record, itertools.count(1)

    def record_then_act(self, position, trial):
        record(self, position, trial)
        if next(count) == number:
            action()

    patch(Ledger, "record", record_then_act)


def send_bad_position(monkeypatch):
    monkeypatch.setattr(Ledger, "untried", lambda self, positions: [{"no_such_setting": 1.0}])


def wait_until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def workers_of(pid=None):
    found = []
    for child in psutil.Process(pid).children():
        with suppress(psutil.NoSuchProcess):
            if "--process-name" in child.cmdline():
                found.append(child)
    return found


@contextmanager
def started(*command, **environment):
    """A process in a group of its own, all of which is killed at the end."""
    paths = [str(Path(__file__).parent), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))} | environment
    with subprocess.Popen(
        command,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, 9)


def script(folder, code, **environment):
    """Start `code` as a file without a `__main__` guard."""
    path = folder / "script.py"
    path.write_text(f"from dpso_support import *\n{code}\n")
    return started(sys.executable, str(path), **environment)
