"""Fit generated ratings whose noise is known."""

import time
from argparse import Namespace

from swarmlf import _core
from swarmlf._cli.models import describe_settings
from swarmlf._cli.outputs import STREAM, check_paths
from swarmlf._data.ratings import Ratings
from swarmlf._data.synthetic import generate
from swarmlf._models.solvers import PLFA
from swarmlf._selection.splits import split

NOISE = 0.5


def run(options: Namespace) -> None:
    check_paths([], [STREAM])
    ratings = Ratings(*generate(4000, 1000, 500_000, rank=5, noise=NOISE, skew=0.5))
    train, test = split(ratings)
    print(f"Generated {repr(ratings)[1:-1]}; a fifth is kept for the test")
    start = time.perf_counter()
    model = PLFA(n_threads=options.n_threads).fit(train)
    seconds = time.perf_counter() - start
    print(
        f"PLFA() took {len(model.history_)} sweeps and {seconds:.2f} s on {_core.instruction_set()}"
    )
    print(f"It chose {describe_settings(model)}\n")
    print(f"Test RMSE     {model.evaluate(test)['rmse']:.4f}")
    print(f"Noise floor   {NOISE:.4f}  (no model can do better)")
    print(f"Mean alone    {test.values.std():.4f}")
