"""The row solve against NumPy, on every instruction set that this machine has."""

from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import nnls

from swarmlf import _core

pytestmark = pytest.mark.usefixtures("instruction_set")
HELD = 1


@dataclass
class Row:
    rows: np.ndarray
    partners: np.ndarray
    values: np.ndarray
    weights: np.ndarray
    centre: np.ndarray
    penalty: np.ndarray

    @classmethod
    def random(cls, width, count):
        rng = np.random.default_rng([width, count])
        penalty = rng.uniform(0.5, 4, width)
        penalty[HELD] = np.inf
        return cls(
            rows=rng.normal(0, 0.5, (300, width)),
            partners=rng.permutation(300)[:count],
            values=rng.normal(size=count),
            weights=rng.uniform(0.2, 3, count),
            centre=rng.uniform(0, 0.2, width),
            penalty=penalty,
        )

    def solve(self, normals=None):
        normals = np.zeros(2 * len(self.centre)) if normals is None else normals
        return _core.solve_row(*vars(self).values(), normals)

    def least_squares(self):
        """The free lanes, and the A and b of the |Ax − b|² that they minimise."""
        free = np.isfinite(self.penalty)
        design = self.rows[self.partners]
        rest = self.values - design[:, ~free] @ self.centre[~free]
        on_entries, on_lanes = np.sqrt(self.weights), np.sqrt(self.penalty[free])
        matrix = np.r_[on_entries[:, None] * design[:, free], np.diag(on_lanes)]
        return free, matrix, np.r_[on_entries * rest, on_lanes * self.centre[free]]


@pytest.mark.parametrize("count", [0, 1, 3, 8, 17, 33, 64, 65, 200])
@pytest.mark.parametrize("width", [16, 32, 48, 64, 144])
def test_mean_and_residuals(width, count):
    row = Row.random(width, count)
    free, matrix, target = row.least_squares()
    mean, draw, _, residuals = row.solve()
    assert_allclose(mean[free], np.linalg.lstsq(matrix, target)[0], atol=2e-5)
    assert mean[HELD] == np.float32(row.centre[HELD])
    assert_array_equal(draw, mean)
    assert_allclose(residuals, row.values - row.rows[row.partners] @ mean, atol=1e-5)


@pytest.mark.parametrize("count", [0, 2, 15, 70])
@pytest.mark.parametrize("width", [16, 48])
def test_draws_have_the_posteriors_covariance(width, count):
    row = Row.random(width, count)
    free, matrix, _ = row.least_squares()
    # A draw is linear in its normal numbers, so unit vectors give its covariance exactly.
    effects = np.array([row.solve(unit)[1] for unit in np.eye(2 * width)]) - row.solve()[0]
    covariance = effects.T @ effects
    assert_allclose(covariance[np.ix_(free, free)], np.linalg.inv(matrix.T @ matrix), atol=1e-5)
    assert_array_equal(effects[:, HELD], 0)


@pytest.mark.parametrize("count", [5, 100])
def test_nonnegative(count):
    row = Row.random(32, count)
    free, matrix, target = row.least_squares()
    assert_allclose(row.solve()[2][free], nnls(matrix, target)[0], atol=1e-4)


@pytest.mark.parametrize("count", [4, 100])
def test_without_a_penalty_what_is_not_determined_stays_at_the_centre(count):
    row = Row.random(32, count)
    row.penalty[np.isfinite(row.penalty)] = 0
    row.rows[:, 20:] = 0
    row.rows[:, 7] = row.rows[:, 6]
    free, matrix, target = row.least_squares()
    mean = row.solve()[0]
    assert_allclose(matrix @ mean[free], matrix @ np.linalg.lstsq(matrix, target)[0], atol=1e-3)
    assert_array_equal(mean[[7, *range(20, 32)]], np.float32(row.centre[[7, *range(20, 32)]]))
