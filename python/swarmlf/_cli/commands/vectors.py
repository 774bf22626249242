"""Write the vectors of items, or of users, for an inner-product index."""

from argparse import ArgumentParser, Namespace

from swarmlf._cli.models import add_model_file, load_model
from swarmlf._cli.outputs import add_output, check_table_output, write


def add_flags(parser: ArgumentParser) -> None:
    add_model_file(parser)
    parser.add_argument("--users", action="store_true", help="the users' queries, not the items")
    add_output(parser)


def run(options: Namespace) -> None:
    check_table_output(options, options.model_file)
    model = load_model(options)
    if options.users:
        ids, rows = {"user": model.user_ids_}, model.user_vectors()
    else:
        ids, rows = {"item": model.item_ids_}, model.item_vectors()
    write(ids | {f"v{place}": column for place, column in enumerate(rows.T)}, options)
