"""Which columns of a table hold the user, the item, the value and the time."""

import re
from collections.abc import Sequence
from typing import NamedTuple

Columns = Sequence[str | int]


def _id_names(first: str, others: str) -> list[str]:
    endings = ("id", "(idx|index|key|no)?", "code", "(name|title)")
    return [f"({stem}){ending}" for ending in endings for stem in (first, others)]


_USERS = "u|customer|cust|reviewer|viewer|person|member|client|visitor|reader|rater|row"
_ITEMS = (
    "i|movie|film|product|book|song|track|artist|anime|game|joke|business|service|article|recipe"
    "|video|col|column"
)
# Patterns for each role, best first: user_id is preferred to user_name, and rating to score.
_PATTERNS = {
    "user": _id_names("user", _USERS),
    "item": ["parentasin", *_id_names("item", f"{_ITEMS}|asin|isbn"), "title"],
    "value": [
        "ratings?",
        "(book|movie|user|item|star|review)(rating|score)|stars|overall",
        "r|score|val|value|prediction",
    ],
    "time": ["(unix)?timestamp|unixreviewtime", "ts|(date|review)?time|(review)?date|ratedat"],
}
_ROW_NUMBERS = r"|id|index|unnamed\d*|indexlevel\d+"


class OptionNeededError(ValueError):
    """Holds a reason, and advice that names an option of `read`."""

    def __str__(self) -> str:
        return "; ".join(self.args)


class Choice(NamedTuple):
    """Positions of the chosen columns. `guessed` is set where order stood in for a name."""

    user: int
    item: int
    value: int | None
    time: int | None
    guessed: bool = False


def _plain(name: str) -> str:
    """A name without case, punctuation, a unit in brackets or RecBole's `:type`."""
    return re.sub(r":(token|float)$|\(.*\)$|[\W_]", "", name.strip().casefold())


def role_of(name: str) -> str | None:
    """The role that a column's name suggests, if any."""
    plain = _plain(name)
    return next((r for r, names in _PATTERNS.items() if re.fullmatch("|".join(names), plain)), None)


def numbers_rows(name: str) -> bool:
    """Whether a name is one that tools give to a column of row labels."""
    return re.fullmatch(_ROW_NUMBERS, _plain(name)) is not None


def position_of(column: str | int, names: Sequence[str]) -> int:
    """The position of a column given by name, or by its position counting from 0."""
    if isinstance(column, str):
        for spell in (str, _plain):
            found = [k for k, name in enumerate(names) if name and spell(name) == spell(column)]
            if len(found) == 1:
                return found[0]
    if str(column).isdecimal() and int(column) < len(names):
        return int(column)
    raise ValueError(f"columns= asks for {column!r}, but {_describe(names)}")


def choose(names: Sequence[str], columns: Columns | None, *, need_values: bool = True) -> Choice:
    """Choose columns by `columns`, or else by name. Columns without a header are named ""."""
    roles = ["user", "item", "value"] if need_values else ["user", "item"]
    times = _best("time", names)
    time = times[0] if len(times) == 1 else None
    if columns is not None:
        return _as_given(names, columns, len(roles), time)

    found = {role: _best(role, names) for role in roles}
    found["user"] = _best_users(names)
    for role, positions in found.items():
        if len(positions) > 1:
            raise unclear(f"more than one column could be the {role}", names)
    unnamed = [role for role in roles if not found[role]]
    if any(map(role_of, names)):
        spare = [k for k, name in enumerate(names) if not role_of(name) and not numbers_rows(name)]
    elif any(names) and numbers_rows(names[0]):
        spare = []  # The first column could number the rows, or hold the users.
    else:
        spare = list(range(len(names)))[: len(roles)]
    if unnamed and len(spare) != len(unnamed):
        raise unclear(f"no column is clearly the {unnamed[-1]}", names)
    user, item, *value = ((found[role] or [spare.pop(0)])[0] for role in roles)
    return Choice(user, item, value[0] if value else None, time, guessed=bool(unnamed))


def unclear(reason: str, names: Sequence[str]) -> ValueError:
    """The error for a table whose columns the user has to choose."""
    return OptionNeededError(
        f"{reason} ({_describe(names)})",
        "pass columns=[user, item, value] as names or as positions from 0",
    )


def _as_given(names: Sequence[str], columns: Columns, needed: int, time: int | None) -> Choice:
    if isinstance(columns, str | dict | set) or not needed <= len(columns) <= 4:
        raise ValueError(
            f"columns= must list the user, item, value and optionally the time, not {columns!r}"
        )
    given = [position_of(column, names) for column in columns]
    if len(set(given)) < len(given):
        raise ValueError(f"columns= names one column twice: {columns!r}")
    if len(given) == 4 or time in given:
        time = given[3] if len(given) == 4 else None
    return Choice(given[0], given[1], given[2] if needed == 3 else None, time)


def _best(role: str, names: Sequence[str]) -> list[int]:
    plain = [_plain(name) for name in names]
    for pattern in _PATTERNS[role]:
        if found := [k for k, name in enumerate(plain) if re.fullmatch(pattern, name)]:
            return found
    return []


def _best_users(names: Sequence[str]) -> list[int]:
    """`row` may only number the rows, unless it is beside `col` or nothing else could be users."""
    plain = [_plain(name) for name in names]
    if any(name.startswith("col") and role_of(name) for name in plain):
        return _best("user", names)
    if others := _best("user", ["" if name.startswith("row") else name for name in plain]):
        return others
    rows = _best("user", names)
    if rows and any(not role_of(name) and not numbers_rows(name) for name in names):
        raise unclear(f"{names[rows[0]]!r} could number the rows or hold the users", names)
    return rows


def _describe(names: Sequence[str]) -> str:
    if not any(names):
        return f"there are {len(names)} columns and no header"
    more = f" and {len(names) - 12} more" if len(names) > 12 else ""
    return f"the columns are {', '.join(map(repr, names[:12]))}{more}"
