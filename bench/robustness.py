"""The defaults on thinned data, in other units, and under `metric="mae"`. Means of three splits.

python bench/robustness.py --data FOLDER
"""

import argparse
import itertools

import numpy as np

import swarmlf
from baselines import tuned_biases
from common import DATA_SETS, load, numbered, print_header, print_row

ESTIMATORS = (swarmlf.PLFA, swarmlf.PSLF)
SEEDS = range(3)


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
