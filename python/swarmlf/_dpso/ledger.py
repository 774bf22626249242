"""The finished trials, by position.

The swarm depends only on its seed and on what it is told, so a search resumes by running again
with the ledger answering for the trials that it knows.
"""

import math
import os
from collections.abc import Mapping, Sequence
from typing import Any

from swarmlf import _core
from swarmlf._dpso.checkpoint import Checkpoint
from swarmlf._dpso.trials import Position, Trial

_Key = tuple[tuple[str, float], ...]


def _key(position: Position) -> _Key:
    return tuple(sorted(position.items()))


def _plain(value: Any) -> Any:
    """JSON has neither NaN (an automatic setting) nor infinity."""
    if isinstance(value, Mapping):
        return {name: _plain(inner) for name, inner in value.items()}
    return repr(value) if isinstance(value, float) and not math.isfinite(value) else value


def _identity(master: _core.Master, settings: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "release": _core.version,
        "settings": _plain(settings),
        "data": master.study.fingerprint(),
        "ranges": [[name, r.low, r.high, r.logarithmic] for name, r in master.ranges],
    }


class Ledger:
    """With a `path`, it starts from the trials saved there and saves each new one."""

    def __init__(
        self,
        master: _core.Master,
        settings: Mapping[str, Any],
        path: str | os.PathLike[str] | None,
    ) -> None:
        self._trials: dict[_Key, Trial] = {}
        self._file = None if path is None else Checkpoint(path, _identity(master, settings))
        for row in self._file.load() if self._file else ():
            stop = _core.stop_names.index(row["stop_reason"])
            trial = float(row["error"]), row["steps"], row["seconds"], stop
            self._trials[_key(row["position"])] = trial
        self._save()  # A path that cannot be written fails now, and not after the first trial.

    def __getitem__(self, position: Position) -> Trial:
        return self._trials[_key(position)]

    def untried(self, positions: Sequence[Position]) -> list[Position]:
        """Each only once: particles that rest on a bound often share a position."""
        distinct = {_key(position): position for position in positions}
        return [position for key, position in distinct.items() if key not in self._trials]

    def record(self, position: Position, trial: Trial) -> None:
        self._trials[_key(position)] = trial
        self._save()

    def _save(self) -> None:
        if self._file is None:
            return
        self._file.save(
            [
                {
                    "position": dict(key),
                    "error": _plain(error),
                    "steps": steps,
                    "seconds": seconds,
                    "stop_reason": _core.stop_names[stop],
                }
                for key, (error, steps, seconds, stop) in self._trials.items()
            ]
        )
