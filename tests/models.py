"""Every model, in the forms that the behaviour suite tries."""

import pytest

from swarmlf import ANLF, NLF, PLFA, PSLF, SGD, SLF, Adam, Gibbs

QUICK_SEARCH = {"n_particles": 3, "max_generations": 2}
DEFAULTS = {
    "plfa": PLFA(),
    "plfa-mae": PLFA(metric="mae"),
    "pslf": PSLF(**QUICK_SEARCH),
    "pslf-mae": PSLF(metric="mae", **QUICK_SEARCH),
    "sgd": SGD(),
    "adam": Adam(),
    "slf": SLF(),
    "nlf": NLF(),
    "anlf": ANLF(),
    "gibbs": Gibbs(),
}
PAPERS = {
    "plfa-paper": PLFA.paper(max_generations=60),
    "pslf-paper": PSLF.paper(max_steps=200, cg_atol=1, **QUICK_SEARCH),
    "sgd-paper": SGD.paper(epochs=200),
    "adam-paper": Adam.paper(epochs=200),
    "slf-paper": SLF.paper(damping=10, cg_atol=1),
    "nlf-paper": NLF.paper(epochs=200, reg=0.02),
    "anlf-paper": ANLF.paper(epochs=200),
}
MODELS = DEFAULTS | PAPERS

every_model = pytest.mark.parametrize("name", MODELS)
every_default = pytest.mark.parametrize("name", DEFAULTS)


def fresh(name, **changes):
    return MODELS[name].clone().set_params(**changes)


def single(name):
    """Without the averaging that small data gets, and so as it runs on large data."""
    return fresh(name, n_fits=1) if "n_fits" in MODELS[name].get_params() else fresh(name)
