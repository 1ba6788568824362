"""A table's rows with all that a choice is told: key, group, time, features and terms."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from corbandit.errors import DataError, located
from corbandit.model.features import (
    MAX_CATEGORIES,
    MAX_NUMBER,
    Features,
    Setting,
    Vocabulary,
    check_group_count,
    checked_group,
)
from corbandit.model.model import Model
from corbandit.model.times import DAY
from corbandit.tables import dates as _dates
from corbandit.tables.field_names import Fields, feature_header
from corbandit.tables.reading import read_pieces
from corbandit.tables.table import Table

FEATURE, TERM = "feature ", "term "  # what their columns' names start with, in a frame of rows
WEEKDAY = "weekday"  # the feature that a date can supply
ABOUT = ("key", "group", "time", "terms")
_WEEKDAYS = np.array(["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"], dtype=object)  # from 1970


@dataclass
class Rows:
    """Checked values, in a frame with a column for each field that was read, and the `line`."""

    frame: pd.DataFrame
    features: Features
    source: str
    unit: str  # "line" or "row"
    notes: list[str]

    def __len__(self) -> int:
        return len(self.frame)

    def place(self, row: int) -> str:
        """Where a row (counted from 0) is, as its owner would look for it: "log.csv: line 7"."""
        return f"{self.source}: {self.unit} {self._lines[row]}"

    @property
    def varies(self) -> bool:
        """Whether the rows have features, a group or a time."""
        return bool(self.features) or "group" in self.frame or "time" in self.frame

    def values_of(self, name: str) -> list[Any]:
        """A column as plain values, with None for those that are missing. Times are in UTC."""
        if name not in self.frame:
            return [None] * len(self)
        column = self.frame[name]
        values = pd.DatetimeIndex(column, tz="UTC").to_pydatetime() if name == "time" else column
        return list(np.where(column.isna(), np.array(None), np.asarray(values, dtype=object)))

    def settings(self) -> list[Setting]:
        features = [self.values_of(FEATURE + name) for name in self.features.kinds]
        contexts = zip(*features, strict=True) if features else [()] * len(self)
        days: Iterable[Any] = [None] * len(self)
        if "time" in self.frame:
            times = self.frame["time"].to_numpy("datetime64[us]")
            days = np.where(np.isnat(times), np.array(None), times.astype(np.int64) / DAY)
        return list(map(Setting, contexts, self.values_of("group"), days))

    def requests(self) -> list[dict[str, Any]]:
        """Each row as keywords of `choose` or `observe`, with only those that the table has."""
        columns = {of: self.values_of(of) for of in ("key", "group", "time") if of in self.frame}
        for keyword, prefix in (("context", FEATURE), ("terms", TERM)):
            if names := [name for name in self.frame if str(name).startswith(prefix)]:
                short = [str(name).removeprefix(prefix) for name in names]
                columns[keyword] = [
                    {of: value for of, value in zip(short, row, strict=True) if value is not None}
                    for row in zip(*(self.values_of(str(name)) for name in names), strict=True)
                ]
        return [{of: values[row] for of, values in columns.items()} for row in range(len(self))]

    @cached_property
    def _lines(self) -> Any:
        return self.frame["line"].to_numpy()


def read_requests(
    model: Model,
    source: Any,
    features: Features | Mapping[str, str] | None = None,
    most_rows: int | None = None,
    **options: Any,
) -> Rows:
    """Read a table of choices to make, which has no results. `options` are as in `Fields`."""
    fields, frames, notes = Fields(model, features, options), [], []
    for table in read_pieces(source, fields.expected, fields.dialect):
        frames.append(read_about(table, fields, ABOUT))
        notes += table.notes
        check_row_count(table.source, sum(map(len, frames)), most_rows)
    return Rows(joined(frames), fields.features, table.source, table.unit, distinct(notes))


def read_about(
    table: Table, fields: Fields, find: Collection[str], local: bool = False
) -> pd.DataFrame:
    """The features, and each of `ABOUT` that was named or is in `find`."""
    frame = pd.DataFrame({"line": table.lines})
    if column := fields.column(table, "key", "key" in find):
        frame["key"] = column.verbatim()
    if column := fields.column(table, "group", "group" in find):
        frame["group"] = groups = column.categories()
        with located(f"{table.source}: column {column.name!r}"):
            check_group_count(len(groups.categories))
            checked_group(max(groups.categories, key=len, default=None))
    if dates := fields.column(table, "time", "time" in find):
        frame["time"] = read_times(dates, fields.date_format, local)
    for name, kind in fields.features.kinds.items():
        if dates and kind == "category" and name.casefold() == WEEKDAY and not table.find(name):
            frame[FEATURE + name] = weekdays(read_times(dates, fields.date_format, local=True))
        else:
            frame[FEATURE + name] = _feature(table, name, kind)
    for term in fields.terms:
        if column := fields.column(table, term, "terms" in find):
            if term not in fields.named and column.has_only_words:
                column.note(f"has no numbers, so it wasn't taken as each row's {term}")
                continue
            otherwise = f"{fields.naming(term, '')} leaves it unread"
            frame[TERM + term] = column.numbers({}, f"isn't a {term}; correct it, or {otherwise}")
            if term not in fields.named:
                column.note(f"gives each row's {term}; {otherwise}")
    return frame


def weekdays(times: Any) -> Any:
    names = _WEEKDAYS[times.astype("datetime64[D]").astype(np.int64) % 7]
    return pd.Categorical(np.where(np.isnat(times), np.array(None), names))


def check_row_count(source: str, rows: int, most: int | None) -> None:
    if most is not None and rows > most:
        raise DataError(f"{source}: more rows than the limit of {most:,}; split it")


def joined(frames: list[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(frames, ignore_index=True) if len(frames) > 1 else frames[0]


def distinct(notes: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(notes))


def _feature(table: Table, name: str, kind: str) -> Any:
    column = table.column(feature_header(table, name))
    if kind == "number":
        numbers = column.numbers()
        column.refuse(np.abs(numbers) > MAX_NUMBER, f"is past the limit of ±{MAX_NUMBER:g}")
        return numbers
    categories, alone = column.categories(), Features({name: kind})
    names = categories.categories[: MAX_CATEGORIES + 1]
    with located(table.source):
        Vocabulary(alone).admit(*(alone.context({name: of}) for of in names))
    return categories


def read_times(column: Any, date_format: str | None, local: bool = False) -> Any:
    days, instants = _dates.read_times(column, date_format)
    return (days * 86400).round().astype("datetime64[s]").astype("M8[us]") if local else instants
