import enum
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

_Indices = NDArray[np.uint32]
_Doubles = NDArray[np.float64]
_Floats = NDArray[np.float32]
_Segments = Sequence[tuple[Any, NDArray[np.int32] | None]]
_Settings = Mapping[str, float]
_Path = str | os.PathLike[str]
_Trial = tuple[float, int, float, int]  # error, steps, seconds, index into stop_names

version: str
has_openmp: bool
unknown_id: int
stop_names: list[str]

class Cancelled(RuntimeError): ...

class Side(enum.Enum):
    users = 0
    items = 1

class Duplicates(enum.Enum):
    last = 0
    first = 1
    mean = 2
    error = 3

def available_cores() -> int: ...
def release_threads() -> None: ...
def instruction_set() -> str: ...
def instruction_sets() -> list[str]: ...
def use_instruction_set(name: str, /) -> None: ...

class IdTable:
    def __len__(self) -> int: ...
    def labels(self) -> NDArray[Any]: ...
    def find(
        self, segments: _Segments, size: int, text_of: Callable[[object], str], threads: int
    ) -> _Indices: ...

class IdColumn:
    table: IdTable
    indices: _Indices
    def __init__(
        self, segments: _Segments, size: int, text_of: Callable[[object], str]
    ) -> None: ...
    def indices_in(self, table: IdTable, /) -> _Indices: ...

class Ratings:
    values: _Doubles
    def __len__(self) -> int: ...
    def ids(self, side: Side, /) -> IdColumn: ...
    def take(self, positions: ArrayLike, /) -> Ratings: ...

def assemble(
    users: IdColumn, items: IdColumn, values: ArrayLike, duplicates: Duplicates
) -> tuple[Ratings, int, int, NDArray[np.uint64]]: ...

class Selection:
    def __init__(
        self, n: int, skip_rated: bool, allowed: _Indices | None, excluded: _Indices
    ) -> None: ...

class Model:
    kind: str
    settings: dict[str, float]
    tuned: dict[str, float]
    history: list[tuple[str, list[float]]]
    validation_error: float
    stop: str
    rank: int
    offset: float
    def ids(self, side: Side, /) -> IdTable: ...
    def factors(self, side: Side, /) -> _Doubles: ...
    def biases(self, side: Side, /) -> _Doubles: ...
    def predict(self, users: _Indices, items: _Indices, threads: int, /) -> _Doubles: ...
    def predict_one(self, user: int | str, item: int | str, /) -> tuple[float, bool]: ...
    def recommend(
        self, users: _Indices, selection: Selection, threads: int, /
    ) -> tuple[_Indices, _Doubles]: ...
    def similar(
        self, side: Side, ids: _Indices, selection: Selection, threads: int, /
    ) -> tuple[_Indices, _Doubles]: ...
    def save(self, path: _Path, include_rated: bool, /) -> None: ...

def load(path: _Path, /) -> Model: ...

class Newcomer:
    known_entries: int
    def __init__(
        self, model: Model, side: Side, partners: _Indices, values: ArrayLike, /
    ) -> None: ...
    def predict(self, partners: _Indices, /) -> _Doubles: ...
    def recommend(self, selection: Selection, /) -> tuple[_Indices, _Doubles]: ...

class Session:
    error: BaseException | None
    def __init__(
        self,
        threads: int,
        validation: Ratings | None,
        train_on_validation: bool,
        callback: Callable[[list[tuple[str, float]]], bool] | None,
    ) -> None: ...

def defaults(kind: str, paper: bool = False) -> dict[str, float]: ...
def fit(data: Ratings, kind: str, settings: _Settings, session: Session, /) -> Model: ...
def update(model: Model, data: Ratings, session: Session, /) -> Model: ...

class Range:
    name: str
    low: float
    high: float
    logarithmic: bool
    def __init__(
        self,
        name: str,
        low: float,
        high: float,
        logarithmic: bool = False,
        whole: bool = False,
        start: float = ...,
    ) -> None: ...

class Study:
    def __init__(self, packed: Any, /) -> None: ...
    def fingerprint(self) -> int: ...
    def pack(self, write: Callable[[memoryview], object], /) -> None: ...
    def run(self, position: _Settings, threads: int, /) -> _Trial: ...

class Tuning:
    study: Study
    done: bool
    ranges: list[Range]
    @overload
    def __init__(self, data: Ratings, settings: _Settings, session: Session, /) -> None: ...
    @overload
    def __init__(
        self,
        data: Ratings,
        kind: str,
        settings: _Settings,
        ranges: Sequence[Range],
        search: _Settings,
        session: Session,
        /,
    ) -> None: ...
    def ask(self) -> list[dict[str, float]]: ...
    def run(self, position: _Settings, /) -> _Trial: ...
    def tell(self, trials: Sequence[_Trial], /) -> None: ...
    def finish(self, at_once: bool = False) -> Model: ...

class Swarm:
    velocities: _Doubles
    best_position: _Doubles
    best_fitness: float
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
        random_state: int = 0,
    ) -> None: ...
    def ask(self) -> _Doubles: ...
    def tell(self, fitness: ArrayLike) -> None: ...

class Probe:
    def __init__(self, data: Ratings, kind: str, settings: _Settings, threads: int, /) -> None: ...
    def state(self) -> dict[str, Any]: ...
    def sweep(self, rate: float, /) -> float: ...
    def train(self) -> None: ...
    def advance_prior(self) -> None: ...
    def linearise(self, absolute: float, relative: float, /) -> tuple[float, _Floats, _Floats]: ...
    def product(self, direction: _Floats, /) -> _Floats: ...
    def solve(self, iterations: int, /) -> _Floats: ...

def solve_row(
    rows: ArrayLike,
    partners: ArrayLike,
    values: ArrayLike,
    weights: ArrayLike,
    centre: ArrayLike,
    penalty: ArrayLike,
    normals: ArrayLike,
    /,
) -> tuple[_Floats, _Floats, _Floats, _Floats]: ...
