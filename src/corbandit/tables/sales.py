"""Tables of units sold: which lines count, and whether a day's number is sales or demand."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from corbandit.errors import CorbanditError, DataError
from corbandit.model.situations import Categories, Situations
from corbandit.phrasing import argument
from corbandit.tables.absences import absent_days
from corbandit.tables.dates import read_times
from corbandit.tables.days import day_keys, day_text, refuse_day, whose
from corbandit.tables.field_names import Fields
from corbandit.tables.table import Table
from corbandit.tables.table_rows import TableRows

FILL_IN = "; if a blank means no sale, fill it in"
_DATE_HEADERS = ("*date*", "day", "*time*", "datum", "created*")


def dated_lines(lines: TableRows) -> TableRows:
    """Those that belong to a day and a product. A till also has lines for tips, say."""
    at, is_blank = lines.situations, np.isnan(lines.pulls.outcomes)
    if is_blank.all():
        raise DataError(f"{lines.source}: no row has a result; fill them in")
    lines.refuse(np.isnan(at.days) & ~is_blank, "the date is missing; fill it in")
    is_nameless = (at.groups.codes < 0) & bool(at.groups.names)
    if (is_nameless & ~is_blank).mean() > 0.25:  # as where only a product's first line names it
        lines.refuse(is_nameless & ~is_blank, "the group is missing; fill it in on every line")
    lines.note_skipped(is_blank, FILL_IN)
    lines.note_skipped(is_nameless & ~is_blank, "", "group")
    lines = replace(lines, rows_skipped=int((is_blank | is_nameless).sum()))
    lines = lines.only(~is_nameless & ~np.isnan(at.days))
    _refuse_stray_date(lines)
    return lines


def _refuse_stray_date(lines: TableRows) -> None:
    """One mistyped year would otherwise become the present, or the history's start."""
    days = np.floor(lines.situations.days)
    dates = np.sort(pd.unique(days))
    for end, next_to_it in ((0, 1), (-1, -2)) if len(dates) > 10 else ():
        if abs(dates[end] - dates[next_to_it]) > max(300, 3 * np.diff(dates[1:-1]).max()):
            lines.refuse(
                days == dates[end],
                f"{day_text(dates[end])} is far from every other date, the nearest being "
                f"{day_text(dates[next_to_it])}; correct its year, or remove the line",
            )


def priced(lines: TableRows) -> TableRows:
    """What was given away, or has no price, says nothing of what a price sells."""
    is_unpriced = ~(lines.pulls.arms > 0)
    if is_unpriced.all() and len(lines):
        raise DataError(f"{lines.source}: no row has a price above 0; give the price of one unit")
    if is_unpriced.any():
        lines.notes.append(
            f"left out {is_unpriced.sum():,} of the rows, whose price is missing or 0"
            + whose(lines, is_unpriced)
        )
    return lines.only(~is_unpriced)


def with_sell_outs(rows: TableRows, fields: Fields) -> TableRows:
    """Sales that reach the stock only bound the demand, unless a column says otherwise."""
    units, beside = rows.pulls.outcomes, dict(rows.beside)
    stock = rows.pulls.arms if fields.is_stock else np.nan
    # A "demand" that reaches the stock and never passes it is sales by another name.
    is_demand = rows.state_column is not None and (
        "demand" in rows.state_column.casefold()
        or (units > stock).any()
        or not (units == stock).any()
    )
    if not is_demand:
        reason = "is more than the stock; correct one of them"
        if rows.is_daily:
            refuse_day(rows, units > stock, reason)
        rows.refuse(units > stock, f"what was sold {reason}")
    sold_out = (units == stock) & (not is_demand)
    if (flags := beside.get("sold_out")) is not None:
        sold_out = np.where(np.isnan(flags), sold_out, flags == 1)
    if is_demand:
        beside["state"] = np.where(sold_out, np.nan, units) if sold_out.any() else units
    return replace(rows.with_pulls(sold_out=sold_out), beside=beside)


def unsummed_notes(table: Table, fields: Fields, rows: TableRows) -> Iterator[str]:
    """What the dates say against taking each row as a day."""
    headers = (name for pattern in _DATE_HEADERS for name in table.matching(pattern))
    if (header := next(headers, None)) is None or not len(rows) or rows.is_counted:
        return
    column, naming = table.column_at(table.columns.index(header)), fields.naming("time", header)
    try:
        days, are_dates = np.floor(read_times(column, fields.date_format).days), True
    except CorbanditError:
        texts = column.verbatim()  # they can still be seen to repeat
        if not re.search(r"\d+[/.-]\w+[/.-]\d+", str(texts[0])):
            return
        days, are_dates = texts.codes.astype(np.float64), False
    at = Situations(rows.situations.groups, days)[~np.isnan(days)]
    if len(np.unique(day_keys(at.groups, at.days))) < len(at):
        yield (
            f"dates repeat in column {header!r}, and each row was taken as a whole day; to sum "
            f"a till's lines by day, give {naming}, and {fields.naming('group')} for its products"
        )
    elif are_dates and np.isnan(rows.pulls.arms).all():
        dates = np.unique(at.days)
        every = Situations(Categories.of([None] * len(dates)), dates)
        if absent := len(absent_days(every, "zero", ())):
            yield (
                f"{absent:,} days are absent from column {header!r}, and were left out; if they "
                f"sold nothing, give {naming} and {argument('absent', 'zero')}"
            )
