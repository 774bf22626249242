"""The checkpoint file: JSON that says which search it belongs to, and lists its finished trials."""

import json
import os
import zlib
from pathlib import Path
from typing import Any

from swarmlf._files.atomic import replacing

_FORMAT = "swarmlf-checkpoint"
_VERSION = 1


def _checksum(search: object, trials: object) -> int:
    """A changed digit is still JSON, and would steer the swarm elsewhere."""
    return zlib.crc32(json.dumps([search, trials], sort_keys=True).encode())


def _difference(saved: dict[str, Any], wanted: dict[str, Any]) -> str:
    # Settings come before data, because some of them choose the validation entries.
    if saved["release"] != wanted["release"]:
        return f"swarmlf {saved['release']}, and this is {wanted['release']}"
    then, now = saved["settings"], wanted["settings"]
    if changed := [name for name in then | now if then.get(name) != now.get(name)]:
        name = changed[0]
        return f"other settings ({name} was {then.get(name)}, and is now {now.get(name)})"
    if saved["data"] != wanted["data"]:
        return "other data, or other validation entries"
    return f"other ranges ({saved['ranges']})"


class Checkpoint:
    def __init__(self, path: str | os.PathLike[str], search: dict[str, Any]) -> None:
        if not isinstance(path, str | os.PathLike):
            raise ValueError(f"checkpoint must be the path of a file, not {path!r}")
        self._path = Path(path).absolute()
        self._search = search

    def load(self) -> list[dict[str, Any]]:
        """The saved trials. Anything at the path but a checkpoint of this search is refused."""
        if not self._path.exists():
            return []
        content = self._read()
        if (version := content.get("format_version")) != _VERSION:
            raise self._refusal(f"has format version {version}, and this swarmlf reads {_VERSION}")
        if content.get("checksum") != _checksum(content.get("search"), content.get("trials")):
            raise self._refusal("is damaged: its checksum does not match")
        if content["search"] != self._search:
            raise self._refusal(f"was made with {_difference(content['search'], self._search)}")
        return list(content["trials"])

    def save(self, trials: list[dict[str, Any]]) -> None:
        content = {
            "format": _FORMAT,
            "format_version": _VERSION,
            "checksum": _checksum(self._search, trials),
            "search": self._search,
            "trials": trials,
        }
        with replacing(self._path) as file:
            file.write(json.dumps(content).encode())

    def _read(self) -> dict[str, Any]:
        if not self._path.is_file():
            raise self._refusal("is not a file")
        with self._path.open("rb") as file:
            start = file.read(64)  # A large file of another kind is refused unread.
            if not start.startswith(b"{") or f'"{_FORMAT}"'.encode() not in start:
                raise self._refusal("is not a swarmlf checkpoint")
            try:
                return dict(json.loads(start + file.read()))
            except ValueError:
                raise self._refusal("is damaged or cut short") from None

    def _refusal(self, reason: str) -> ValueError:
        return ValueError(
            f"cannot resume: {self._path} {reason}. "
            "It was left as it is; give checkpoint= another path to start a new search"
        )
