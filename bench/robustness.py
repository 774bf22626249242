"""The defaults on thinned data, in other units, and under `metric="mae"`. Means of three splits.

python bench/robustness.py --data FOLDER
"""

import argparse
import itertools

import numpy as np

import swarmlf
from common import DATA_SETS, load, numbered, print_header, print_row

ESTIMATORS = (swarmlf.PLFA, swarmlf.PSLF)
SEEDS = range(3)


def fit_biases(users, items, values, size, user_penalty, item_penalty):
    mean, user_bias = values.mean(), np.zeros(size)
    user_counts, item_counts = (np.bincount(ids, minlength=size) for ids in (users, items))
    for _ in range(10):
        item_bias = np.bincount(items, values - mean - user_bias[users], size) / (
            item_counts + item_penalty
        )
        user_bias = np.bincount(users, values - mean - item_bias[items], size) / (
            user_counts + user_penalty
        )
    return lambda u, i: np.clip(mean + user_bias[u] + item_bias[i], values.min(), values.max())


def tuned_biases(train, size):
    """A grid of both penalties, scored by five-fold cross-validation."""
    folds = np.arange(len(train[0])) % 5

    def error(penalties):
        total = 0
        for held in (folds == fold for fold in range(5)):
            predict = fit_biases(*(column[~held] for column in train), size, *penalties)
            total += np.sum((predict(train[0][held], train[1][held]) - train[2][held]) ** 2)
        return total

    grid = itertools.product([0.3, 1, 2, 4, 10, 30], repeat=2)
    return fit_biases(*train, size, *min(grid, key=error))


def against_biases(entries, kept, seed):
    order = np.random.default_rng(seed).permutation(len(entries[0]))
    train, test = ([column[part] for column in entries] for part in (order[:kept], order[-50_000:]))
    predictors = [estimator().fit(swarmlf.Ratings(*train)).predict for estimator in ESTIMATORS]
    predictors.append(tuned_biases(train, max(entries[0].max(), entries[1].max()) + 1))
    *ours, biases = (
        np.sqrt(np.mean((predict(*test[:2]) - test[2]) ** 2)) for predict in predictors
    )
    return np.array(ours) / biases - 1


def mean_error(estimator, data, metric):
    splits = (swarmlf.split(data, random_state=seed) for seed in SEEDS)
    return np.mean([estimator.fit(train).evaluate(test)[metric] for train, test in splits])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the folder with the data sets")
    folder = parser.parse_args().data
    sets = {name: load(name, folder) for name in DATA_SETS}

    sizes = (5000, 30_000)
    print_header(
        "RMSE against tuned biases",
        *(f"{e.__name__}(), {n:,} entries" for n in sizes for e in ESTIMATORS),
    )
    for name, data in sets.items():
        changes = (
            np.mean([against_biases(numbered(data), n, seed) for seed in SEEDS], 0) for n in sizes
        )
        print_row(name, *(f"{change:+.2%}" for change in itertools.chain(*changes)))

    print_header(
        "Model",
        "ml-100k: largest change from × 1e6, × 1e-6, − 500",
        "wsdream: MAE by default",
        'with `metric="mae"`',
    )
    for estimator in ESTIMATORS:
        stars = sets["ml-100k"]
        plain, *others = (
            mean_error(
                estimator(), swarmlf.Ratings(stars.users, stars.items, stars.values * a + b), "rmse"
            )
            / a
            for a, b in [(1, 0), (1e6, 0), (1e-6, 0), (1, -500)]
        )
        usual, robust = (
            mean_error(estimator(metric=m), sets["wsdream"], "mae") for m in ("rmse", "mae")
        )
        print_row(
            f"{estimator.__name__}()",
            f"{np.abs(np.array(others) / plain - 1).max():.4%}",
            f"{usual:.4f}",
            f"{robust:.4f} ({robust / usual - 1:+.1%})",
        )
