"""A day's results, learnt by expectation propagation (Minka, 2001).

A cell holds the counts at one offer in one situation, and the Gaussian factor that stands for them
in the weights. The factor is worked out afresh whenever the cell is visited, so it hardly matters
how its counts were split or which came first.
"""

import numpy as np
from scipy.special import log_expit

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.offers.binomial import posterior_moments
from corbandit.beliefs.regression.hierarchy import Hierarchy, Reading, grown

_ROOM = 250_000  # numbers; past this, the oldest cells' factors stay as they are
_LEAST_VISITED = 48  # old cells, with each batch of news
_LEAST_BLUR = 1e-6  # of a cell's log-odds, however many it counts, to keep the algebra sound
_SETTLED, _LONGEST_MOVE = 0.5, 2.0  # of any cell's log-odds in one pass
_MOST_PASSES = 12
_WINS, _LOSSES, _BLUR, _PLACE, _PRECISION, _PULL, _MEAN, _FIGURES = range(8)


class OfferCells:
    def __init__(self) -> None:
        self.series: Ints = np.zeros(0, np.int64)
        self._forms, self._figures = np.zeros((0, 0)), np.zeros((0, _FIGURES))
        self._keys = np.zeros(0)
        self._revisited = 0

    @property
    def places(self) -> Floats:
        """Where each cell's offer lies among its list's knots."""
        return self._figures[:, _PLACE]

    def learn(self, weights: Hierarchy, series: Ints, forms: Floats, figures: Floats) -> None:
        """`figures` has each row's wins and losses, its blur and its place."""
        changed = self._count(series, forms, figures)
        size = len(self.series)
        old = self._revisited + np.arange(min(max(len(changed), _LEAST_VISITED), size))
        self._revisited = (old[-1] + 1) % size
        is_due = np.zeros(size, np.bool_)
        is_due[changed] = is_due[old % size] = True
        self._visit(weights, np.flatnonzero(is_due))
        kept = slice(-max(_ROOM // weights.width, _LEAST_VISITED), None)
        self.series, self._keys = self.series[kept], self._keys[kept]
        self._forms, self._figures = self._forms[kept], self._figures[kept]

    def settle(self, weights: Hierarchy) -> None:
        """Revisit every cell, in the light of all the others."""
        self._visit(weights, np.arange(len(self.series)))

    def log_ratios(self, shifts: Floats) -> Floats:
        """Cells x shifts of the log-odds: how much likelier each shift makes the cell's results.

        An unlisted offer may stray from the curve anyway, so it says nothing.
        """
        wins, losses, odds = self._figures.T[[_WINS, _LOSSES, _MEAN], :, None]
        gains = log_expit(odds + shifts) - log_expit(odds)
        is_listed = self._figures[:, _BLUR, None] <= _LEAST_BLUR
        return np.asarray(is_listed * ((wins + losses) * gains - losses * shifts))

    def _count(self, series: Ints, forms: Floats, figures: Floats) -> Ints:
        """Add rows to the cells that have their forms, or to new ones. Returns each row's."""
        old, width = len(self.series), forms.shape[1]
        # No two sets of whole numbers give these sines the same sum.
        keys = series + (forms * np.sin(np.arange(1, width + 1))).sum(axis=1)
        keys = np.append(self._keys, keys)
        _, firsts, owners = np.unique(keys, return_index=True, return_inverse=True)
        is_first = firsts[owners] == np.arange(len(keys))
        cells, new = (np.cumsum(is_first) - 1)[firsts[owners[old:]]], is_first[old:]
        if width > self._forms.shape[1]:
            self._forms = grown(self._forms, 0, width - self._forms.shape[1])
        if new.any():
            self.series, self._keys = np.append(self.series, series[new]), keys[is_first]
            self._forms = np.concatenate([self._forms, forms[new]])
            self._figures = grown(self._figures, new.sum(), 0)
            self._figures[old:, _BLUR:_PRECISION] = figures[new, _BLUR:] + (_LEAST_BLUR, 0)
        np.add.at(self._figures[:, :_BLUR], cells, figures[:, :_BLUR])
        return np.asarray(cells)

    def _visit(self, weights: Hierarchy, cells: Ints) -> None:
        series, forms, figures = self.series[cells], self._forms[cells], self._figures[cells]

        def replace(reading: Reading, centre: Floats, precision: Floats, slope: Floats) -> Reading:
            pull = slope + precision * centre
            more = precision - figures[:, _PRECISION]
            weights.absorb(reading, more, pull - figures[:, _PULL] - more * reading.mean)
            figures[:, _PRECISION], figures[:, _PULL] = precision, pull
            return weights.read(series, forms)

        reading = weights.read(series, forms)
        for _ in range(_MOST_PASSES):
            centre = reading.mean
            precision, slope = _factors(reading, figures)
            reading = replace(reading, centre, precision, slope)
            moved = np.abs(reading.mean - centre).max()
            if moved > _LONGEST_MOVE:  # cells that pull together overshoot, as Newton's method does
                cautious = np.maximum(precision, np.abs(slope) / _LONGEST_MOVE)
                reading = replace(reading, centre, cautious, slope)
            elif moved < _SETTLED:
                break
        figures[:, _MEAN] = reading.mean
        self._figures[cells] = figures


def _without_factor(reading: Reading, figures: Floats) -> tuple[Floats, Floats]:
    """The mean and the variance of each cell's log-odds, from all results but its own."""
    variance = np.maximum(reading.variance, 1e-12)
    kept = np.maximum(1 - variance * figures[:, _PRECISION], 1e-9)
    slope = figures[:, _PULL] - figures[:, _PRECISION] * reading.mean
    return reading.mean - variance / kept * slope, variance / kept


def _factors(reading: Reading, figures: Floats) -> tuple[Floats, Floats]:
    """Each cell's new factor: its precision, and its logarithm's slope at the present mean."""
    mean, variance = _without_factor(reading, figures)
    blur = figures[:, _BLUR]
    total = variance + blur
    after, spread = posterior_moments(mean, total, figures[:, _WINS], figures[:, _LOSSES])
    precision = np.maximum(1 / np.maximum(spread, 1e-14) - 1 / total, 1e-9)
    precision = np.minimum(precision, (figures[:, _WINS] + figures[:, _LOSSES]) / 4)  # a coin's
    slope = precision * (after - reading.mean) + (after - mean) / total
    damping = 1 / (1 + precision * blur)
    return precision * damping, slope * damping
