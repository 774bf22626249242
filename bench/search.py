"""What the swarms gain on test entries, as a change in RMSE over the mean of some 80/20 splits.

    python bench/search.py --data FOLDER

`PLFA()` is set against particles that feel no pull, and `PSLF()` against its starting point alone.
Then PSLF's swarm, random search and Optuna's TPE each get an equal number of the same trials. The
best position of each is fitted afresh, and set against such a fit of the starting point.
"""

import argparse

import numpy as np
import optuna

import swarmlf
from common import DATA_SETS, load, print_header, print_row
from swarmlf import PLFA, PSLF, _core

optuna.logging.set_verbosity(optuna.logging.ERROR)
NO_SEARCH = {"n_particles": 1, "max_generations": 1}


def best_positions(train, seed):
    """The starting point, and then the best of the swarm, of random search and of TPE."""
    found = []

    def conduct(master):
        start, tried = master.ask()[0], []

        def run(positions):
            trials = [master.run_here(position) for position in positions]
            tried.extend(zip((trial[0] for trial in trials), positions, strict=True))
            return trials

        def objective(trial):
            suggest = trial.suggest_float
            position = {n: suggest(n, r.low, r.high, log=r.logarithmic) for n, r in master.ranges}
            return master.run_here(position)[0]

        master.run(run)
        found.extend([start, min(tried, key=lambda pair: pair[0])[1]])
        for sampler in (optuna.samplers.RandomSampler, optuna.samplers.TPESampler):
            study = optuna.create_study(sampler=sampler(seed=seed))
            study.enqueue_trial(start)
            study.optimize(objective, n_trials=len(tried))
            found.append(study.best_params)

    settings = PSLF(random_state=seed, search_patience=100)._settings()
    _core.fit(train._core, "pslf", settings, _core.Session(0, None, False, None, conduct))
    return found


def changes(data, seed):
    train, test = swarmlf.split(data, random_state=seed)

    def error(estimator, **settings):
        return estimator(random_state=seed, **settings).fit(train).evaluate(test)["rmse"]

    start, *best = (error(PSLF, **at, **NO_SEARCH) for at in best_positions(train, seed))
    defaults = [error(PLFA) / error(PLFA, c1=0, c2=0), error(PSLF) / error(PSLF, **NO_SEARCH)]
    return np.array([*defaults, *np.divide(best, start)]) - 1


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the folder with the data sets")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    print_header("Data", "PLFA()", "PSLF()", "Swarm's best", "Random's", "TPE's")
    for name in DATA_SETS:
        data = load(name, options.data)
        mean = np.mean([changes(data, seed) for seed in range(options.seeds)], axis=0)
        print_row(name, *(f"{change:+.2%}" for change in mean))
