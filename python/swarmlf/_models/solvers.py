"""The estimators. Their settings are declared in C++, and described in docs/settings.md."""

from swarmlf._models.estimator import Estimator


class PLFA(Estimator, kind="plfa"):
    """SGD whose learning rate a P²SO swarm adapts while its penalty anneals. The fast choice."""


class SGD(Estimator, kind="sgd"):
    """Stochastic gradient descent at one learning rate."""


class Adam(SGD, kind="adam"):
    """SGD's gradient with Adam's moments for each factor."""


class NLF(Estimator, kind="nlf"):
    """Non-negative factors by multiplicative updates."""


class ANLF(Estimator, kind="anlf"):
    """Non-negative factors by the alternating direction method of multipliers."""


class SLF(Estimator, kind="slf"):
    """Hessian-free Gauss-Newton steps at a fixed penalty and damping."""


class PSLF(SLF, kind="pslf", searches=True):
    """SLF tuned by a swarm whose trials can run in other processes."""


class Gibbs(Estimator, kind="gibbs"):
    """The mean of a Bayesian model's draws. The most accurate choice, and it gives intervals."""
