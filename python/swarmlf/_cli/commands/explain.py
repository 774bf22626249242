"""List a user's own items that count most for an item."""

from argparse import ArgumentParser, Namespace

import numpy as np

from swarmlf._cli.models import add_model_file, load_model
from swarmlf._cli.outputs import add_output, check_table_output, write


def add_flags(parser: ArgumentParser) -> None:
    add_model_file(parser)
    parser.add_argument("user", metavar="USER")
    parser.add_argument("item", metavar="ITEM")
    parser.add_argument("-n", type=int, default=5, help="how many (default: 5)")
    add_output(parser)


def run(options: Namespace) -> None:
    check_table_output(options, options.model_file)
    model = load_model(options)
    items, shares = model.explain(options.user, options.item, min(options.n, len(model.item_ids_)))
    filled = np.flatnonzero(~np.isnan(shares))
    own = items[filled].astype(model.item_ids_.dtype)
    write({"rank": filled + 1, "item": own, "contribution": shares[filled]}, options)
