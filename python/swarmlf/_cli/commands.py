"""What each command does. A docstring here is the command's help."""

import errno
import os
import sys
import time
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from swarmlf import _core
from swarmlf._core import Side
from swarmlf._data.arguments import count_or_open
from swarmlf._data.ids import Labels, encode
from swarmlf._data.ratings import Ratings
from swarmlf._files import read, read_pairs, write_table
from swarmlf._models.estimator import ESTIMATORS, Estimator, load
from swarmlf._models.predicting import both_known, predict_indices
from swarmlf._selection.cross_validation import cross_validate


def tell(message: object) -> None:
    print(message, file=sys.stderr)


def _given(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name, None)) is not None}


def _check_outputs(options: Namespace) -> None:
    """Fail before the work if a result could not be kept, or would replace another of the files."""
    inputs = _given(options, "file", "pairs", "model_file", "validation").values()
    # A member of an archive is named as a path below it.
    taken = {place for path in inputs for place in (path.resolve(), *path.resolve().parents)}
    for path in _given(options, "output", "plot", "checkpoint").values():
        if path.is_dir():
            raise OSError(errno.EISDIR, os.strerror(errno.EISDIR), path)
        if path.resolve() in taken:
            raise ValueError(f"{path} is named twice, and writing it would destroy the other file")
        if not path.exists() and not os.access(path.parent, os.W_OK):
            raise ValueError(f"cannot write {path}: its folder is missing or read-only")
        taken.add(path.resolve())


def _read(path: Path, options: Namespace) -> Ratings:
    ratings = read(
        path, **_given(options, "format", "columns", "missing", "duplicates", "encoding")
    )
    tell(f"{path}: {ratings.source}\n{repr(ratings)[1:-1]}")
    return ratings


def _estimator(options: Namespace) -> Estimator:
    cls = ESTIMATORS[options.model]
    settings = _given(options, "rank", "metric", "random_state", "n_threads", "n_workers")
    return (cls.paper() if options.paper else cls()).set_params(**settings | dict(options.set))


def _load(options: Namespace) -> Estimator:
    _check_outputs(options)
    return load(options.model_file).set_params(n_threads=options.n_threads)


def _write(columns: dict[str, Any], options: Namespace) -> None:
    write_table(columns, options.output, options.output_format)


def describe_settings(model: Estimator) -> str:
    return ", ".join(f"{name}={value:.4g}" for name, value in model.best_params_.items())


def info(options: Namespace) -> None:
    """Show the version, the instruction set and the threads."""
    threads = count_or_open("n_threads", options.n_threads) or _core.default_threads()
    print(f"version: {_core.version}")
    print(f"instruction set: {_core.instruction_set()} (of {', '.join(_core.instruction_sets())})")
    print(f"threads: {threads if _core.has_openmp else '1 (built without OpenMP)'}")


def fit(options: Namespace) -> None:
    """Fit a model to a file of ratings, and save it."""
    _check_outputs(options)
    model = _estimator(options)
    extras = _given(options, "checkpoint")
    if options.model != "pslf" and (extras or options.scheduler):
        raise ValueError("--checkpoint and --scheduler need --model pslf")
    if options.plot:
        from swarmlf._models.plots import check_picture

        check_picture(options.plot)
    ratings = _read(options.file, options)
    if options.validation:
        extras["validation"] = _read(options.validation, options)

    start = time.perf_counter()
    with ExitStack() as stack:
        if options.scheduler:
            from swarmlf._dpso import connect

            extras["executor"] = stack.enter_context(connect(options.scheduler))
        try:
            model.fit(ratings, **extras)
        except KeyboardInterrupt:
            if model.__sklearn_is_fitted__():
                # A finished model of the same name must outlive an unfinished one.
                unfinished = options.output.with_suffix(f".interrupted{options.output.suffix}")
                model.save(unfinished, include_rated=not options.without_rated)
                tell(f"saved the best model so far as {unfinished}")
            raise
    tell(f"{model}\nchose {describe_settings(model)} in {time.perf_counter() - start:.2f} s")
    model.save(options.output, include_rated=not options.without_rated)
    if options.plot:
        model.plot(options.plot)


def predict(options: Namespace) -> None:
    """Predict the value of each (user, item) pair in a file."""
    model = _load(options)
    pairs = read_pairs(options.pairs, **_given(options, "format", "columns", "encoding"))
    columns = [encode(ids) for ids in pairs]
    users, items = (
        column.indices_in(model._fitted.labels[side].table)
        for column, side in zip(columns, Side, strict=True)
    )
    known = both_known(users, items)
    tell(f"{options.pairs}: {len(known):,} pairs, {len(known) - known.sum():,} with an unknown id")
    user_ids, item_ids = (Labels(column.table).at(column.indices) for column in columns)
    predictions = predict_indices(model._fitted, users, items, model._threads)
    _write({"user": user_ids, "item": item_ids, "prediction": predictions, "known": known}, options)


def evaluate(options: Namespace) -> None:
    """Measure a model's errors on a file of ratings."""
    scores = _load(options).evaluate(_read(options.file, options))
    _write({name: np.array([value]) for name, value in scores.items()}, options)


def recommend(options: Namespace) -> None:
    """List the best items for some users, or for all."""
    model = _load(options)
    users = model.user_ids_
    if options.user is not None:
        asked = encode(options.user)
        users = Labels(asked.table).array
        if strangers := users[~np.isin(users.astype(str), model.user_ids_.astype(str))].tolist():
            tell(f"unknown users, who get what a stranger would like: {strangers}")
    items, scores = model.recommend(
        users,
        min(options.n, len(model.item_ids_)),
        skip_rated=not options.include_rated,
        allow=options.allow,
        exclude=options.exclude,
    )
    rows, places = np.nonzero(~np.isnan(scores))
    chosen = items[rows, places].astype(model.item_ids_.dtype)
    _write(
        {"user": users[rows], "rank": places + 1, "item": chosen, "score": scores[rows, places]},
        options,
    )


def cv(options: Namespace) -> None:
    """Cross-validate a model on a file of ratings."""
    _check_outputs(options)
    model = _estimator(options)
    scores = cross_validate(model, _read(options.file, options), options.folds, model.random_state)
    _write({"fold": np.arange(1, options.folds + 1), **scores}, options)
    errors = scores[model.metric]
    tell(f"{model.metric.upper()} {errors.mean():.4f} ± {errors.std():.4f}")
