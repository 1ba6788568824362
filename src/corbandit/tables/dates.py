"""A column of times, as programs and spreadsheets save them.

Each cell is cut into its date and its clock, and the few distinct ones of each are read once.
"""

import re
from datetime import datetime, tzinfo
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from corbandit.arrays import Floats
from corbandit.errors import DataError, OptionError
from corbandit.model.times import DAY, NOT_A_COUNT_OF_TIME, TIME_SCALES
from corbandit.phrasing import argument
from corbandit.tables.columns import Column, tidy

_FORMATS = (
    *("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%Y-%m", "%G-W%V-%u"),
    *map("".join, product(("%d/%m/", "%m/%d/", "%d-%m-", "%m-%d-", "%d.%m."), ("%Y", "%y"))),
    *(
        written.replace("%b", month)
        for written in ("%d %b %Y", "%d %b %y", "%d-%b-%Y", "%d-%b-%y", "%b %d %Y", "%b %Y")
        for month in ("%b", "%B")
    ),
)
_ORNAMENT = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+|,|(?<=\d)(st|nd|rd|th)\b|(?<=[a-z])\.", re.I
)
_DATE_AND_CLOCK = (
    r"(?is)^\s*(?P<date>.*?)(?:(?:[T,\s\p{Zs}]|at)+"
    r"(?P<clock>\d\d?(?:[:h]\d\d| ?[ap]m).*|\d{6}(?:Z|[+-]\d+)?))?$"
)
_CLOCK = re.compile(
    r"(?P<hour>[01]?\d|2[0-4])(?:[:h]?(?P<minute>[0-5]\d)(?::?(?P<second>[0-5]\d(?:[.,]\d+)?))?)?"
    r" ?(?:(?P<half>[ap])\.?m\b\.?)? ?(?P<zone>[a-z]{1,5})? ?"
    r"(?:(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>\d\d))?)?(?: ?[\[(].*[\])])?",
    re.IGNORECASE,
)
# Hours ahead of UTC. Any other name, such as IST, fits several zones, and leaves just the clock.
_ZONES: dict[str, float] = {"Z": 0, "UTC": 0, "GMT": 0}
_ZONES |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "AEST": 10, "AEDT": 11}
_NO_ZONE: Any = np.timedelta64("NaT", "us")
_YEARS = range(1700, 2201)  # any other is a slip, or a number that only passes for a year


class Times(NamedTuple):
    """Each row's time. With no zone, the clock's is taken as UTC."""

    days: Floats  # since 1970, as the writer's own clock showed; NaN where there is none
    instants: Any  # NumPy datetimes, in UTC
    order: str | None  # in which the dates were typed, such as "dmy"


def read_times(
    column: Column,
    date_format: str | None,
    zone: tzinfo | None = None,
    usual_order: str | None = None,
) -> Times:
    """With no format, all the formats that fit the whole column must agree, or one of them must
    have the `usual_order`, which another of the user's tables has settled.

    With the shop's `zone`, a time that has a zone of its own is moved to the shop's clock.
    """
    values, order = column.cells.distinct, None
    if isinstance(values.dtype, np.dtype | pd.DatetimeTZDtype) and values.dtype.kind == "M":
        local = values.dt.tz_localize(None).to_numpy("datetime64[us]")
        utc = pd.to_datetime(values, utc=True).dt.tz_localize(None).to_numpy("datetime64[us]")
        ahead = local - utc if values.dt.tz else _NO_ZONE
    elif date_format and re.search("%[HI]", date_format):
        stamps = [_parsed(text, date_format) for text in column.spellings]
        local = np.array([of and of.replace(tzinfo=None) for of in stamps], "datetime64[us]")
        ahead = np.array([of and of.utcoffset() for of in stamps], "timedelta64[us]")
        _refuse_unread(column, local, f"isn't a date in the format {date_format}; correct it")
    elif date_format is None and (counted := _counted(column)):
        local, ahead = counted
    else:
        local, ahead, order = _typed(column, date_format, usual_order)
    instants = np.where(np.isnat(ahead), local, local - ahead)
    if zone is not None:
        moved = pd.DatetimeIndex(instants, tz="UTC").tz_convert(zone).tz_localize(None)
        local = np.where(np.isnat(ahead), local, moved.to_numpy("datetime64[us]"))
    days = np.where(np.isnat(local), np.nan, local.astype(np.int64) / DAY)
    return Times(days[column.cells.codes], instants[column.cells.codes], order)


def _counted(column: Column) -> tuple[Any, Any] | None:
    """The distinct times, if the cells are numbers other than dates such as 20250331."""
    try:
        numbers = column.distinct_numbers({})
    except DataError:
        return None
    first = next(iter(numbers[~np.isnan(numbers)]), 1e7)
    if 1e7 <= first < 1e8:
        return None
    scale = next((of for of in TIME_SCALES if first < of.highest), TIME_SCALES[-1])
    is_outside = (numbers < scale.lowest) | (numbers >= scale.highest)
    column.refuse(is_outside[column.cells.codes], f"isn't a date: {NOT_A_COUNT_OF_TIME}")
    column.note(f"was read as {scale.name}")
    is_serial = scale is TIME_SCALES[0]
    numbers = numbers + 1462 * (is_serial and column.notation.counts_from_1904)
    ahead = _NO_ZONE if is_serial else np.timedelta64(0, "us")
    return scale.to_micros(numbers).astype("datetime64[us]"), ahead


def _typed(
    column: Column, date_format: str | None, usual_order: str | None
) -> tuple[Any, Any, str]:
    """The distinct times as their clocks showed, how far each is ahead of UTC, and the order."""
    parts = pc.extract_regex(column.as_text, _DATE_AND_CLOCK)
    dates, clocks = (pc.struct_field(parts, [at]).dictionary_encode() for at in (0, 1))
    written = [tidy(text) for text in dates.dictionary.to_pylist()]
    days, order = _dates(column, written, dates.indices.to_numpy(), date_format, usual_order)
    pairs = [_clock(tidy(text)) for text in clocks.dictionary.to_pylist()]
    clock, ahead = np.array(pairs, "timedelta64[us]").reshape(-1, 2)[clocks.indices.to_numpy()].T
    _refuse_unread(column, days + clock, "has no time of day such as 14:30 or 2:30 PM; correct it")
    return days + clock, ahead, order


def _dates(
    column: Column, texts: list[str], codes: Any, date_format: str | None, usual_order: str | None
) -> tuple[Any, str]:
    if date_format is None:
        texts = [re.sub(r"(W\d\d)$", r"\1-1", _ORNAMENT.sub("", text)) for text in texts]
    first = next((text for text in texts if any(map(str.isdigit, text))), "")
    formats = [date_format] if date_format else [of for of in _FORMATS if _parsed(first, of)]
    readings = {
        of: np.array([_parsed(text, of) for text in texts], "datetime64[us]")[codes]
        for of in formats or _FORMATS[:1]
    }
    best = min(readings, key=lambda of: (np.isnat(readings[of]).sum(), _order(of) != usual_order))
    days = readings.pop(best)
    reason = f"isn't a date; write 2025-03-31, or give {argument('date_format')}"
    _refuse_unread(
        column, days, f"isn't a date in the format {best}; correct it" if formats else reason
    )
    for rival, others in readings.items():
        if _order(best) != usual_order and (np.isnat(others) == np.isnat(days)).all():
            column.refuse(
                (~np.isnat(days) & (others != days))[column.cells.codes],
                f"has two readings; say which with {argument('date_format', best)} or '{rival}'",
            )
    return days, _order(best)


def _order(date_format: str) -> str:
    return "".join(re.findall("%(.)", date_format)).lower()


def _parsed(text: str, date_format: str) -> datetime | None:
    try:
        stamp = datetime.strptime(text, date_format)
    except (ValueError, re.error) as error:
        if isinstance(error, re.error) or re.search("bad directive|stray %", str(error)):
            raise OptionError(
                f"{argument('date_format')} takes strptime's codes, such as '%d/%m/%Y', "
                f"not {date_format!r}"
            ) from None
        return None
    return stamp if stamp.year in _YEARS else None


def _clock(text: str) -> tuple[int | None, int | None]:
    """In microseconds, the time since midnight and how far its zone is ahead of UTC."""
    if not (found := _CLOCK.fullmatch(text or "0")):
        return None, None
    hour = int(found["hour"])
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].lower() == "p")
    seconds: float = 3600 * hour + 60 * int(found["minute"] or 0)
    seconds += float((found["second"] or "0").replace(",", "."))
    ahead = _ZONES.get((found["zone"] or "").upper())
    if found["sign"]:
        ahead = float(found["sign"] + "1") * (int(found["hours"]) + int(found["minutes"] or 0) / 60)
    return round(seconds * 1e6), None if ahead is None else round(ahead * 3600) * 10**6


def _refuse_unread(column: Column, times: Any, reason: str) -> None:
    if np.isnat(times).any():
        column.refuse(np.isnat(times)[column.cells.codes] & ~column.verbatim().isna(), reason)
