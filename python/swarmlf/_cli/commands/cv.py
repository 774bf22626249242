"""Cross-validate a model on a file of ratings."""

from argparse import ArgumentParser, Namespace

import numpy as np

from swarmlf._cli.inputs import add_files, read_ratings
from swarmlf._cli.messages import tell
from swarmlf._cli.models import add_settings, make_estimator
from swarmlf._cli.outputs import add_output, check_table_output, write
from swarmlf._selection.cross_validation import cross_validate


def add_flags(parser: ArgumentParser) -> None:
    parser.add_argument("--folds", type=int, default=5, help="default: 5")
    add_settings(parser)
    add_files(parser)
    add_output(parser)


def run(options: Namespace) -> None:
    check_table_output(options, *options.files)
    model = make_estimator(options)
    ratings = read_ratings(options.files, options)
    scores = cross_validate(model, ratings, options.folds, model.random_state)
    write({"fold": np.arange(1, options.folds + 1), **scores}, options)
    errors = scores[model.metric]
    tell(f"{model.metric.upper()} {errors.mean():.4f} ± {errors.std():.4f}")
