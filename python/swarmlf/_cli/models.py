"""Making an estimator from flags, and loading and saving one."""

import json
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path
from typing import Any

from swarmlf import _core
from swarmlf._cli.inputs import given
from swarmlf._cli.outputs import STREAM
from swarmlf._files.source import load as load_bytes
from swarmlf._models.estimator import ESTIMATORS, Estimator, from_core, load


def add_settings(parser: ArgumentParser) -> None:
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


def make_estimator(options: Namespace) -> Estimator:
    cls = ESTIMATORS[options.model]
    settings = given(options, "rank", "metric", "random_state", "n_threads", "n_workers")
    return (cls.paper() if options.paper else cls()).set_params(**settings | dict(options.set))


def describe_settings(model: Estimator) -> str:
    return ", ".join(f"{name}={value:.4g}" for name, value in model.best_params_.items())


def add_model_file(parser: ArgumentParser) -> None:
    parser.add_argument("model_file", type=Path, metavar="MODEL")


def load_model(options: Namespace) -> Estimator:
    path = options.model_file
    if path == STREAM or path.is_fifo():
        model = from_core(_core.from_bytes(load_bytes(path)[0]))
    else:
        model = load(path)
    return model.set_params(n_threads=options.n_threads)


def add_without_rated(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--without-rated", action="store_true", help="leave who rated what out of the file"
    )


def check_model_output(path: Path) -> None:
    if path == STREAM and sys.stdout.isatty():
        raise ValueError("a model is not text: redirect standard output, or name a file with -o")


def save_model(model: Estimator, path: Path, *, include_rated: bool) -> None:
    model.save("/dev/stdout" if path == STREAM else path, include_rated=include_rated)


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
        raise ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name.strip().replace("-", "_"), _literal(value)
