"""What a date says: the length of a period, the weekday, the time of year and holidays."""

import math
from datetime import date
from functools import lru_cache

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.errors import OptionError

DAY, WEEK, MONTH, YEAR = 1.0, 7.0, 365.25 / 12, 365.25
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")

_EPOCH = date(1970, 1, 1).toordinal()
_SHORTEST_MONTH = 28


class Calendar:
    """It knows a history's period from the shortest gap between its days."""

    def __init__(self, holidays: str | None = None) -> None:
        self.region = checked_region(holidays)
        self.first = self.latest = math.nan
        self._shortest = math.inf

    def note(self, day: float) -> None:
        """Take in a local day on which there were results."""
        if day > self.latest:
            self._shortest = min(self._shortest, day - self.latest)
        if math.isfinite(day):
            self.first, self.latest = min(day, self.first), day

    @property
    def is_blank(self) -> bool:
        """Whether it has yet to see two different days."""
        return self._shortest == math.inf

    @property
    def period(self) -> float:
        """In days: `DAY`, `WEEK` or `MONTH`."""
        if self._shortest < WEEK or self.is_blank:
            return DAY
        return WEEK if self._shortest < _SHORTEST_MONTH else MONTH

    def coming_days(self, periods: int) -> Floats:
        """The day that stands for each period after the latest."""
        steps = np.arange(1, periods + 1)
        if self.period != MONTH:
            return self.latest + self.period * steps
        month = np.datetime64(int(self.latest), "D").astype("M8[M]")
        starts = (month + np.arange(periods + 2)).astype("M8[D]").astype(np.float64)
        is_last = self.latest + 1 == starts[1]
        into = math.inf if is_last else self.latest - starts[0]
        return np.asarray(np.minimum(starts[steps] + into, starts[steps + 1] - 1))

    def periods_until(self, days: Floats) -> Floats:
        """How far each time lies beyond the latest day. One that is missing or past is at 0."""
        return np.asarray(np.fmax(np.floor(days) - self.latest, 0.0) / self.period)

    def holiday(self, day: float) -> str | None:
        if self.region is None:
            return None
        return _holidays_in(self.region, date_of(day).year).get(int(day))

    def holidays_within(self, day: float) -> list[str]:
        """The holidays of the period that starts on a day."""
        if self.region is None:
            return []
        names = (self.holiday(day + later) for later in range(int(self.period)))
        return [name for name in names if name]


def date_of(day: float) -> date:
    return date.fromordinal(min(max(int(day) + _EPOCH, 1), date.max.toordinal()))


def weekdays_of(days: Floats) -> Ints:
    """Monday is 0."""
    return (np.floor(days).astype(np.int64) + 3) % 7


def checked_region(region: object) -> str | None:
    """A country's code with an optional region, such as "FR" or "DE-BY"."""
    if region is None:
        return None
    _holidays_in(str(region).strip(), 2000)
    return str(region).strip()


@lru_cache(maxsize=256)
def _holidays_in(region: str, year: int) -> dict[int, str]:
    import holidays  # slow to import, and most users never need it

    country, _, part = region.partition("-")
    try:
        whole = holidays.country_holidays(country.upper())
    except (NotImplementedError, TypeError):
        raise OptionError(
            f"holidays: {country!r} isn't a known country; give its two-letter code, with a "
            'region if you like, such as "FR" or "DE-BY"'
        ) from None
    parts = {name.upper(): name for name in whole.subdivisions}
    if part and part.upper() not in parts:
        choices = f"choose from {', '.join(parts.values())}, or " if parts else ""
        raise OptionError(f"holidays: {country} has no region {part!r}; {choices}leave it out")
    # Left to itself, the library names holidays in the machine's language.
    found = holidays.country_holidays(
        country.upper(), parts.get(part.upper()), years=year, language="en_US"
    )
    return {day.toordinal() - _EPOCH: name for day, name in found.items()}
