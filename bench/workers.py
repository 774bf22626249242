"""Time PSLF with one worker on one thread and with two workers, and weigh the second worker.

    python bench/workers.py FOLDER [--data ml-1m] [--models default paper] [--repeats 3]

Times are of whole fits, with the workers' start. Memory is the peak during a separate fit, read
from /proc, so it needs Linux.
"""

import argparse
import functools
import multiprocessing
import threading
from pathlib import Path

import numpy as np

import swarmlf
from common import best_seconds, load, print_header, print_row

ENTRY_BYTES = 12


def models(generations):
    return {
        "default": ("PSLF()", swarmlf.PSLF),
        "paper": (
            f"PSLF.paper(max_generations={generations})",
            functools.partial(swarmlf.PSLF.paper, max_generations=generations),
        ),
    }


def memory_of(pid):
    """In MB: PSS and USS of the process, then RSS and PSS of the study, a file without a name."""
    sizes = np.zeros(4)
    in_study = False
    for line in Path(f"/proc/{pid}/smaps").read_text().splitlines():
        field, value, *rest = line.split()
        if not field.endswith(":"):
            in_study = value == "r--s" and rest[-1] == "(deleted)"
        elif rest == ["kB"]:
            pss, private = field == "Pss:", field.startswith("Private_")
            sizes += int(value) * np.array(
                [pss, private, in_study and field == "Rss:", in_study and pss]
            )
    return sizes * 1024 / 1e6


def peak_memory(fit):
    """Each worker's memory, at the moment when their PSS together was highest."""
    samples, done = [], threading.Event()

    def watch():
        while not done.wait(0.02):
            try:
                sample = [memory_of(worker.pid) for worker in multiprocessing.active_children()]
            except OSError:
                continue
            if len(sample) == 2:
                samples.append(np.array(sample))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        fit()
    finally:
        done.set()
        watcher.join()
    if not samples:
        raise SystemExit("two workers need two cores")
    return max(samples, key=lambda sample: sample[:, 0].sum())


def compare_times(make, ratings, repeats):
    fitted = [make(n_workers=count, n_threads=count) for count in (1, 2)]
    fits = [functools.partial(model.fit, ratings, progress=False) for model in fitted]
    one, two = best_seconds(*fits, repeats=repeats)
    if not np.array_equal(fitted[0].user_factors_, fitted[1].user_factors_):
        raise SystemExit("the two fits differ")
    return len(fitted[0].history_), f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"


def weigh_second_worker(make, ratings):
    model = make(n_workers=2, n_threads=2, max_generations=1)
    workers = peak_memory(lambda: model.fit(ratings, progress=False))
    pss, uss, study, _ = workers[1]
    sizes = len(ratings) * ENTRY_BYTES / 1e6, study, workers[:, 3].sum(), pss, uss
    return (f"{size:.1f}" for size in sizes)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", help="where the data sets are")
    parser.add_argument("--data", default="ml-1m")
    parser.add_argument("--models", nargs="+", choices=models(0), default=list(models(0)))
    parser.add_argument("--generations", type=int, default=2, help="of the paper's search")
    parser.add_argument("--repeats", type=int, default=3, help="0 measures only memory")
    arguments = parser.parse_args()
    ratings = load(arguments.data, arguments.folder)
    chosen = [models(arguments.generations)[name] for name in arguments.models]

    if arguments.repeats:
        print(f"{arguments.data}: {len(ratings):,} entries; best of {arguments.repeats}")
        print_header("Model", "Trials", "One worker (s)", "Two workers (s)", "Ratio")
        for name, make in chosen:
            print_row(name, *compare_times(make, ratings, arguments.repeats))
    print_header(
        "Model",
        "Entries (MB)",
        "Mapped data that one worker reads",
        "Its cost in both (PSS)",
        "Second worker: PSS",
        "USS",
    )
    for name, make in chosen:
        print_row(name, *weigh_second_worker(make, ratings))


if __name__ == "__main__":
    main()
