"""Times and durations, which the store keeps as whole microseconds (since 1970, in UTC)."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta
from typing import Any, NamedTuple, TypeAlias
from zoneinfo import ZoneInfo

import numpy as np

from corbandit.errors import DataError, OptionError
from corbandit.model.names import is_missing

Clock: TypeAlias = Callable[[], datetime]

MICROSECOND = timedelta(microseconds=1)
DAY = timedelta(days=1) // MICROSECOND
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DURATION = re.compile(r"(\d{1,9}(?:\.\d*)?|\.\d+)\s*([a-z]+)", re.ASCII)
_COUNTED = re.compile(r"(?!\d{8}$)-?\d+(\.\d*)?(e\+?\d+)?", re.ASCII)  # 20250331 is ISO 8601
_UNITS = {
    spelling: timedelta(**{unit: 1})
    for unit in ("seconds", "minutes", "hours", "days", "weeks")
    for spelling in (unit, unit[:-1], unit[:3], unit[0])
    if spelling != "m"
}
_SHORTEST, _LONGEST = timedelta(milliseconds=1), timedelta(days=36_500)


class TimeScale(NamedTuple):
    """A way to write a time as one number. The ranges span about 1990 to 2033 and never overlap."""

    name: str
    lowest: float
    highest: float
    micros: float  # in one unit
    epoch: int = 0  # the number that stands for the start of 1970
    grain: int = 1  # in microseconds: anything finer is rounding error

    def to_micros(self, numbers: Any) -> Any:
        return np.round((numbers - self.epoch) * (self.micros / self.grain)) * self.grain


TIME_SCALES = (
    TimeScale("a spreadsheet's serial dates", 30_000, 60_000, DAY, 25_569, 10**6),
    TimeScale("epoch seconds", 6e8, 2e9, 1e6),
    TimeScale("epoch milliseconds", 6e11, 2e12, 1e3),
    TimeScale("epoch microseconds", 6e14, 2e15, 1),
    TimeScale("epoch nanoseconds", 6e17, 2e18, 1e-3),
)
NOT_A_COUNT_OF_TIME = (
    "it is too small or too large for a spreadsheet's serial date, or for epoch seconds or "
    "milliseconds; write it as 2025-03-31"
)


def checked_timezone(name: object) -> ZoneInfo:
    try:
        return ZoneInfo(str(name).strip())
    except (LookupError, ValueError, OSError):
        raise OptionError(
            f"timezone {name!r:.60} is unknown; give a name such as 'Europe/Paris'"
        ) from None


def utc_now() -> datetime:
    return datetime.now(UTC)


def present(clock: Clock | None, database_time: int | None) -> int:
    """By the given clock, or else the database's, which all hosts share, or else this host's."""
    if clock is None and database_time is not None:
        return database_time
    return to_micros((clock or utc_now)())


def to_micros(moment: object) -> int:
    """A datetime, a date, ISO 8601 text or one of `TIME_SCALES` as microseconds.

    With no zone, it is taken as UTC.
    """
    try:
        if not isinstance(moment, datetime):
            text = moment.isoformat() if isinstance(moment, date) else str(moment).strip()
            if _COUNTED.fullmatch(text):
                return _counted_micros(text)
            moment = datetime.fromisoformat(text)
        zoned = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
        return int((zoned - _EPOCH) // MICROSECOND)
    except DataError:
        raise
    except (ValueError, TypeError, OverflowError):
        raise DataError(
            f"{moment!r:.60} is not a time; write it as 2025-03-31 or 2025-03-31T14:30:00Z"
        ) from None


def _counted_micros(text: str) -> int:
    number = float(text)
    for scale in TIME_SCALES:
        if scale.lowest <= number < scale.highest:
            return int(scale.to_micros(number))
    raise DataError(f"{text:.60} is not a time: {NOT_A_COUNT_OF_TIME}")


def optional_micros(moment: object) -> int | None:
    """Like `to_micros`, but None or a data frame's empty cell is no time."""
    if moment is None or (not getattr(moment, "ndim", 0) and is_missing(moment)):
        return None
    return to_micros(moment)


def to_days(micros: int) -> float:
    """A time as a belief counts it."""
    return micros / DAY


def to_datetime(micros: int) -> datetime:
    return _EPOCH + micros * MICROSECOND


def duration_micros(option: str, duration: object) -> int:
    """A timedelta, or text such as "3d" or "90 minutes". A bare number could mean anything."""
    if isinstance(duration, timedelta):
        seconds = duration.total_seconds()
    elif (typed := _DURATION.fullmatch(str(duration).strip().lower())) and typed[2] in _UNITS:
        seconds = float(typed[1]) * _UNITS[typed[2]].total_seconds()
    elif typed and typed[2] == "m":
        raise OptionError(
            f"{option} {duration!r:.60} could be minutes or months; write {typed[1]}min for "
            "minutes, or give months in days or weeks, such as 90d or 13w"
        )
    else:
        raise OptionError(
            f"{option} should be a duration with its unit, such as 90s, 30min, 12h, 3d or 2w, "
            f"not {duration!r:.60}"
        )
    if not _SHORTEST.total_seconds() <= seconds <= _LONGEST.total_seconds():
        raise OptionError(f"{option} should be between a millisecond and 100 years, not {duration}")
    return round(seconds * 1e6)
