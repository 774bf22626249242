"""Measure a model's errors, or its lists, on held-out entries."""

from argparse import ArgumentParser, Namespace

from swarmlf._cli.inputs import add_files, read_ratings
from swarmlf._cli.models import add_model_file, add_order, load_model
from swarmlf._cli.outputs import add_output, check_table_output, write_scores
from swarmlf._models.estimator import Estimator


def add_flags(parser: ArgumentParser) -> None:
    add_model_file(parser)
    add = parser.add_argument
    add("--top", type=int, metavar="N", help="judge lists of N too; a Ranker's default is 10")
    add("--threshold", type=float, help="the least relevant value; by default the training mean")
    add_order(parser)
    add_files(parser)
    add_output(parser)


def run(options: Namespace) -> None:
    check_table_output(options, options.model_file, *options.files)
    model = load_model(options)
    test = read_ratings(options.files, options)
    scores = model.evaluate(test) if isinstance(model, Estimator) else {}
    about_lists = options.by != "relevance" or options.include_rated
    if not scores or about_lists or options.top is not None or options.threshold is not None:
        scores |= model.evaluate_ranking(
            test,
            n=10 if options.top is None else options.top,
            by=options.by,
            threshold=options.threshold,
            skip_rated=not options.include_rated,
        )
    write_scores(scores, options)
