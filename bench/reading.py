"""Time `swarmlf.read` beside `pandas.read_csv` and `factorize` on a generated CSV with text ids.

    python bench/reading.py [--rows 10000000] [--repeats 11]

`read` also looks for repeated pairs and unknown values, which the pandas side does not.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

import swarmlf
from swarmlf._files import write_table


def generate(path, rows):
    """Distinct pairs in random order, with skewed popularity: on average 50 a user, 200 an item."""
    rng = np.random.default_rng(0)
    n_users, n_items = max(rows // 50, 100), max(rows // 200, 100)
    draws = rows + rows // 10
    users, items = ((n * rng.random(draws) ** 2).astype(np.int64) for n in (n_users, n_items))
    pairs = rng.permutation(pd.unique(users * n_items + items))[:rows]

    def names(prefix, count):
        return np.array([f"{prefix}{k:010X}" for k in rng.choice(2**40, count, False)], object)

    columns = {
        "user": names("U", n_users)[pairs // n_items],
        "item": names("B", n_items)[pairs % n_items],
        "rating": rng.integers(1, 11, len(pairs)) / 2,
    }
    write_table(columns, path)


def with_swarmlf(path):
    ratings = swarmlf.read(path)
    return len(ratings), ratings.n_users, ratings.n_items


def with_pandas(path):
    frame = pd.read_csv(path)
    (_, users), (_, items) = pd.factorize(frame["user"]), pd.factorize(frame["item"])
    return len(frame), len(users), len(items)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--repeats", type=int, default=11)
    arguments = parser.parse_args()

    seconds, shapes = {with_swarmlf: [], with_pandas: []}, set()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "ratings.csv"
        generate(path, arguments.rows)
        for _ in range(arguments.repeats):
            for reader, taken in seconds.items():
                start = time.perf_counter()
                shapes.add(reader(path))
                taken.append(time.perf_counter() - start)
    if len(shapes) > 1:
        raise SystemExit(f"the readers disagree: {shapes}")

    ours, theirs = map(statistics.median, seconds.values())
    print("{:,} generated rows, {:,} users, {:,} items".format(*shapes.pop()))
    print(f"median of {arguments.repeats} runs on {pa.cpu_count()} cores, from the page cache")
    print(f"swarmlf.read: {ours:.2f} s")
    print(f"pandas {pd.__version__} read_csv + factorize: {theirs:.2f} s")
    print(f"ratio: {theirs / ours:.2f}")


if __name__ == "__main__":
    main()
