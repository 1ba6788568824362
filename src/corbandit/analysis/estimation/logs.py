"""Reading a log for `estimate`: its pulls, and the setting that is asked about."""

import logging
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from corbandit.errors import DataError, listing, unknown
from corbandit.model.features import Features, Setting, checked_group
from corbandit.model.groups import joined_name
from corbandit.model.items import Items
from corbandit.model.lines.shelf import ShelfLine
from corbandit.model.model import Model
from corbandit.model.pulls import Pulls
from corbandit.model.situations import Categories
from corbandit.model.times import to_days, to_micros
from corbandit.tables.field_names import Fields
from corbandit.tables.items import read_items
from corbandit.tables.pulls import read_pulls
from corbandit.tables.reading import read_table
from corbandit.tables.table import Table
from corbandit.tables.table_rows import TableRows

_log = logging.getLogger("corbandit")

_UNDATED = re.compile(r"\d{1,4}(\.\d+)?|\d{1,2}:\d\d(:\d\d)?")  # a round's number, or an hour


class PullLog(NamedTuple):
    pulls: Pulls
    items: Items
    asked: Setting


def read_log(
    model: Model,
    log: Any,
    features: Features,
    context: Any,
    items: Any,
    reading: Mapping[str, Any],
    pooled: bool,
) -> PullLog:
    """With `pooled`, only named columns are read.

    `reading["group"]` and `reading["time"]` each name columns, or else give the setting's value.
    """
    asked, reading, notes = Setting(features.context(context)), dict(reading), list[str]()
    if (group := _asked_group(model, log, reading)) is not None:
        asked, reading["group"] = asked._replace(group=group), None
    with suppress(DataError):
        asked = asked._replace(time=to_days(to_micros(reading.get("time"))))
        reading["time"] = None
    own = read_items(items, model, notes=notes, **reading)

    def read(*find: str) -> TableRows:
        known: dict[str, Any] = {"items": own, "known_groups": list(own)}
        return read_pulls(model, log, features=features, find=find, **known, **reading)

    try:
        rows = read() if pooled else read("group", "time")
    except DataError as error:
        if pooled or features or not _may_ignore_times(model, log, reading):
            raise
        rows = read("group")
        notes.append(f"the times were left unread, and the days pooled ({error})")
    groups = list(sizes := group_sizes(rows.pulls))
    if strangers := own.strangers(groups):
        notes.append(f"the items lack {listing(map(repr, strangers))}; is that a misspelling?")
    for note in (*rows.notes, *notes, *_unseen_categories(rows, asked)):
        _log.warning("%s: %s", rows.source, note)
    if asked.group is not None and asked.group not in (*groups, *own):
        raise DataError(f"{rows.source}: {unknown('column or group', asked.group, groups)}")
    # A typical product has no shelf price, so the one with the most rows stands for all.
    if asked.group is None and (len(groups) == 1 or (groups and isinstance(model.line, ShelfLine))):
        asked = asked._replace(group=max(groups, key=sizes.__getitem__))
    return PullLog(rows.pulls, own, asked)


def group_sizes(pulls: Pulls) -> dict[str, float]:
    """Each group's number of pulls, in order of first appearance."""
    groups = pulls.situations.groups
    sizes = pd.Series(pulls.counts).groupby(groups.codes, sort=False).sum()
    pairs = zip(sizes.index.tolist(), sizes.tolist(), strict=True)
    return {groups.names[code]: size for code, size in pairs if code >= 0}


def summed_and_mixed(pulls: Pulls) -> Pulls:
    """Like offers summed, in an order that owes nothing to the file's, which may be by outcome."""
    at = pulls.situations
    columns = [pulls.arms, np.floor(at.days), at.groups, *at.context.values()]
    plain = [c.mapped(c.names, "") if isinstance(c, Categories) else c for c in columns]
    cells = pd.util.hash_pandas_object(pd.DataFrame(dict(enumerate(plain))), index=False).to_numpy()
    keys = cells - cells % 2 + pulls.outcomes.astype(np.uint64)  # a cell's two outcomes stay close
    _, firsts, owners = np.unique(keys, return_index=True, return_inverse=True)
    return replace(pulls[firsts], counts=np.bincount(owners, pulls.counts).astype(np.float64))


def _unseen_categories(rows: TableRows, asked: Setting) -> list[str]:
    return [
        f"no row has {name} {value!r}, so the estimate is for a typical one"
        for name, value in rows.features.by_name(asked.context).items()
        if isinstance(value, str)
        and value not in getattr(rows.situations.context.get(name), "names", ())
    ]


def _asked_group(model: Model, log: Any, reading: Mapping[str, Any]) -> str | None:
    """The group meant, if `group` is no column's name, in a log with a column called "group"."""
    given = reading.get("group")
    if given is None or given in ("", [], [""]):
        return None
    names = [str(name) for name in (given if isinstance(given, list | tuple) else [given])]
    table = _table(model, log, {**reading, "group": names})
    if table and table.find("group") and not any(table.find(name) for name in names):
        return checked_group(joined_name(names))
    return None


def _may_ignore_times(model: Model, log: Any, reading: Mapping[str, Any]) -> bool:
    """Whether the times may be a mere note: an unnamed `date`, or a `time` of rounds or hours."""
    is_asked_for = any(reading.get(option) for option in ("time", "date_format"))
    table = None if is_asked_for else _table(model, log, reading)
    if not (table and (column := table.find("date", "time"))):
        return False
    if table.find("date"):
        return True
    texts = [text for text in column.texts() if text][:1000]
    return bool(texts) and all(map(_UNDATED.fullmatch, texts))


def _table(model: Model, log: Any, reading: Mapping[str, Any]) -> Table | None:
    if not (isinstance(log, str | PathLike | dict) or hasattr(log, "columns")):
        return None
    fields = Fields(model, None, {**reading, "time": None})
    return read_table(log, fields.expected, **fields.dialect._asdict())
