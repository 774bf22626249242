"""Biases alone: the simplest model that any other must beat."""

import itertools

import numpy as np
from scipy import sparse


def bias_fitter(users, items, values, size):
    """A function from the two penalties to a predictor."""
    mean, low, high = values.mean(), values.min(), values.max()
    pattern = sparse.csr_array((np.ones(len(values)), (users, items)), (size, size))
    user_counts, item_counts = (np.bincount(ids, minlength=size) for ids in (users, items))
    user_sums, item_sums = (np.bincount(ids, values - mean, size) for ids in (users, items))

    def fit(user_penalty, item_penalty):
        user_bias = np.zeros(size)
        for _ in range(10):
            item_bias = (item_sums - pattern.T @ user_bias) / (item_counts + item_penalty)
            user_bias = (user_sums - pattern @ item_bias) / (user_counts + user_penalty)
        return lambda u, i: np.clip(mean + user_bias[u] + item_bias[i], low, high)

    return fit


def tuned_biases(train, size):
    """A grid of both penalties, scored by five-fold cross-validation."""
    grid = list(itertools.product([0.3, 1, 2, 4, 10, 30], repeat=2))
    folds, squares = np.arange(len(train[0])) % 5, np.zeros(len(grid))
    for held in (folds == fold for fold in range(5)):
        fit = bias_fitter(*(column[~held] for column in train), size)
        users, items, values = (column[held] for column in train)
        squares += [np.sum((fit(*penalties)(users, items) - values) ** 2) for penalties in grid]
    return bias_fitter(*train, size)(*grid[squares.argmin()])
