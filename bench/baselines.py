"""Biases alone: the simplest model that any other must beat."""

import itertools

import numpy as np


def fit_biases(users, items, values, size, user_penalty, item_penalty):
    mean, user_bias = values.mean(), np.zeros(size)
    user_counts, item_counts = (np.bincount(ids, minlength=size) for ids in (users, items))
    for _ in range(10):
        item_bias = np.bincount(items, values - mean - user_bias[users], size) / (
            item_counts + item_penalty
        )
        user_bias = np.bincount(users, values - mean - item_bias[items], size) / (
            user_counts + user_penalty
        )
    return lambda u, i: np.clip(mean + user_bias[u] + item_bias[i], values.min(), values.max())


def tuned_biases(train, size):
    """A grid of both penalties, scored by five-fold cross-validation."""
    folds = np.arange(len(train[0])) % 5

    def error(penalties):
        total = 0
        for held in (folds == fold for fold in range(5)):
            predict = fit_biases(*(column[~held] for column in train), size, *penalties)
            total += np.sum((predict(train[0][held], train[1][held]) - train[2][held]) ** 2)
        return total

    grid = itertools.product([0.3, 1, 2, 4, 10, 30], repeat=2)
    return fit_biases(*train, size, *min(grid, key=error))
