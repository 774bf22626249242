"""Loads the C++ module so that its OpenMP threads are good neighbours. Import it first."""

import ctypes
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager


def _libgomp_is_loaded() -> bool:
    """Under its own name, or under any with its symbols open to all, as torch loads it."""
    try:
        return bool(ctypes.CDLL("libgomp.so.1", os.RTLD_NOLOAD))
    except OSError:
        return hasattr(ctypes.CDLL(None), "GOMP_parallel")


# GCC's idle threads spin for milliseconds. If another process holds a core, a spinning thread
# blocks its own teammate and fits run ten times slower. The variable is read once, on loading.
_chosen_by_user = "GOMP_SPINCOUNT" in os.environ or "OMP_WAIT_POLICY" in os.environ
_too_late = not _chosen_by_user and _libgomp_is_loaded()
if not _chosen_by_user:
    os.environ["GOMP_SPINCOUNT"] = "3000"
try:
    from swarmlf._core import available_cores, release_threads, start_team
finally:
    if not _chosen_by_user:
        del os.environ["GOMP_SPINCOUNT"]

os.register_at_fork(before=release_threads)


@contextmanager
def brief_spinning() -> Iterator[None]:
    """Keep idle threads from spinning for long, even if libgomp was loaded before our setting.

    It spins only briefly while it has more threads than CPUs, so a spare team sleeps meanwhile.
    """
    done = threading.Event()

    def hold_team() -> None:
        start_team(max(len(os.sched_getaffinity(0)), available_cores()))
        done.wait()  # The team ends with this thread.

    if _too_late:
        threading.Thread(target=hold_team, daemon=True).start()
    try:
        yield
    finally:
        done.set()
