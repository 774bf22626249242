"""Letting pyarrow's readers finish before the interpreter does.

Their threads take the GIL, which aborts or hangs a process that is exiting. Python does not wait
for a daemon thread, such as a web server's, that may have started one.
"""

import atexit
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_reading: set[threading.Thread] = set()
_exiting = threading.Event()


@contextmanager
def delaying_exit() -> Iterator[None]:
    thread = threading.current_thread()
    _reading.add(thread)
    try:
        if thread.daemon and _exiting.is_set():
            raise SystemExit  # This ends a thread in silence.
        yield
    finally:
        _reading.discard(thread)


@atexit.register
def _wait_for_readers() -> None:
    _exiting.set()
    while any(thread.is_alive() for thread in _reading.copy()):
        time.sleep(0.01)
