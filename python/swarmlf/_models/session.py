"""One call into a C++ fit: its progress bar, its callback, and what Ctrl-C does to it."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from swarmlf import _core
from swarmlf._files.inputs import as_ratings
from swarmlf._models.params import readable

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
    name: str,
    threads: int,
    *,
    validation: Any = None,
    train_on_validation: bool = False,
    callback: Callback | None = None,
    progress: bool | None = None,
) -> Iterator[_core.Session]:
    """Ctrl-C, or an exception in the callback, cancels the fit and is raised after the block.

    The block can therefore keep the best model that the cancelled fit returned.
    """
    if callback is not None and not callable(callback):
        raise ValueError("callback must be callable")
    if isinstance(validation, tuple) and len(validation) == 2:
        validation = as_ratings(*validation)
    held_out = None if validation is None else as_ratings(validation)._core
    with ExitStack() as stack:
        listeners = [] if callback is None else [callback]
        if _someone_is_watching() if progress is None else progress:
            listeners.append(stack.enter_context(_progress_bar(name, 0 if progress else 0.5)))

        def report(record: list[tuple[str, float]]) -> bool:
            row = readable(dict(record), _core.stop_names)
            answers = [listener(row) for listener in listeners]
            return all(answer is None or bool(answer) for answer in answers)

        session = _core.Session(
            threads, held_out, bool(train_on_validation), report if listeners else None
        )
        try:
            yield session
        except _core.Cancelled:
            if session.error is None:
                raise
    if session.error is not None:
        error, session.error = session.error, None
        raise error
