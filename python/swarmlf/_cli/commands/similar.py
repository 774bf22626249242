"""List the nearest neighbours of some items or users, or of all."""

from argparse import ArgumentParser, Namespace

from swarmlf._cli import id_lists
from swarmlf._cli.models import add_model_file, load_model
from swarmlf._cli.outputs import add_output, check_table_output, write_lists
from swarmlf._core import Likeness


def add_flags(parser: ArgumentParser) -> None:
    add_model_file(parser)
    side = parser.add_mutually_exclusive_group()
    id_lists.add_id_flag(side, "--item", "by default, every item")
    id_lists.add_id_flag(side, "--user", "users in place of items; alone, every user", nargs="*")
    id_lists.add_list_flags(parser)
    parser.add_argument(
        "--by",
        choices=Likeness.__members__,
        default="auto",
        help="whose cosine; by default both for items, and factors for users",
    )
    add_output(parser)


def run(options: Namespace) -> None:
    check_table_output(options, options.model_file, *id_lists.files_named(options))
    model = load_model(options)
    role, model_ids = (
        ("item", model.item_ids_) if options.user is None else ("user", model.user_ids_)
    )
    similar = getattr(model, f"similar_{role}s")
    ids = id_lists.askers(f"--{role}", getattr(options, role), model_ids)
    filters = id_lists.filters(options, role, model_ids)
    ranked = similar(ids, min(options.n, len(model_ids)), by=options.by, **filters)
    write_lists((role, "neighbour", "similarity"), ids, ranked, options)
