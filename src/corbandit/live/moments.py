"""Times on the shop's own clock, whose days are the ones that its customers keep."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import NamedTuple

from corbandit.model.times import DAY, optional_micros, to_datetime

_MINUTE = 60 * 10**6
_LEAST_EPOCH = 1e6  # a smaller number is a spreadsheet's date, which has no zone


class Moment(NamedTuple):
    micros: int  # since 1970, in UTC
    zone: int | None = None  # how many minutes the local clock is ahead of UTC

    @classmethod
    def at(cls, micros: int, local: tzinfo | None) -> "Moment":
        if local is None:
            return cls(micros)
        return cls(micros, _minutes(to_datetime(micros).astimezone(local).utcoffset()))

    @classmethod
    def read(cls, given: object, local: tzinfo | None) -> "Moment | None":
        """A time with no zone is on the `local` clock. Without one, a time's own zone is local."""
        micros = optional_micros(given)
        if micros is None:
            return None
        offset = _offset(given)
        if local is None:
            return cls(micros, _minutes(offset) or None)
        if offset is not None:
            return cls.at(micros, local)
        zone = _minutes(to_datetime(micros).replace(tzinfo=local).utcoffset())
        return cls(micros - zone * _MINUTE, zone)

    @property
    def day(self) -> float:
        """As `Situations` counts it."""
        return (self.micros + (self.zone or 0) * _MINUTE) / DAY

    def on_the_wall(self, local: tzinfo | None = None) -> datetime:
        own = timezone(timedelta(minutes=self.zone)) if self.zone else UTC
        return to_datetime(self.micros).astimezone(local or own)


def _offset(given: object) -> timedelta | None:
    if isinstance(given, datetime):
        return given.utcoffset()
    text = str(given).strip()
    with suppress(ValueError):
        return datetime.fromisoformat(text).utcoffset()
    return timedelta(0) if float(text) > _LEAST_EPOCH else None


def _minutes(offset: timedelta | None) -> int:
    return round(offset.total_seconds() / 60) if offset else 0
