"""PSLF's swarm beside random search and Optuna's TPE, at an equal number of the same trials.

    python bench/search.py --data FOLDER

Each cell is the change in validation RMSE from the starting point, which all three try first.
"""

import argparse

import numpy as np
import optuna

import swarmlf
from common import DATA_SETS, load, print_header, print_row
from swarmlf import _core

optuna.logging.set_verbosity(optuna.logging.ERROR)


def compare(train, seed):
    estimator = swarmlf.PSLF(random_state=seed, search_patience=100)
    gains = []

    def conduct(master):
        start, errors = master.ask()[0], []

        def run(positions):
            trials = [master.run_here(position) for position in positions]
            errors.extend(trial[0] for trial in trials)
            return trials

        def objective(trial):
            suggest = trial.suggest_float
            position = {n: suggest(n, r.low, r.high, log=r.logarithmic) for n, r in master.ranges}
            return master.run_here(position)[0]

        master.run(run)
        best = [min(errors)]
        for sampler in (optuna.samplers.RandomSampler, optuna.samplers.TPESampler):
            study = optuna.create_study(sampler=sampler(seed=seed))
            study.enqueue_trial(start)
            study.optimize(objective, n_trials=len(errors))
            best.append(study.best_value)
        gains.extend(np.array(best) / errors[0] - 1)

    session = _core.Session(0, None, False, None, conduct)
    _core.fit(train._core, "pslf", estimator._settings(), session)
    return gains


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the folder with the data sets")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    print_header("Data", "Swarm", "Random", "TPE")
    for name in DATA_SETS:
        data = load(name, options.data)
        gains = [compare(swarmlf.split(data, random_state=k)[0], k) for k in range(options.seeds)]
        print_row(name, *(f"{gain:+.3%}" for gain in np.mean(gains, axis=0)))
