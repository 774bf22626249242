"""The `swarmlf` command. Results go to standard output, and everything else to standard error."""

import logging
import signal
import sys
import warnings
from argparse import Namespace
from collections.abc import Sequence
from typing import NoReturn

from swarmlf._cli.messages import MessageHandler, discard, one_line, tell
from swarmlf._cli.parser import make_parser


class Terminated(KeyboardInterrupt):
    """SIGTERM, which Slurm and containers send before they kill. It unwinds as Ctrl-C does."""


def _terminate(*_: object) -> NoReturn:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # A second one must not cut the saving short.
    raise Terminated


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    log, handler = logging.getLogger("swarmlf"), MessageHandler()
    log.addHandler(handler)
    before = signal.signal(signal.SIGTERM, _terminate)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda text, *_, **__: log.warning("warning: %s", one_line(text))
            return _run(options)
    finally:
        signal.signal(signal.SIGTERM, before)
        log.removeHandler(handler)


def _run(options: Namespace) -> int:
    """The exit status."""
    try:
        options.run(options)
        if sys.stdout:
            sys.stdout.flush()
    except BrokenPipeError:  # As after `| head`, which is no fault.
        discard(sys.stdout)
        return 128 + signal.SIGPIPE
    except (ValueError, OSError, MemoryError, ImportError, RuntimeError) as error:
        tell(f"swarmlf: error: {one_line(error) or type(error).__name__}")
        discard(sys.stdout)
        return 1
    except KeyboardInterrupt as interrupt:
        tell("swarmlf: interrupted")
        return 128 + (signal.SIGTERM if isinstance(interrupt, Terminated) else signal.SIGINT)
    return 0
