"""SGD sweeps and Gauss-Newton products beside LIBMF's sweeps, in millions of entries a second.

    python bench/sweeps.py --data FOLDER

A sweep's time is the difference between a long fit and a short one, so set-up counts for neither.
"""

import argparse
from functools import partial

import numpy as np

import swarmlf
from common import best_seconds, load, numbered, print_header, print_row
from libmf_peer import Libmf
from swarmlf import _core
from swarmlf._data.synthetic import generate

SHORT = 2


def on_instruction_set(name, call):
    _core.use_instruction_set(name)
    call()
    _core.use_instruction_set("")


def measure(ratings, width, thread_counts, sets, repeats):
    """For each thread count: LIBMF's rate, ours on each instruction set, and the product's."""
    peer = Libmf(*numbered(ratings))
    extra = max(4, 8_000_000 // len(ratings))
    pairs, passes = [], []
    for threads in thread_counts:
        pairs += [partial(peer.fit, width, epochs, threads) for epochs in (SHORT, SHORT + extra)]
        passes.append(extra)
        for name in sets:
            for epochs in (SHORT, SHORT + 4 * extra):
                model = swarmlf.SGD(rank=width - 2, epochs=epochs, n_threads=threads)
                pairs.append(partial(on_instruction_set, name, partial(model.fit, ratings)))
            passes.append(4 * extra)
        probe = _core.Probe(ratings._core, "slf", {"rank": width - 2}, threads)
        direction = probe.linearise(1, 0)[1]
        pairs += [lambda: None, lambda p=probe, v=direction: [p.product(v) for _ in range(extra)]]
        passes.append(extra)
    seconds = np.diff(best_seconds(*pairs, repeats=repeats).reshape(-1, 2)).ravel()
    return (len(ratings) * np.array(passes) / seconds / 1e6).reshape(len(thread_counts), -1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", help="the folder with MovieLens 1M; without it, generated alone")
    parser.add_argument("--widths", type=int, nargs="+", default=[32, 64, 128])
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    data = {"MovieLens 1M": load("ml-1m", options.data)} if options.data else {}
    data["Generated"] = swarmlf.Ratings(*generate(90_000, 25_000, 3_000_000))
    sets = _core.instruction_sets()[:2]
    print_header(
        "Data",
        "Width",
        "Threads",
        "LIBMF",
        *(f"Sweep, {s}" for s in sets),
        "Product",
        "Sweep against the first thread count",
    )
    for name, ratings in data.items():
        for width in options.widths:
            rates = measure(ratings, width, options.threads, sets, options.repeats)
            for threads, (peer, *ours) in zip(options.threads, rates, strict=True):
                cells = (f"{rate:.0f} ({rate / peer:.1f}×)" for rate in ours)
                print_row(
                    name, width, threads, f"{peer:.0f}", *cells, f"{ours[0] / rates[0][1]:.2f}×"
                )


if __name__ == "__main__":
    main()
