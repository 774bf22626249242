"""One call into a C++ fit: its progress, its callback, its trials, and what Ctrl-C does to it."""

import os
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

from swarmlf import _core
from swarmlf._data.arguments import ArgumentError, count_or_open
from swarmlf._files.inputs import as_ratings
from swarmlf._models.fitted import readable
from swarmlf._models.settings import Configurable
from swarmlf._openmp import brief_spinning

Callback = Callable[[dict[str, Any]], object]


def _someone_is_watching() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def _progress_bar(name: str, delay: float) -> Iterator[Callback]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # A notebook without widgets gets the text bar.
        from tqdm.auto import tqdm

    with tqdm(desc=name, unit=" steps", delay=delay, leave=not delay) as bar:

        def advance(row: dict[str, Any]) -> None:
            bar.set_postfix(error=f"{row['error']:.5g}", refresh=False)
            bar.update()

        yield advance


@contextmanager
def open_session(
    estimator: Configurable,
    settings: Mapping[str, Any],
    *,
    validation: Any = None,
    train_on_validation: bool = False,
    callback: Callback | None = None,
    progress: bool | None = None,
    n_workers: int | None = None,
    executor: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> Iterator[_core.Session]:
    """Ctrl-C, or an exception in the callback, cancels the fit and is raised after the block.

    The block can therefore keep the best model that the cancelled fit returned. `settings` tell
    one search's checkpoint from another's.
    """
    name, threads = type(estimator).__name__, estimator._threads
    workers = count_or_open("n_workers", getattr(estimator, "n_workers", n_workers))

    def conductor(master: _core.Master) -> None:
        from swarmlf._dpso import conduct

        conduct(
            master,
            settings={"kind": estimator.kind, **settings},
            threads=threads,
            n_workers=workers,
            executor=executor,
            checkpoint=checkpoint,
        )

    if callback is not None and not callable(callback):
        raise ArgumentError("callback must be callable")
    if isinstance(validation, tuple) and len(validation) == 2:
        validation = as_ratings(*validation)
    held_out = None if validation is None else as_ratings(validation)._core
    with brief_spinning(), ExitStack() as stack:
        listeners = [] if callback is None else [callback]
        if _someone_is_watching() if progress is None else progress:
            listeners.append(stack.enter_context(_progress_bar(name, 0 if progress else 0.5)))

        def report(record: list[tuple[str, float]]) -> bool:
            row = readable(dict(record))
            answers = [listener(row) for listener in listeners]
            return all(answer is None or bool(answer) for answer in answers)

        session = _core.Session(
            threads, held_out, bool(train_on_validation), report if listeners else None, conductor
        )
        try:
            yield session
        except _core.Cancelled:
            if session.error is None:
                raise
    if session.error is not None:
        error, session.error = session.error, None
        raise error
