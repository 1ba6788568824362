"""What makes a day special, and what such a day does to every series at once.

The regression's columns hold what most days have in common. A table holds the rest: an effect for
each holiday by name, each date and each week of the year. Most such effects are slight and a few
are large, so each has one of several sizes, whose shares are learnt for each kind.
"""

import math
from collections.abc import Hashable
from datetime import date
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.regression.calendar import DAY, MONTH, Calendar, date_of

_SIZES = np.square([0.01, 0.05, 0.15, 0.5])
_SHARES = {
    "holiday": [0.1, 0.3, 0.4, 0.2],
    "eve": [0.3, 0.4, 0.2, 0.1],
    "date": [0.9, 0.07, 0.02, 0.01],
    "week": [0.5, 0.3, 0.15, 0.05],
}
_WORTH = 10.0  # effects, of those guesses
_REPEATS = 0.8  # the share of an effect's variance that comes back each year
_WIDELY_KEPT = {(12, 24), (12, 25), (12, 26), (12, 31), (1, 1)}
_CLOSED_ON_HOLIDAYS, _CLOSED_ON_DATES = 0.1, 0.001

NO_WEEKDAY = 7

_Key = tuple[str, Hashable]


class Occasion(NamedTuple):
    """What a day has in common with one in other years, as far as closures go."""

    name: Hashable
    kind: Hashable  # occasions of a kind are about equally likely to be closed
    prior: float  # that chance, before any result
    weekday: int = NO_WEEKDAY


class OccasionEffects:
    def __init__(self) -> None:
        self._told: dict[_Key, tuple[Floats, Floats, Floats]] = {}
        self._shares = {kind: _WORTH * np.array(shares) for kind, shares in _SHARES.items()}

    def law(self, keys: list[_Key]) -> tuple[float, float]:
        """The mean and the variance of these effects' sum."""
        laws = [self._law(key) for key in keys]
        return sum(mean for mean, _ in laws), sum(variance for _, variance in laws)

    def learn(self, keys: list[_Key], surprise: float, total: float) -> None:
        """Share out a surprise whose variance was `total`, with that of these effects."""
        for key, (mean, variance) in [(key, self._law(key)) for key in keys]:
            before = self._sizes(key)
            credit, means, doubts = self._of(key)
            noise = max(total - variance, total / 20) + (1 - _REPEATS) * _SIZES
            misses, totals = surprise + mean - means, doubts + noise
            credit = credit - (np.log(totals) + 9 * np.log1p(misses**2 / totals / 8)) / 2
            was_known = key in self._told
            gains = doubts / totals
            self._told[key] = (credit - credit.max(), means + gains * misses, gains * noise)
            shares = self._shares[key[0]] + self._sizes(key) - was_known * before
            self._shares[key[0]] = np.maximum(shares, 0.02)

    def _of(self, key: _Key) -> tuple[Floats, Floats, Floats]:
        """For each size: its log likelihood, and the effect's mean and variance."""
        return self._told.get(key) or (0 * _SIZES, 0 * _SIZES, _REPEATS * _SIZES)

    def _sizes(self, key: _Key) -> Floats:
        shares = self._shares[key[0]] * np.exp(self._of(key)[0])
        return np.asarray(shares / shares.sum())

    def _law(self, key: _Key) -> tuple[float, float]:
        shares, (_, means, doubts) = self._sizes(key), self._of(key)
        mean = float(shares @ means)
        return mean, float(shares @ (means**2 + doubts + (1 - _REPEATS) * _SIZES)) - mean**2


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
    is_kept = (when.month, when.day) in _WIDELY_KEPT
    return keys or [("holiday" if is_kept else "date", (when.month, when.day))]


def occasion_of(calendar: Calendar, day: float, flags: tuple[str, ...] = ()) -> Occasion:
    """`flags` names the two-valued features that have their rarer value."""
    if not math.isfinite(day):
        return Occasion(flags, flags, _CLOSED_ON_DATES)
    when, holiday = date_of(day), calendar.holiday(day)
    if calendar.period != DAY:
        return Occasion((_week_of(when), flags), flags, _CLOSED_ON_DATES)
    name = (holiday or (when.month, when.day), flags)
    if holiday or flags or (when.month, when.day) in _WIDELY_KEPT:
        return Occasion(name, (bool(holiday), flags), _CLOSED_ON_HOLIDAYS, when.weekday())
    return Occasion(name, (), _CLOSED_ON_DATES, when.weekday())


def _week_of(when: date) -> int:
    return when.isocalendar().week
