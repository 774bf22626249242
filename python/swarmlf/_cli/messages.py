"""What the command says on standard error."""

import logging
import os
import re
import shlex
import sys
from typing import TextIO

_FLAGS = {
    "skip_rated=False": "--include-rated",
    "by='highest'": "--by highest",
    "forget=True": "--forget",
    "old + new": "the old files and the new",
}
_READ_OPTION = r'\b(format|columns|missing|encoding|duplicates)=(\[[^]]*\]|"[^"]*"|-?\d+)?'


class MessageHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        tell(f"swarmlf: {record.getMessage()}")


def tell(message: object) -> None:
    """The work goes on even if nobody listens."""
    try:
        if sys.stderr:  # Given None, print would write among the results.
            print(message, file=sys.stderr)
    except OSError:
        discard(sys.stderr)


def discard(stream: TextIO | None) -> None:
    """Drop what a stream cannot deliver, or Python would complain when it flushes at exit."""
    try:
        if stream:
            stream.flush()
    except OSError:
        assert stream is not None
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def one_line(problem: object) -> str:
    """The library's message, with flags in place of keywords so that its advice can be typed."""
    if isinstance(problem, OSError) and problem.filename:
        return f"{problem.filename}: {problem.strerror}"
    text = " ".join(str(problem).splitlines())
    for keyword, flag in _FLAGS.items():
        text = text.replace(keyword, flag)
    return re.sub(_READ_OPTION, _as_flag, text)


def _as_flag(option: re.Match[str]) -> str:
    if option[2] is None:
        return f"--{option[1]}"
    values = (value.strip("'\"") for value in option[2].strip("[]").split(", "))
    return f"--{option[1]} {shlex.quote(','.join(values))}"
