"""Gaussian weights that all series share, and each series' own departures from them.

    a row's form = coefficients . (shared + own)         own = own_mean + link @ shared + noise

Given the shared weights, series are independent. So a result updates the shared part and its own
series' exactly, and costs the same however many series there are. A family of columns has one
prior variance, which is fitted to the evidence (MacKay, 1992): a useless feature fades away, and
series borrow from each other as much as they have proved to be alike.
"""

from typing import Any, NamedTuple

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.model.items import Items
from corbandit.model.situations import MISSING, Categories

STRANGER = 0  # the series that stands for every group with no results. It never learns

_MOST_OWN = 48  # columns; later ones are shared only
_UNLIKE = 0.25  # the share of its prior variance by which an item departs from one that it is like
_VAGUEST = 0.5  # of the prior's precision


class Prior(NamedTuple):
    """What is expected of a family of weights before any result."""

    shared: float  # a variance, above 0
    own: float = 0.0  # of a series' departure; with 0 it has none
    worth: float = 1.0  # how many well-known weights these guesses are worth; inf fixes them
    drift: float = 0.0  # of an own weight's variance, as a multiple of the series' rate
    jump: float = 0.0  # the variance that a jump adds to an own weight
    growth: float = 300.0  # the most that the evidence can multiply the two variances by


class Reading(NamedTuple):
    """The law of some rows' forms, with what is needed to absorb their results."""

    mean: Floats
    variance: Floats
    series: Ints
    own_forms: Floats
    reach: Floats  # how each form moves with the shared weights, own weights' answer included
    own_pull: Floats  # own covariance @ own form
    own_variance: Floats  # given the shared weights


class Hierarchy:
    """Columns and series are only ever added. Arrays by series may have spare rows at the end."""

    def __init__(self, items: Items) -> None:
        self._like = {group: item.like for group, item in items.items() if item.like}
        self.series: dict[str | None, int] = {}
        self.priors: list[Prior] = []  # by family
        self.families: Ints = np.zeros(0, np.int64)  # of each column
        self.own_columns: Ints = np.zeros(0, np.int64)
        self.units = np.zeros(0)  # a column's usual size, which its prior is scaled to
        self.mean, self.cov = np.zeros(0), np.zeros((0, 0))
        self.own_mean, self.own_cov = np.zeros((1, 0)), np.zeros((1, 0, 0))
        self.link = np.zeros((1, 0, 0))
        self.drifted = np.zeros((1, 0))  # the variance that time has added to each own weight
        self.family_variances = np.zeros((2, 0))  # each family's shared and own variance
        self._centres = np.zeros(0)  # the prior in force, for each column
        self._variances, self._own_variances = np.zeros(0), np.zeros(0)
        self._movements = np.zeros((2, 0))  # each column's drift and jump
        self._renewed: list[int] = []  # the columns whose prior is set by `renew`
        self._names: tuple[str, ...] | None = None  # those that `_places` was found for
        self._places: Ints = np.zeros(0, np.int64)

    @property
    def width(self) -> int:
        return len(self.mean)

    @property
    def size(self) -> int:
        """How many series there are, with the stranger."""
        return len(self.series) + 1

    @property
    def drifts(self) -> Floats:
        """Each column's `Prior.drift`, in its own units."""
        return np.asarray(self._movements[0] / self.units**2)

    @property
    def jumps(self) -> Floats:
        return np.asarray(self._movements[1] / self.units**2)

    def add_family(self, prior: Prior) -> int:
        self.priors.append(prior)
        self.family_variances = np.column_stack([self.family_variances, prior[:2]])
        return len(self.priors) - 1

    def add_column(self, family: int, mean: float = 0.0, unit: float = 1.0) -> int:
        shared, own = self.family_variances[:, family] / unit**2
        column, is_own = self.width, bool(own and len(self.own_columns) < _MOST_OWN)
        self.families, self.units = np.append(self.families, family), np.append(self.units, unit)
        self.mean, self._centres = np.append(self.mean, mean), np.append(self._centres, mean)
        self.cov, self._variances = grown(self.cov, 1, 1), np.append(self._variances, shared)
        self.cov[-1, -1] = shared
        self._movements = np.column_stack([self._movements, self.priors[family][3:5]])
        self.link = grown(self.link, 0, is_own, 1)
        if is_own:
            self.own_columns = np.append(self.own_columns, column)
            self._own_variances = np.append(self._own_variances, own)
            self.own_mean, self.drifted = grown(self.own_mean, 0, 1), grown(self.drifted, 0, 1)
            self.own_cov = grown(self.own_cov, 0, 1, 1)
            self.own_cov[:, -1, -1] = own
        return column

    def find(self, groups: Categories) -> Ints:
        """Each row's series. A group with no results has that which it is like, or the stranger."""
        if len(groups) < len(groups.names) // 4 or len(groups) == 1:
            return np.array([self._nearest(name) for name in groups.tolist()], np.int64)
        if groups.names != self._names:
            self._names = groups.names
            self._places = np.array([self._nearest(name) for name in (*groups.names, None)])
        return self._places[groups.codes]

    def enrol(self, groups: Categories) -> Ints:
        """Each row's series, with new ones for the groups that have none yet."""
        found = self.find(groups)
        if found.all() and not self._like:
            return found
        codes = groups.codes.tolist()
        names = [None if code == MISSING else groups.names[code] for code in dict.fromkeys(codes)]
        if not (new := [name for name in names if name not in self.series]):
            return found
        models = np.array([self._nearest(name) for name in new])
        added = np.arange(self.size, self.size + len(new))
        self.series.update(zip(new, added.tolist(), strict=True))
        self._names = None
        for name in ("own_mean", "own_cov", "link", "drifted"):
            array = with_room(getattr(self, name), self.size)
            array[added] = array[models]
            setattr(self, name, array)
        self.loosen(added[models != STRANGER], _UNLIKE * self._own_variances)
        return self.find(groups)

    def read(self, series: Ints, forms: Floats) -> Reading:
        """`forms` is rows x columns."""
        rows, own = as_slice(series), forms.take(self.own_columns, axis=1)
        if len(series) > 1 and (series == series[0]).all():
            reach, own_pull = forms + own @ self.link[series[0]], own @ self.own_cov[series[0]]
        else:
            reach = forms + (own[:, None] @ self.link[rows])[:, 0]
            own_pull = (own[:, None] @ self.own_cov[rows])[:, 0]
        own_variance = dots(own, own_pull)
        mean = reach @ self.mean + dots(own, self.own_mean[rows])
        variance = dots(reach @ self.cov, reach) + own_variance
        return Reading(mean, variance, series, own, reach, own_pull, own_variance)

    def joint(self, series: Ints, forms: Floats) -> tuple[Floats, Floats]:
        """The means and covariances of several forms a row, given as rows x forms x columns."""
        rows, own = as_slice(series), forms.take(self.own_columns, axis=2)
        reach = forms + own @ self.link[rows]
        mean = reach @ self.mean + (own @ self.own_mean[rows][:, :, None])[:, :, 0]
        shared = reach @ self.cov @ reach.swapaxes(1, 2)
        return mean, shared + own @ self.own_cov[rows] @ own.swapaxes(1, 2)

    def average(self, forms: Floats) -> tuple[Floats, Floats]:
        """The mean and covariance of several forms, averaged over the series that have results."""
        rows, own = slice(1, self.size), forms.take(self.own_columns, axis=1)
        reach = forms + own @ self.link[rows].mean(axis=0)
        mean = reach @ self.mean + own @ self.own_mean[rows].mean(axis=0)
        own_cov = self.own_cov[rows].mean(axis=0) / len(self.series)
        return mean, reach @ self.cov @ reach.T + own @ own_cov @ own.T

    def own_law(self, series: Ints, place: int) -> tuple[Floats, Floats]:
        """The mean and the variance of each series' departure in one of the own columns."""
        link = self.link[series, place]
        variance = self.own_cov[series, place, place] + dots(link @ self.cov, link)
        return self.own_mean[series, place] + link @ self.mean, variance

    def absorb(self, reading: Reading, precision: Floats, pull: Floats) -> None:
        """Multiply in, for each row, exp(pull * d - precision * d^2 / 2), with d = form - mean.

        Nothing may have changed since the reading. A series may have any number of rows.
        """
        series, reach = reading.series, reading.reach
        if len(series) > 1 and np.bincount(series).max() > 1:
            self._absorb_shared(*self._absorb_blocks(reading, precision, pull))
            return
        rows, damping = as_slice(series), 1 / (1 + precision * reading.own_variance)
        precision, pull = precision * damping, pull * damping
        gain = (reading.own_pull * precision[:, None])[:, :, None]
        self.own_mean[rows] += reading.own_pull * (pull + precision * (reach @ self.mean))[:, None]
        self.link[rows] -= gain * reach[:, None]
        self.own_cov[rows] -= gain * reading.own_pull[:, None]
        if len(series) > 1:
            self._absorb_shared(reach.T * precision @ reach, pull @ reach)
            return
        moved = self.cov @ reach[0]
        scaled = moved / (1 + precision[0] * (moved @ reach[0]))
        self.mean += pull[0] * scaled
        self.cov -= (precision[0] * scaled)[:, None] * moved

    def loosen(self, series: Ints | slice, variances: Floats) -> None:
        """Let own weights take a random step. `variances` is by own column, or series x those."""
        places = np.arange(len(self.own_columns))
        rows = series if isinstance(series, slice) else series[:, None]
        self.own_cov[rows, places, places] += variances
        self.drifted[series] += variances

    def fade(self, place: int, kept: float, variances: Floats) -> None:
        """Scale one own weight of every series, and add a random step to it."""
        for array in (self.own_mean, self.link, self.own_cov, self.own_cov.swapaxes(1, 2)):
            array[:, place] *= kept
        self.own_cov[: len(variances), place, place] += variances
        self.drifted[:, place] *= kept**2
        self.drifted[: len(variances), place] += variances

    def renew(self, column: int, mean: float, variance: float) -> None:
        """Replace a weight that is shared only by a fresh one. The rest keep what it taught."""
        precisions = np.linalg.solve(self.cov, np.arange(self.width) == column)
        left, link = 1 / precisions[column], self.link[:, :, column].copy()
        self.own_mean += link * (left * precisions @ self.mean)
        self.link -= link[:, :, None] * (left * precisions)
        self.own_cov += (left * link)[:, :, None] * link[:, None]
        self.drifted += left * link**2
        self.cov[column] = self.cov[:, column] = 0
        self.mean[column], self.cov[column, column] = mean, variance
        self._centres[column], self._variances[column] = mean, variance
        self._renewed = [*{*self._renewed, column}]

    def widen(self, column: int, variance: float) -> None:
        """Add to the prior variance of a weight that was renewed."""
        change = np.zeros(self.width)
        change[column] = 1 / (self._variances[column] + variance) - 1 / self._variances[column]
        self._absorb_shared(np.diag(change), change * (self._centres - self.mean))
        self._variances[column] += variance

    def forget(self, kept: float) -> None:
        """Count all results so far for this share of what they did."""
        rows, lost = slice(1, self.size), 1 - kept
        totals = self._own_variances + self.drifted[rows]
        self._pull_own_to_zero(rows, lost / kept / totals)
        self.own_cov[rows] /= kept
        precision = lost / kept / self._variances
        self._absorb_shared(np.diag(precision), precision * (self._centres - self.mean))
        self.cov /= kept

    def refit(self) -> None:
        """Move each family's variances towards those that best explain its weights."""
        usual, worth = np.array([p[:2] for p in self.priors]).T, [p.worth for p in self.priors]
        is_free = np.isfinite(worth)
        evidence = np.stack([self._shared_evidence(), self._own_evidence()], axis=1)
        weight = np.where(is_free, worth, 1.0)
        fitted = (evidence[0] + weight * usual) / (evidence[1] + weight)
        self.family_variances = np.where(
            is_free, np.minimum(fitted, usual * [p.growth for p in self.priors]), usual
        )
        shared, own = self.family_variances[:, self.families] / self.units**2
        shared[self._renewed] = self._variances[self._renewed]

        rows, own = slice(self.size), own[self.own_columns]
        change = 1 / (own + self.drifted[rows]) - 1 / (self._own_variances + self.drifted[rows])
        link = self.link[rows].reshape(-1, self.width).copy()
        self._pull_own_to_zero(rows, change)
        answer = (change[:, :, None] * self.link[rows]).reshape(link.shape)
        means = self.own_mean[rows] + self.link[rows] @ self.mean
        precision = 1 / shared - 1 / self._variances
        self._absorb_shared(
            _no_vaguer(link.T @ answer + np.diag(precision), self.cov, shared),
            precision * (self._centres - self.mean) - (change * means).ravel() @ link,
        )
        self._variances, self._own_variances = shared, own

    def _nearest(self, name: str | None) -> int:
        for _ in range(len(self._like)):
            if name in self.series or name is None or name not in self._like:
                break
            name = self._like[name]
        return self.series.get(name, STRANGER)

    def _absorb_shared(self, precision: Floats, pull: Floats) -> None:
        cov = np.linalg.solve(np.eye(self.width) + self.cov @ precision, self.cov)
        self.cov = (cov + cov.T) / 2
        self.mean = self.mean + self.cov @ pull

    def _absorb_blocks(self, read: Reading, weight: Floats, pull: Floats) -> tuple[Floats, Floats]:
        """Update series with equally many rows together. Returns what the shared weights learn."""
        told, pulled = read.reach.T * weight @ read.reach, pull @ read.reach
        order = np.argsort(read.series, kind="stable")
        depths = np.bincount(read.series)[read.series[order]]
        for depth in np.unique(depths).tolist():
            rows = order[depths == depth].reshape(-1, depth)
            series, own = read.series[rows[:, 0]], read.own_forms[rows]
            weighed, cov = own.swapaxes(1, 2) * weight[rows][:, None], self.own_cov[series]
            cov = np.linalg.solve(np.eye(own.shape[2]) + cov @ (weighed @ own), cov)
            cross = weighed @ read.reach[rows]
            moved, step = cov @ cross, (pull[rows][:, None] @ own @ cov)[:, 0]
            self.own_mean[series] += step + moved @ self.mean
            self.link[series] -= moved
            self.own_cov[series] = (cov + cov.swapaxes(1, 2)) / 2
            cross = cross.reshape(-1, self.width)
            told -= cross.T @ moved.reshape(cross.shape)
            pulled -= step.ravel() @ cross
        return told, pulled

    def _pull_own_to_zero(self, rows: slice, precisions: Floats) -> None:
        cov = self.own_cov[rows]
        shrink = np.linalg.inv(np.eye(cov.shape[1]) + cov * precisions[:, None])
        self.own_mean[rows] = (shrink @ self.own_mean[rows][:, :, None])[:, :, 0]
        self.link[rows] = shrink @ self.link[rows]
        cov = shrink @ cov
        self.own_cov[rows] = (cov + cov.swapaxes(1, 2)) / 2

    def _shared_evidence(self) -> Floats:
        """By family: the weights' squares, and how many of them the results have settled."""
        squares = ((self.mean - self._centres) * self.units) ** 2
        return self._by_family(self.families, squares, 1 - self.cov.diagonal() / self._variances)

    def _own_evidence(self) -> Floats:
        rows, columns = slice(1, self.size), self.own_columns
        link, totals = self.link[rows], self._own_variances + self.drifted[rows]
        variances = self.own_cov[rows].diagonal(0, 1, 2) + (link @ self.cov * link).sum(axis=2)
        lasting = self._own_variances / totals  # the rest of a departure is put down to drift
        squares = ((self.own_mean[rows] + link @ self.mean) * lasting * self.units[columns]) ** 2
        settled = lasting * (1 - variances / totals)
        return self._by_family(self.families[columns], squares.sum(axis=0), settled.sum(axis=0))

    def _by_family(self, families: Ints, *columns: Floats) -> Floats:
        sums = [np.bincount(families, np.maximum(c, 0), len(self.priors)) for c in columns]
        return np.array(sums)


def _no_vaguer(change: Floats, cov: Floats, prior: Floats) -> Floats:
    """A change of precision, cut short where it would leave the weights vaguer than their prior.

    Forgetting and renewing are not exact, so a prior can't always be taken back out whole.
    """
    scales = np.outer(np.sqrt(prior), np.sqrt(prior))
    values, axes = np.linalg.eigh(np.linalg.inv(cov / scales) + change * scales)
    return np.asarray(change + axes * np.maximum(_VAGUEST - values, 0) @ axes.T / scales)


def dots(left: Floats, right: Floats) -> Floats:
    """Row by row."""
    return np.asarray((left[:, None] @ right[:, :, None])[:, 0, 0])


def as_slice(series: Ints) -> Ints | slice:
    """Consecutive series as a slice, which spares their arrays a copy."""
    if len(series) == 1 or (len(series) and (series[1:] - series[:-1] == 1).all()):
        return slice(series[0], series[-1] + 1)
    return series


def grown(array: Floats, *more: int) -> Floats:
    """With so many zeros added along each axis."""
    larger = np.zeros(np.add(array.shape, more))
    larger[tuple(map(slice, array.shape))] = array
    return larger


def with_room(array: Any, size: int) -> Any:
    """An array by series that has at least so many rows. New ones are copies of the stranger's."""
    if len(array) >= size:
        return array
    more = max(size, len(array) * 5 // 4) - len(array)
    return np.concatenate([array, np.repeat(array[:1], more, axis=0)])
