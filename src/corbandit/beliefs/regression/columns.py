"""One feature's columns. They are added as the results call for them, and never change meaning.

So a number needs no scaling: it is its weights' prior that follows its spread.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.regression.hierarchy import Hierarchy
from corbandit.model.situations import Categories, Column

_STRAY = 6.0  # a number counts as at most so many deviations from the mean
_SPARE_BENDS = 2  # for when a number's mean or deviation moves
_FIRST_REVIEW = 16  # values, before a number's effect may bend or any value is a stray


@dataclass
class CategoryColumns:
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
class NumberColumns:
    family: int
    bend_family: int | None
    flag_size: float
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
            self.columns.append(weights.add_column(self.family, unit=1 / self.flag_size))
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
