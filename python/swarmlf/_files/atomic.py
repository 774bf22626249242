"""Writing a file so that it is either whole or untouched."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import IO

from swarmlf import _core
from swarmlf._data.arguments import as_path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Yield a stream whose bytes replace an ordinary file if the block succeeds.

    A descriptor such as /dev/stdout, a pipe or a device is written as it is.
    """
    with closing(_core.OutputFile(as_path(path))) as output:
        with os.fdopen(output.descriptor, "wb", closefd=False) as stream:
            yield stream
        output.commit()
