"""The PLFA paper's comparison (section 4.4), and plain rates in place of the swarm."""

import functools

import numpy as np

from common import print_header, print_row
from papers.folds import rotating_folds
from papers.tables import settings, spread
from swarmlf import PLFA, SGD, Adam

SHARES = (7, 1, 2)
RATES = {"learning_rate": (2**-12, 2**-5, "log")}
PLFA_NAME = "PLFA (ρ = 1)"

# A name, what makes the estimator, and the ranges to tune on the first fold.
METHODS = [
    ("SGD, tuned", SGD.paper, RATES),
    ("PSO (ρ = 0)", functools.partial(PLFA.paper, rho=0), None),
    ("Adam, tuned", Adam.paper, RATES),
    (PLFA_NAME, PLFA.paper, None),
    ("Decaying rate", functools.partial(SGD.paper, learning_rate=2**-8, rate_decay=0.99), None),
    ("Fixed rate", functools.partial(SGD.paper, learning_rate=2**-9), None),
]


def compare(ratings, runs, options):
    common = {"n_threads": options.threads, "metric": options.metric}
    swarm = {"n_particles": options.particles, "max_generations": options.generations}
    searches = {}
    rows = {name: [] for name, _, _ in METHODS}
    for turn, fold in enumerate(rotating_folds(ratings, SHARES, options.folds)):
        for name, make, ranges in METHODS:
            if ranges and turn == 0:
                searches[name] = runs.tune(make(**common), fold, ranges, **swarm)
            chosen = searches[name]["chosen"] if ranges else {}
            for repeat in range(options.repeats):
                seed = repeat * sum(SHARES) + turn
                rows[name].append(runs.fit(make(**common, **chosen, random_state=seed), fold))
    _print(rows, searches, options.metric)


def _print(rows, searches, metric):
    """Runs on one fold with one seed share their noise, so gaps are taken run by run."""
    gap = f"{metric.upper()} above PLFA's, %"
    print_header("Method", "RMSE", "MAE", gap, "Sweeps", "CPU s", "Tuning, CPU s", "Chosen")
    for name, own in rows.items():
        pairs = zip(own, rows[PLFA_NAME], strict=True)
        gaps = [{"gap": 100 * (row[metric] / plfa[metric] - 1)} for row, plfa in pairs]
        search = searches.get(name)
        print_row(
            name,
            spread(own, "rmse", ".4f"),
            spread(own, "mae", ".4f"),
            "" if name == PLFA_NAME else spread(gaps, "gap", ".2f"),
            spread(own, "steps", ".0f"),
            f"{np.mean([row['seconds'] for row in own]):.2f}",
            f"{search['seconds']:.0f}" if search else "",
            settings(search["chosen"]) if search else "",
        )
