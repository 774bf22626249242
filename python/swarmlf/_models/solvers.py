"""The estimators. Their settings are described in docs/api.md, and their defaults live in C++."""

import os
from typing import Any, Self

from swarmlf import _core
from swarmlf._files.inputs import as_ratings
from swarmlf._models.estimator import Estimator, estimator
from swarmlf._models.fitted import State
from swarmlf._models.params import DEFAULT, positive_count
from swarmlf._models.session import Callback, open_session


@estimator("plfa")
class PLFA(Estimator):
    """SGD whose learning rate a P²SO swarm adapts while its penalty anneals. The fast choice."""

    n_particles: int = DEFAULT
    max_generations: int = DEFAULT
    rho: float = DEFAULT
    c1: float = DEFAULT
    c2: float = DEFAULT
    max_velocity: float = DEFAULT
    min_rate: float = DEFAULT
    max_rate: float = DEFAULT
    anneal: bool = DEFAULT
    reg_decay: float = DEFAULT
    final_sweeps: int = DEFAULT


@estimator("sgd")
class SGD(Estimator):
    """Stochastic gradient descent at one learning rate."""

    learning_rate: float | None = DEFAULT
    rate_decay: float = DEFAULT
    epochs: int = DEFAULT


@estimator("adam")
class Adam(SGD):
    """SGD's gradient with Adam's moments for each factor."""

    beta1: float = DEFAULT
    beta2: float = DEFAULT
    epsilon: float = DEFAULT


@estimator("nlf")
class NLF(Estimator):
    """Non-negative factors by multiplicative updates."""

    epochs: int = DEFAULT


@estimator("anlf")
class ANLF(Estimator):
    """Non-negative factors by the alternating direction method of multipliers."""

    epochs: int = DEFAULT
    augmentation: float | None = DEFAULT
    dual_step: float = DEFAULT


@estimator("slf")
class SLF(Estimator):
    """Hessian-free Gauss-Newton steps at a fixed penalty and damping."""

    damping: float = DEFAULT
    relative_damping: bool = DEFAULT
    precondition: bool = DEFAULT
    max_steps: int = DEFAULT
    cg_iterations: int = DEFAULT
    cg_rtol: float = DEFAULT
    cg_atol: float = DEFAULT


@estimator("pslf")
class PSLF(SLF):
    """SLF tuned by a swarm whose trials can run in other processes. The accurate choice."""

    n_workers: int | None = None
    n_particles: int = DEFAULT
    max_generations: int = DEFAULT
    search_patience: int = DEFAULT
    inertia: float | None = DEFAULT
    c1: float = DEFAULT
    c2: float = DEFAULT
    max_velocity: float = DEFAULT
    trial_steps: int = DEFAULT

    def fit(
        self,
        data: Any,
        y: Any = None,
        *,
        validation: Any = None,
        train_on_validation: bool = False,
        callback: Callback | None = None,
        progress: bool | None = None,
        executor: Any = None,
        checkpoint: str | os.PathLike[str] | None = None,
    ) -> Self:
        """As `Estimator.fit`. Trials run on `executor`, a Dask client or any `Executor`, if given.

        `checkpoint` is a file that saves the search as results arrive, and resumes it.
        """
        from swarmlf._dpso import run_search

        workers = positive_count("n_workers", self.n_workers)
        settings = self._settings()
        with open_session(
            "PSLF",
            self._threads,
            validation=validation,
            train_on_validation=train_on_validation,
            callback=callback,
            progress=progress,
        ) as session:
            tuning = _core.Tuning(as_ratings(data, y)._core, settings, session)
            model = run_search(
                tuning,
                session,
                settings=settings,
                threads=self._threads,
                n_workers=workers,
                executor=executor,
                checkpoint=checkpoint,
            )
            self._state = State(model)
        return self
