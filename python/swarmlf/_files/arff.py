"""Weka's ARFF as CSV. SciPy's reader takes no attributes of text."""

import re

_QUOTED = rb"'(?:[^'\\\n]|\\.)*+'" + rb'|"(?:[^"\\\n]|\\.)*+"'


def arff_as_csv(data: bytes) -> bytes:
    """The attributes' names as a header, and each row on the line that it had."""
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    start = re.search(rb"(?im)^[ \t]*@data\b", data)
    if not start or re.match(rb"(\s*+%.*)*+\s*+\{", data[start.end() :]):
        raise ValueError("an ARFF file needs a line @data, with full rows rather than sparse ones")
    top, body = data[: start.start()], data[start.end() :]
    names = re.findall(rb"(?im)^[ \t]*@attribute\s+(%b|\S+)" % _QUOTED, top)
    text = b"\n" * top.count(b"\n") + b",".join(names) + body
    return re.sub(rb"%b|%%.*|(?<=[,\n]) *\?(?= *(?:[,\n]|\Z))" % _QUOTED, _as_csv, text)


def _as_csv(match: re.Match[bytes]) -> bytes:
    """A quoted cell in CSV's quotes. Comments go, and so does `?`, which means unknown."""
    if match[0][:1] not in b"'\"":
        return b""
    return b'"%b"' % re.sub(rb"\\(.)", rb"\1", match[0][1:-1]).replace(b'"', b'""')
