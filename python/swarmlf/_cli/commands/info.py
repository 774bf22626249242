"""Show the version, the instruction set and the threads."""

from argparse import Namespace

from swarmlf import _core
from swarmlf._cli.outputs import STREAM, check_paths
from swarmlf._data.arguments import count_or_open


def run(options: Namespace) -> None:
    check_paths([], [STREAM])
    threads = count_or_open("n_threads", options.n_threads) or _core.default_threads()
    print(f"version: {_core.version}")
    print(f"instruction set: {_core.instruction_set()} (of {', '.join(_core.instruction_sets())})")
    print(f"threads: {threads if _core.has_openmp else '1 (built without OpenMP)'}")
