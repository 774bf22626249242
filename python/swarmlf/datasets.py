"""Public data sets, downloaded once and then kept in a cache."""

import os
import sys

from swarmlf._data.ratings import Ratings
from swarmlf._files import read

__all__ = ["movielens"]

_MOVIELENS_URL = "https://files.grouplens.org/datasets/movielens/"
_MOVIELENS_CHECKSUMS = {
    "100k": "md5:0e33842e24a9c977be4e0107933c0723",
    "1m": "md5:c4d9eecfca2ab87c1945afe126590906",
    "10m": "md5:ce571fd55effeba0271552578f2648bd",
}


def movielens(
    size: str = "100k", *, cache: str | os.PathLike[str] | None = None, url: str = _MOVIELENS_URL
) -> Ratings:
    """The MovieLens "100k", "1m" or "10m" ratings, with their times.

    The archive is fetched from the folder at `url`, checked against its known checksum and kept
    in `cache` (by default `$SWARMLF_DATA`, or else the user's cache folder). GroupLens's terms,
    in the archive's README, apply to its use.
    """
    import pooch

    size = str(size).lower()
    if size not in _MOVIELENS_CHECKSUMS:
        raise ValueError(f"size must be one of {', '.join(_MOVIELENS_CHECKSUMS)}, not {size!r}")
    name = f"ml-{size}.zip"
    store = pooch.create(
        path=cache or os.environ.get("SWARMLF_DATA") or pooch.os_cache("swarmlf"),
        base_url=url,
        registry={name: _MOVIELENS_CHECKSUMS[size]},
    )
    try:
        archive = store.fetch(name, progressbar=sys.stderr.isatty())
    except (OSError, ValueError) as error:  # requests raises the one, and a bad checksum the other.
        kind = OSError if isinstance(error, OSError) else ValueError
        raise kind(
            f"cannot fetch {name} from {url}: {error}\nPass url= with the address of a mirror's "
            f"folder, or get {name} in another way and pass cache= with the folder that holds it "
            f"(now {store.abspath})"
        ) from error
    return read(archive)
