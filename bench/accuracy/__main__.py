"""Test error against time, for swarmlf's defaults and for tuned peers, on the same 80/20 splits.

    python bench/accuracy --data FOLDER [--myfm] [--picture FILE]

Time runs from arrays in memory to a fitted model, tuning included.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

sys.path.append(str(Path(__file__).parents[1]))

from contenders import CONTENDERS
from report import CLOCKS, draw, print_tables

from common import DATA_SETS, load, numbered, timed


def run(name, entries, seed, threads):
    users, items, values = entries
    is_train = np.random.default_rng(seed).permutation(len(values)) < 0.8 * len(values)
    train = [column[is_train] for column in entries]
    with threadpool_limits(threads, "blas"):  # Spare threads would spin on a peer's clock.
        cpu_start = time.process_time()
        predict, seconds = timed(CONTENDERS[name], *train, threads)
        times = {"seconds": seconds, "cpu_seconds": time.process_time() - cpu_start}
    predicted = predict(users[~is_train], items[~is_train]).clip(train[2].min(), train[2].max())
    misses = predicted - values[~is_train]
    return {"rmse": float(np.sqrt(np.mean(misses**2))), **times}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the folder with the data sets")
    parser.add_argument(
        "--sets", nargs="+", default=DATA_SETS, help="their names, or ratings files"
    )
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, help="by default, all but myFM's")
    parser.add_argument("--myfm", action="store_true", help="add myFM, which takes half an hour")
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--clock", choices=CLOCKS, default="seconds", help="the time to report")
    parser.add_argument("--results", type=Path, help="keep results in this JSON file, and resume")
    parser.add_argument("--picture", type=Path)
    options = parser.parse_args()

    names = options.only or [name for name in CONTENDERS if options.myfm or "myFM" not in name]
    resuming = options.results and options.results.exists()
    rows = json.loads(options.results.read_text()) if resuming else []
    for data in options.sets:
        entries = numbered(load(data, options.data))
        for seed in range(options.splits):
            for name in names:
                key = {"data": data, "seed": seed, "name": name}
                if not any(key.items() <= row.items() for row in rows):
                    rows.append(key | run(name, entries, seed, options.threads))
                    print(rows[-1], file=sys.stderr)
                    if options.results:
                        options.results.write_text(json.dumps(rows))
    print_tables(rows, options.clock)
    if options.picture:
        draw(rows, options.clock, options.picture)


main()
