"""What every estimator shares: its settings, fitting, updating, and scikit-learn's protocol."""

import dataclasses
import os
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Literal, Self, TypeVar, dataclass_transform

from swarmlf import _core
from swarmlf._core import Side
from swarmlf._data.dense import Dense
from swarmlf._data.ratings import Ratings
from swarmlf._files.inputs import as_ratings
from swarmlf._models.completing import completed
from swarmlf._models.fitted import State
from swarmlf._models.lists import Ranking
from swarmlf._models.params import DEFAULT, from_setting, to_setting
from swarmlf._models.predicting import Predicting
from swarmlf._models.session import Callback, open_session

ESTIMATORS: dict[str, type["Estimator"]] = {}

_EstimatorT = TypeVar("_EstimatorT", bound="Estimator")


@dataclasses.dataclass(kw_only=True, repr=False, eq=False)
class Estimator(Predicting, Ranking):
    """The base of every model. docs/api.md describes the settings."""

    kind: ClassVar[str]

    rank: int | Literal["auto"] = DEFAULT
    random_state: int | None = DEFAULT
    n_threads: int | None = None
    metric: Literal["rmse", "mae"] = DEFAULT
    robust_loss: bool = DEFAULT
    huber_width: float = DEFAULT
    standardize: bool = DEFAULT
    biases: bool = DEFAULT
    pattern_prior: bool = DEFAULT
    user_gain: bool = DEFAULT
    blend: bool = DEFAULT
    noise_weighting: float = DEFAULT
    reg: float | None = DEFAULT
    item_reg: float | None = DEFAULT
    reg_exponent: float = DEFAULT
    bias_reg: float = DEFAULT
    user_prior_ridge: float = DEFAULT
    item_prior_ridge: float = DEFAULT
    init_low: float = DEFAULT
    init_high: float = DEFAULT
    validation_fraction: float | None = DEFAULT
    refit: bool = DEFAULT
    patience: int = DEFAULT
    tol: float = DEFAULT

    @classmethod
    def paper(cls, **changes: Any) -> Self:
        """The published algorithm, with any `changes` to its settings."""
        return cls(**{**cls._params_from(_core.defaults(cls.kind, paper=True)), **changes})

    def fit(
        self,
        data: Any,
        y: Any = None,
        *,
        validation: Any = None,
        train_on_validation: bool = False,
        callback: Callback | None = None,
        progress: bool | None = None,
    ) -> Self:
        """Fit `Ratings`, a frame, a sparse array, a file, or (user, item) pairs with values `y`.

        `validation` entries guide the fit in place of a random hold-out, and are not trained on
        unless `train_on_validation`. `callback` gets each row of `history_`, and stops the fit by
        returning False. Ctrl-C leaves the best model so far.
        """
        with open_session(
            type(self).__name__,
            self._threads,
            validation=validation,
            train_on_validation=train_on_validation,
            callback=callback,
            progress=progress,
        ) as session:
            settings = self._settings()
            self._state = State(_core.fit(as_ratings(data, y)._core, self.kind, settings, session))
        return self

    def update(self, data: Any, y: Any = None, *, progress: bool | None = None) -> Self:
        """Continue from the fitted factors on all entries, old and new, without tuning again."""
        with open_session(type(self).__name__, self._threads, progress=progress) as session:
            self._state = State(_core.update(self._fitted.core, as_ratings(data, y)._core, session))
        return self

    def complete(self, matrix: Any) -> Any:
        """A copy of a dense array or frame with its NaNs filled. Rows are users.

        A row that the model does not know is placed from its own values. An estimator that is not
        fitted fits a copy of itself to the matrix.
        """
        table = Dense.of(matrix)
        model = self if self._state is not None else self.clone().fit(Ratings(*table.entries()))
        return completed(table, model._fitted, self._threads)

    def clone(self) -> Self:
        """An unfitted estimator with the same settings."""
        return dataclasses.replace(self)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def set_params(self, **params: Any) -> Self:
        if strangers := params.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no setting named {min(strangers)!r}")
        vars(self).update(params)
        return self

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, RegressorTags, Tags, TargetTags

        return Tags(
            estimator_type="regressor",
            target_tags=TargetTags(required=False),
            regressor_tags=RegressorTags(),
            input_tags=InputTags(string=True, categorical=True),
        )

    def __sklearn_is_fitted__(self) -> bool:
        return self._state is not None

    def __repr__(self) -> str:
        def changes(base: Estimator) -> list[str]:
            usual = base.get_params()
            return [f"{k}={v!r}" for k, v in self.get_params().items() if repr(v) != repr(usual[k])]

        made = min(
            ("", changes(type(self)())),
            (".paper", changes(self.paper())),
            key=lambda way: len(way[1]),
        )
        text = f"{type(self).__name__}{made[0]}({', '.join(made[1])})"
        if self._state is None:
            return text
        users, items = (len(self._state.labels[side].table) for side in Side)
        text += f": {users:,} users × {items:,} items, rank {self.rank_}"
        if self.validation_error_ is not None:
            text += f", validation {self.metric.upper()} {self.validation_error_:.4g}"
        return text

    def _settings(self) -> dict[str, float]:
        return {name: to_setting(name, getattr(self, name)) for name in _core.defaults(self.kind)}

    @classmethod
    def _params_from(cls, settings: Mapping[str, float]) -> dict[str, Any]:
        return {
            field.name: from_setting(field.name, settings[field.name], field.type)
            for field in dataclasses.fields(cls)
            if field.name in settings
        }


@dataclass_transform(kw_only_default=True, eq_default=False)
def estimator(kind: str) -> Callable[[type[_EstimatorT]], type[_EstimatorT]]:
    """Make a dataclass of the estimator, with the defaults of the C++ solver named `kind`."""

    def declare(cls: type[_EstimatorT]) -> type[_EstimatorT]:
        fields = {field.name: field.type for field in dataclasses.fields(cls)}
        cls.__annotations__ = fields | cls.__annotations__
        for name, number in _core.defaults(kind).items():
            setattr(cls, name, from_setting(name, number, cls.__annotations__[name]))
        cls.kind = kind
        ESTIMATORS[kind] = cls
        return dataclasses.dataclass(kw_only=True, repr=False, eq=False)(cls)

    return declare


def require_estimator(given: object) -> None:
    if not isinstance(given, Estimator):
        raise ValueError(f"estimator must be an instance such as PLFA(), not {given!r}")


def from_core(core: _core.Model, **params: Any) -> Estimator:
    """A fitted estimator of the model's kind, with its settings and `params`."""
    if core.kind not in ESTIMATORS:
        raise ValueError(f"the model is of the kind {core.kind!r}, which this swarmlf lacks")
    cls = ESTIMATORS[core.kind]
    model = cls(**cls._params_from(core.settings), **params)
    model._state = State(core)
    return model


def load(path: str | os.PathLike[str]) -> Estimator:
    """Open a model that `save` wrote, from Python or C++."""
    return from_core(_core.load(path))
