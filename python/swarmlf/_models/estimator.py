"""What every estimator offers. Each call takes the fitted model once, and hands it on."""

import os
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from swarmlf import _core
from swarmlf._core import Side
from swarmlf._data.arguments import ArgumentError, as_path, is_fixed_seed
from swarmlf._data.dense import Dense
from swarmlf._data.ratings import Ratings
from swarmlf._files.inputs import as_ratings
from swarmlf._models import lists, old_pickles, plots, predicting, scikit
from swarmlf._models.completing import completed
from swarmlf._models.fitted import FittedModel
from swarmlf._models.lists import Ranked
from swarmlf._models.newcomer import Newcomer
from swarmlf._models.session import Callback, open_session
from swarmlf._models.settings import Configurable

ESTIMATORS: dict[str, type["Estimator"]] = {}


class Estimator(Configurable):
    """The base of every model. docs/settings.md describes the settings.

    Before clipping, a prediction is `offset_` + the two biases + the product of the factors.
    """

    _model: FittedModel | None = None

    def __init_subclass__(cls, kind: str = "", searches: bool = False) -> None:
        super().__init_subclass__(kind, searches)
        if kind:
            ESTIMATORS[kind] = cls

    @property
    def _fitted(self) -> FittedModel:
        if self._model is None:
            raise scikit.not_fitted(self)
        return self._model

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
        """Fit `Ratings`, a frame, a sparse array, a file, or (user, item) pairs with values `y`.

        `validation` entries guide the fit in place of a random hold-out, and are not trained on
        unless `train_on_validation`. `callback` gets each row of `history_`, and stops the fit by
        returning False. Ctrl-C leaves the best model so far. A model that searches runs its trials
        on `executor`, a Dask client or any `Executor`, and saves and resumes them in `checkpoint`.
        """
        if "n_workers" not in self._defaults and (executor is not None or checkpoint is not None):
            raise ArgumentError(
                f"{type(self).__name__} runs no search, so it takes no executor or checkpoint"
            )
        settings = self._settings()
        with open_session(
            self,
            settings,
            validation=validation,
            train_on_validation=train_on_validation,
            callback=callback,
            progress=progress,
            executor=executor,
            checkpoint=checkpoint,
        ) as session:
            entries = as_ratings(data, y)._core
            self._model = FittedModel(_core.fit(entries, self.kind, settings, session))
        return self

    def update(
        self, data: Any, y: Any = None, *, forget: bool = False, progress: bool | None = None
    ) -> Self:
        """Bring the model up to date with `data`, which is all entries: `old + new`.

        Data that lacks most of what the model knows is refused, unless `forget`. The model changes
        only if the update ends.
        """
        before, settings = self._fitted.core, self._settings()
        if not is_fixed_seed(self.random_state):
            del settings["random_state"]  # A new seed would count as a change of settings.
        with open_session(self, settings, progress=progress) as session:
            core = _core.update(before, as_ratings(data, y)._core, settings, bool(forget), session)
            # A search may have chosen some settings anew.
            chosen = {k: v for k, v in _core.settings_of(core).items() if settings.get(k, v) != v}
            vars(self).update(chosen, _model=FittedModel(core))
        return self

    def predict(self, users: Any, items: Any = None) -> Any:
        """An array with a prediction for each pair, clipped to the training range.

        Takes users and items, either of which may be a single id; or one argument that holds
        pairs: `Ratings`, a frame, a sparse array or two columns. Two single ids give a float.
        """
        model = self._fitted
        one = predicting.predict_plain(model, users, items)
        return predicting.predict(model, users, items, self._threads) if one is None else one

    def predict_interval(
        self, users: Any, items: Any = None, level: float = 0.9
    ) -> tuple[Any, Any]:
        """`low` and `high` for each pair, as `predict` takes them. Only `Gibbs` has them.

        The pair's value lies from `low` to `high` with the probability `level`.
        """
        return predicting.predict_interval(self._fitted, users, items, level, self._threads)

    def known(self, users: Any, items: Any = None) -> NDArray[np.bool_]:
        """For each pair, as `predict` takes them, whether the model knows both of its ids."""
        return predicting.both_known(*predicting.indices(self._fitted, users, items, self._threads))

    def evaluate(self, data: Any, y: Any = None) -> dict[str, float]:
        """rmse, mae, nmae, mre and npre over `n` entries; `n_unknown` had an unknown id."""
        return predicting.evaluate(self._fitted, as_ratings(data, y), self._threads)

    def score(self, data: Any, y: Any = None) -> float:
        """R², as scikit-learn expects of a regressor."""
        return predicting.r_squared(self._fitted, data, y, self._threads)

    def recommend(
        self,
        users: Any = None,
        n: int = 10,
        *,
        skip_rated: bool = True,
        allow: Any = None,
        exclude: Any = None,
    ) -> Ranked:
        """Top items and their predictions, a row for each of these users or of `user_ids_`.

        `allow` and `exclude` are items, a mask over `item_ids_`, or a dict of either for each user.
        A single id gives one dimension. Where fewer than `n` remain, rows end in None and NaN.
        """
        options = {"n": n, "skip_rated": skip_rated, "allow": allow, "exclude": exclude}
        return lists.recommend(self._fitted, users, self._threads, **options)

    def similar_items(
        self, items: Any = None, n: int = 10, *, allow: Any = None, exclude: Any = None
    ) -> Ranked:
        """The nearest other items, and the cosines of their `item_factors_`."""
        options = {"n": n, "allow": allow, "exclude": exclude}
        return lists.similar(self._fitted, Side.items, items, self._threads, **options)

    def similar_users(
        self, users: Any = None, n: int = 10, *, allow: Any = None, exclude: Any = None
    ) -> Ranked:
        """The nearest other users, and the cosines of their `user_factors_`."""
        options = {"n": n, "allow": allow, "exclude": exclude}
        return lists.similar(self._fitted, Side.users, users, self._threads, **options)

    def new_user(self, items: Any, values: Any) -> Newcomer:
        """A user that the model has not seen, from a few values. The model does not change."""
        return Newcomer(self._fitted, Side.users, items, values)

    def new_item(self, users: Any, values: Any) -> Newcomer:
        """An item that the model has not seen, from a few values. The model does not change."""
        return Newcomer(self._fitted, Side.items, users, values)

    def complete(self, matrix: Any) -> Any:
        """A copy of a dense array or frame with its NaNs filled. Rows are users.

        A row that the model does not know is placed from its own values. An estimator that is not
        fitted fits a copy of itself to the matrix.
        """
        table = Dense.of(matrix)
        model = self._model or self.clone().fit(Ratings(*table.entries(None)))._fitted
        return completed(table, model, self._threads)

    def save(self, path: str | os.PathLike[str], *, include_rated: bool = True) -> None:
        """Write the model, atomically. `include_rated=False` leaves out who rated what."""
        self._fitted.core.save(as_path(path), bool(include_rated))

    def plot(self, path: str | os.PathLike[str] | None = None) -> Any:
        """Draw the learning curve or the search. Returns the figure, and saves it to `path`."""
        model = self._fitted
        return plots.draw(model, f"{super().__repr__()}: {model}", path)

    @property
    def user_ids_(self) -> NDArray[Any]:
        return self._fitted.labels[Side.users].array

    @property
    def item_ids_(self) -> NDArray[Any]:
        return self._fitted.labels[Side.items].array

    @property
    def user_factors_(self) -> NDArray[np.float64]:
        return self._fitted.factors[Side.users]

    @property
    def item_factors_(self) -> NDArray[np.float64]:
        return self._fitted.factors[Side.items]

    @property
    def user_bias_(self) -> NDArray[np.float64]:
        return self._fitted.biases[Side.users]

    @property
    def item_bias_(self) -> NDArray[np.float64]:
        return self._fitted.biases[Side.items]

    @property
    def offset_(self) -> float:
        return self._fitted.core.offset

    @property
    def rank_(self) -> int:
        return self._fitted.core.rank

    @property
    def best_params_(self) -> dict[str, Any]:
        """The settings that the fit chose. The estimator's class takes them as keywords."""
        return self._fitted.core.tuned

    @property
    def history_(self) -> list[dict[str, Any]]:
        """A row for each sweep or step, or for each trial of a search."""
        return self._fitted.history

    @property
    def validation_error_(self) -> float | None:
        """The best error on the validation entries, or None if there were none."""
        return self._fitted.validation_error

    @property
    def stop_reason_(self) -> str:
        return self._fitted.core.stop

    def __repr__(self) -> str:
        model = self._model
        return super().__repr__() + ("" if model is None else f": {model}")

    def __getstate__(self) -> tuple[dict[str, Any], bytes | None]:
        attributes = dict(vars(self))
        model = attributes.pop("_model", None)
        return attributes, None if model is None else model.core.to_bytes()

    def __setstate__(self, state: tuple[dict[str, Any], bytes | None] | dict[str, Any]) -> None:
        attributes, file = old_pickles.migrated(state) if isinstance(state, dict) else state
        formerly = {setting.name: setting.formerly for setting in _core.settings(self.kind)}
        vars(self).update(formerly | attributes)
        if file is not None:
            self._model = FittedModel(_core.from_bytes(file))

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    def __sklearn_tags__(self) -> Any:
        return scikit.regressor_tags()

    def get_metadata_routing(self) -> Any:
        return scikit.metadata_request(self)


def from_core(core: _core.Model, **params: Any) -> Estimator:
    """A fitted estimator of the model's kind, with its settings and `params`."""
    settings = _core.settings_of(core)
    estimator = ESTIMATORS[core.kind](**settings, **params)
    estimator._model = FittedModel(core)
    return estimator


def load(path: str | os.PathLike[str]) -> Estimator:
    """Open a model that `save` wrote, from Python or C++."""
    return from_core(_core.load(as_path(path)))


def require_estimator(given: object) -> None:
    if not isinstance(given, Estimator):
        raise ArgumentError(f"estimator must be an instance such as PLFA(), not {given!r}")
