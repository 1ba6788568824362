"""A till's lines, summed into a row for each day and product."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from corbandit.arrays import Flags, Floats, Ints
from corbandit.errors import DataError, listing
from corbandit.model.situations import MISSING, Categories
from corbandit.tables.field_names import Fields
from corbandit.tables.float_noise import whole_units
from corbandit.tables.results import FRACTIONS
from corbandit.tables.table_rows import TableRows

UNTIMED = -1


def day_keys(groups: Categories, days: Floats) -> Ints:
    """One number for each local day and group. They ascend with the day."""
    return np.floor(days).astype(np.int64) * (len(groups.names) + 1) + groups.codes + 1


def day_text(day: float) -> str:
    return str(np.datetime64(int(np.floor(day)), "D"))


def summed(lines: TableRows, fields: Fields) -> TableRows:
    """The days in order, with returns netted. A day in which no line has a quantity has NaN."""
    keys = day_keys(lines.situations.groups, lines.situations.days)
    if (keys[1:] < keys[:-1]).any():
        order = np.argsort(keys, kind="stable")
        lines, keys = lines[order], keys[order]
    is_first = np.r_[True, keys[1:] != keys[:-1]]
    del keys
    days = lines if is_first.all() else _merged(lines, np.flatnonzero(is_first), fields)
    units = whole_units(days.pulls.outcomes.clip(-1e15, 1e15).round(9))
    if below := int((units < 0).sum()):
        days.notes.append(
            f"returns outweigh sales on {below:,} of the days, which count as 0"
            + whose(days, units < 0)
        )
        units = units.clip(0)
    days = days.with_pulls(outcomes=units).with_situations(days=np.floor(days.situations.days))
    if fields.needs_whole_units:
        refuse_day(days, days.pulls.outcomes % 1 > 0, f"isn't a whole number of units; {FRACTIONS}")
    return days


def whose(rows: TableRows, flags: Flags) -> str:
    """The groups of some rows, to end a note with."""
    names = dict.fromkeys(filter(None, rows.situations.groups[flags].tolist()))
    return f" ({listing(map(repr, names), 5)})" if names else ""


def refuse_day(days: TableRows, faulty: Flags, reason: str) -> None:
    if faulty.any():
        row = faulty.argmax()
        total, day = days.pulls.outcomes[row], day_text(days.situations.days[row])
        days.refuse(faulty, f"the total of {total:g} on {day} {reason}")


def _merged(lines: TableRows, starts: Ints, fields: Fields) -> TableRows:
    """A day has one stock and one value of each category. Other numbers are averaged."""
    days, pulls = lines[starts], lines.pulls

    def total(numbers: Floats) -> Floats:
        is_blank = np.isnan(numbers)
        sums = np.add.reduceat(np.where(is_blank, 0, numbers), starts)
        return np.where(np.logical_and.reduceat(is_blank, starts), np.nan, sums)

    def mean(numbers: Floats, weights: Any = 1.0) -> Floats:
        low, high = np.fmin.reduceat(numbers, starts), np.fmax.reduceat(numbers, starts)
        return np.where(low < high, total(numbers * weights) / total(0 * numbers + weights), low)

    def only(numbers: Floats, what: str | None = None) -> Floats:
        low, high = np.fmin.reduceat(numbers, starts), np.fmax.reduceat(numbers, starts)
        if what:
            days.refuse(
                low < high,
                f"{what} differs among this day's lines; give one for the day, or tell the "
                f"products apart with {fields.naming('group')}",
            )
        return np.where(low < high, np.nan, low)

    def category(texts: Categories, what: str) -> Categories:
        codes = only(np.where(texts.codes == MISSING, np.nan, texts.codes), what)
        return Categories(np.nan_to_num(codes, nan=MISSING).astype(np.int64), texts.names)

    context = {
        name: category(of, f"feature {name}") if isinstance(of, Categories) else mean(of)
        for name, of in pulls.situations.context.items()
    }
    beside = dict(days.beside)
    if "split" in beside:
        beside["split"] = category(lines.beside["split"], fields.named["split"])
    if "sold_out" in beside:
        beside["sold_out"] = np.fmax.reduceat(lines.beside["sold_out"], starts)
    weights = np.abs(pulls.outcomes) + 1e-9
    # A term that was only found, and differs, may be a line's total under the header "price".
    terms = {
        name: mean(numbers, weights) if name in fields.named else only(numbers)
        for name, numbers in pulls.terms.items()
    }
    is_stock = fields.is_stock
    arms = only(pulls.arms, "the stock") if is_stock else _main_prices(pulls.arms, weights, starts)
    whose = ", counting each group's own"
    if not days.group_columns:
        whose = f"; for several products, give {fields.naming('group')}"
    count = f"{len(days):,} day{'s' * (len(days) > 1)}"
    days.notes.append(f"summed {len(lines):,} lines into {count}{whose}")
    days = days.with_pulls(arms=arms, outcomes=total(pulls.outcomes), terms=terms)
    return replace(days.with_situations(context=context), beside=beside)


def _main_prices(prices: Floats, units: Floats, starts: Ints) -> Floats:
    """The price at which most of each day's units sold. A reduced item isn't the shelf's price."""
    days = np.repeat(np.arange(len(starts)), np.diff(starts, append=len(prices)))
    sold = pd.Series(np.nan_to_num(units)).groupby([days, prices]).transform("sum").to_numpy()
    return prices[np.lexsort((-prices, -sold, days))[starts]]


def minutes_of(days: Floats) -> Ints:
    """Each time's minute of the day. A table with no clock at all has `UNTIMED` throughout."""
    minutes = np.floor(days % 1 * 24 * 60 + 1e-6).astype(np.int64)
    return minutes if minutes.any() else minutes + UNTIMED


def without_overlaps(lines: TableRows) -> TableRows:
    """Where several files have lines for one moment, those of the fullest count.

    The others must be among them, or have the same total. Else they might be corrections, or
    further sales. Where a file has no clock, the whole day is one moment.
    """
    if "file" not in lines.beside:
        return lines
    at, files = lines.situations, lines.beside["file"].codes
    keys = pd.Series(day_keys(at.groups, at.days))
    by_day = pd.Series(files).groupby(keys)
    shared = np.flatnonzero(by_day.transform("min") < by_day.transform("max"))
    if not len(shared):
        return lines
    minutes = pd.Series(at.days).groupby(files).transform(lambda days: minutes_of(days.to_numpy()))
    minutes[minutes.groupby(keys).transform("min") == UNTIMED] = UNTIMED
    columns = {"day": keys, "minute": minutes, "file": files, "units": lines.pulls.outcomes}
    some = pd.DataFrame(columns).iloc[shared]
    moments = some.groupby(["day", "minute"]).ngroup()
    own = some.groupby([moments, "file"])["units"]
    totals, fullest = (
        own.transform("sum"),
        own.transform("size").groupby(moments).transform("idxmax"),
    )
    is_kept = some["file"] == files[fullest]
    copies = some.groupby([moments, "file", "units"], dropna=False).cumcount()
    is_among = is_kept.groupby([moments, some["units"], copies], dropna=False).transform("any")
    for row in shared[~(is_among | np.isclose(totals, totals[fullest]))][:1]:
        raise DataError(
            f"{lines.place(fullest[row])} and {lines.place(row)} give different sales for "
            f"{day_text(at.days[row])}; remove that day from one file or, if they are different "
            "shops', add a column that says so to the group"
        )
    if repeats := int((~is_kept).sum()):
        lines.notes.append(f"{repeats:,} lines are in several files, and count once")
    return lines[np.delete(np.arange(len(lines)), shared[~is_kept])]
