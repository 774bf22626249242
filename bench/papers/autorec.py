"""I-AutoRec (Sedhain et al., 2015): an autoencoder of each item's column, trained by RProp."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

BLOCK_CELLS = 2**20
DENSE_SHARE = 0.1  # of known cells, above which dense products are the faster


class Weights(NamedTuple):
    encoder: np.ndarray  # users × hidden
    decoder: np.ndarray  # users × hidden
    hidden_bias: np.ndarray
    user_bias: np.ndarray


def for_products(matrix):
    return matrix.toarray() if matrix.nnz > DENSE_SHARE * math.prod(matrix.shape) else matrix


def encode(weights, known):
    """A row of hidden units for each item. `known` is users × items."""
    return expit(for_products(known).T @ weights.encoder + weights.hidden_bias)


def decode(weights, hidden, users, items):
    """The outputs at these cells, which are sorted by user."""
    outputs = weights.user_bias[users]
    height = max(1, BLOCK_CELLS // len(hidden))
    for first in range(0, len(weights.decoder), height):
        cells = slice(*np.searchsorted(users, [first, first + height]))
        block = weights.decoder[first : first + height] @ hidden.T
        outputs[cells] += block[users[cells] - first, items[cells]]
    return outputs


def objective(weights, known, hidden, reg):
    """Half of (the squared error on known entries + reg (‖W‖² + ‖V‖²)), and its gradient."""
    misses = decode(weights, hidden, known.tocoo().row, known.indices) - known.data
    output_slope = for_products(csr_array((misses, known.indices, known.indptr), known.shape))
    hidden_slope = (output_slope.T @ weights.decoder) * hidden * (1 - hidden)
    gradient = Weights(
        encoder=for_products(known) @ hidden_slope + reg * weights.encoder,
        decoder=output_slope @ hidden + reg * weights.decoder,
        hidden_bias=hidden_slope.sum(axis=0),
        user_bias=output_slope.sum(axis=1),
    )
    penalty = np.vdot(weights.encoder, weights.encoder) + np.vdot(weights.decoder, weights.decoder)
    return (misses @ misses + reg * penalty) / 2, gradient


class RProp:
    """iRprop⁻ for one array: a weight's step grows while its slope keeps its sign."""

    def __init__(self, values, first_step):
        self.values = values
        self.steps = np.full_like(values, first_step)
        self.signs = np.zeros(values.shape, np.int8)

    def descend(self, slope):
        signs = (slope > 0).view(np.int8) - (slope < 0).view(np.int8)
        agreement = signs * self.signs
        percent = 100 + 20 * (agreement > 0).view(np.int8) - 50 * (agreement < 0).view(np.int8)
        self.steps *= percent
        self.steps *= 0.01
        np.clip(self.steps, 1e-7, 1, out=self.steps)
        self.signs = signs * (agreement >= 0)
        self.values -= self.signs * self.steps


@dataclasses.dataclass(kw_only=True)
class AutoRec:
    """Like the estimators, it keeps its best step, clips, and gives unknown ids the mean."""

    reg: float = 100.0
    hidden_units: int = 500
    max_steps: int = 100
    patience: int = 10
    first_step: float = 1e-3
    random_state: int = 0

    def fit(self, train, *, validation):
        self._user_ids, users = np.unique(train.users, return_inverse=True)
        self._item_ids, items = np.unique(train.items, return_inverse=True)
        values = train.values.astype(np.float32)
        self._mean, self._range = values.mean(), (values.min(), values.max())
        known = csr_array((values, (users, items)))
        weights = self._initial_weights(known.shape[0])
        optimisers = [RProp(array, self.first_step) for array in weights]
        cells = self._cells(validation)

        self.history_, self.validation_error_, best_step = [], math.inf, 0
        hidden = encode(weights, known)
        for step in range(1, self.max_steps + 1):
            _, gradient = objective(weights, known, hidden, self.reg)
            for optimiser, slope in zip(optimisers, gradient, strict=True):
                optimiser.descend(slope)
            hidden = encode(weights, known)
            error = self._errors(weights, hidden, cells)["rmse"]
            self.history_.append({"step": step, "error": error})
            if error < self.validation_error_:
                self.validation_error_, best_step = error, step
                self._best = Weights(*map(np.copy, weights)), hidden
            elif step - best_step >= self.patience:
                break
        self.best_params_ = {"reg": self.reg, "steps": best_step}
        return self

    def evaluate(self, ratings):
        return self._errors(*self._best, self._cells(ratings))

    def _initial_weights(self, n_users):
        rng = np.random.default_rng(self.random_state)
        encoder, decoder = 0.01 * rng.standard_normal((2, n_users, self.hidden_units), np.float32)
        hidden_bias = np.zeros(self.hidden_units, np.float32)
        return Weights(encoder, decoder, hidden_bias, np.full(n_users, self._mean))

    def _cells(self, ratings):
        """Indices and values of the entries with known ids, sorted by user; the other values."""
        seen = np.isin(ratings.users, self._user_ids) & np.isin(ratings.items, self._item_ids)
        users = np.searchsorted(self._user_ids, ratings.users[seen])
        items = np.searchsorted(self._item_ids, ratings.items[seen])
        order = np.argsort(users, kind="stable")
        return users[order], items[order], ratings.values[seen][order], ratings.values[~seen]

    def _errors(self, weights, hidden, cells):
        users, items, values, strangers = cells
        outputs = decode(weights, hidden, users, items).clip(*self._range)
        misses = np.abs(np.concatenate([outputs - values, self._mean - strangers]))
        return {"rmse": math.sqrt(np.mean(misses**2)), "mae": float(misses.mean())}
