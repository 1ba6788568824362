"""The chance that a series is closed, so that it sells nothing whatever its usual demand.

Three hidden switches can each close it: one for the weekday, one for the occasion (a holiday, or
else the date), and one for a spell that lasts until it ends, such as a refit or a missing product.
A sale turns all three off. A period without one is blamed on each by its chance.
"""

import math
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.demand.occasions import NO_WEEKDAY, Occasion, occasion_of
from corbandit.beliefs.regression.calendar import DAY, Calendar
from corbandit.beliefs.regression.hierarchy import as_slice, grown, with_room

_WEEKDAY_AT_FIRST, _SPELL_AT_FIRST = 0.03, 0.1
_WEEKDAY_BEGINS, _WEEKDAY_ENDS = 0.0005, 0.01  # each week
_STARTS, _STARTS_WORTH = 0.004, 100.0  # of a spell, in a period; and that guess's worth in periods
_ODDS = (0.05, 1e3)  # the least and the most that an occasion's past can multiply its odds by
_TOGETHER = 0.002  # the odds that all series close at once, with no warning
_LONGEST_UNCHECKED = 6  # weeks
_LONGEST_GAP = 60  # days without rows; a longer one is taken for a gap in the records
_SHOP = np.ones(1, np.int64)
_LOOK_BACK = 14  # days with rows that are taken in when the first is missed


class ClosedChances(NamedTuple):
    weekday: Floats
    occasion: Floats
    spell: Floats

    @property
    def planned(self) -> Floats:
        """The chance of a closure that the calendar accounts for."""
        return 1 - (1 - self.weekday) * (1 - self.occasion)

    @property
    def total(self) -> Floats:
        return 1 - (1 - self.planned) * (1 - self.spell)


class Closures:
    def __init__(self) -> None:
        self._weekdays = np.array([[_WEEKDAY_AT_FIRST] * 7 + [0.0]])
        self._weeks = np.zeros((1, 8, 2))  # in a row found closed, and since then with no stock
        self._spells, self._ages = np.full(1, _SPELL_AT_FIRST), np.zeros(1)
        self._starts = np.zeros((1, 2))  # spells begun, and periods in which one could have
        self._hazards = np.full(1, _STARTS)
        self._odds: dict[Hashable, Floats] = {}  # by occasion: what its past multiplies them by
        self._kinds: dict[Hashable, Floats] = {}  # series x (closed, seen); the stranger has all's

    def enrol(self, size: int) -> None:
        if size > len(self._spells):
            for name in ("_weekdays", "_weeks", "_spells", "_ages", "_starts", "_hazards"):
                setattr(self, name, with_room(getattr(self, name), size))

    def wait(self, periods: float) -> None:
        """Let spells begin and end."""
        begun, chances = self._starts.sum(axis=0).tolist()
        usual = (begun + _STARTS * _STARTS_WORTH) / (chances / _STARTS_WORTH + 1)
        self._hazards = (self._starts[:, 0] + usual) / (self._starts[:, 1] + _STARTS_WORTH)
        lasting, either = self._spells_after(slice(1, None), periods)
        self._ages[1:] = (self._ages[1:] + periods) * lasting / either
        self._spells[1:] = either

    def chances(self, series: Ints, occasion: Occasion, periods: float = 0.0) -> ClosedChances:
        rows = as_slice(series)
        spells = self._spells_after(rows, periods)[1] if periods else self._spells[rows].copy()
        tallies, worth = self._tallies(occasion), occasion.prior**-0.5
        all_closed, all_seen = tallies[0].tolist()
        usual = (all_closed + 1) / (all_seen + 1 / occasion.prior)
        closed = tallies[rows, 0] + usual * worth
        odds = closed / (tallies[rows, 1] + worth - closed)
        if occasion.name in self._odds:
            odds *= with_room(self._odds[occasion.name], len(self._spells))[rows]
        return ClosedChances(self._weekdays[series, occasion.weekday], odds / (1 + odds), spells)

    def learn(
        self,
        series: Ints,
        occasion: Occasion,
        before: ClosedChances,
        evidence: Floats,
        counts: Floats,
    ) -> None:
        """`evidence` is how many times likelier each distinct series' results are, if closed."""
        rows, total = as_slice(series), before.total
        gain = evidence / (total * evidence + 1 - total)
        weekday, special, spell = np.minimum(np.array(before) * gain, 1 - 1e-9)
        if occasion.weekday != NO_WEEKDAY:
            weekday = weekday * (1 - _WEEKDAY_ENDS - _WEEKDAY_BEGINS) + _WEEKDAY_BEGINS
            self._weekdays[rows, occasion.weekday] = weekday
            self._weekdays[0, occasion.weekday] = weekday.sum() / len(weekday)
            weeks = self._weeks[:, occasion.weekday]
            weeks[rows, 0], weeks[rows, 1] = (weeks[rows, 0] + 1) * (weekday > 0.5), 0

        if occasion.name is not None:
            odds = with_room(self._odds.get(occasion.name, np.ones(1)), len(self._spells))
            told = odds[rows] * gain * (1 - before.occasion) / (1 - special)
            odds[rows] = told = np.minimum(np.maximum(told, _ODDS[0]), _ODDS[1])
            odds[0] = math.exp(np.log(told).sum() / len(told))
            self._odds[occasion.name] = odds
        tallies, more = self._tallies(occasion), np.array([special * counts, counts]).T
        tallies[rows] += more
        tallies[0] += more.sum(axis=0)
        self._kinds[occasion.kind] = tallies

        chance = 1 - before.spell
        self._starts[rows, 0] += spell * np.minimum(self._hazards[rows] * chance / before.spell, 1)
        self._starts[rows, 1] += chance
        self._spells[rows] = np.maximum(spell, 1e-9)

    def ages(self, series: Ints) -> Floats:
        """For how many periods each series' spell has lasted, if it is in one."""
        return np.asarray(self._ages[series])

    def miss(self, series: Ints, occasion: Occasion) -> None:
        """Note that these series had no stock, and so showed nothing."""
        self._weeks[series, occasion.weekday, 1] += 1

    def are_unchecked(self, series: Ints, occasion: Occasion) -> Flags:
        """Whether a weekday's closure has gone untested for long, given how long it had lasted."""
        closed, unchecked = self._weeks[series, occasion.weekday].T
        return np.asarray(
            (closed > 0) & (unchecked > np.minimum(closed / 4, _LONGEST_UNCHECKED) - 1)
        )

    def _spells_after(self, rows: Ints | slice, periods: float) -> tuple[Floats, Floats]:
        """The chances of the same spell and of any. The older one is, the longer it lasts."""
        ages = self._ages[rows] + 1
        lasting = self._spells[rows] * ages / (ages + periods)
        begins = np.minimum(self._hazards[rows] * math.log2(1 + periods), 0.5)
        return lasting, lasting + (1 - lasting) * begins

    def _tallies(self, occasion: Occasion) -> Floats:
        tallies = self._kinds.get(occasion.kind, np.zeros((1, 2)))
        more = len(self._spells) - len(tallies)
        return grown(tallies, more, 0) if more else tallies


class MissingDays:
    """Closures that show as days with no rows: none at all, or none for one shop of a chain."""

    def __init__(self, calendar: Calendar) -> None:
        self._calendar, self._first = calendar, math.inf
        self._closures: Closures | None = None  # until a day is missing
        self._own: Closures | None = None  # until one series' is
        self._latest = np.full(1, np.nan)  # each series' latest day with a row

    def attend(self, series: Ints, size: int, day: float) -> None:
        """Note that these series have rows on the day."""
        self._latest = with_room(self._latest, size)
        if math.isfinite(day):
            self._latest[series] = day
        if self._own:
            self._own.enrol(size)

    def note(self, latest: float, day: float) -> None:
        """Take in that one day's rows are complete, and that there were no more until another."""
        self._first = min(self._first, day) if math.isfinite(day) else self._first
        if self._calendar.period != DAY or not 0 < day - latest <= _LONGEST_GAP:
            return
        series = np.flatnonzero(self._latest <= latest)
        is_missing = self._latest[series] < latest
        if self._own or is_missing.any():
            self._own = self._told(self._own, series, latest, is_missing)
        if self._closures or day > latest + 1:
            for other in range(int(latest) + 1, int(day) + 1):
                self._closures = self._told(self._closures, _SHOP, other, np.full(1, other < day))

    def chances(self, series: Ints, day: float) -> Floats | None:
        """Of the weekday's switch and of the occasion's: 2 x series, or one column for all."""
        if not (self._closures or self._own) or math.isnan(day):
            return None
        occasion, opens = occasion_of(self._calendar, day), np.ones((2, 1))
        for closures, rows in ((self._closures, _SHOP), (self._own, series)):
            if closures:
                opens = opens * (1 - np.array(closures.chances(rows, occasion)[:2]))
        return 1 - opens

    def _told(
        self, closures: Closures | None, series: Ints, day: float, is_missing: Flags
    ) -> Closures:
        start = day if closures else max(self._first, day - _LOOK_BACK - 1)
        closures = closures or Closures()
        closures.enrol(2 if series is _SHOP else len(self._latest))
        for other in range(int(start), int(day) + 1):
            occasion, evidence = (
                occasion_of(self._calendar, other),
                1e6 * is_missing * (other == day),
            )
            closures.wait(1)
            before = closures.chances(series, occasion)
            closures.learn(series, occasion, before, evidence, np.ones(len(series)))
        return closures


def shared_evidence(before: Floats, evidence: Floats) -> Floats:
    """Each series' evidence of being closed, when it may be that all have closed together."""
    if len(before) < 2:
        return evidence
    gains = np.log((0.98 * evidence + 0.02) / (before * evidence + 1 - before))
    return np.asarray(evidence * (1 + _TOGETHER * np.exp(np.minimum(gains.sum() - gains, 16))))
