"""Constructor arguments, and the numbers that stand for them in C++, which holds the defaults."""

import math
import numbers
import os
from collections.abc import Mapping
from typing import Any

_METRICS = ("rmse", "mae")

DEFAULT: Any = object()
"""Marks a field whose default comes from the C++ options."""


def to_setting(name: str, value: object) -> float:
    if name == "metric":
        if value not in _METRICS:
            raise ValueError(f"metric must be 'rmse' or 'mae', not {value!r}")
        return _METRICS.index(value)
    if name == "rank":
        if isinstance(value, str) and value == "auto":
            return 0
        if not isinstance(value, numbers.Real) or isinstance(value, bool) or value < 1:
            raise ValueError(f"rank must be 'auto' or a whole number from 1, not {value!r}")
    if value is None:
        return int.from_bytes(os.urandom(6)) if name == "random_state" else math.nan
    if isinstance(value, str) or not hasattr(value, "__float__") or value != value:
        raise ValueError(f"{name} must be a number, not {value!r}")
    try:
        return float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large") from None


def from_setting(name: str, number: float, declared: object) -> Any:
    """`declared` is the field's annotation."""
    if name == "metric":
        return _METRICS[bool(number)]
    if name == "rank":
        return int(number) or "auto"
    if math.isnan(number):
        return None
    if declared is bool:
        return bool(number)
    return int(number) if declared in (int, int | None) else number


def positive_count(name: str, value: object) -> int:
    """A number of threads or workers, where None and -1 become 0, which leaves the choice open."""
    if value is None or value == -1:
        return 0
    if not isinstance(value, numbers.Integral) or not 1 <= int(value) < 2**31:
        raise ValueError(f"{name} must be a positive whole number or None, not {value!r}")
    return int(value)


_COUNTS = {"step", "steps", "generation", "generations", "particle", "cg_iterations"}
_COUNTS |= {"rank", "epochs", "max_steps"}


def readable(record: Mapping[str, float], stop_names: list[str]) -> dict[str, Any]:
    """A row of history or of tuned settings, with counts as integers and stop reasons as words."""
    row: dict[str, Any] = {
        name: int(value) if name in _COUNTS else value for name, value in record.items()
    }
    if "stop_reason" in row:
        row["stop_reason"] = stop_names[int(row["stop_reason"])]
    return row
