"""Loads the C++ module so that its OpenMP threads are good neighbours. Import it first."""

import os

# GCC's idle threads spin for milliseconds. If another process holds a core, a spinning thread
# blocks its own teammate and fits run ten times slower. The variable is read once, on loading.
_chosen_by_user = "GOMP_SPINCOUNT" in os.environ or "OMP_WAIT_POLICY" in os.environ
if not _chosen_by_user:
    os.environ["GOMP_SPINCOUNT"] = "3000"
try:
    from swarmlf._core import release_threads
finally:
    if not _chosen_by_user:
        del os.environ["GOMP_SPINCOUNT"]

os.register_at_fork(before=release_threads)
