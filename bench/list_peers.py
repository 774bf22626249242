"""The peers of lists.py, and the measure that judges every contender.

A peer takes (entries, threads) and returns a function from users to their scores for all items.
"""

from typing import NamedTuple

import numpy as np
import optuna
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

optuna.logging.set_verbosity(optuna.logging.ERROR)
TOP = 10
TRIALS = 30
EASE_PENALTIES = [25, 65, 170, 450, 1200]


class Entries(NamedTuple):
    users: np.ndarray
    items: np.ndarray
    values: np.ndarray
    shape: tuple[int, int]
    has_ratings: bool  # Without them, every held-out entry is relevant.

    def split(self, share, seed):
        """A random share of the entries, and the rest."""
        is_first = np.random.default_rng(seed).permutation(len(self.users)) < share * len(
            self.users
        )
        return self.where(is_first), self.where(~is_first)

    def where(self, mask):
        return Entries(*(column[mask] for column in self[:3]), *self[3:])

    def pattern(self):
        ones = np.ones(len(self.users), np.float32)
        return sparse.csr_matrix((ones, (self.users, self.items)), self.shape)


def ndcg(top_items, train, test):
    """NDCG@10 of `top_items(users)`, over users with a training entry and a relevant item."""
    relevant = (
        test.where(test.values >= train.values.mean()) if test.has_ratings else test
    ).pattern()
    wanted = np.diff(relevant.indptr)
    users = np.intersect1d(np.flatnonzero(wanted), train.users)
    hits = relevant[users[:, None], top_items(users)].toarray()
    discounts = 1 / np.log2(np.arange(TOP) + 2)
    return float(np.mean(hits @ discounts / np.cumsum(discounts)[wanted[users].clip(max=TOP) - 1]))


def best_unseen(score, train):
    """Turns a peer's scores into each user's top items."""
    seen = train.pattern()

    def some(users):
        scores = score(users)
        scores[seen[users].nonzero()] = -np.inf
        best = np.argpartition(scores, -TOP)[:, -TOP:]
        return np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1)), 1)

    return lambda users: np.vstack([some(part) for part in np.array_split(users, 16)])


def most_popular(entries, threads):
    counts = np.bincount(entries.items, minlength=entries.shape[1]).astype(np.float32)
    return lambda users: np.tile(counts, (len(users), 1))


def _als(entries, threads, trial):
    from implicit.cpu.als import AlternatingLeastSquares

    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(
            factors=trial.suggest_categorical("factors", [16, 32, 64, 128, 256]),
            regularization=trial.suggest_float("penalty", 2, 600, log=True),
            alpha=trial.suggest_float("alpha", 1, 50, log=True),
            iterations=12,
            num_threads=threads,
            random_state=0,
        )
        model.fit(entries.pattern(), show_progress=False)
    return lambda users: model.user_factors[users] @ model.item_factors.T


def tuned_als(entries, threads):
    train, validation = entries.split(0.85, seed=1)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(
        lambda trial: ndcg(best_unseen(_als(train, threads, trial), train), train, validation),
        n_trials=TRIALS,
    )
    return _als(entries, threads, optuna.trial.FixedTrial(study.best_params))


def _ridge_inverse(rows, penalty):
    """(rows · rowsᵀ + penalty · I)⁻¹"""
    gram = (rows @ rows.T).toarray()
    gram[np.diag_indices_from(gram)] += penalty
    return linalg.inv(gram, overwrite_a=True, check_finite=False, assume_a="pos")


def _ease(entries, penalty):
    """Steck, 2019. With P = (XᵀX + λI)⁻¹, an unseen item's score is −(XP)ᵤᵢ / Pᵢᵢ."""
    pattern = entries.pattern()
    if pattern.shape[1] <= pattern.shape[0]:
        inverse = np.ascontiguousarray(_ridge_inverse(pattern.T, penalty))
        return lambda users: pattern[users] @ inverse / -inverse.diagonal()
    # Woodbury's identity gives the same scores from the smaller matrix of users by users.
    product = (pattern.T @ _ridge_inverse(pattern, penalty)).T
    diagonal = (1 - pattern.multiply(product).sum(axis=0).A1) / penalty
    return lambda users: product[users] / -diagonal


def tuned_ease(entries, threads):
    train, validation = entries.split(0.85, seed=1)
    with threadpool_limits(threads):
        penalty = max(
            EASE_PENALTIES,
            key=lambda penalty: ndcg(best_unseen(_ease(train, penalty), train), train, validation),
        )
        return _ease(entries, penalty)


PEERS = {"Most popular": most_popular, "EASE, tuned": tuned_ease, "ALS + Optuna": tuned_als}
