"""The `swarmlf` command. Results go to standard output, and everything else to standard error."""

import os
import sys
import warnings
from collections.abc import Sequence

from swarmlf._cli.arguments import make_parser
from swarmlf._cli.commands import tell


def _one_line(problem: object) -> str:
    if isinstance(problem, OSError) and problem.filename:
        problem = f"{problem.filename}: {problem.strerror}"
    return " ".join(str(problem).splitlines()).replace("skip_rated=False", "--include-rated")


def main(arguments: Sequence[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    with warnings.catch_warnings():
        warnings.simplefilter("default", UserWarning)
        warnings.showwarning = lambda message, *_, **__: tell(
            f"swarmlf: warning: {_one_line(message)}"
        )
        try:
            options.run(options)
            sys.stdout.flush()
        except BrokenPipeError:
            # Python would complain again when it flushes at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        except (ValueError, OSError, MemoryError, ImportError, RuntimeError) as error:
            tell(f"swarmlf: error: {_one_line(error) or type(error).__name__}")
            return 1
        except KeyboardInterrupt:
            tell("swarmlf: interrupted")
            return 130
    return 0
