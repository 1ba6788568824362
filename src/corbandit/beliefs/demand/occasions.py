"""What makes a day special, and what such a day does to every series at once.

The regression's columns hold what most days have in common. A table holds the rest: an effect for
each holiday by name, each date and each week of the year. Most such effects are slight and a few
are large, so each has one of several sizes, whose shares are learnt for each kind.
"""

import math
from collections.abc import Hashable
from datetime import date
from typing import NamedTuple

from corbandit.beliefs.regression.calendar import DAY, MONTH, Calendar, date_of

_SIZES = [deviation**2 for deviation in (0.01, 0.05, 0.15, 0.5)]
_SHARES = {
    "holiday": [0.1, 0.3, 0.4, 0.2],
    "eve": [0.3, 0.4, 0.2, 0.1],
    "date": [0.9, 0.07, 0.02, 0.01],
    "week": [0.05, 0.15, 0.75, 0.05],
}
_WORTH = 50.0  # effects, of those guesses
_TAILS = 8.0  # degrees of freedom
_REPEATS = 0.8  # the share of an effect's variance that comes back each year
_WIDELY_KEPT = {(12, 24), (12, 25), (12, 26), (12, 31), (1, 1)}
_CLOSED_ON_HOLIDAYS, _CLOSED_ON_DATES = 0.1, 0.001

NO_WEEKDAY = 7

_Key = tuple[str, Hashable]
_Sized = tuple[float, float, float]  # for one size: its log likelihood, and the mean and variance
_UNTOLD = [(0.0, 0.0, _REPEATS * size) for size in _SIZES]


class Occasion(NamedTuple):
    """What a day has in common with one in other years, as far as closures go."""

    name: Hashable  # None if nothing sets it apart
    kind: Hashable  # occasions of a kind are about equally likely to be closed
    prior: float  # that chance, before any result
    weekday: int = NO_WEEKDAY


class OccasionEffects:
    """A day has an effect or two, so plain numbers are quicker here than arrays."""

    def __init__(self) -> None:
        self._told: dict[_Key, list[_Sized]] = {}
        self._counts = {kind: [_WORTH * one for one in shares] for kind, shares in _SHARES.items()}

    def law(self, keys: list[_Key]) -> tuple[float, float]:
        """The mean and the variance of these effects' sum."""
        total = variance = 0.0
        for key in keys:
            mean = square = 0.0
            for share, size, (_, effect, doubt) in zip(
                self._shares(key), _SIZES, self._of(key), strict=True
            ):
                mean += share * effect
                square += share * (effect**2 + doubt + (1 - _REPEATS) * size)
            total, variance = total + mean, variance + square - mean**2
        return total, variance

    def learn(self, keys: list[_Key], surprise: float, total: float) -> None:
        """Share out a surprise whose variance was `total`, with that of these effects."""
        for key, (mean, variance) in [(key, self.law([key])) for key in keys]:
            before = self._shares(key) if key in self._told else [0.0] * len(_SIZES)
            sized = []
            for size, (credit, effect, doubt) in zip(_SIZES, self._of(key), strict=True):
                noise = max(total - variance, total / 20) + (1 - _REPEATS) * size
                miss, both = surprise + mean - effect, doubt + noise
                credit -= (math.log(both) + (_TAILS + 1) * math.log1p(miss**2 / both / _TAILS)) / 2
                sized.append((credit, effect + doubt / both * miss, doubt / both * noise))
            best = max(sized)[0]
            self._told[key] = [(credit - best, effect, doubt) for credit, effect, doubt in sized]
            changes = zip(self._counts[key[0]], self._shares(key), before, strict=True)
            self._counts[key[0]] = [max(count + new - old, 0.02) for count, new, old in changes]

    def _of(self, key: _Key) -> list[_Sized]:
        return self._told.get(key, _UNTOLD)

    def _shares(self, key: _Key) -> list[float]:
        pairs = zip(self._counts[key[0]], self._of(key), strict=True)
        odds = [count * math.exp(sized[0]) for count, sized in pairs]
        total = sum(odds)
        return [one / total for one in odds]


def effect_keys(calendar: Calendar, day: float) -> list[_Key]:
    if not math.isfinite(day):
        return []
    when = date_of(day)
    if calendar.period == MONTH:
        return [("week", f"month {when.month}")]
    keys: list[_Key] = [("holiday", name) for name in calendar.holidays_within(day)]
    if calendar.period != DAY:
        return [*keys, ("week", _week_of(when))]
    if not keys and (coming := calendar.holiday(day + 1)):
        keys = [("eve", coming)]
    if keys or (when.month, when.day) in _WIDELY_KEPT:
        return keys or [("holiday", (when.month, when.day))]
    for away in (-1, 2):  # Black Friday and Easter Saturday move with their holidays
        near = calendar.holiday(day + away)
        if near and all(calendar.holiday(day + away - year) != near for year in (365, 366)):
            return [("eve", (near, away))]
    return [("date", (when.month, when.day))]


def occasion_of(calendar: Calendar, day: float, flags: tuple[str, ...] = ()) -> Occasion:
    """`flags` names the two-valued features that have their rarer value."""
    if not math.isfinite(day) or (flags and calendar.is_blank):
        return Occasion(flags or None, (), _CLOSED_ON_DATES)
    when, holiday = date_of(day), calendar.holiday(day)
    if calendar.period != DAY:
        return Occasion((_week_of(when), flags), flags, _CLOSED_ON_DATES)
    name = (holiday or (when.month, when.day), flags)
    if holiday or flags or (when.month, when.day) in _WIDELY_KEPT:
        return Occasion(name, (bool(holiday), flags), _CLOSED_ON_HOLIDAYS, when.weekday())
    return Occasion(name, (), _CLOSED_ON_DATES, when.weekday())


def _week_of(when: date) -> int:
    return when.isocalendar().week
