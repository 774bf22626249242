"""The PSLF paper's Tables II and III, and its claim to save time against a grid search."""

import functools
import itertools

import numpy as np

from common import print_header, print_row
from papers.autorec import AutoRec
from papers.folds import rotating_folds
from papers.tables import settings, spread
from swarmlf import ANLF, NLF, PSLF, SLF

SHARES = (3, 1, 1)
NLF_RANGES = {"reg": (2**-7, 2**-2, "log")}
ANLF_RANGES = {"augmentation": (2**-4, 2**2, "log"), "dual_step": (0.5, 2)}
AUTOREC_REGS = (20.0, 100.0, 500.0)


def grid_points(size):
    """The centres of size × size cells over the paper's ranges of λ and γ."""
    centres = ((np.arange(size) + 0.5) / size).tolist()
    return [{"reg": 0.1 * x, "damping": 300 * y} for x, y in itertools.product(centres, repeat=2)]


def methods(runs, options):
    """For each name: what makes a model from the chosen settings, and the search for them."""
    slf, nlf, anlf = (
        functools.partial(kind.paper, n_threads=options.threads) for kind in (SLF, NLF, ANLF)
    )
    swarm = {"n_particles": options.particles, "max_generations": options.generations}
    pslf = PSLF.paper(n_threads=options.threads, n_workers=1, **(swarm if options.quick else {}))
    autorec = functools.partial(AutoRec, hidden_units=options.hidden_units)
    penalties = [{"reg": reg} for reg in AUTOREC_REGS]
    return {
        "PSLF": (slf, lambda fold: runs.pslf(pslf, fold)),
        "NLF": (nlf, lambda fold: runs.tune(nlf(), fold, NLF_RANGES, **swarm)),
        "ANLF": (anlf, lambda fold: runs.tune(anlf(), fold, ANLF_RANGES, **swarm)),
        "I-AutoRec": (autorec, lambda fold: runs.grid(autorec, fold, penalties)),
        "SLF, grid": (slf, lambda fold: runs.grid(slf, fold, grid_points(options.grid))),
    }


def compare(ratings, runs, options):
    folds = list(rotating_folds(ratings, SHARES, options.folds))
    print_header("Method", "RMSE, first fold", "RMSE", "Trials", "Search, CPU s", "Chosen")
    for name, (make, search) in methods(runs, options).items():
        searched = [search(fold) for fold in folds[: options.searches]]
        chosen = searched[0]["chosen"]
        reused = [runs.fit(make(**chosen), fold) for fold in folds[options.searches :]]
        print_row(
            name,
            f"{searched[0]['rmse']:.4f}",
            spread(searched + reused, "rmse", ".4f"),
            spread(searched, "steps", ".0f"),
            spread(searched, "seconds", ".0f"),
            settings(chosen),
        )
