"""Opens the pickles of release 0.1.0, which name modules that have since moved."""

import sys
from types import ModuleType
from typing import Any

from swarmlf import _core


def register_modules(public_names: dict[str, Any]) -> None:
    for name in ("swarmlf._solvers", "swarmlf._fitted", "swarmlf._ratings"):
        sys.modules[name] = ModuleType(name)
        vars(sys.modules[name]).update(public_names, State=_core.Model.to_bytes)


def migrated(attributes: dict[str, Any]) -> tuple[dict[str, Any], bytes | None]:
    """An estimator's attributes, and its model's file."""
    if "trial_steps" in attributes:  # Two other settings chose PSLF's space to search.
        as_published = not attributes["trial_steps"] and not attributes["relative_damping"]
        attributes["search_space"] = "paper" if as_published else "around_start"
    return attributes, attributes.pop("_state", None)
