"""The columns that say where and when: the group, the time, the features and the terms."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from corbandit.arrays import Floats
from corbandit.errors import located
from corbandit.model.features import (
    MAX_CATEGORIES,
    MAX_NUMBER,
    WEEKDAYS,
    Features,
    Vocabulary,
    check_group_count,
    checked_group,
)
from corbandit.model.groups import joined_name, known_spellings, with_known_padding
from corbandit.model.pulls import Pulls
from corbandit.model.situations import MISSING, Categories, Situations
from corbandit.tables.columns import Column
from corbandit.tables.dates import read_times
from corbandit.tables.field_names import Fields, feature_header
from corbandit.tables.table import Table
from corbandit.tables.table_rows import BLANK_PART, TEXTS, TableRows

ENDLESS = dict.fromkeys(["inf", "infinite", "infinity", "never", "forever", "∞"], np.inf)


def read_situations(
    table: Table, fields: Fields, find: Collection[str], date_order: str | None = None
) -> TableRows:
    """The table's rows, with no arm or result yet. Fields in `find` needn't have been named."""
    beside: dict[str, Any] = {
        name: as_categories(column.verbatim())
        for name in TEXTS
        if (column := fields.column(table, name, name in find))
    }
    days = np.full(len(table), np.nan)
    if dates := fields.column(table, "time", "time" in find):
        days, beside["instant"], date_order = read_times(
            dates, fields.date_format, fields.zone, date_order
        )
    context = {
        name: weekdays(days)
        if dates and name == fields.features.weekday and not table.find(name)
        else _feature(table, name, kind)
        for name, kind in fields.features.kinds.items()
    }
    grouping = fields.group_columns(table, find)
    with located(table.source):
        groups = read_groups(grouping, len(table))
    terms = _terms(table, fields, "terms" in find)
    return TableRows(
        Pulls.of(Situations(groups, days, context), np.nan, np.nan, terms=terms),
        table.lines,
        beside,
        table.source,
        table.unit,
        fields.features,
        table.notes,
        group_columns=tuple(column.name for column in grouping),
        numbered_groups=frozenset(column.name for column in grouping if column.has_integers),
        time_column=dates.name if dates else None,
        date_order=date_order,
        rows_read=len(table),
    )


def read_groups(columns: Sequence[Column], rows: int) -> Categories:
    """The group that some columns name together. A row in which all are blank has none."""
    codes, parts = np.zeros(rows, np.int64), list[tuple[str, ...]]([()])
    for column in columns:
        own = as_categories(column.categories())
        names = (BLANK_PART, *own.names)
        codes, pairs = pd.factorize(codes * len(names) + own.codes + 1)
        with located(f"column {column.name!r}"):
            check_group_count(len(pairs) - 1)
        parts = [(*parts[pair // len(names)], names[pair % len(names)]) for pair in pairs.tolist()]
    groups = [checked_group(joined_name(of)) if {*of} - {BLANK_PART} else None for of in parts]
    check_group_count(len(set(groups) - {None}))
    return Categories.of(groups)[codes]


def spelt_as(groups: Categories, known: Collection[str]) -> Categories:
    """Each group as it is already known, just as the spellings within one file are merged."""
    return _renamed(groups, known_spellings(groups.names, known))


def referring_to(groups: Categories, known: Collection[str]) -> Categories:
    """The same for a table about a history's groups, which may have been through a spreadsheet."""
    return spelt_as(_renamed(groups, with_known_padding(groups.names, known)), known)


def _renamed(groups: Categories, names: list[str]) -> Categories:
    return groups if tuple(names) == groups.names else Categories.of([*names, None])[groups.codes]


def as_categories(texts: pd.Categorical) -> Categories:
    return Categories(texts.codes.astype(np.int64), tuple(texts.categories))


def weekdays(days: Floats) -> Categories:
    codes = np.where(np.isnan(days), MISSING, (np.floor(days) + 3) % 7)
    return Categories(codes.astype(np.int64), WEEKDAYS)


def _feature(table: Table, name: str, kind: str) -> Floats | Categories:
    column = table.column(feature_header(table, name))
    if kind == "number":
        numbers = column.numbers()
        column.refuse(np.abs(numbers) > MAX_NUMBER, f"is past the limit of ±{MAX_NUMBER:g}")
        return numbers
    categories, alone = as_categories(column.categories()), Features({name: kind})
    names = categories.names[: MAX_CATEGORIES + 1]
    with located(table.source):
        Vocabulary(alone).admit(*(alone.context({name: of}) for of in names))
    return categories


def _terms(table: Table, fields: Fields, unasked: bool) -> dict[str, Floats]:
    terms = {}
    for term in fields.terms:
        if not (column := fields.column(table, term, unasked)):
            continue
        if term not in fields.named and column.has_only_words:
            column.note(f"has no numbers, so it wasn't taken as each row's {term}")
            continue
        otherwise = f"{fields.naming(term, '')} leaves it unread"
        reason = f"isn't a {term}; correct it, or {otherwise}"
        terms[term] = column.numbers(ENDLESS if term == "shelf_life" else {}, reason)
        if term not in fields.named:
            column.note(f"gives each row's {term}; {otherwise}")
    return terms
