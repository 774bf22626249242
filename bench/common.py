"""Data sets, timing and tables for the benchmarks. README.md says where to get the data."""

import re
import time
from pathlib import Path

import numpy as np

import swarmlf


def _movielens_1m(folder):
    matlab = folder / "movielens1M.mat"
    if not matlab.exists():
        return swarmlf.datasets.movielens("1m", cache=folder)
    from scipy.io import loadmat
    from scipy.sparse import coo_array

    entries = coo_array(coo_array(loadmat(matlab)["X"]).T.tocsr())
    return swarmlf.Ratings(entries.row, entries.col, entries.data)


def _movielens_100k(folder):
    recbole = folder / "ml-100k.inter"
    if recbole.exists():
        return swarmlf.read(recbole)
    return swarmlf.datasets.movielens("100k", cache=folder)


def _jester(folder):
    everyone = swarmlf.read(folder / "jester-data-1.zip", format="jester")
    return everyone[everyone.users < 16_384]


def _jester_paper(folder):
    jokes = _jester(folder)
    return swarmlf.Ratings(jokes.users, jokes.items, (jokes.values + 10) / 4)


def _wsdream(folder):
    times = swarmlf.read(folder / "wsdream2-rt-slot0.tsv.gz", format="dense")
    return times[times.values > 0]


LOADERS = {
    "ml-1m": _movielens_1m,
    "ml-100k": _movielens_100k,
    "ml-latest-small": lambda folder: swarmlf.read(folder / "ml-latest-small/ratings.csv.gz"),
    "movietweetings": lambda folder: swarmlf.read(folder / "movietweetings-100k/ratings.dat.gz"),
    "jester": _jester,
    "wsdream": _wsdream,
    "lastfm": lambda folder: swarmlf.read(folder / "lastfm-2k/user_artists.dat.gz"),
    "steam": lambda folder: swarmlf.read(folder / "steam-purchases.tsv.gz"),
    "jester-paper": _jester_paper,
}


DATA_SETS = list(LOADERS)[:6]


def load(name, folder):
    """One of LOADERS from `folder`, or the ratings file at the path `name`."""
    return LOADERS[name](Path(folder)) if name in LOADERS else swarmlf.read(name)


def numbered(ratings):
    """Users and items numbered from 0, as the peers need them, and the values."""
    users, items = (ratings._core.ids(side).indices.astype(np.int32) for side in swarmlf._core.Side)
    return users, items, ratings.values


def timed(call, *arguments, **options):
    """What the call returns, and its seconds."""
    start = time.perf_counter()
    result = call(*arguments, **options)
    return result, time.perf_counter() - start


def peak_bytes(call, *arguments):
    """What the call returns, and how far it raised the resident memory (Linux)."""

    def resident(field):
        return 1024 * int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1])

    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = resident("VmRSS")
    return call(*arguments), resident("VmHWM") - before


def best_seconds(*calls, repeats=5):
    """The shortest time of each call. They take turns, so a slow spell of the machine hits all."""
    return np.min([[timed(call)[1] for call in calls] for _ in range(repeats)], axis=0)


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*names):
    print()
    print_row(*names)
    print("|" + "---|" * len(names))
