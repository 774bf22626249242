"""The DPSO master as a function, for any estimator."""

import dataclasses
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, cast

from swarmlf import _core
from swarmlf._files.inputs import as_ratings
from swarmlf._models.estimator import Estimator, from_core, require_estimator
from swarmlf._models.params import positive_count, to_setting
from swarmlf._models.session import Callback, open_session

_EstimatorT = TypeVar("_EstimatorT", bound=Estimator)


def _range(estimator: Estimator, name: str, bounds: Sequence[Any]) -> _core.Range:
    if (
        not isinstance(bounds, tuple | list)
        or len(bounds) < 2
        or list(bounds[2:]) not in ([], ["log"])
    ):
        raise ValueError(f"the range of {name} must be (low, high) or (low, high, 'log')")
    declared = {field.name: field.type for field in dataclasses.fields(estimator)}
    return _core.Range(
        name,
        to_setting(name, bounds[0]),
        to_setting(name, bounds[1]),
        logarithmic=len(bounds) == 3,
        whole=name == "rank" or declared.get(name) in (int, bool),
    )


def tune(
    estimator: _EstimatorT,
    data: Any,
    ranges: Mapping[str, Sequence[Any]],
    *,
    validation: Any = None,
    train_on_validation: bool = False,
    n_workers: int | None = None,
    executor: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
    callback: Callback | None = None,
    progress: bool | None = None,
    **search: float | None,
) -> _EstimatorT:
    """A fitted copy of `estimator`, with the settings in `ranges` chosen by a swarm.

    A range is `(low, high)` or `(low, high, "log")`. `search` takes PSLF's `n_particles`,
    `max_generations`, `search_patience`, `inertia`, `c1`, `c2` and `max_velocity`.
    """
    from swarmlf._dpso import run_search

    require_estimator(estimator)
    if not isinstance(ranges, Mapping):
        raise ValueError(f"ranges must be a dict such as {{'reg': (0.1, 10)}}, not {ranges!r}")
    workers = positive_count("n_workers", n_workers)
    settings = estimator._settings()
    swarm = {name: to_setting(name, value) for name, value in search.items()}
    axes = [_range(estimator, name, bounds) for name, bounds in ranges.items()]
    with open_session(
        f"tune {type(estimator).__name__}",
        estimator._threads,
        validation=validation,
        train_on_validation=train_on_validation,
        callback=callback,
        progress=progress,
    ) as session:
        model = run_search(
            _core.Tuning(as_ratings(data)._core, estimator.kind, settings, axes, swarm, session),
            session,
            settings={"kind": estimator.kind, **settings, "search": swarm},
            threads=estimator._threads,
            n_workers=workers,
            executor=executor,
            checkpoint=checkpoint,
        )
    return cast(_EstimatorT, from_core(model, n_threads=estimator.n_threads))
