"""Every public operation through Python, C++ and the command line, on generated shapes.

    python bench/operations.py [--entries 10000 1000000 20000000] [--shapes tall wide hot text]

The C++ column needs a compiler (CXX). Command-line times include start-up and reading the file.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import swarmlf
from common import best_seconds, print_header, print_row, timed
from swarmlf._data.synthetic import generate
from swarmlf._files import write_table

QUERIES = 1000


def make(shape, entries):
    side = int(entries**0.5)
    users, items = (
        (entries // 10, side // 2) if shape in ("tall", "wide") else (entries // 20, 3 * side)
    )
    users, items, values = generate(users, items, entries, skew=0.7)
    if shape == "hot":
        items[np.diff(users, prepend=-1) > 0] = items.max() + 1
    if shape == "text":
        users, items = (
            np.char.add(word, ids.astype(str)).astype(object)
            for word, ids in (("user-", users), ("item-", items))
        )
    return (items, users, values) if shape == "wide" else (users, items, values)


def python_times(arrays, file, saved, with_pslf):
    seconds = {}

    def run(name, call, *arguments):
        result, seconds[name] = timed(call, *arguments)
        return result

    run("read", swarmlf.read, file)
    ratings = run("Ratings", swarmlf.Ratings, *arrays)
    run("split", swarmlf.split, ratings)
    model = run("fit PLFA", swarmlf.PLFA().fit, ratings)
    if with_pslf:
        run("fit PSLF", swarmlf.PSLF().fit, ratings)
    run("predict", model.predict, *arrays[:2])
    run("evaluate", model.evaluate, ratings)
    run("recommend", lambda: model.recommend(model.user_ids_[:QUERIES], by="highest"))
    run("similar", lambda: model.similar_items(model.item_ids_[:QUERIES], by="factors"))
    run(
        "newcomer",
        lambda: model.new_user(model.item_ids_[:20], np.ones(20)).recommend(by="highest"),
    )
    run("save", model.save, saved)
    run("load", swarmlf.load, saved)
    run("update", model.update, ratings)
    return seconds, list(map(str, model.user_ids_[:QUERIES]))


def command_times(file, saved, users):
    def seconds(*words):
        return timed(
            subprocess.run,
            [sys.executable, "-m", "swarmlf", *words],
            check=True,
            capture_output=True,
        )[1]

    output = ["-o", file.with_name("out.csv")]
    return {
        "fit PLFA": seconds("fit", file, "--no-lists", "-o", saved),
        "predict": seconds("predict", saved, file, *output),
        "evaluate": seconds("evaluate", saved, file),
        "recommend": seconds("recommend", saved, *output, "--by", "highest", "--user", *users),
    }


def cpp_times(program, file, saved, shape, with_pslf):
    command = [program, file, saved, "text" if shape == "text" else "integers", str(int(with_pslf))]
    lines = subprocess.check_output(command, text=True).splitlines()
    return {name: float(seconds) for name, seconds in (line.split(",") for line in lines)}


def cell(seconds):
    return " / ".join(
        "–" if np.isnan(s) else f"{s * 1e3:,.{1 if s < 0.01 else 0}f}" for s in seconds
    )


def main(folder):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, nargs="+", default=[10_000, 1_000_000, 20_000_000])
    parser.add_argument("--shapes", nargs="+", default=["tall", "wide", "hot", "text"])
    parser.add_argument("--pslf-up-to", type=int, default=1_000_000, metavar="ENTRIES")
    options = parser.parse_args()
    file, saved, program = folder / "ratings.csv", folder / "model.swarmlf", folder / "operations"
    here = Path(__file__).parent
    flags = ["-std=c++20", "-O3", "-fopenmp", f"-I{here.parent / 'cpp/include'}"]
    subprocess.run(
        [os.environ.get("CXX", "c++"), *flags, here / "operations.cpp", "-o", program], check=True
    )

    imports = ([sys.executable, "-c", f"import {name}"] for name in ("numpy", "swarmlf"))
    numpy, ours = best_seconds(
        *(lambda c=command: subprocess.run(c, check=True) for command in imports)
    )
    print(f"`import swarmlf` takes {(ours - numpy) * 1e3:.0f} ms more than NumPy.")
    for entries in options.entries:
        columns = []
        for shape in options.shapes:
            arrays, with_pslf = make(shape, entries), entries <= options.pslf_up_to
            write_table(dict(zip(("user", "item", "value"), arrays, strict=True)), file)
            python, users = python_times(arrays, file, saved, with_pslf)
            others = (
                cpp_times(program, file, saved, shape, with_pslf),
                command_times(file, saved, users),
            )
            columns.append(pd.DataFrame([python, *others]).apply(cell))
        print_header(f"{entries:,} entries, ms", *options.shapes)
        for name, cells in pd.concat(columns, axis=1).iterrows():
            print_row(name, *(text.replace(" / –", "") for text in cells))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
