"""The quality of top-10 lists, and the time to a tuned model, beside tuned peers.

    python bench/lists.py --data FOLDER [--results FILE] [--threads 1]
    python bench/lists.py --large

CPU time runs from arrays in memory to a model that is ready to make lists, tuning included.
"""

import argparse
import json
import time
from functools import partial
from pathlib import Path

import numpy as np

import swarmlf
from common import load, numbered, peak_bytes, print_header, print_row
from list_peers import PEERS, TOP, Entries, best_unseen, ndcg

RATINGS = ["ml-1m", "ml-100k", "ml-latest-small", "movietweetings"]
EVENTS = ["lastfm", "steam"]
ALS, EASE = "ALS + Optuna", "EASE, tuned"


def ours(estimator, entries, threads):
    """A Ranker sees the pattern alone, as the peers do."""
    columns = entries[:2] if estimator is swarmlf.Ranker else entries[:3]
    model = estimator(n_threads=threads).fit(swarmlf.Ratings(*columns)).prepare_lists()
    return lambda users: model.recommend(users, TOP)[0]


def theirs(peer, entries, threads):
    return best_unseen(peer(entries, threads), entries)


OURS = {"Ranker()": partial(ours, swarmlf.Ranker), "PLFA()": partial(ours, swarmlf.PLFA)}
CONTENDERS = {name: partial(theirs, peer) for name, peer in PEERS.items()} | OURS


def cpu_timed(call, *arguments):
    start = time.process_time()
    return call(*arguments), time.process_time() - start


def run(name, train, test, threads):
    top_items, seconds = cpu_timed(CONTENDERS[name], train, threads)
    return {"ndcg": ndcg(top_items, train, test), "cpu_seconds": seconds}


def measure(folder, results, threads):
    """A dict for each contender and data set. Only the peers' are kept in `results`."""
    kept = json.loads(results.read_text()) if results and results.exists() else {}
    rows = {}
    for data in RATINGS + EVENTS:
        ratings = load(data, folder)
        entries = Entries(*numbered(ratings), (ratings.n_users, ratings.n_items), data in RATINGS)
        train, test = entries.split(0.8, seed=0)
        for name in PEERS:
            if name not in kept.setdefault(data, {}):
                kept[data][name] = run(name, train, test, threads)
                if results:
                    results.write_text(json.dumps(kept))
        names = OURS if entries.has_ratings else ["Ranker()"]
        rows[data] = kept[data] | {name: run(name, train, test, threads) for name in names}
    return rows


def print_quality(rows):
    """The ratios are those of the model that suits the data: PLFA for ratings, else Ranker."""
    print_header("NDCG@10", *CONTENDERS, "Over ALS", "Over EASE")
    ratios = []
    for data, row in rows.items():
        suited = row["PLFA()" if data in RATINGS else "Ranker()"]["ndcg"]
        ratios.append([suited / row[peer]["ndcg"] for peer in (ALS, EASE)])
        cells = [f"{row[name]['ndcg']:.3f}" if name in row else "" for name in CONTENDERS]
        print_row(data, *cells, *(f"{ratio:.3f}×" for ratio in ratios[-1]))
    means = np.exp(np.log(ratios).mean(axis=0))
    print_row("Geometric mean", *[""] * len(CONTENDERS), *(f"{mean:.3f}×" for mean in means))


def print_times(rows):
    print_header("CPU seconds", EASE, ALS, "Ranker()", "Sooner than ALS")
    for data, row in rows.items():
        ease, als, ranker = (row[name]["cpu_seconds"] for name in (EASE, ALS, "Ranker()"))
        print_row(data, f"{ease:.1f}", f"{als:.1f}", f"{ranker:.2f}", f"{als / ranker:.0f}×")


def communities(n_users, n_items, n_draws):
    """Each user follows three communities of 100 items, and strays a fifth of the time."""
    rng = np.random.default_rng(0)

    def draw(weights, size):
        return rng.choice(len(weights), size, p=weights / weights.sum())

    users = draw(rng.lognormal(0, 1, n_users), n_draws)
    followed = draw(1 / (np.arange(n_items // 100) + n_items / 1000), (n_users, 3))
    items = 100 * followed[users, rng.integers(0, 3, n_draws)]
    items += draw(1 / (np.arange(100) + 4), n_draws)
    items = np.where(rng.random(n_draws) < 0.2, rng.permutation(items), items)
    return np.divmod(rng.permutation(np.unique(users * n_items + items)), n_items)


def print_large(threads):
    """The test is a tenth of the entries of 5,000 users."""
    print_header("Entries", "Items", "CPU seconds", "Bytes an entry", "NDCG@10", "Most popular's")
    for size in (125_000, 500_000):
        users, items = communities(size, size * 21 // 20, size * 23)
        is_test = (users < 5000) & (np.arange(len(users)) % 10 == 0)
        train = swarmlf.Ratings(users[~is_test], items[~is_test])
        (model, seconds), peak = peak_bytes(cpu_timed, swarmlf.Ranker(n_threads=threads).fit, train)
        report = model.evaluate_ranking(swarmlf.Ratings(users[is_test], items[is_test]))
        sizes = (
            f"{len(train):,}",
            f"{train.n_items:,}",
            f"{seconds:.1f}",
            f"{peak / len(train):.0f}",
        )
        print_row(*sizes, f"{report['ndcg']:.4f}", f"{report['popular_ndcg']:.4f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("--data", help="the folder with the data sets")
    task.add_argument("--large", action="store_true", help="generated data with many items")
    parser.add_argument("--results", type=Path, help="keep the peers' results in this JSON file")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()
    if options.large:
        print_large(options.threads)
    else:
        measured = measure(options.data, options.results, options.threads)
        print_quality(measured)
        print_times(measured)
