import numpy as np
import pytest
from numpy.testing import assert_allclose

from swarmlf import Swarm

GOLDEN, MASK, SWARM_STREAM = 0x9E3779B97F4A7C15, 2**64 - 1, 5


def scramble(bits):
    bits = ((bits ^ bits >> 30) * 0xBF58476D1CE4E5B9) & MASK
    bits = ((bits ^ bits >> 27) * 0x94D049BB133111EB) & MASK
    return bits ^ bits >> 31


def uniforms(seed):
    """The swarm's random numbers: SplitMix64."""
    state = scramble(scramble((seed * 8 + SWARM_STREAM + GOLDEN) & MASK))
    while True:
        state = (state + GOLDEN) & MASK
        yield (scramble(state) >> 11) / 2**53


def sphere(positions):
    return ((positions - 1.5) ** 2).sum(axis=1)


@pytest.mark.parametrize("rho", [0, 0.4, 1])
def test_a_step_is_equations_6_and_10(rho):
    low, high, limit, count = np.array([-5.0, 0]), np.array([5.0, 2]), np.array([1, 0.3]), 6
    swarm = Swarm(low, high, max_velocity=limit, n_particles=count, rho=rho, c2=1.7, random_state=3)
    draws = uniforms(3)
    x = low + (high - low) * np.fromiter(draws, float, 2 * count).reshape(2, count).T
    v, own_best, own_fitness = np.zeros_like(x), x.copy(), np.full(count, np.inf)
    for _ in range(10):
        assert_allclose(swarm.ask(), x, atol=1e-9)
        fitness = sphere(x)
        swarm.tell(fitness)
        better = fitness < own_fitness
        own_best[better], own_fitness[better] = x[better], fitness[better]
        best = own_best[own_fitness.argmin()]
        w, r1, r2 = np.fromiter(draws, float, 6 * count).reshape(count, 2, 3).transpose(2, 0, 1)
        v = (
            w * v
            + 2 * r1 * (own_best - x)
            + 1.7 * r2 * (best - x)
            + rho * (2 * r1 + 1.7 * r2) * (x - v)
        )
        v = v.clip(-limit, limit)
        x = (x + v).clip(low, high)
        assert_allclose(swarm.velocities, v, atol=1e-9)


def test_plain_pso_finds_an_optimum_and_ignores_nan():
    swarm = Swarm([-5] * 5, [5] * 5, n_particles=20)
    for _ in range(150):
        swarm.tell(np.r_[np.nan, sphere(swarm.ask())[1:]])
    assert swarm.best_fitness < 1e-5
    assert_allclose(swarm.best_position, 1.5, atol=0.01)


@pytest.mark.parametrize(
    "call",
    [
        lambda: Swarm([], []),
        lambda: Swarm([0, 0], [1]),
        lambda: Swarm([1], [0]),
        lambda: Swarm([0], [np.inf]),
        lambda: Swarm([0], [1], n_particles=0),
        lambda: Swarm([0], [1]).tell([1.0]),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(ValueError, match=r"swarm|particle"):
        call()
