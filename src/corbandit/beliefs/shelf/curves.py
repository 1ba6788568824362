"""Demand curves: what each row would sell at any price, and how well that is known."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from corbandit.arrays import Flags, Floats
from corbandit.beliefs.shelf.regression import bending
from corbandit.model.situations import Selection


@dataclass(frozen=True, slots=True, eq=False)
class DemandCurves:
    """Prices are given as rows x any number. A row with no results has NaN for its past prices."""

    first: Floats  # the price that the curve is measured from
    latest: Floats
    usual: Floats  # of late
    since: Floats  # the day of its latest change, or NaN if it has never changed
    until: Floats  # the day of its latest result
    lowest: Floats  # that has been charged
    highest: Floats
    slipped: Floats  # the day of the latest price that was taken for a slip, or NaN
    units: Floats  # the mean demand at the first price
    noise: Floats  # the deviation of a period's log units
    mean: Floats  # rows x 3: the log rate at the first price, the slope there, and the bend
    cov: Floats  # rows x 3 x 3

    def __getitem__(self, rows: Selection) -> Self:
        return type(self)(*(getattr(self, name)[rows] for name in self.__slots__))

    def units_at(self, prices: Floats) -> Floats:
        """The mean demand, with the doubt about the curve allowed for."""
        forms = self._forms(prices)
        variance = (forms @ self.cov * forms).sum(axis=2) - self.cov[:, :1, 0]
        logs = (forms @ self.mean[:, :, None])[:, :, 0] - self.mean[:, :1] + variance / 2
        return np.asarray(self.units[:, None] * np.exp(np.minimum(logs, 30)))

    def draws(self, prices: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Of the mean demand, as rows x count x prices."""
        values, axes = np.linalg.eigh(self.cov)
        roots = axes * np.sqrt(np.maximum(values, 0))[:, None]
        steps = rng.standard_normal((len(self.mean), count, 3)) @ roots.swapaxes(1, 2)
        drawn = steps + self.mean[:, None] * [0, 1, 1] - self.cov[:, :1, :1] * [0.5, 0, 0]
        logs = drawn @ self._forms(prices).swapaxes(1, 2)
        return np.asarray(self.units[:, None, None] * np.exp(np.minimum(logs, 30)))

    def elasticity(self, prices: Floats) -> tuple[Floats, Floats]:
        """At one price a row: the mean and the deviation of d log(units) / d log(price)."""
        moves = np.nan_to_num(np.log(prices / self.first))
        forms = np.column_stack([np.zeros(len(moves)), np.ones(len(moves)), np.expm1(moves)])
        variance = ((forms[:, None] @ self.cov)[:, 0] * forms).sum(axis=1)
        return (forms * self.mean).sum(axis=1), np.sqrt(variance)

    def elasticity_interval(self, prices: Floats) -> tuple[Floats, Floats, Floats]:
        """The elasticity and its 95% interval."""
        mean, deviation = self.elasticity(prices)
        return mean, mean + ndtri(0.025) * deviation, mean + ndtri(0.975) * deviation

    @property
    def have_moved(self) -> Flags:
        """Whether each row's own results say anything of its slope."""
        return self.lowest < self.highest

    def extrapolate(self, prices: Floats) -> Flags:
        """Whether each row's one price is beyond all that it has charged."""
        return ~((prices >= self.lowest) & (prices <= self.highest))

    def _forms(self, prices: Floats) -> Floats:
        moves = np.nan_to_num(np.log(prices / self.first[:, None]))
        return np.stack([np.ones(moves.shape), moves, bending(moves)], axis=2)
