"""List the best items for some users, or for all."""

from argparse import ArgumentParser, Namespace

from swarmlf._cli import id_lists
from swarmlf._cli.models import add_model_file, add_order, load_model
from swarmlf._cli.outputs import add_output, check_table_output, write_lists


def add_flags(parser: ArgumentParser) -> None:
    add_model_file(parser)
    id_lists.add_id_flag(parser, "--user", "by default, every user; unknown ones are strangers")
    id_lists.add_list_flags(parser)
    add_order(parser)
    add_output(parser)


def run(options: Namespace) -> None:
    check_table_output(options, options.model_file, *id_lists.files_named(options))
    model = load_model(options)
    users = id_lists.askers("--user", options.user, model.user_ids_)
    ranked = model.recommend(
        users,
        min(options.n, len(model.item_ids_)),
        by=options.by,
        skip_rated=not options.include_rated,
        **id_lists.filters(options, "item", model.item_ids_),
    )
    write_lists(("user", "item", "score"), users, ranked, options)
