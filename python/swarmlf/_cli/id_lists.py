"""Lists of ids in flags: ids, ids with commas between them, and files of ids."""

import csv
import os
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from swarmlf._cli.messages import tell
from swarmlf._data.columns import best_named, role_of
from swarmlf._data.ids import Labels, encode
from swarmlf._models.filters import texts_of

_FILE_NAME = r"(?i).*\.(txt|csv|tsv|jsonl?|parquet|xlsx|gz|ids|list)"


def add_id_flag(parser: Any, flag: str, meaning: str, *, nargs: str = "+") -> None:
    parser.add_argument(flag, nargs=nargs, action="extend", metavar="ID|FILE", help=meaning)


def add_list_flags(parser: ArgumentParser) -> None:
    parser.add_argument("-n", type=int, default=10, help="the length of each list (default: 10)")
    add_id_flag(parser, "--allow", "list only these")
    add_id_flag(parser, "--exclude", "never list these")


def files_named(options: Namespace) -> list[Path]:
    """Every word of the flags that could name a file."""
    flags = (getattr(options, name, None) for name in ("user", "item", "allow", "exclude"))
    return [Path(word) for words in flags for word in words or () if _is_file(word)]


def askers(flag: str, words: list[str] | None, model_ids: NDArray[Any]) -> NDArray[Any]:
    """The distinct ids that `--user` or `--item` names, or without any, all of the model's."""
    if not words:
        return model_ids
    ids = [one for _, one in _gather(flag, words, flag.removeprefix("--"), model_ids)]
    if not ids:
        raise ValueError(f"{flag} names no ids")
    return Labels(encode(ids).table).array


def filters(options: Namespace, role: str, model_ids: NDArray[Any]) -> dict[str, Any]:
    """`allow=` and `exclude=`. A table of users and items gives each user a list of their own."""
    found: dict[str, Any] = {}
    for name in ("allow", "exclude"):
        if (words := getattr(options, name)) is None:
            continue
        pairs = _gather(f"--{name}", words, role, model_ids)
        found[name] = [one for _, one in pairs]
        if name == "allow" and set(found[name]).isdisjoint(map(str, model_ids.tolist())):
            raise ValueError(f"--allow names none of the model's {role}s")
        owners = {owner for owner, _ in pairs}
        if owners - {None}:
            if None in owners or hasattr(options, "item"):
                raise ValueError(f"--{name} takes a table of users and items alone, to recommend")
            found[name] = {owner: [] for owner in owners}
            for owner, one in pairs:
                found[name][owner].append(one)
    return found


def _is_file(word: str) -> bool:
    # Unlike Path, os.path does not raise for a list of ids that is too long to be a name.
    return word == "-" or (os.path.exists(word) and not os.path.isdir(word))  # noqa: PTH110, PTH112


def _gather(
    flag: str, words: list[str], role: str, model_ids: NDArray[Any]
) -> list[tuple[str | None, str]]:
    """Each id, after the user whom it is meant for, if any. An id of the model is only an id."""
    known = set(map(str, model_ids.tolist()))
    pairs: list[tuple[str | None, str]] = []
    for word in words:
        if word not in known and (_is_file(word) or re.fullmatch(_FILE_NAME, word)):
            pairs += _read(Path(word), role, known)
        else:
            pairs += [(None, one) for one in _split(word, known)]
    if unknown := list(dict.fromkeys(one for _, one in pairs if one not in known)):
        shown = ", ".join(map(repr, unknown[:5])) + ", …" * (len(unknown) > 5)
        tell(f"{flag}: {len(unknown):,} not among the model's {role}s: {shown}")
    return pairs


def _split(text: str, known: set[str]) -> list[str]:
    if text in known:
        return [text]
    return [cell.strip() for cell in next(csv.reader([text]), []) if cell.strip()]


def _read(path: Path, role: str, known: set[str]) -> list[tuple[str | None, str]]:
    """An id a line, one line of ids, or a table with a column named for them."""
    from swarmlf._data.cells import text_column
    from swarmlf._files.formats import open_file, open_table
    from swarmlf._files.paths import describe, naming
    from swarmlf._files.spreadsheet import as_meant

    with naming(describe(path)):
        data, format = open_file(path, None, None, [])
        lines = [line.strip() for line in data.decode().splitlines()] if format == "csv" else []
        lines = list(filter(None, lines))
        top = re.split("[,;\t|]", lines[0]) if lines else []
        named = [name.strip('" ') for name in top if len(top) > 1 and role_of(name) == role]
        if format == "csv" and not named:
            if top and lines[0] not in known and (role_of(lines[0]) or lines[0].lower() == "id"):
                del lines[0]
            rows = [_split(line, known) for line in lines]
            if len(rows) > 1 and any(len(row) > 1 and known.intersection(row) for row in rows):
                raise ValueError(f"a table needs a header that names its {role} column")
            ids = [one for row in rows for one in row]
            if not known.issuperset(ids):  # Such as 7.0, which `read` takes for 7.
                ids = texts_of(as_meant(text_column(ids)))
            return [(None, one) for one in ids]

        table = open_table(path, data, format, named)
        columns = best_named(role, table.names) if len(table.names) > 1 else [0]
        if len(columns) != 1:
            raise ValueError(f"no column is clearly the {role}; name one {role}")
        users = best_named("user", table.names)[:1] if role == "item" else []
        listed, *owners = table.load(dict.fromkeys([*columns, *users], "id"))
        filled = listed.is_valid()
        texts = texts_of(listed.filter(filled))
        whose = texts_of(owners[0].filter(filled)) if owners else [None] * len(texts)
        return list(zip(whose, texts, strict=True))
