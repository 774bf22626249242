"""Recommending, predicting and placing newcomers, beside `implicit` and NumPy.

python bench/serving.py --data FOLDER
"""

import argparse
from functools import partial

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy import sparse
from threadpoolctl import threadpool_limits

import swarmlf
from common import best_seconds, load, numbered, peak_bytes, print_header, print_row, timed
from swarmlf._data.synthetic import generate


def top_ten(name, ratings, threads):
    users, items, values = numbered(ratings)
    model = swarmlf.PLFA(n_threads=threads).fit(swarmlf.Ratings(users, items, values))
    seconds = timed(model.prepare_lists)[1]
    with threadpool_limits(1, "blas"):
        peer = AlternatingLeastSquares(factors=model.item_vectors().shape[1], num_threads=threads)
    peer.user_factors, peer.item_factors = model.user_vectors(), model.item_vectors()
    rated = sparse.csr_matrix((values, (users, items)))
    everyone = np.arange(ratings.n_users)
    memory = peak_bytes(model.recommend)[1]

    def peer_recommend(blas_threads):
        with threadpool_limits(blas_threads, "blas"):
            peer.recommend(everyone, rated)

    # implicit advises one BLAS thread; it gets the better of that and all threads.
    calls = partial(peer_recommend, 1), partial(peer_recommend, threads)
    relevant, highest, *peer_times = best_seconds(
        model.recommend, partial(model.recommend, by="highest"), *calls, repeats=3
    )
    theirs = min(peer_times)
    print_row(f"Making the ranking part, {name}", f"{seconds * 1e3:.0f} ms", "", "")
    for task, cost, ours in [
        ("Top 10 for all", f"{relevant * 1e3:.0f} ms, {memory / 1e6:.0f} MB", relevant),
        ('The same `by="highest"`', f"{highest * 1e3:.0f} ms", highest),
    ]:
        print_row(task, cost, f"implicit: {theirs * 1e3:.0f} ms", f"{theirs / ours:.1f}×")
    return model


def predictions(model):
    rng = np.random.default_rng(0)
    users, items = rng.choice(model.user_ids_, 10**6), rng.choice(model.item_ids_, 10**6)
    left, right = model.user_factors_.astype(np.float32), model.item_factors_.astype(np.float32)
    ours, theirs = best_seconds(
        partial(model.predict, users, items),
        lambda: np.einsum("ij,ij->i", left[users], right[items]),
    )
    print_row(
        "A million predictions",
        f"{ours * 1e3:.1f} ms",
        f"NumPy: {theirs * 1e3:.0f} ms",
        f"{theirs / ours:.1f}×",
    )
    liked, stars = model.item_ids_[:20], rng.integers(1, 6, 20)
    for name, call in {
        "One prediction": partial(model.predict, 5, 7),
        "One newcomer's top 10, from 20 values": lambda: model.new_user(liked, stars).recommend(),
    }.items():
        seconds = best_seconds(lambda call=call: [call() for _ in range(200)])[0] / 200
        print_row(name, f"{seconds * 1e6:.1f} µs", "", "")


def newcomers(ratings):
    """A tenth of the users are left out of the fit, and tested on a fifth of their entries."""
    train, test = swarmlf.split(ratings)
    is_new = train.users % 10 == 0
    new, test = train[is_new], test[test.users % 10 == 0]
    print_header("New users' test RMSE", "Full fit", "`new_user`", "`update`")
    for estimator in (swarmlf.PLFA, swarmlf.PSLF):
        full, fit_seconds = timed(estimator().fit, train)
        model = estimator().fit(train[~is_new])
        predicted = np.empty(len(test))
        for user in np.unique(test.users):
            own, asked = new.users == user, test.users == user
            predicted[asked] = model.new_user(new.items[own], new.values[own]).predict(
                test.items[asked]
            )
        folded = np.sqrt(np.mean((predicted - test.values) ** 2))
        update_seconds = timed(model.update, train)[1]
        best, updated = (fitted.evaluate(test)["rmse"] for fitted in (full, model))
        print_row(
            f"{estimator.__name__}()",
            f"{best:.4f} ({fit_seconds:.2f} s)",
            f"{folded / best - 1:+.2%}",
            f"{updated / best - 1:+.2%} ({update_seconds:.2f} s)",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, help="the folder with MovieLens 1M")
    parser.add_argument("--threads", type=int, default=2)
    options = parser.parse_args()
    movielens = load("ml-1m", options.data)
    print_header("Task", "swarmlf", "Peer", "Faster by")
    top_ten(
        "generated 135,000 × 4,600",
        swarmlf.Ratings(*generate(135_000, 4600, 3_000_000)),
        options.threads,
    )
    predictions(top_ten("MovieLens 1M", movielens, options.threads))
    newcomers(movielens)
