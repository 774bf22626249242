"""Measure a model's errors on a file of ratings."""

from argparse import ArgumentParser, Namespace

from swarmlf._cli.inputs import add_files, read_ratings
from swarmlf._cli.models import add_model_file, load_model
from swarmlf._cli.outputs import add_output, check_table_output, write_scores


def add_flags(parser: ArgumentParser) -> None:
    add_model_file(parser)
    add_files(parser)
    add_output(parser)


def run(options: Namespace) -> None:
    check_table_output(options, options.model_file, *options.files)
    model = load_model(options)
    write_scores(model.evaluate(read_ratings(options.files, options)), options)
