"""A table of items: a row for each group, with its terms, limits and stock."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from corbandit.errors import DataError, listing, unknown
from corbandit.model.groups import joined_name, name_parts
from corbandit.model.items import NO_ITEMS, Item, Items
from corbandit.model.model import Model
from corbandit.model.names import as_name, is_missing
from corbandit.model.situations import Categories
from corbandit.tables.chains import partial_headers, spread
from corbandit.tables.columns import Column
from corbandit.tables.dates import read_times
from corbandit.tables.field_names import PRODUCT, SHOP, TERMS, headers_of
from corbandit.tables.grids import Dialect
from corbandit.tables.headers import loose
from corbandit.tables.reading import read_table
from corbandit.tables.situations import ENDLESS, read_groups, referring_to
from corbandit.tables.table import Table
from corbandit.tables.typed_numbers import readings

_DUE = re.compile(r"due_?([1-9]\d{0,3})")
_OWN_FIELDS = [name for name in Item.model_fields if name != "terms"]
_ALSO_CALLED = {
    "on_hand": r"(current |in |opening )?(stock|inventory)( level| count| qty| quantity)?|soh",
    "due_1": r"(qty |quantity )?(on order|in transit|incoming)",
    "pack": r"(case|tray|batch)( size| qty| quantity)|units per (case|tray)|order multiple",
}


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
    return Items.checked(item_rows(source, model, group, known_groups, notes, **reading), model)


def item_rows(
    source: Any,
    model: Model,
    group: str | Sequence[str] | None = None,
    known_groups: Collection[str] = (),
    notes: list[str] | None = None,
    **reading: Any,
) -> list[tuple[str, str | None, dict[str, Any]]]:
    """Each row's place, group and fields, not yet checked. An empty cell's field is None."""
    named, given = headers_of("group", group), None
    if isinstance(source, list | tuple | Mapping) and not source:
        return []
    if isinstance(source, Mapping) and all(isinstance(x, Mapping | Item) for x in source.values()):
        named, source = ("group",), [_row(name, of) for name, of in source.items()]
    if isinstance(source, list | tuple):
        given = [_flat(position, row) for position, row in enumerate(source)]
        source = pd.DataFrame(given, dtype=object)
    dialect = {name: reading.get(name) for name in Dialect._fields if name != "sheet"}
    table = read_table(source, [*named, *TERMS, *_OWN_FIELDS], False, **dialect)
    table = table if given is None else replace(table, source="the items")
    has_enough = sum(not _field(header) for header in table.columns) == len(named)
    partial = [] if has_enough else partial_headers(table, named, known_groups)
    grouping = _group_columns(table, partial or named)
    values = dict(_values(table, grouping, model, reading))
    sources, groups = np.arange(len(table)), read_groups(grouping, len(table))
    if partial:
        _refuse_shared_stock(table, values, [of for of in named if of not in partial])
        sources, groups = spread(groups, partial, named, known_groups)
        values = {field: [cells[row] for row in sources] for field, cells in values.items()}
    groups = referring_to(groups, known_groups)
    if "like" in values:
        known = dict.fromkeys([*known_groups, *groups.names])
        likes = [_like(*pair, known) for pair in zip(values["like"], groups.tolist(), strict=True)]
        values["like"] = referring_to(Categories.of(likes), known).tolist()
    if notes is not None:
        notes += [f"in {table.source}, {note}" for note in table.notes]
    rows = []
    for at, (row, name) in enumerate(zip(sources.tolist(), groups.tolist(), strict=True)):
        said = values if given is None else values.keys() & set(map(_field, given[row]))
        fields = {field: values[field][at] for field in said}
        rows.append((table.place(row), name, _with_deliveries(fields)))
    return rows


def _field(header: object) -> str | None:
    name = loose(header).replace(" ", "_")
    if due := _DUE.fullmatch(name):
        return f"due_{due[1]}"
    return name if name in (*TERMS, *_OWN_FIELDS) else None


def _row(group: object, fields: Mapping[str, Any] | Item) -> dict[str, Any]:
    name = joined_name(list(map(as_name, group))) if isinstance(group, tuple) else group
    given = fields.model_dump(exclude_defaults=True) if isinstance(fields, Item) else dict(fields)
    for field in given:
        if field != "terms" and not _field(field):
            known = [*TERMS, *_OWN_FIELDS]
            raise DataError(f"the items: {name!r}: {unknown('field', str(field), known)}")
    return {"group": name, **given}


def _flat(position: int, row: object) -> dict[str, Any]:
    if not isinstance(row, Mapping) or not isinstance(row.get("terms") or {}, Mapping):
        raise DataError(f"the items: row {position + 1}: expected a dict, not {row!r:.40}")
    return {of: row[of] for of in row if of != "terms"} | dict(row.get("terms") or {})


def _group_columns(table: Table, named: Sequence[str]) -> list[Column]:
    if named and all(map(table.find, named)):
        return list(map(table.column, named))
    if whole := table.find("group"):
        return [whole]
    others = [table.column_at(at) for at, name in enumerate(table.columns) if not _field(name)]
    for column in others:
        _refuse_near_miss(table, column)
    likely = [of for kind in (SHOP, PRODUCT) for of in others if kind.fullmatch(loose(of.name))]
    chosen = [of for of in others if of in likely] if len(likely) >= max(len(named), 1) else others
    if not chosen or (named and len(chosen) != len(named)):
        wanted = f"the history's {listing(map(repr, named))}" if named else "one called 'item'"
        raise DataError(
            f"{table.source}: no column names the items; add {wanted}; {table.contents}"
        )
    return chosen


def _refuse_shared_stock(table: Table, values: Mapping[str, list[Any]], lacking: list[str]) -> None:
    for field, cells in values.items():
        if (field in ("on_hand", "age", "due") or _DUE.fullmatch(field)) and any(cells):
            raise DataError(
                f"{table.source}: {field} is about one shelf's stock, so add the history's "
                f"{listing(map(repr, lacking))} to say which"
            )


def _refuse_near_miss(table: Table, column: Column) -> None:
    """A misspelt cost, or a "unit cost", would otherwise leave the model's own in force."""
    name, fields = loose(column.name), [*TERMS, *_OWN_FIELDS, "due_1"]
    within = [field for field in (*TERMS, "on_hand", "pack") if f" {loose(field)} " in f" {name} "]
    meant = [field for field, words in _ALSO_CALLED.items() if re.fullmatch(words, name)]
    for near in meant or get_close_matches(name.replace(" ", "_"), fields, 1, 0.75) or within:
        if not table.find(near):
            raise DataError(
                f"{table.source}: unknown column {column.name!r} (did you mean {near!r}?); "
                "rename it, or remove it"
            )


def _values(
    table: Table, grouping: list[Column], model: Model, reading: Mapping[str, Any]
) -> Iterator[tuple[str, list[Any]]]:
    unread = []
    for column in map(table.column_at, range(len(table.columns))):
        if column in grouping:
            continue
        if (field := _field(column.name)) is None:
            _refuse_near_miss(table, column)
            unread.append(repr(column.name))
            continue
        if sum(_field(header) == field for header in table.columns) > 1:
            raise DataError(f"{table.source}: several columns give {field}; rename all but one")
        if field in ("prices", "due"):
            yield field, _lists(column)
        elif field in ("first", "last"):
            times = read_times(column, reading.get("date_format"), None, reading.get("date_order"))
            yield field, times.days.astype("datetime64[D]").tolist()
        elif field in ("like", "delivery_days"):
            yield field, _plain(column.categories())
        elif field == "baseline" and not model.line:
            yield field, _plain(column.names_like(model.arms))
        else:
            yield field, _plain(column.numbers(ENDLESS if field == "shelf_life" else {}))
    if unread:
        table.notes.append(f"columns that are no field were left unread: {listing(unread)}")


def _plain(cells: Any) -> list[Any]:
    return [None if is_missing(cell) else cell for cell in cells.tolist()]


def _lists(column: Column) -> list[tuple[float, ...] | None]:
    """Several numbers in a cell: "4, 6, 8", "4 6 8", "4,50; 5,50" or "[4.5, 5.5]"."""
    texts, mark = column.verbatim(), "," if column.has_decimal_commas else "."
    lists = []
    for code, text in enumerate(texts.categories):
        bare = re.sub(r"[][(){}$€£¥₹]", " ", text).strip()
        is_one = re.fullmatch(r"\d+,\d\d?" if mark == "," else r"\d+,0\d", bare)
        gap = r"[;|/]" if is_one or re.search(r"[;|/]", bare) else " " if " " in bare else ","
        found = [readings(word) for part in re.split(gap, bare) if (word := part.strip(" ,"))]
        if not all(found):
            column.refuse(texts.codes == code, "isn't a list of numbers, such as 4; 6; 8.50")
        lists.append(tuple(of.get(mark, next(iter(of.values()))) for of in found) or None)
    return [None if code < 0 else lists[code] for code in texts.codes.tolist()]


def _like(like: str | None, group: str | None, known: Collection[str]) -> str | None:
    """Where a group has several columns, a product's name alone means the one in the same shop."""
    parts = name_parts(group or "")
    if like is None or len(parts) == 1 or len(name_parts(like)) > 1:
        return like
    near = [joined_name([*parts[:at], like, *parts[at + 1 :]]) for at in range(len(parts))]
    return next((name for name in near if name in known), near[-1])


def _with_deliveries(fields: dict[str, Any]) -> dict[str, Any]:
    due = {int(name[4:]): fields.pop(name) for name in list(fields) if _DUE.fullmatch(name)}
    if due:
        last = max((period for period, units in due.items() if units), default=0)
        fields["due"] = tuple(due.get(period) or 0.0 for period in range(1, last + 1)) or None
    return fields
