"""From a context and a date to the columns of a regression.

Columns are added as the results call for them, and one never changes its meaning. So numbers need
no scaling: it is their weights' prior that follows their spread.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.regression.calendar import DAY, YEAR, Calendar, weekdays_of
from corbandit.beliefs.regression.hierarchy import Hierarchy, Prior
from corbandit.model.features import Features
from corbandit.model.groups import name_parts
from corbandit.model.situations import Categories, Column, Situations

_MOST_CATEGORIES = 120  # that have a column, in all; later ones count as typical
_STRAY = 6.0  # a number counts as at most so many deviations from the mean
_SPARE_BENDS = 2  # for when a number's mean or deviation moves
_FIRST_REVIEW = 16  # values, before a number's effect may bend or any value is a stray
_RARE = 0.8  # a flag's value is rare if the other has at least this share
_WAVES = 2  # a year


@dataclass(frozen=True)
class EncoderPriors:
    """A kind of column that has no prior is left out."""

    category: Prior | None = None
    number: Prior | None = None  # for a deviation, or for a flag's whole step
    bend: Prior | None = None
    part: Prior | None = None  # of a group's name, such as its shop or its brand
    weekday: Prior | None = None
    season: Prior | None = None
    holiday: Prior | None = None  # and its eve, and the day after
    bends_at: tuple[float, ...] = (0.0, -1.0, 1.0)  # deviations from a number's mean


@dataclass
class _CategoryColumns:
    family: int
    room: int
    places: dict[str, int] = field(default_factory=dict)
    counts: dict[int, int] = field(default_factory=dict)  # by column

    @property
    def columns(self) -> list[int]:
        return list(self.counts)

    def note(self, values: Categories, weights: Hierarchy) -> None:
        codes, counts = np.unique(values.codes[values.codes >= 0], return_counts=True)
        names = [values.names[code] for code in codes.tolist()]
        for name, count in sorted(zip(names, counts.tolist(), strict=True)):
            if name not in self.places and len(self.places) < self.room:
                self.places[name] = weights.add_column(self.family)
            if name in self.places:
                self.counts[self.places[name]] = self.counts.get(self.places[name], 0) + count

    def write(self, values: Column | None, forms: Floats) -> None:
        if not isinstance(values, Categories):
            places = np.full(len(forms), -1)
        elif len(values) == 1 and (name := values.tolist()[0]) in self.places:
            forms[0, self.places[name]] = 1.0
            return
        else:
            places = values.mapped([self.places.get(name, -1) for name in values.names], -1)
        if places.min(initial=0) >= 0:
            forms[np.arange(len(forms)), places] = 1.0
        elif self.counts:
            counts, known = np.array(list(self.counts.values())), np.flatnonzero(places >= 0)
            forms[np.flatnonzero(places < 0)[:, None], self.columns] = counts / counts.sum()
            forms[known, places[known]] = 1.0


@dataclass
class _NumberColumns:
    family: int
    bend_family: int | None
    bends_at: tuple[float, ...]
    columns: list[int] = field(default_factory=list)  # the line's, and then each bend's
    bends: list[tuple[float, float]] = field(default_factory=list)  # where, and to which side
    origin: float = math.nan
    unit: float = 0.0
    is_flag: bool = True  # it has had two values at most
    count: int = 0
    mean: float = 0.0
    squares: float = 0.0
    review_at: int = _FIRST_REVIEW

    @property
    def deviation(self) -> float:
        return math.sqrt(self.squares / max(self.count, 1))

    def note(self, values: Floats, weights: Hierarchy) -> None:
        if not len(values := self._tamed(values[~np.isnan(values)])):
            return
        if not self.count:
            self.origin = float(np.sort(values)[len(values) // 2])
        away = values[values != self.origin] - self.origin
        if len(away) and not self.columns:
            self.unit = float(away[np.argsort(np.abs(away))[len(away) // 2]])
            self.columns.append(weights.add_column(self.family))
        self.is_flag &= bool((away == self.unit).all())
        self.count += len(values)
        steps = values - self.mean
        self.mean += float(steps.sum()) / self.count
        self.squares += max(float(steps @ (values - self.mean)), 0.0)
        if not self.is_flag:
            if self.count >= self.review_at:
                self._add_bends(weights)
            weights.units[self.columns] = self.deviation / abs(self.unit)

    def write(self, values: Column | None, forms: Floats) -> None:
        if not self.columns:
            return
        if not isinstance(values, np.ndarray):
            values = np.full(len(forms), self.mean)
        if len(values) == 1 and abs((value := float(values[0])) - self.mean) <= self.deviation * 2:
            # A live choice has one row, for which plain numbers are ten times as quick.
            parts = [max((value - knot) * side, 0) / abs(self.unit) for knot, side in self.bends]
            forms[0, self.columns] = (value - self.origin) / self.unit, *parts
            return
        values = np.where(np.isnan(values), self.mean, self._tamed(values))
        forms[:, self.columns[0]] = (values - self.origin) / self.unit
        if self.bends:
            knots, sides = np.array(self.bends).T
            beyond = np.maximum((values[:, None] - knots) * sides, 0)
            forms[:, self.columns[1:]] = beyond / abs(self.unit)

    def _tamed(self, values: Floats) -> Floats:
        if self.count < _FIRST_REVIEW or not self.columns:
            return values
        reach = _STRAY * (abs(self.unit) if self.is_flag else self.deviation)
        return np.minimum(np.maximum(values, self.mean - reach), self.mean + reach)

    def _add_bends(self, weights: Hierarchy) -> None:
        self.review_at, deviation = 2 * self.count, self.deviation
        apart = 0.7 * deviation * np.diff(sorted(self.bends_at)).min()
        most = len(self.bends_at) + _SPARE_BENDS
        for knot in (self.mean + deviation * bend for bend in self.bends_at):
            is_apart = all(abs(knot - other) > apart for other, _ in self.bends)
            if self.bend_family is not None and is_apart and len(self.bends) < most:
                self.bends.append((knot, 1.0 if knot >= self.mean else -1.0))
                unit = deviation / abs(self.unit)
                self.columns.append(weights.add_column(self.bend_family, unit=unit))


class Encoder:
    """It adds its columns to a hierarchy, which may have others, or even another encoder's.

    A value that is missing, or a category that has no column, counts as the typical one.
    """

    def __init__(
        self, features: Features, priors: EncoderPriors, weights: Hierarchy, calendar: Calendar
    ) -> None:
        self._priors, self._weights, self._calendar = priors, weights, calendar
        self._room = _MOST_CATEGORIES // max(list(features.kinds.values()).count("category"), 1)
        self.features: dict[str, _CategoryColumns | _NumberColumns] = {}
        for name, kind in features.kinds.items():
            if kind == "category" and priors.category:
                family = weights.add_family(priors.category)
                self.features[name] = _CategoryColumns(family, max(self._room, 12))
            elif kind == "number" and priors.number:
                bends = weights.add_family(priors.bend) if priors.bend else None
                family = weights.add_family(priors.number)
                self.features[name] = _NumberColumns(family, bends, priors.bends_at)
        self._parts: list[_CategoryColumns] = []
        self._dated: dict[str, Ints] = {}  # the calendar's columns

    @property
    def columns(self) -> dict[str, list[int]]:
        """Those of each feature, and of "weekday", "season" and "holiday"."""
        found = {name: list(coder.columns) for name, coder in self.features.items()}
        for name, columns in self._dated.items():
            found[name] = found.get(name, []) + columns.tolist()
        return found

    def note(self, situations: Situations) -> None:
        """Add the columns that some results need, once the calendar has noted their day."""
        for name, coder in self.features.items():
            if name in situations.context:
                coder.note(situations.context[name], self._weights)  # type: ignore[arg-type]
        if self._priors.part:
            for position, part in enumerate(_parts_of(situations.groups)):
                if position == len(self._parts):
                    family = self._weights.add_family(self._priors.part)
                    self._parts.append(_CategoryColumns(family, _MOST_CATEGORIES // 2))
                self._parts[position].note(part, self._weights)
        if not math.isnan(self._calendar.latest):
            self._add_dated("weekday", self._priors.weekday, 7)
            self._add_dated("season", self._priors.season, 2 * _WAVES)
            self._add_dated("holiday", self._priors.holiday if self._calendar.region else None, 3)

    def forms(self, situations: Situations) -> Floats:
        """Rows x all of the hierarchy's columns, with zeros in those that aren't this encoder's."""
        forms = np.zeros((len(situations), self._weights.width))
        for name, coder in self.features.items():
            coder.write(situations.context.get(name), forms)
        if self._parts:
            for coder, part in zip(self._parts, _parts_of(situations.groups), strict=False):
                coder.write(part, forms)
        if self._dated and len(forms):
            days = np.floor(situations.days)
            columns = np.concatenate(list(self._dated.values()))
            if len(days) == 1 or (days == days[0]).all():
                forms[:, columns] = self._of_day(days[0])
            else:
                distinct, places = np.unique(days, return_inverse=True)
                forms[:, columns] = np.array([self._of_day(day) for day in distinct])[places]
        return forms

    def raised_flags(self, situations: Situations) -> Iterator[tuple[str, Flags]]:
        """Each two-valued number that has a rare value in some of the rows, and those rows."""
        for name, coder in self.features.items():
            values = situations.context.get(name)
            if isinstance(coder, _NumberColumns) and isinstance(values, np.ndarray):
                is_rare = np.abs(values - coder.mean) > _RARE * abs(coder.unit)
                if coder.is_flag and coder.columns and is_rare.any():
                    yield name, is_rare

    def departures(self, forms: Floats, *, everything: bool = False) -> Floats:
        """How rows differ from a typical one in their categories and weekdays, or in everything."""
        found = np.zeros(forms.shape)
        typical = self.forms(Situations.nowhere(1))
        for name, columns in self.columns.items():
            if name not in self.features and (everything or name == "weekday"):
                found[:, columns] = forms[:, columns]
            elif everything or isinstance(self.features.get(name), _CategoryColumns):
                found[:, columns] = forms[:, columns] - typical[:, columns]
        return found

    def contrasts(self) -> Iterator[tuple[str, str | None, float | None, Floats]]:
        """Each effect's feature, category or step, and two forms: with the effect, and without."""
        typical = self.forms(Situations.nowhere(2))
        for name, coder in self.features.items():
            if isinstance(coder, _CategoryColumns):
                for category in coder.places:
                    forms = typical.copy()
                    forms[0, coder.columns] = 0
                    forms[0, coder.places[category]] = 1
                    yield name, category, None, forms
            elif coder.columns:
                start, step = coder.mean, float(f"{coder.deviation:.0e}")
                if coder.is_flag:
                    start, step = coder.origin + min(coder.unit, 0), abs(coder.unit)
                forms = typical.copy()
                coder.write(np.array([start + step, start]), forms)
                yield name, None, step, forms

    def _add_dated(self, name: str, prior: Prior | None, count: int) -> None:
        if prior and name not in self._dated:
            family = self._weights.add_family(prior)
            self._dated[name] = np.array([self._weights.add_column(family) for _ in range(count)])

    def _of_day(self, day: float) -> list[float]:
        """A missing day is a usual one at the latest time of year."""
        calendar, values = self._calendar, list[float]()
        is_known = not math.isnan(day)
        if "weekday" in self._dated:
            weekday = weekdays_of(np.array(day)) if is_known and calendar.period == DAY else None
            values += [0.0 if weekday is None else (weekday == i) - 1 / 7 for i in range(7)]
        if "season" in self._dated:
            angle = 2 * math.pi * (day if is_known else calendar.latest) / YEAR
            waves = range(1, _WAVES + 1)
            values += [wave(k * angle) / k for k in waves for wave in (math.sin, math.cos)]
        if "holiday" in self._dated:
            now, eve, after = (
                len(calendar.holidays_within(day + step * calendar.period)) if is_known else 0
                for step in (0, 1, -1)
            )
            values += [min(now, 1), bool(eve and not now), bool(after and not now)]
        return values


def _parts_of(groups: Categories) -> list[Categories]:
    """A column for each part of the names that several columns gave."""
    parts = [name_parts(name) if name else () for name in groups.tolist()]
    most = max(map(len, parts), default=0)
    columns = [[p[i] if len(p) == most else None for p in parts] for i in range(most)]
    return [Categories.of(column) for column in columns] if most > 1 else []
