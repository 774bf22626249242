"""The commands and their flags."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from swarmlf import _core
from swarmlf._cli import commands, demo
from swarmlf._files import FORMATS
from swarmlf._models.estimator import ESTIMATORS


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


def _literal(text: str) -> Any:
    try:
        return json.loads(text.lower().replace("none", "null"))
    except ValueError:
        try:
            return float(text)
        except ValueError:
            return text


def _assignment(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name.strip().replace("-", "_"), _literal(value)


def _add_reading(parser: argparse.ArgumentParser, values: bool = True) -> None:
    add = parser.add_argument_group("reading").add_argument
    add("--format", choices=FORMATS, help="by default, told from the content")
    add(
        "--columns",
        type=lambda text: [name.strip() for name in text.split(",")],
        metavar="USER,ITEM,VALUE",
        help="names, or positions from 0",
    )
    add("--encoding", help="if not UTF-8")
    if values:
        add("--missing", help="a number or word that means unknown")
        add(
            "--duplicates",
            choices=list(_core.Duplicates.__members__),
            default="last",
            help="what a repeated pair keeps",
        )


def _add_model(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("model").add_argument
    add("--model", type=str.lower, choices=sorted(ESTIMATORS), default="plfa", help="default: plfa")
    add("--paper", action="store_true", help="the published algorithm, not the defaults")
    add("--rank", type=_literal, help="a number, or auto")
    add("--metric", type=str.lower, choices=["rmse", "mae"])
    add("--seed", dest="random_state", type=int, metavar="N")
    add("--workers", dest="n_workers", type=int, metavar="N", help="PSLF's processes")
    add(
        "--set",
        type=_assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any other setting",
    )


def _add_output(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("-o", "--output", type=Path, help=".csv, .jsonl or .parquet; by default, standard output")
    add("--output-format", choices=["csv", "jsonl", "parquet"], help="in place of the suffix")


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="swarmlf", description="Matrix factorization that tunes itself.")
    parser.add_argument("--version", action="version", version=f"swarmlf {_core.version}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Callable[[argparse.Namespace], None], *files: str) -> argparse.ArgumentParser:
        made = subparsers.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        made.set_defaults(run=run)
        for name in files:
            made.add_argument(name, type=Path, metavar=name.removesuffix("_file").upper())
        made.add_argument(
            "--threads", dest="n_threads", type=int, metavar="N", help="default: all cores allowed"
        )
        return made

    command(demo.demo)
    command(commands.info)

    fit = command(commands.fit, "file")
    fit.add_argument("-o", "--output", type=Path, required=True, metavar="MODEL")
    fit.add_argument(
        "--validation", type=Path, metavar="FILE", help="in place of a random hold-out"
    )
    fit.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw the fit, as .png, .svg or .pdf"
    )
    fit.add_argument(
        "--without-rated", action="store_true", help="leave who rated what out of the file"
    )
    fit.add_argument("--scheduler", metavar="ADDRESS", help="run PSLF's trials on a Dask cluster")
    fit.add_argument(
        "--checkpoint", type=Path, metavar="FILE", help="save and resume PSLF's search"
    )
    _add_model(fit)
    _add_reading(fit)

    predict = command(commands.predict, "model_file", "pairs")
    _add_reading(predict, values=False)
    _add_output(predict)

    evaluate = command(commands.evaluate, "model_file", "file")
    _add_reading(evaluate)
    _add_output(evaluate)

    recommend = command(commands.recommend, "model_file")
    for flag, meaning in {
        "--user": "by default, every user",
        "--allow": "only these items",
        "--exclude": "never these items",
    }.items():
        recommend.add_argument(flag, nargs="+", action="extend", metavar="ID", help=meaning)
    recommend.add_argument("-n", type=int, default=10, help="items for each user (default: 10)")
    recommend.add_argument("--include-rated", action="store_true", help="do not skip rated items")
    _add_output(recommend)

    cv = command(commands.cv, "file")
    cv.add_argument("--folds", type=int, default=5, help="default: 5")
    _add_model(cv)
    _add_reading(cv)
    _add_output(cv)
    return parser
