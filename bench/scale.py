"""Time and memory on generated data of the Netflix Prize's shape, and on a sparse, wide matrix.

    python bench/scale.py [--entries 10000000 100000000] [--no-libmf] [--only "Gibbs()"]

Each fit runs in a process of its own. Memory is its peak beyond the caller's arrays (Linux).
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

import swarmlf
from common import peak_bytes, print_header, print_row, timed
from libmf_peer import Libmf
from swarmlf._data.synthetic import generate

TEST_ENTRIES = 200_000
# Suits data of exactly low rank, as this is. On real ratings the defaults are more accurate.
LOW_RANK = {"rank": 31, "min_rate": 2**-9, "reg_decay": 0.8, "reg_exponent": 0.75}


def measure(fit, train, test):
    (predict, seconds), peak = peak_bytes(timed, fit, *train)
    error = np.sqrt(np.mean((predict(*test[:2]) - test[2]) ** 2))
    count = len(train[0])
    return f"{error:.4f}", f"{seconds:.2f}", f"{seconds / count * 1e9:.0f}", f"{peak / count:.1f}"


def make_data(users, items, entries):
    """Noise and rank are such that the error stays well above the floor, as on real ratings."""
    arrays = generate(users, items, entries, rank=20, noise=0.8)
    held = np.random.default_rng(0).choice(entries, min(TEST_ENTRIES, entries // 10), replace=False)
    return [np.delete(array, held) for array in arrays], [array[held] for array in arrays]


def contenders(entries, options):
    yield "PLFA()", lambda *data: swarmlf.PLFA().fit(swarmlf.Ratings(*data)).predict
    yield "Gibbs()", lambda *data: swarmlf.Gibbs().fit(swarmlf.Ratings(*data)).predict
    if entries > 10_000_000:
        yield (
            "PLFA(**LOW_RANK)",
            lambda *data: swarmlf.PLFA(**LOW_RANK).fit(swarmlf.Ratings(*data)).predict,
        )
    else:
        yield "PSLF()", lambda *data: swarmlf.PSLF().fit(swarmlf.Ratings(*data)).predict
    for rank, reg in options.libmf if entries == max(options.entries) else []:
        threads = swarmlf._core.available_cores()
        name = f"LIBMF, 20 epochs, rank {rank}, λ {reg}"
        yield name, lambda *data, r=rank, g=reg, t=threads: Libmf(*data).fit(r, 20, t, g)


def in_a_child(index):
    return measure(FITS[index][1], *DATA)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, nargs="+", default=[10_000_000, 100_000_000])
    parser.add_argument(
        "--no-libmf",
        dest="libmf",
        action="store_const",
        const=[],
        default=[(32, 0.02), (32, 0.04), (64, 0.04)],
    )
    parser.add_argument("--only", nargs="+", help="the names of the fits to run")
    arguments = parser.parse_args()

    # Rows and columns shrink with the entries, so that the entries per row stay the same.
    shapes = [(7000, 100_000, 300_000)]
    shapes += [(480 * n // 100_000, 1777 * n // 10_000_000, n) for n in arguments.entries]
    print_header("Shape", "Entries", "Fit", "Test RMSE", "Seconds", "ns an entry", "Bytes an entry")
    for users, items, entries in shapes:
        DATA = make_data(users, items, entries)
        FITS = [
            fit
            for fit in contenders(entries, arguments)
            if arguments.only is None or fit[0] in arguments.only
        ]
        for index, (name, _) in enumerate(FITS):
            with ProcessPoolExecutor(1, get_context("fork")) as child:
                cells = child.submit(in_a_child, index).result()
            print_row(f"{users:,} × {items:,}", f"{entries:,}", name, *cells)
