"""From a context and a date to the columns of a regression."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.regression.calendar import DAY, WEEKDAYS, YEAR, Calendar, weekdays_of
from corbandit.beliefs.regression.columns import CategoryColumns, NumberColumns
from corbandit.beliefs.regression.hierarchy import Hierarchy, Prior
from corbandit.model.features import MAX_CATEGORIES, Features
from corbandit.model.groups import name_parts
from corbandit.model.situations import MISSING, Categories, Column, Situations

_RESERVED = 120  # columns for categories, split evenly among the features
_RARE = 0.8  # a flag's value is rare if the other has at least this share
_WAVES = 2  # a year


@dataclass(frozen=True)
class EncoderPriors:
    """A kind of column that has no prior is left out."""

    category: Prior | None = None
    number: Prior | None = None  # for a deviation, or for a flag's whole step
    bend: Prior | None = None
    flag_size: float = 1.0  # how many times larger a flag's effect is expected to be
    part: Prior | None = None  # of a group's name, such as its shop or its brand
    weekday: Prior | None = None
    season: Prior | None = None
    holiday: Prior | None = None  # and its eve, and the day after
    bends_at: tuple[float, ...] = (0.0, -1.0, 1.0)  # deviations from a number's mean
    spare: int = MAX_CATEGORIES  # further columns, for whichever features outgrow their share


class Encoder:
    """It adds its columns to a hierarchy, which may have others, or even another encoder's.

    A value that is missing, or a category that has no column, counts as the typical one.
    """

    def __init__(
        self, features: Features, priors: EncoderPriors, weights: Hierarchy, calendar: Calendar
    ) -> None:
        self._priors, self._weights, self._calendar = priors, weights, calendar
        self._share = max(_RESERVED // max(list(features.kinds.values()).count("category"), 1), 12)
        self.features: dict[str, CategoryColumns | NumberColumns] = {}
        for name, kind in features.kinds.items():
            if kind == "category" and priors.category:
                family = weights.add_family(priors.category)
                self.features[name] = CategoryColumns(family, self._share)
            elif kind == "number" and priors.number:
                bends = weights.add_family(priors.bend) if priors.bend else None
                family = weights.add_family(priors.number)
                self.features[name] = NumberColumns(
                    family, bends, priors.flag_size, priors.bends_at
                )
        self._weekday = features.weekday if priors.weekday and priors.category else None
        self._weekday_names = list(WEEKDAYS)  # as that feature spells them
        self._parts: list[CategoryColumns] = []
        self._dated: dict[str, Ints] = {}  # the calendar's columns

    @property
    def columns(self) -> dict[str, list[int]]:
        """Those of each feature, and of "weekday", "season" and "holiday"."""
        found = {name: list(coder.columns) for name, coder in self.features.items()}
        for name, columns in self._dated.items():
            found[name] = found.get(name, []) + columns.tolist()
        return found

    @property
    def unseen_numbers(self) -> int:
        """How many of the numbers have been missing in every result so far."""
        return sum(isinstance(c, NumberColumns) and not c.count for c in self.features.values())

    def note(self, situations: Situations) -> None:
        """Add the columns that some results need, once the calendar has noted their day."""
        given = situations.context.get(self._weekday or "")
        if (
            isinstance(given, Categories)
            and len(given)
            and given.codes[0] >= 0
            and np.isfinite(situations.days[0])
        ):
            self._weekday_names[weekdays_of(situations.days[0])] = given.names[given.codes[0]]
        for name, values in self._context(situations).items():
            coder = self.features.get(name)
            if isinstance(coder, CategoryColumns):
                coder.room = max(len(coder.places), self._share) + self._spare_left()
            if coder:
                coder.note(values, self._weights)  # type: ignore[arg-type]
        if self._priors.part:
            for position, part in enumerate(_parts_of(situations.groups)):
                if position == len(self._parts):
                    family = self._weights.add_family(self._priors.part)
                    self._parts.append(CategoryColumns(family, _RESERVED // 2))
                self._parts[position].note(part, self._weights)
        if not math.isnan(self._calendar.latest):
            self._add_dated("weekday", None if self._weekday else self._priors.weekday, 7)
            self._add_season()
            self._add_dated("holiday", self._priors.holiday if self._calendar.region else None, 3)

    def forms(self, situations: Situations) -> Floats:
        """Rows x all of the hierarchy's columns, with zeros in those that aren't this encoder's."""
        forms = np.zeros((len(situations), self._weights.width))
        context = self._context(situations)
        for name, coder in self.features.items():
            coder.write(context.get(name), forms)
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
            if isinstance(coder, NumberColumns) and isinstance(values, np.ndarray):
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
            elif everything or isinstance(self.features.get(name), CategoryColumns):
                found[:, columns] = forms[:, columns] - typical[:, columns]
        return found

    def marks(self, forms: Floats) -> Flags:
        """The columns of each row's categories, weekday, holiday and raised flags."""
        marks = self.departures(forms, everything=True) ** 2 > 0.25
        marks[:, self._dated.get("season", [])] = False
        for coder in self.features.values():
            if isinstance(coder, NumberColumns) and not coder.is_flag:
                marks[:, coder.columns] = False
        return marks

    def contrasts(self) -> Iterator[tuple[str, str | None, float | None, Floats]]:
        """Each effect's feature, category or step, and two forms: with the effect, and without."""
        typical = self.forms(Situations.nowhere(2))
        for name, coder in self.features.items():
            if isinstance(coder, CategoryColumns):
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

    def _spare_left(self) -> int:
        sizes = (len(c.places) for c in self.features.values() if isinstance(c, CategoryColumns))
        return self._priors.spare - sum(max(size - self._share, 0) for size in sizes)

    def _context(self, situations: Situations) -> Mapping[str, Column]:
        """A weekday that was declared as a feature still follows from the date, if it must."""
        if not self._weekday or self._calendar.period != DAY:
            return situations.context
        given = situations.context.get(self._weekday)
        if not isinstance(given, Categories):
            given = Categories(np.full(len(situations), MISSING))
        if not (lacking := (given.codes == MISSING) & ~np.isnan(situations.days)).any():
            return situations.context
        codes = given.codes.copy()
        codes[lacking] = len(given.names) + weekdays_of(situations.days[lacking])
        filled = Categories(codes, (*given.names, *self._weekday_names))
        return {**situations.context, self._weekday: filled}

    def _add_season(self) -> None:
        """Until two years have been seen, drift could pass for waves, which can't grow."""
        if prior := self._priors.season:
            self._add_dated("season", prior, 2 * _WAVES)
            is_proven = self._calendar.latest - self._calendar.first >= 2 * YEAR
            family = self._weights.families[self._dated["season"][0]]
            self._weights.priors[family] = prior if is_proven else prior._replace(growth=1.0)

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
