"""Gaussian weights that all series share, and each series' own departures from some of them.

A series' weights are the shared ones plus its departures. Given the shared weights, series are
independent, with

    departures ~ Normal(offset + link @ shared, cov)

so a result updates its own series and the shared weights, exactly, however many series there are.
A likelihood speaks to this in forms, which are weighted sums of one series' weights.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import lapack

from corbandit.arrays import Flags, Floats, Ints

_JITTER = 1e-12  # lets a departure that can't vary through a Cholesky factorisation


class Hierarchy:
    """Every weight starts at 0, with a variance that its owner may change later."""

    def __init__(self) -> None:
        self.variances = np.zeros(0)  # the prior's, of each shared weight
        self.own_columns: Ints = np.zeros(0, np.int64)  # the weights that a series may depart from
        self.own_variances = np.zeros((0, 0))  # series x own columns, with all drift so far
        self.mean, self._root = np.zeros(0), np.zeros((0, 0))  # the covariance is root @ root.T
        self._precision, self._pull = np.zeros((0, 0)), np.zeros(0)  # of the results alone
        self._offset = np.zeros((0, 0))
        self._link, self._cov = np.zeros((0, 0, 0)), np.zeros((0, 0, 0))

    def grow(self, series: int, variances: Floats, own_columns: Ints) -> None:
        """Make room for more series and columns. New departures are 0 until they are loosened."""
        columns, own, room = len(variances), len(own_columns), len(self._offset)
        room = room if series <= room else max(series, room + room // 2)
        if (room, own, columns) == self._link.shape:
            return
        self.variances = np.append(self.variances, variances[len(self.variances) :])
        self.own_columns = own_columns
        self.own_variances = padded(self.own_variances, room, own)
        self._precision = padded(self._precision, columns, columns)
        self._pull, self._offset = padded(self._pull, columns), padded(self._offset, room, own)
        self._link = padded(self._link, room, own, columns)
        self._cov = padded(self._cov, room, own, own)
        self._solve()

    def law(self, series: Ints, forms: Floats) -> tuple[Floats, Floats]:
        """The mean and the variance of each form, which is a row of coefficients."""
        means, variances = np.empty((2, len(series)))
        for members, rows, is_real in _panels(series):
            mean, reach, own = self._split(members, forms[rows])
            shared = reach @ self._root
            variance = np.vecdot(shared, shared) + np.vecdot(own @ self._cov[members], own)
            real = rows[is_real]
            means[real], variances[real] = (mean + reach @ self.mean)[is_real], variance[is_real]
        return means, variances

    def loadings(self, series: Ints, forms: Floats) -> tuple[Floats, Floats]:
        """Several forms of each series together: their means, and what each standard normal adds.

        `forms` is series x forms x columns.
        """
        mean, reach, own = self._split(series, forms)
        own_root = np.linalg.cholesky(self._cov[series] + _JITTER * np.eye(own.shape[-1]))
        return mean + reach @ self.mean, np.concatenate([reach @ self._root, own @ own_root], -1)

    def absorb(self, series: Ints, forms: Floats, precisions: Floats, pulls: Floats) -> None:
        """Multiply by exp(pull * f - precision * f^2 / 2) for each form f.

        A negative precision takes back some of what was absorbed before.
        """
        for members, rows, is_real in _panels(series):
            mean, reach, own = self._split(members, forms[rows])
            precision = precisions[rows] * is_real
            pull = (pulls[rows] * is_real - precision * mean)[..., None]
            weighted, cov = own.mT * precision[:, None], self._cov[members]
            cov = np.linalg.solve(np.eye(own.shape[-1]) + cov @ (weighted @ own), cov)
            cov = (cov + cov.mT) / 2
            coupling = weighted @ reach
            shift, turn = cov @ (own.mT @ pull), cov @ coupling
            self._offset[members] += shift[..., 0]
            self._link[members] -= turn
            self._cov[members] = cov
            self._precision += _summed(reach * precision[..., None], reach)
            self._precision -= _summed(coupling, turn)
            self._pull += (_summed(reach, pull) - _summed(coupling, shift))[:, 0]
        self._solve()

    def loosen(self, series: Ints, variances: Floats) -> None:
        """Let some distinct series' departures take a random step: series x own columns."""
        own = np.arange(len(self.own_columns))
        self._cov[series[:, None], own, own] += variances
        self.own_variances[series] += variances

    def renew(self, series: Ints, own: int, variances: Floats) -> None:
        """Forget one departure of some series, such as a day's shock, and start it afresh."""
        self._offset[series, own] = self._link[series, own] = 0
        self._cov[series, own] = self._cov[series, :, own] = 0
        self._cov[series, own, own] = self.own_variances[series, own] = variances

    def shared_variances(self) -> Floats:
        """The posterior's, as `mean` is."""
        return np.asarray(np.vecdot(self._root, self._root))

    def departures(self, series: Ints) -> tuple[Floats, Floats]:
        """Their posterior means and variances: series x own columns."""
        link = self._link[series]
        shared, own = link @ self._root, self._cov[series].diagonal(axis1=1, axis2=2)
        return self._offset[series] + link @ self.mean, own + np.vecdot(shared, shared)

    def change_prior(self, variances: Floats) -> None:
        self.variances = variances
        self._solve()

    def change_own_prior(self, series: Ints, variances: Floats) -> None:
        """Give some distinct series' departures other prior variances, as if from the start."""
        change = 1 / (variances + _JITTER) - 1 / (self.own_variances[series] + _JITTER)
        old, offset, link = self._cov[series], self._offset[series, :, None], self._link[series]
        cov = np.linalg.solve(np.eye(change.shape[1]) + old * change[:, None], old)
        coupling = change[..., None] * link
        turn, shift = cov @ coupling, cov @ (change[..., None] * offset)
        self._precision += _summed(coupling, link - turn)
        self._pull -= _summed(coupling, offset - shift)[:, 0]
        self._offset[series], self._link[series] = (offset - shift)[..., 0], link - turn
        self._cov[series], self.own_variances[series] = (cov + cov.mT) / 2, variances
        self._solve()

    def _split(self, series: Ints, forms: Floats) -> tuple[Floats, Floats, Floats]:
        """Forms as a constant, a sum of the shared weights, and one of independent departures."""
        own = forms[..., self.own_columns]
        return np.vecdot(own, self._offset[series, None]), forms + own @ self._link[series], own

    def _solve(self) -> None:
        """In units of the prior's deviations, so that a variance of 0 needs no special case."""
        deviations = np.sqrt(self.variances)
        scaled = self._precision * deviations * deviations[:, None]
        upper, failed = lapack.dpotrf(scaled + np.eye(len(scaled)))
        if failed:  # rounding has left the results with less than no precision along some axis
            amounts, axes = np.linalg.eigh(scaled)
            inverse = axes / np.sqrt(1 + np.maximum(amounts, 0))
        else:
            inverse = lapack.dtrtri(upper)[0]
        self._root = deviations[:, None] * inverse
        self.mean = self._root @ (self._pull @ self._root)


def padded(array: Floats, *shape: int) -> Floats:
    """The array in the corner of a larger one of zeros."""
    larger = np.zeros(shape)
    larger[tuple(map(slice, array.shape))] = array
    return larger


def _summed(left: Floats, right: Floats) -> Floats:
    """The sum over all series of left.T @ right."""
    return left.reshape(-1, left.shape[-1]).T @ right.reshape(-1, right.shape[-1])


def _panels(series: Ints) -> Iterator[tuple[Ints, Ints, Flags]]:
    """Series that have about as many rows, their rows side by side, and which aren't padding."""
    if (series == series[0]).all():
        yield series[:1], np.arange(len(series))[None], np.ones((1, len(series)), np.bool_)
        return
    order = np.argsort(series, kind="stable")
    distinct, starts, sizes = np.unique(series[order], return_index=True, return_counts=True)
    classes = np.ceil(np.log2(sizes))
    for size_class in np.unique(classes):
        members = classes == size_class
        places, size = np.arange(sizes[members].max()), sizes[members, None]
        yield distinct[members], order[starts[members, None] + places % size], places < size
