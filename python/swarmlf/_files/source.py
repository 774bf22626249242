"""From a path to the bytes of one table, through archives and compression."""

import bz2
import codecs
import gzip
import io
import lzma
import mmap
import re
import zipfile
import zlib
from pathlib import Path, PurePosixPath

import numpy as np
import webencodings

Bytes = bytes | mmap.mmap

_COMPRESSED = {rb"\x1f\x8b": gzip, rb"BZh\d1AY&SY": bz2, rb"\xfd7zXZ\x00": lzma}
_RATINGS = r"(?i)u\.data|ratings?(\.\w+)*|.*\.inter"
_NOT_DATA = r"(?i)\..*|(read.?me|licen[cs]e).*"


def load(path: Path) -> tuple[Bytes, str]:
    """The file's bytes, and the part of `path` that goes on inside it (a member or a sheet)."""
    file = next((parent for parent in path.parents if parent.is_file()), path)
    with file.open("rb") as stream:
        # Mapping saves a copy, but a pipe or an empty file cannot be mapped.
        large = file.stat().st_size > 1 << 24
        data = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) if large else stream.read()
    return data, "/".join(path.relative_to(file).parts)


def unpack(data: Bytes, inside: str, notes: list[str]) -> tuple[Bytes, str]:
    """Take the ratings out of a zip archive, and undo compression."""
    try:
        if data[:4] == b"PK\x03\x04" and not is_workbook(data):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                names = [name for name in archive.namelist() if not name.endswith("/")]
                member = choose_part(names, inside, "member")
                data, inside = archive.read(member), ""
            notes.append(f"member {member}")
        for magic, module in _COMPRESSED.items():
            if re.match(magic, data[:10]):
                data = module.decompress(data)
    except (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError) as e:
        raise ValueError(f"cannot unpack it: {e}") from None
    if data[257:262] == b"ustar" and b"\0" in data[:100]:
        raise ValueError("it is a tar archive; unpack it first")
    if inside and not is_workbook(data):
        raise ValueError(f"only a zip archive or a workbook has parts such as {inside!r}")
    return data, inside


def is_workbook(data: Bytes) -> bool:
    """Whether the bytes are an Excel or OpenDocument workbook."""
    if data[:4] == b"PK\x03\x04":
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            return not {"[Content_Types].xml", "mimetype"}.isdisjoint(archive.namelist())
    return data[:4] == b"\xd0\xcf\x11\xe0"


def choose_part(names: list[str], wanted: str, kind: str) -> str:
    """The member or sheet that is `wanted`, or else the one that plainly holds the ratings."""
    if wanted in names:
        return wanted
    if wanted:
        found = [name for name in names if name.endswith(f"/{wanted}")]
    else:
        names = [name for name in names if not re.fullmatch(_NOT_DATA, PurePosixPath(name).name)]
        found = [name for name in names if re.fullmatch(_RATINGS, PurePosixPath(name).name)]
        found = found or names
    if len(found) == 1:
        return found[0]
    if not names:
        raise ValueError("it holds no entries")
    raise ValueError(
        f"name one {kind} by adding it to the file's path, as in FILE/{(found or names)[0]}; "
        f"it has {', '.join(names[:20])}{', …' if len(names) > 20 else ''}"
    )


def as_utf8(data: Bytes, encoding: str | None) -> Bytes:
    """The text in UTF-8, without a byte-order mark."""
    if encoding or np.frombuffer(data, np.uint8).max(initial=0) > 127:  # ASCII is UTF-8 already.
        try:
            codec = codecs.lookup(encoding or "utf-8")
            text, _ = webencodings.decode(
                data[:], webencodings.Encoding(codec.name, codec), "strict"
            )
        except LookupError:
            raise ValueError(f"encoding={encoding!r} is not a known encoding") from None
        except UnicodeDecodeError as error:
            raise ValueError(
                f"{line_at(error.object, error.start)} is not {error.encoding} text; "
                'pass encoding=, such as "cp1252"'
            ) from None
        data = text.encode()
    if b"\0" in data[:16]:
        raise ValueError('it is not text; if it is UTF-16, pass encoding="utf-16-le"')
    return data


def line_at(data: Bytes, offset: int) -> str:
    """The number and text of the line that holds `offset`, for a message."""
    before = data[:offset]
    number = 1 + before.count(b"\n") + before.count(b"\r") - before.count(b"\r\n")
    start = 1 + max(before.rfind(b"\n"), before.rfind(b"\r"))
    text = re.split(rb"[\r\n]", data[start : start + 400])[0].decode(errors="replace")
    return f"line {number} ({text[:100] + '…' * (len(text) > 100)!r})"
