"""Days with no lines. A till writes nothing when nothing sold, and when the shop was closed."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np
import pandas as pd

from corbandit.arrays import Flags, Floats, Ints
from corbandit.errors import DataError
from corbandit.model.groups import name_parts
from corbandit.model.pulls import Pulls
from corbandit.model.situations import MISSING, Categories, Situations, joined_columns
from corbandit.phrasing import argument
from corbandit.tables.days import day_keys, day_text
from corbandit.tables.field_names import ABSENCES, PRODUCT, SHOP
from corbandit.tables.grids import MAX_ROWS
from corbandit.tables.headers import loose
from corbandit.tables.situations import weekdays
from corbandit.tables.table_rows import TableRows


def absent_days(
    known: Situations, meaning: str, group_columns: Sequence[str], since: Situations | None = None
) -> Situations:
    """The days on which a group sold nothing. Each known row is one group's day.

    A group counts from its first day, whether that is among the known ones or in `since`.
    """
    if meaning == "closed" or not len(known):
        return known[:0]
    every = known if since is None else Situations.joined([known, since])
    first = np.full(len(every.groups.names) + 1, np.iinfo(np.int64).max)  # no group is slot 0
    np.minimum.at(first, every.groups.codes + 1, every.days.astype(np.int64))
    known = every[: len(known)]
    days, slots = known.days.astype(np.int64), known.groups.codes + 1
    if meaning == "zero":
        shops, open_days = np.zeros(len(first), np.int64), [_calendar(np.sort(pd.unique(days)))]
    else:
        shops = _shops(known.groups, group_columns)
        pairs = np.sort(pd.unique(shops[slots] << 32 | days - days.min()))
        ends = np.searchsorted(pairs >> 32, np.arange(1, shops.max() + 1))
        open_days = np.split((pairs & 2**32 - 1) + days.min(), ends)
    due = [
        open_days[shop][open_days[shop].searchsorted(day) :]
        for shop, day in zip(shops.tolist(), first.tolist(), strict=True)
    ]
    sizes = list(map(len, due))
    if sum(sizes) == len(known):
        return known[:0]
    if sum(sizes) > min(MAX_ROWS, max(5_000_000, 1_000 * len(known))):
        raise DataError(
            f"the dates span {sum(sizes):,} days over all groups, which is too many; look for a "
            "mistyped year, or split the table"
        )
    # Each slot's days that are due lie in one stretch, in which a known day finds its place.
    starts, is_absent = np.cumsum([0, *sizes]), np.ones(sum(sizes), bool)
    for shop, rows in pd.Series(slots).groupby(shops[slots]).indices.items():
        calendar = open_days[cast(int, shop)]
        is_absent[starts[slots[rows] + 1] - len(calendar) + calendar.searchsorted(days[rows])] = (
            False
        )
    missed = np.flatnonzero(is_absent)
    groups = Categories(starts.searchsorted(missed, side="right") - 2, known.groups.names)
    return Situations(groups, np.concatenate(due)[missed].astype(np.float64))


def slow_sellers(days: Pulls) -> set[str | None]:
    """The products whose missing periods, in a table of prices, are periods without a sale.

    For one that always sells several, and in a table that has its zeros, they are missing data.
    """
    is_till = not (days.outcomes == 0).any()
    return set(days.situations.groups[is_till & (days.outcomes <= 1)].tolist())


def of_groups(days: Situations, names: set[str | None] | None) -> Situations:
    """With None, all of them."""
    if names is None:
        return days
    return days[days.groups.mapped([of in names for of in days.groups.names], None in names)]


def with_absent_days(
    days: TableRows, meaning: str | None, among: set[str | None] | None = None
) -> TableRows:
    """The days and, in their places, those that sold nothing. With no meaning, it asks for one."""
    at = days.situations
    absent = of_groups(absent_days(at, meaning or "zero", days.group_columns), among)
    if meaning in ("closed", "mixed") and (closed := _closed_days(at.days)):
        days.notes.append(f"{closed}, which counts as closed")
    if not len(absent):
        return days
    if meaning is None:
        raise DataError(f"{described(absent)}; {question(bool(days.group_columns))}")
    days.notes.append(f"{described(absent)}, which counts as selling nothing")

    rows, dates, is_absent = _interleaved(at, absent)
    filled = days[rows].with_situations(days=dates)
    filled.pulls.outcomes[is_absent] = 0
    if "sold_out" in filled.beside:
        filled.beside["sold_out"][is_absent] = np.nan
    if not at.context:
        return filled
    settled = with_context(filled.situations[is_absent], at)
    both = joined_columns([at.context, settled.context], [len(at), len(settled)])
    rows[is_absent] = len(at) + np.arange(len(settled))
    return filled.with_situations(context={name: column[rows] for name, column in both.items()})


def _interleaved(known: Situations, absent: Situations) -> tuple[Ints, Floats, Flags]:
    """For all days in order: the known row to copy, the day, and whether it was absent.

    An absent day copies its group's day before, which gives it a stock or a price.
    """
    places = day_keys(known.groups, known.days).searchsorted(day_keys(absent.groups, absent.days))
    order = np.lexsort((absent.groups.codes, absent.days))
    places, absent = places[order], absent[order]
    dates = np.insert(known.days, places, absent.days)
    rows = np.insert(np.arange(len(known), dtype=np.int32), places, MISSING)
    groups = np.insert(known.groups.codes, places, absent.groups.codes)
    return pd.Series(rows).groupby(groups).cummax().to_numpy(copy=True), dates, rows == MISSING


def described(absent: Situations) -> str:
    row = int(absent.days.argmin())
    whose = f" for {group!r}" if (group := absent.groups[row : row + 1].tolist()[0]) else ""
    return _count(len(absent), f"{day_text(absent.days[row])}{whose}")


def question(has_groups: bool) -> str:
    zero, closed, mixed = (argument("absent", meaning) for meaning in ABSENCES)
    both = f", or {mixed} if it was closed only when nothing at all sold" * has_groups
    return f"give {zero} if nothing sold, or {closed} if the shop was closed{both}"


def _count(days: int, first: str) -> str:
    return f"{days:,} {'days are' if days > 1 else 'day is'} absent (first {first})"


def _closed_days(days: Floats) -> str:
    dates = np.sort(pd.unique(days)).astype(np.int64)
    closed = np.setdiff1d(_calendar(dates), dates)
    return _count(len(closed), day_text(closed[0])) if len(closed) else ""


def _calendar(dates: Ints) -> Ints:
    """Every day, week or month that some ascending dates span, whichever they go by."""
    days = np.arange(dates[0], dates[-1] + 1)
    for shift in (0, 1):  # a month may go by its last day
        calendar = (days + shift).astype("datetime64[D]")
        of_month = (calendar - calendar.astype("datetime64[M]")).astype(np.int64)
        monthly = days[of_month == of_month[0]]
        if np.isin(dates, monthly).all() and 2 * len(dates) > len(monthly):
            return np.asarray(monthly)
    return days if (np.diff(dates) % 7).any() else days[::7]


def _shops(groups: Categories, columns: Sequence[str]) -> Ints:
    """Each slot's shop: what the columns that are called like one say, or else the first."""
    headers = [loose(column) for column in columns]
    telling = [at for at, header in enumerate(headers) if SHOP.fullmatch(header)]
    if not telling and headers and not PRODUCT.search(headers[0]):
        telling = [0]
    if not 0 < len(telling) < len(columns):
        return np.zeros(len(groups.names) + 1, np.int64)
    parts = [name_parts(name) for name in ("", *groups.names)]
    return Categories.of(str([of[at : at + 1] for at in telling]) for of in parts).codes


def with_context(absent: Situations, known: Situations) -> Situations:
    """Absent days have the features that their dates settle: those which all known rows share."""
    context: dict[str, Floats | Categories] = {}
    for name, column in known.context.items():
        if not isinstance(column, Categories):
            context[name] = _shared(column, known.days, absent.days)
            continue
        dates, days = (
            of.days % 7 if name.casefold() == "weekday" else of.days for of in (known, absent)
        )
        codes = _shared(np.where(column.codes == MISSING, np.nan, column.codes), dates, days)
        context[name] = Categories(np.nan_to_num(codes, nan=MISSING).astype(np.int64), column.names)
        if name.casefold() == "weekday" and {*column.names} <= {*weekdays(days).names}:
            context[name] = weekdays(days)
    return replace(absent, context=context)


def _shared(values: Floats, dates: Floats, wanted: Floats) -> Floats:
    by_date = pd.Series(values).groupby(dates)
    return np.asarray(by_date.min().where(by_date.min() == by_date.max()).reindex(wanted), float)
