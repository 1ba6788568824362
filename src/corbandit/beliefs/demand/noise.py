"""How each series' demand scatters about its rate: how widely, and in what shape."""

import numpy as np

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.regression.hierarchy import as_slice, with_room

_LUMPINESS, _SWINGS = np.array(
    np.meshgrid([0.03, 0.7, 1.3, 3.0], np.square([0.03, 0.09, 0.16, 0.27, 0.45, 0.8]))
).reshape(2, -1)
CANDIDATES = (_LUMPINESS, _SWINGS)
_ROOTS = np.sqrt(np.column_stack(CANDIDATES))
_PRIOR = -(np.log(_LUMPINESS) ** 2) / 8 - np.log(_SWINGS / 0.05) ** 2 / 12
_MEMORY = 0.995  # the share of its evidence that a series keeps at each result
_KEPT_AT_A_JUMP = 0.3

BINS = 20
_EDGES = np.linspace(0, 1, BINS + 1)
_EVEN, _MOST_BORROWED = 200, 400  # results: the logistic shape's worth, and with other series'
_FIRST_BINS = _EVEN / BINS * np.r_[1.3, np.ones(BINS - 2), 1.3]  # strange periods fall at the ends

WHOLE, FINE = 1.0, 0.001  # the grain of a series, until it has had a fraction and after


class Scatter:
    """Candidate variances compete by their likelihood, from a prior that the other series set.

    The shape is how often demand has fallen in each twentieth of its forecast. A forecast is passed
    through those shares, so with enough results its quantiles are right whatever the true law.
    """

    def __init__(self) -> None:
        self.grains = np.full(1, WHOLE)
        self._credit = np.zeros((1, len(_PRIOR)))
        self._popularity = np.exp(_PRIOR) / np.exp(_PRIOR).sum()  # summed over the series
        self._held = np.zeros((1, len(_PRIOR)))  # each series' part of that
        self._variances = (self._popularity[None] @ _ROOTS) ** 2
        self._bins, self._all_bins = np.zeros((1, BINS)), np.zeros(BINS)

    def enrol(self, size: int) -> None:
        if size > len(self.grains):
            for name in ("grains", "_credit", "_held", "_variances", "_bins"):
                setattr(self, name, with_room(getattr(self, name), size))

    def refined(self, series: Ints, sales: Floats) -> Floats:
        """Each row's grain, as a column, now that these sales have been seen."""
        self.grains[series[sales % 1 > 0]] = FINE
        return self.grains[series, None]

    def variances(self, series: Ints) -> Floats:
        """The lumpiness and the swing, each as a column with a row for each series given."""
        return np.asarray(self._variances[series].T[:, :, None])

    def shape(self, series: Ints) -> Floats:
        """Each series' share of results in each bin."""
        others = self._all_bins + _FIRST_BINS
        counts = self._bins[series] + others * min(_MOST_BORROWED / others.sum(), 1)
        return np.asarray(counts / counts.sum(axis=1, keepdims=True))

    def draws(self, series: int, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """Draws of one series' `variances`, and of its `shape`."""
        row = np.array([series])
        picks = rng.choice(len(_PRIOR), count, p=self._shares(row)[0])
        worth = self._bins[series].sum() + min(self._all_bins.sum() + _EVEN, _MOST_BORROWED)
        shapes = rng.dirichlet(self.shape(row)[0] * worth, count) + 1e-12
        return np.array(CANDIDATES)[:, picks, None], shapes

    def weigh(self, series: Ints, credit: Floats, results: Floats) -> None:
        """Take in some distinct series' log likelihoods, and how many results each is for."""
        rows = as_slice(series)
        self._credit[rows] = _MEMORY**results * self._credit[rows] + credit
        shares = self._shares(rows)
        self._popularity += (shares - self._held[rows]).sum(axis=0)
        self._held[rows], self._variances[rows] = shares, (shares @ _ROOTS) ** 2
        self._variances[0] = (self._popularity @ _ROOTS / self._popularity.sum()) ** 2

    def doubt(self, series: Ints) -> None:
        """A series that has jumped may scatter differently too."""
        self._credit[series] *= _KEPT_AT_A_JUMP
        self._bins[series] *= _KEPT_AT_A_JUMP

    def note_ranks(self, series: Ints, lows: Floats, highs: Floats, counts: Floats) -> None:
        """Share out results among the bins, when each is known only to lie between two shares."""
        overlaps = np.minimum(highs + 1e-9, _EDGES[1:]) - np.maximum(lows - 1e-9, _EDGES[:-1])
        weights = np.maximum(overlaps, 0) * self.shape(series)
        weights *= counts / weights.sum(axis=1, keepdims=True)
        np.add.at(self._bins, series, weights)
        self._all_bins += weights.sum(axis=0)

    def _shares(self, series: Ints | slice) -> Floats:
        credit = self._credit[series]
        prior = np.maximum(self._popularity - self._held[series], 1e-12)
        shares = np.exp(credit - credit.max(axis=1, keepdims=True)) * prior
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))
