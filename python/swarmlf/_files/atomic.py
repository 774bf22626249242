"""Writing a file so that it is either whole or untouched."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path to write to, which replaces `path` if the block succeeds.

    The temporary name keeps the suffix, for writers that choose a format by it.
    """
    target = Path(path)
    if target.exists() and not target.is_file():
        yield target  # A pipe or a device such as /dev/null must not be renamed over.
        return
    target = target.resolve()  # Write through a link, as open() does.
    temporary = target.with_name(f".{os.urandom(8).hex()}{Path(path).suffix}")
    try:
        temporary.touch(exist_ok=False)  # Unlike mkstemp, this follows the umask.
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    try:
        if target.exists():
            temporary.chmod(target.stat().st_mode & 0o777 | 0o200)  # A private file stays private.
        yield temporary
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
