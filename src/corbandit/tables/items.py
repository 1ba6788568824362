"""A table of items: a row for each group, with its terms, limits and stock."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from corbandit.errors import DataError, OptionError, listing, unknown
from corbandit.model.groups import joined_name
from corbandit.model.items import NO_ITEMS, Item, Items
from corbandit.model.limits import MAX_LEAD_TIME
from corbandit.model.model import Model
from corbandit.model.names import as_name, is_missing
from corbandit.model.situations import Categories
from corbandit.phrasing import argument
from corbandit.tables.columns import Column
from corbandit.tables.dates import read_times
from corbandit.tables.field_names import PRODUCT, SHOP, TERMS, headers_of
from corbandit.tables.grids import Dialect
from corbandit.tables.headers import loose
from corbandit.tables.situations import read_groups, spelt_as
from corbandit.tables.table import Table, read_table
from corbandit.tables.typed_numbers import readings

_DUE = re.compile(r"due_?([1-9]\d{0,3})")
_ENDLESS = dict.fromkeys(["inf", "infinite", "infinity", "never", "forever", "none", "∞"], np.inf)


def read_items(
    source: Any,
    model: Model,
    group: str | Sequence[str] | None = None,
    known_groups: Collection[str] = (),
    notes: list[str] | None = None,
    **reading: Any,
) -> Items:
    """Items from a path, a frame, a list of dicts, or a dict of each group's fields.

    `group` gives the history's columns. Where the table lacks them, its columns that are no field
    name the group. What the reader assumed is added to `notes`. Of `reading`, which may be all of
    a history's keywords, only those that say how a file is written are used.
    """
    if source is None or isinstance(source, Items):
        return source or NO_ITEMS
    if isinstance(source, list | tuple | Mapping) and not source:
        return NO_ITEMS
    named, fields = headers_of("group", group), _field_names(model)
    dialect = {name: reading.get(name) for name in Dialect._fields if name != "sheet"}
    if isinstance(source, Mapping) and all(
        isinstance(of, Mapping | Item) for of in source.values()
    ):
        named, source = ("group",), [_row(name, of) for name, of in source.items()]
    if isinstance(source, list | tuple):
        source = _frame(source)
    table = read_table(source, [*named, *fields], **dialect)
    columns = [table.column_at(position) for position in range(len(table.columns))]
    grouping = _group_columns(table, columns, named)
    own = [column for column in columns if column.name not in {of.name for of in grouping}]
    values = dict(_values(table, own, model, reading.get("date_format"), known_groups))
    groups = spelt_as(read_groups(grouping, len(table)), known_groups)
    if "like" in values:
        known = [*known_groups, *groups.names]
        likes = [_like(*pair, known) for pair in zip(values["like"], groups.tolist(), strict=True)]
        values["like"] = spelt_as(Categories.of(likes), known).tolist()
    if notes is not None:
        notes += [f"in {table.source}, {note}" for note in table.notes]
    rows = (
        (table.place(row), name, _with_deliveries({of: x[row] for of, x in values.items()}))
        for row, name in enumerate(groups.tolist())
    )
    return Items.checked(rows, model)


def _field_names(model: Model) -> list[str]:
    own = [name for name in Item.model_fields if name != "terms"]
    return [*(model.line.term_names if model.line else ()), *own]


def _field(header: str) -> str | None:
    name = loose(header).replace(" ", "_")
    is_field = name in TERMS or (name in Item.model_fields and name != "terms")
    return f"due_{due[1]}" if (due := _DUE.fullmatch(name)) else name if is_field else None


def _row(group: object, fields: Mapping[str, Any] | Item) -> dict[str, Any]:
    name = joined_name(list(map(as_name, group))) if isinstance(group, tuple) else group
    given = fields.model_dump(exclude_defaults=True) if isinstance(fields, Item) else dict(fields)
    for field in given.keys() - {"terms"}:
        if not _field(str(field)):
            known = [*TERMS, *Item.model_fields]
            raise DataError(f"the items: {name!r}: {unknown('field', str(field), known)}")
    return {"group": name, **given}


def _frame(rows: Sequence[Any]) -> pd.DataFrame:
    for position, row in enumerate(rows):
        if not isinstance(row, Mapping):
            raise DataError(f"the items: row {position + 1}: expected a dict, not {row!r:.40}")
    flat = [
        {of: row[of] for of in row if of != "terms"} | dict(row.get("terms") or {}) for row in rows
    ]
    return pd.DataFrame(flat, dtype=object)


def _group_columns(table: Table, columns: list[Column], named: Sequence[str]) -> list[Column]:
    found = [table.find(header) for header in named]
    if named and all(found):
        return list(filter(None, found))
    others = [column for column in columns if not _field(column.name)]
    if whole := table.find("group"):
        return [whole]
    likely = [
        of for of in others if SHOP.fullmatch(loose(of.name)) or PRODUCT.fullmatch(loose(of.name))
    ]
    chosen = likely if len(likely) >= max(len(named), 1) else others
    if not chosen or (named and len(chosen) != len(named)):
        wanted = f"the history's {listing(map(repr, named))}" if named else "one called 'item'"
        raise DataError(
            f"{table.source}: no column names the items; add {wanted}; {table.contents}"
        )
    for column in chosen:
        _refuse_near_miss(table, column)
    return chosen


def _refuse_near_miss(table: Table, column: Column) -> None:
    """A misspelt cost would otherwise leave the model's own in force."""
    from difflib import get_close_matches

    name = loose(column.name).replace(" ", "_")
    for near in get_close_matches(name, [*TERMS, *Item.model_fields, "due_1"], 1, 0.75):
        if not table.find(near):
            raise DataError(
                f"{table.source}: unknown column {column.name!r} (did you mean {near!r}?); "
                "correct it, or remove it"
            )


def _values(
    table: Table,
    columns: list[Column],
    model: Model,
    date_format: str | None,
    known: Collection[str],
) -> Iterator[tuple[str, list[Any]]]:
    unread = []
    for column in columns:
        if (field := _field(column.name)) is None:
            _refuse_near_miss(table, column)
            unread.append(repr(column.name))
            continue
        table.find(column.name)  # it refuses two columns of one name
        if field in ("prices", "due"):
            yield field, _lists(column)
        elif field in ("first", "last"):
            times = read_times(column, date_format, local=True)
            yield field, times.astype("datetime64[D]").tolist()
        elif field == "delivery_days":
            yield field, _plain(column.verbatim())
        elif field == "like":
            yield field, _plain(column.categories())
        elif field == "baseline" and not model.line:
            yield field, _plain(column.names_like(model.arms))
        else:
            endless = _ENDLESS if field == "shelf_life" else {}
            yield field, _plain(column.numbers(endless))
    if unread:
        table.notes.append(f"columns that are no field were left unread: {listing(unread)}")


def _plain(cells: Any) -> list[Any]:
    return [None if is_missing(cell) else cell for cell in cells.tolist()]


def _lists(column: Column) -> list[tuple[float, ...] | None]:
    """Several numbers in a cell: "4, 6, 8", "4 6 8", "4,50; 5,50" or "[4.5, 5.5]"."""
    texts = column.verbatim()
    lists: list[tuple[float, ...] | None] = []
    for code, text in enumerate(texts.categories):
        inside = re.sub(r"\s*([$€£¥₹])\s*", " ", text.strip("[](){} ")).strip()
        gap = r"[;|/]" if re.search(r"[;|/]", inside) else r",? +" if " " in inside else ","
        words = [word.strip(" ,'") for word in re.split(gap, inside) if word.strip(" ,")]
        if gap == "," and len(words) == 2 and re.fullmatch(r"\d+,\d\d", inside):
            with suppress(DataError):
                words = [inside] if column.has_decimal_commas or words[1][0] == "0" else words
        found = [readings(word) for word in words]
        column.refuse((texts.codes == code) & (not all(found)), "isn't a list such as 4; 6; 8.50")
        mark = "," if column.has_decimal_commas else "."
        lists.append(tuple(of.get(mark, next(iter(of.values()))) for of in found) or None)
    return [None if code < 0 else lists[code] for code in texts.codes.tolist()]


def _like(like: str | None, group: str | None, known: Collection[str]) -> str | None:
    """Where a group has several columns, a product's name alone means the one in the same shop."""
    from corbandit.model.groups import name_parts

    parts = name_parts(group or "")
    if like is None or len(parts) == 1 or len(name_parts(like)) > 1:
        return like
    near = [joined_name([*parts[:at], like, *parts[at + 1 :]]) for at in range(len(parts))]
    return next((name for name in near if name in known), near[-1])


def _with_deliveries(fields: dict[str, Any]) -> dict[str, Any]:
    due = {int(name[4:]): fields.pop(name) for name in list(fields) if _DUE.fullmatch(name)}
    last = max((period for period, units in due.items() if units), default=0)
    if last > MAX_LEAD_TIME + 1:
        raise OptionError(f"due_{last} is past the longest {argument('lead_time')}; remove it")
    if last:
        fields["due"] = tuple(due.get(period) or 0.0 for period in range(1, last + 1))
    return fields
