"""Run the protocol of the PLFA paper or the PSLF paper on a ratings file.

Sizes default to the paper's, which takes hours on a million entries. Results are saved as they
come: after Ctrl-C, the same command goes on. Delete the output folder to run afresh.
"""

import argparse
import zlib
from pathlib import Path

from common import LOADERS, load, numbered
from papers import plfa, pslf
from papers.runs import Runs

# For each option: its default, its value under --quick, and its help.
SWARM_SIZES = {
    "particles": (10, 3, "particles that tune a baseline"),
    "generations": (20, 2, "most generations that tune a baseline"),
    "threads": (1, 1, "threads of a fit"),
}
SIZES = {
    "plfa": {
        "folds": (10, 2, "how many of the 10 folds to run"),
        "repeats": (20, 1, "seeds on each fold"),
        "sensitivity_repeats": (20, 1, "seeds at each point of the plots; 0 skips them"),
        **SWARM_SIZES,
    },
    "pslf": {
        "folds": (5, 2, "how many of the 5 folds to run"),
        "searches": (5, 1, "folds that are searched; the rest take the first fold's settings"),
        "grid": (10, 2, "points on each axis of SLF's grid"),
        "hidden_units": (500, 16, "of I-AutoRec"),
        **SWARM_SIZES,
    },
}


def parse(arguments):
    parser = argparse.ArgumentParser(prog="python bench/papers", description=__doc__)
    papers = parser.add_subparsers(dest="paper", required=True)
    for paper, sizes in SIZES.items():
        command = papers.add_parser(paper)
        command.add_argument("data", help=f"a ratings file, or one of {', '.join(LOADERS)}")
        command.add_argument("--folder", default="data", help="where the named data sets are")
        command.add_argument("--out", type=Path, default="build/papers", help="results and plots")
        command.add_argument("--quick", action="store_true", help="the smallest sizes")
        for name, (default, _, text) in sizes.items():
            flag = "--" + name.replace("_", "-")
            command.add_argument(flag, type=int, metavar="N", help=f"{text} (default {default})")
    papers.choices["plfa"].add_argument("--metric", choices=("rmse", "mae"), default="rmse")

    options = parser.parse_args(arguments)
    sizes = SIZES[options.paper]
    for name, (default, quick, _) in sizes.items():
        if getattr(options, name) is None:
            setattr(options, name, quick if options.quick else default)
        elif getattr(options, name) < (least := 0 if name == "sensitivity_repeats" else 1):
            parser.error(f"{name} must be at least {least}")
    if options.folds > sizes["folds"][0]:
        parser.error(f"this protocol has {sizes['folds'][0]} folds")
    return options


def results_folder(options, ratings):
    """Named by the entries too, so that a changed file never gets old results."""
    checksum = zlib.crc32(b"".join(column.tobytes() for column in numbered(ratings)))
    return options.out / f"{Path(options.data).stem}-{checksum:08x}"


def main(arguments=None):
    options = parse(arguments)
    ratings = load(options.data, options.folder)
    runs = Runs(results_folder(options, ratings))
    print(f"{options.data}: {ratings!r}\nResults and plots: {runs.folder}")
    if options.paper == "pslf":
        pslf.compare(ratings, runs, options)
        return
    plfa.compare(ratings, runs, options)
    if options.sensitivity_repeats:
        from papers import sensitivity

        sensitivity.study(ratings, runs, options)
