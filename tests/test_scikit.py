"""The estimators inside scikit-learn's own tools."""

import pickle

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

import swarmlf
from support import sample
from swarmlf import SGD

TRAIN, _ = sample()
X, Y = np.column_stack([TRAIN.users, TRAIN.items]), TRAIN.values


@pytest.mark.parametrize("routing", [False, True])
def test_pipelines_and_searches_score(routing):
    folds = KFold(2, shuffle=True, random_state=0)
    with sklearn.config_context(enable_metadata_routing=routing):
        pipeline = make_pipeline(FunctionTransformer(), SGD(epochs=20)).fit(X, Y)
        assert pipeline.score(X, Y) == pipeline[-1].score(X, Y) > 0
        search = GridSearchCV(pipeline, {"sgd__rank": [2, 4]}, cv=folds, error_score="raise")
        assert np.isfinite(search.fit(X, Y).cv_results_["mean_test_score"]).all()
        scores = cross_val_score(pipeline, X, Y, cv=folds, scoring="neg_mean_absolute_error")
        assert (scores < 0).all()


@pytest.mark.parametrize(
    "use", [lambda model: model.predict(X), lambda model: model.rank_, check_is_fitted]
)
def test_an_unfitted_model_raises_their_error(use):
    with pytest.raises(NotFittedError):
        use(SGD())


def test_the_error_stays_both_ours_and_theirs_from_a_worker():
    with pytest.raises(swarmlf.NotFittedError) as caught:
        SGD().predict(X)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(copy, swarmlf.NotFittedError) and isinstance(copy, NotFittedError)


@pytest.mark.parametrize("make", [np.random.RandomState, np.random.default_rng])
def test_a_generator_is_a_seed(make):
    def predictions(seed):
        return clone(SGD(epochs=2, random_state=make(seed))).fit(X, Y).predict(X)

    assert (predictions(1) == predictions(1)).all()
    assert (predictions(1) != predictions(2)).any()
    first, second = (swarmlf.split(TRAIN, random_state=make(1))[0] for _ in range(2))
    assert (first.values == second.values).all()
    assert len(swarmlf.cross_validate(SGD(epochs=1), TRAIN, 2, random_state=make(1))["rmse"]) == 2
