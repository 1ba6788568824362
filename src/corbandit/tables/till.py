"""A till's lines, summed into a row for each day and product."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from corbandit.errors import CorbanditError, DataError, OptionError, unknown
from corbandit.phrasing import argument
from corbandit.tables.field_names import Fields
from corbandit.tables.result_columns import whole_units
from corbandit.tables.rows import FEATURE, TERM, WEEKDAY, Rows, read_times, weekdays
from corbandit.tables.table import Table

MEANINGS = ("zero", "closed", "mixed")  # of a day with no lines
MAX_DAYS = 5_000_000  # of all products together, once the absent ones are filled in

_DAY = np.timedelta64(1, "D")
_DATE_HEADERS = ("*date*", "day", "*time*", "datum", "created*")


def check_absent(fields: Fields) -> None:
    if fields.absent is None:
        return
    if fields.absent not in MEANINGS:
        raise OptionError(f"{argument('absent')}: {unknown('meaning', fields.absent, MEANINGS)}")
    if "time" not in fields.named:
        raise OptionError(f"{argument('absent')} needs the dates; give {fields.naming('time')}")


def by_day(lines: Rows, fields: Fields, ask_about_gaps: bool) -> pd.DataFrame:
    """The days in order. Returns are netted, and absent days are settled as the user said."""
    units = "state" if "state" in lines.frame else "outcome"
    keys = ["time", "group"] if "group" in lines.frame else ["time"]
    days = _summed(lines, fields, keys, units)
    is_till = len(days) < len(lines)
    if is_till:
        rest = "" if "group" in days else f"; for several products, give {fields.naming('group')}"
        lines.notes.append(f"summed {len(lines):,} lines into {_days(days)}{rest}")
    _check_days(lines, days, units)
    absent = _absent_days(lines, days)
    if absent.empty:
        return days
    if fields.absent is None and (is_till or (ask_about_gaps and "arm" not in days)):
        raise DataError(f"{lines.source}: {_describe(absent)}; {_question(absent)}")
    is_zero = np.full(len(absent), fields.absent == "zero")
    if fields.absent == "mixed":
        is_zero = absent["time"].isin(days["time"]).to_numpy()
    for meaning, some in (("sold nothing", absent[is_zero]), ("were closed", absent[~is_zero])):
        if len(some):
            lines.notes.append(f"{_describe(some)}, and were taken as days that {meaning}")
    return _with_zeros(days, absent[is_zero], keys, units) if is_zero.any() else days


def unsummed_notes(table: Table, fields: Fields, frame: pd.DataFrame) -> Iterator[str]:
    """What the dates say against taking each row as a day."""
    headers = (name for pattern in _DATE_HEADERS for name in table.matching(pattern))
    if (header := next(headers, None)) is None or frame.empty:
        return
    column = table.column_at(table.columns.index(header))
    days = frame.filter(["group"])
    try:
        days["time"] = read_times(column, fields.date_format, local=True).astype("datetime64[D]")
    except CorbanditError:
        if not re.search(r"\d+[/.-]\w+[/.-]\d+", str(column.verbatim()[0])):
            return
        days["time"] = column.verbatim()  # they can still be seen to repeat
    days = days.dropna()
    naming = fields.naming("time", header)
    if days.duplicated().any():
        yield (
            f"dates repeat in column {header!r}, and each row was taken as a whole day; to sum "
            f"a till's lines by day, give {naming}, and {fields.naming('group')} for its products"
        )
    elif len(days) and days["time"].dtype.kind == "M" and "arm" not in frame:
        dates = days["time"].drop_duplicates()
        if absent := (dates.max() - dates.min()).days + 1 - len(dates):
            yield (
                f"{absent:,} days are absent from column {header!r}, and were left out; if they "
                f"sold nothing, give {naming} and {argument('absent', 'zero')}"
            )


def _summed(lines: Rows, fields: Fields, keys: list[str], units: str) -> pd.DataFrame:
    frame = lines.frame.drop(columns=["key", "reward", "count"], errors="ignore")
    frame["time"] = frame["time"].to_numpy().astype("datetime64[D]").astype("datetime64[us]")
    if (blank := frame["time"].isna()).any():
        raise DataError(f"{lines.place(int(blank.argmax()))}: the date is missing; fill it in")
    grouped = frame.groupby(keys, observed=True, sort=False, dropna=False)
    days = grouped.first()
    days[units] = whole_units(grouped[units].sum().to_numpy().clip(-1e15, 1e15).round(9))
    for name in days.columns.difference(["line", units]) if len(days) < len(frame) else ():
        differs = grouped[name].nunique().to_numpy() > 1
        if name.startswith(TERM):
            days.loc[differs, name] = np.nan  # such as a line's total, under the header "price"
        elif name.startswith(FEATURE) and days[name].dtype.kind == "f":
            days[name] = grouped[name].mean()
        elif differs.any():
            what = "the stock" if name == "arm" else name
            raise DataError(
                f"{lines.source}: {lines.unit} {days['line'].iloc[differs.argmax()]}: {what} "
                f"differs among this day's lines; give one for the day, or tell the products "
                f"apart with {fields.naming('group')}"
            )
    return days.reset_index().sort_values("time", kind="stable", ignore_index=True)


def _check_days(lines: Rows, days: pd.DataFrame, units: str) -> None:
    if below := int((days[units] < 0).sum()):
        lines.notes.append(f"returns outweigh sales on {below:,} of the days, which count as 0")
        days[units] = days[units].clip(lower=0)
    faults = {"isn't a whole number of units; count in smaller units": days[units] % 1 > 0}
    if units == "outcome":
        if (is_unknown := days["arm"].isna()).any():
            place = f"{lines.source}: {lines.unit} {days['line'][is_unknown.argmax()]}"
            raise DataError(f"{place}: this day has no stock; give it on one of the day's lines")
        faults["is more than the stock; correct one of them"] = days[units] > days["arm"]
    for reason, is_faulty in faults.items():
        if is_faulty.any():
            day = days[is_faulty].iloc[0]
            raise DataError(
                f"{lines.source}: {lines.unit} {day['line']}: the total of {day[units]:g} on "
                f"{day['time']:%Y-%m-%d} {reason}"
            )


def _absent_days(lines: Rows, days: pd.DataFrame) -> pd.DataFrame:
    """The days with no lines, from each product's first day to the table's last."""
    firsts = days.drop_duplicates("group") if "group" in days else days[:1]
    spans = ((days["time"].max() - firsts["time"]) // _DAY).to_numpy() + 1
    if spans.sum() > MAX_DAYS:
        raise DataError(
            f"{lines.source}: the dates span {spans.sum():,} days over all groups, and the limit "
            f"is {MAX_DAYS:,}; look for a mistyped year, or split the table"
        )
    keys = list(days.filter(["time", "group"]))
    every = firsts[[*keys, "line"]].iloc[np.repeat(np.arange(len(firsts)), spans)]
    later = np.arange(spans.sum()) - np.repeat(np.cumsum(spans) - spans, spans)
    every = every.assign(time=every["time"].to_numpy() + later * _DAY)
    is_absent = ~pd.concat([days[keys], every[keys]]).duplicated().to_numpy()[len(days) :]
    return every[is_absent]


def _with_zeros(
    days: pd.DataFrame, absent: pd.DataFrame, keys: list[str], units: str
) -> pd.DataFrame:
    """An absent day has the stock of the day before, and the features that its date settles."""
    zeros = absent.assign(**{units: 0.0})
    for name in (name for name in days.columns if name.startswith(FEATURE)):
        is_weekday = name.casefold() == FEATURE + WEEKDAY
        known, wanted = (
            of["time"].dt.day_of_week if is_weekday else of["time"] for of in (days, zeros)
        )
        values = days[name].groupby(known)
        zeros[name] = wanted.map(values.first()[values.nunique() == 1]).astype(days[name].dtype)
        if is_weekday and days[name].tolist() == weekdays(days["time"].to_numpy()).tolist():
            zeros[name] = weekdays(zeros["time"].to_numpy())
    days = pd.concat([days, zeros]).sort_values("time", kind="stable", ignore_index=True)
    if units == "outcome":
        stocks = days.groupby(keys[1], observed=True, dropna=False) if keys[1:] else days
        days["arm"] = stocks["arm"].ffill()
    return days


def _days(days: pd.DataFrame) -> str:
    count = f"{len(days):,} day{'s' * (len(days) > 1)}"
    return f"{count}, counting each group's own" if "group" in days else count


def _describe(absent: pd.DataFrame) -> str:
    first = absent.iloc[int(absent["time"].argmin())]
    whose = f" for {first['group']!r}" if "group" in absent else ""
    verb = "days are" if len(absent) > 1 else "day is"
    return f"{len(absent):,} {verb} absent (first {first['time']:%Y-%m-%d}{whose})"


def _question(absent: pd.DataFrame) -> str:
    zero, closed, mixed = (argument("absent", meaning) for meaning in MEANINGS)
    both = f", or {mixed} if it was closed only when nothing at all sold" * ("group" in absent)
    return f"give {zero} if nothing sold, or {closed} if the shop was closed{both}"
