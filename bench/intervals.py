"""How often the intervals of `Gibbs()` hold the test values, and how sharp they are.

    python bench/intervals.py --data FOLDER

The test entries of several 80/20 splits are pooled. The interval score is the width plus, at 90%,
twenty times any miss. One width for all takes its two ends from the test residuals themselves, and
is clipped to the training range as the model's intervals are.
"""

import argparse

import numpy as np

import swarmlf
from common import DATA_SETS, load, numbered, print_header, print_row

LEVELS = (0.5, 0.9, 0.99)
GROUPS = ("All entries", "Thinnest tenth of users", "Fullest tenth", "Unknown ids")


def interval_score(low, high, values, level):
    misses = np.maximum(low - values, 0) + np.maximum(values - high, 0)
    return np.mean(high - low + 2 / (1 - level) * misses)


def coverage(held):
    """Percentages by level. Too few entries would say nothing."""
    return ", ".join(f"{100 * level.mean():.1f}" for level in held) if held.shape[1] > 500 else ""


def measure(entries, seed):
    """For each test entry its groups and whether each level holds it, and the two scores at 90%."""
    is_train = np.random.default_rng(seed).permutation(len(entries[0])) < 0.8 * len(entries[0])
    train = [column[is_train] for column in entries]
    users, items, values = (column[~is_train] for column in entries)
    model = swarmlf.Gibbs(random_state=seed).fit(swarmlf.Ratings(*train))
    intervals = {level: model.predict_interval(users, items, level) for level in LEVELS}
    held = [(low <= values) & (values <= high) for low, high in intervals.values()]

    counts = np.bincount(train[0], minlength=entries[0].max() + 1)
    fewest, most = np.quantile(counts[counts > 0], [0.1, 0.9])
    own = counts[users]
    thinnest, unknown = (own > 0) & (own <= fewest), ~model.known(users, items)
    groups = [np.ones(len(users), bool), thinnest, own >= most, unknown]

    predicted = model.predict(users, items)
    ends = predicted + np.quantile(values - predicted, [[0.05], [0.95]])
    one_width = ends.clip(train[2].min(), train[2].max())
    scores = [interval_score(*pair, values, 0.9) for pair in (intervals[0.9], one_width)]
    return groups, held, scores


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the folder with the data sets")
    parser.add_argument("--sets", nargs="+", default=DATA_SETS)
    parser.add_argument("--splits", type=int, default=3)
    options = parser.parse_args()

    print_header("Held at 50%, 90%, 99%", *GROUPS, "Score against one width")
    for name in options.sets:
        entries = numbered(load(name, options.data))
        splits = [measure(entries, seed) for seed in range(options.splits)]
        groups, held, scores = zip(*splits, strict=True)
        cells = [coverage(np.hstack(held)[:, group]) for group in np.hstack(groups)]
        ours, one_width = np.mean(scores, axis=0)
        print_row(name, *cells, f"{ours / one_width - 1:+.1%}")
