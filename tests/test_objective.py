"""The biases, the prior's regression and the blend against their twins. The penalties' twin stands
behind every test in test_kernels.py."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import objective_twins
from support import thin_sample
from swarmlf import SGD, _core
from twins import Twin, probe

pytestmark = pytest.mark.usefixtures("instruction_set")


def test_biases():
    estimator = SGD(rank=4)
    twin = Twin(probe(estimator, thin_sample()[0]), estimator)
    expected = objective_twins.fit_biases(twin.users, twin.items, twin.values).biases
    users, items = twin.sides
    assert_allclose(np.r_[twin.x[users, 0], twin.x[items, 1]], expected, atol=1e-5)


@pytest.mark.parametrize("ridge_scale", [1, 0.2])
def test_prior(ridge_scale):
    rng = np.random.default_rng(0)
    features = np.c_[np.ones(900), rng.normal(size=(900, 31))]
    rows = features[:, :7] @ rng.normal(0, 0.2, (7, 16)) + rng.normal(size=(900, 16))
    counts = rng.geometric(0.1, 900).astype(float)
    expected = objective_twins.prior_centres(features, counts, rows, ridge_scale)
    assert_allclose(_core.fit_prior(features, counts, rows, ridge_scale), expected, atol=1e-4)


@pytest.mark.parametrize("level", [0, 3])
def test_blend(level):
    rng = np.random.default_rng(0)
    centres, departures = rng.normal(0, 0.4, (2, 200, 16))
    centres[:120, 1], centres[120:, 0], departures[120:, 0] = 1, 1, 0
    users, items = rng.integers(0, 120, 3000), rng.integers(120, 200, 3000)
    truth = centres + 0.6 * departures
    values = (truth[users] * truth[items]).sum(axis=1) + rng.normal(level, 0.5, 3000)
    given = users, items, values, centres + departures, centres
    assert_allclose(_core.fit_blend(*given), objective_twins.fit_blend(*given), atol=2e-3)
