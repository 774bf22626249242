"""The particle swarm itself, for any function."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from swarmlf import _core
from swarmlf._data.arguments import ArgumentError, as_seed
from swarmlf._data.values import as_values


def _numbers(name: str, given: Any) -> list[float]:
    array = np.asarray(given)
    if array.ndim != 1 or array.dtype.kind not in "biuf":
        raise ArgumentError(f"a swarm's {name} must be a list of numbers, not {given!r}")
    return [float(number) for number in array]


def _number(name: str, given: Any) -> float:
    if not isinstance(given, Real):
        raise ArgumentError(f"a swarm's {name} must be a number, not {given!r}")
    return float(given)


def _whole(name: str, given: Any) -> int:
    if not isinstance(given, Integral) or not 0 <= int(given) < 2**64:
        raise ArgumentError(f"a swarm's {name} must be a whole number from 0, not {given!r}")
    return int(given)


class Swarm:
    """A P²SO swarm with ask and tell. `rho=0` is plain PSO.

    `max_velocity` is a fifth of each range unless given, and `inertia=None` draws it from U(0, 1).
    """

    def __init__(
        self,
        low: ArrayLike,
        high: ArrayLike,
        *,
        max_velocity: ArrayLike | None = None,
        n_particles: int = 10,
        rho: float = 0.0,
        c1: float = 2.0,
        c2: float = 2.0,
        inertia: float | None = None,
        random_state: int | None = 0,
    ) -> None:
        lows, highs = _numbers("low", low), _numbers("high", high)
        if max_velocity is None:
            max_velocity = [(top - bottom) / 5 for bottom, top in zip(lows, highs, strict=False)]
        self._options = (
            lows,
            highs,
            _numbers("max_velocity", max_velocity),
            _whole("n_particles", n_particles),
            _number("rho", rho),
            _number("c1", c1),
            _number("c2", c2),
            None if inertia is None else _number("inertia", inertia),
            _whole("random_state", as_seed(random_state)),
        )
        self._core = _core.Swarm(*self._options)

    def __getstate__(self) -> tuple[Any, Any]:
        return self._options, self._core.state

    def __setstate__(self, state: tuple[Any, Any]) -> None:
        self._options = state[0]
        self._core = _core.Swarm(*self._options)
        self._core.state = state[1]

    def ask(self) -> NDArray[np.float64]:
        """The positions to try, a row for each particle."""
        return np.array(self._core.ask())

    def tell(self, fitness: ArrayLike) -> None:
        """Take each position's fitness, where lower is better and NaN is worst, and move."""
        self._core.tell(as_values(fitness))

    @property
    def velocities(self) -> NDArray[np.float64]:
        return np.array(self._core.velocities)

    @property
    def best_position(self) -> NDArray[np.float64]:
        return np.array(self._core.best_position)

    @property
    def best_fitness(self) -> float:
        return self._core.best_fitness
