"""`fit.py`'s Newton steps, for many sets of weights at once. They need nothing compiled."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import scipy  # it loads `linalg`, which is slow, only when that is used
from scipy.sparse import csr_array, eye_array, hstack, vstack

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.table.fit import MOST_ITERATIONS, TO_BOUNDARY
from corbandit.model.feedback import Feedback

_NEGLIGIBLE = 1e-12  # a count
_JITTER = 1e-14  # relative to the diagonal, so that rounding can't make a Hessian singular
_WIDEST_BAND = 32  # a wider Hessian is solved sooner as a dense matrix
_SMALL = 100_000  # numbers in a matrix that is quicker to use dense than sparse


class ManyFits(NamedTuple):
    """Matrices with a row for each term, the states' last. Arguments have a row for each fit."""

    rows: Any  # the term's value in each state
    steps: Any  # how its value changes with the mix's running totals
    products: Any  # what its curvature adds to the Hessian's band; None if that is too wide
    is_possible: Flags  # by cell: whether any state gives it

    @staticmethod
    def of(feedback: Feedback) -> "ManyFits":
        return _fits.get(feedback) or _fits.setdefault(feedback, _build(feedback.matrix))

    def fitting(self, counts: Floats) -> tuple[Ints, "ManyFits"]:
        """The cells that were seen and that some state gives, and fits to those and the states."""
        [seen] = np.nonzero((counts > _NEGLIGIBLE) & self.is_possible)
        terms = np.concatenate([seen, np.arange(len(counts), self.rows.shape[0])])
        rows, steps, possible = self.rows[terms], self.steps[terms], self.is_possible[seen]
        if self.products is None:
            return seen, ManyFits(rows, _dense(steps), None, possible)
        return seen, ManyFits(rows, steps, self.products[terms], possible)

    def approach(self, weights: Floats, mixes: Floats, steps: int) -> Floats:
        """Mixes nearer to the maximum, by steps of EM. Far from it they gain more than Newton's."""
        shares, columns = weights / weights.sum(axis=1, keepdims=True), self.rows.T
        for _ in range(steps):
            mixes = mixes * ((shares / (mixes @ columns)) @ self.rows)
        return mixes

    def maximise(
        self, weights: Floats, values: Floats, duals: Floats, tolerance: float
    ) -> tuple[Floats, Floats]:
        """The terms' values at each maximum and their duals, from a start for both."""
        found, going, changes = np.stack([values, duals]), np.arange(len(weights)), self.steps.T
        for _ in range(MOST_ITERATIONS):
            slopes, curvature = weights / values, duals / values
            gradient = slopes @ self.steps
            direction = self._solve(curvature, gradient)
            value_steps = direction @ changes
            dual_steps = slopes - curvature * value_steps - duals
            value_length, dual_length = _length(values, value_steps), _length(duals, dual_steps)
            values, duals = values + value_length * value_steps, duals + dual_length * dual_steps
            found[0, going], found[1, going] = values, duals
            gain = (gradient * direction).sum(axis=1)
            [more] = np.nonzero(
                (np.minimum(value_length, dual_length)[:, 0] < 1) | (gain >= tolerance)
            )
            if not len(more):
                break
            going, weights, values, duals = going[more], weights[more], values[more], duals[more]
        return found[0], found[1]

    def extrapolate(self, weights: Floats, values: Floats, duals: Floats) -> Floats:
        """One whole step from a single fit, with its Hessian. Values may leave the simplex."""
        [hessian] = self._hessians((duals / values)[None])
        direction = np.linalg.solve(hessian, ((weights / values) @ self.steps).T)
        return np.asarray(values + (self.steps @ direction).T)

    def log_determinants(self, curvature: Floats) -> Floats:
        if self.products is None:
            return np.asarray(np.linalg.slogdet(self._hessians(curvature))[1])
        return np.asarray(2 * np.log(self._factor(curvature)[0]).reshape(len(curvature), -1).sum(1))

    def _solve(self, curvature: Floats, gradient: Floats) -> Floats:
        if self.products is None:
            return np.asarray(
                np.linalg.solve(self._hessians(curvature), gradient[..., None])[..., 0]
            )
        solution = scipy.linalg.lapack.dpbtrs(self._factor(curvature), gradient.ravel(), lower=1)[0]
        return np.asarray(solution.reshape(gradient.shape))

    def _factor(self, curvature: Floats) -> Floats:
        """Laid end to end, the Hessians are one long banded matrix."""
        band = (curvature @ self.products).reshape(len(curvature) * self.steps.shape[1], -1).T
        band[0] *= 1 + _JITTER * len(band)
        return np.asarray(scipy.linalg.lapack.dpbtrf(band, lower=1, overwrite_ab=1)[0])

    def _hessians(self, curvature: Floats) -> Floats:
        """The states' terms are added apart, since they reach only three diagonals."""
        at = np.arange(self.steps.shape[1])
        steps = self.steps[: -len(at) - 1]
        cells, states = np.hsplit(curvature, [len(steps)])
        hessians = (steps.T * cells[:, None, :]) @ steps
        hessians[:, at, at] = (hessians[:, at, at] + states[:, :-1] + states[:, 1:]) * (1 + _JITTER)
        hessians[:, at[1:], at[:-1]] -= states[:, 1:-1]
        hessians[:, at[:-1], at[1:]] -= states[:, 1:-1]
        return np.asarray(hessians)


_fits: WeakKeyDictionary[Feedback, ManyFits] = WeakKeyDictionary()


def _build(matrix: csr_array) -> ManyFits:
    rows = csr_array(vstack([matrix, eye_array(matrix.shape[1])], format="csr"))
    if matrix.shape[1] == 1:
        return ManyFits(rows.toarray(), np.zeros((rows.shape[0], 0)), None, matrix.sum(axis=1) > 0)
    steps = csr_array(rows[:, :-1] - rows[:, 1:]).sorted_indices()
    [moved] = np.nonzero(np.diff(steps.indptr))
    spans = steps.indices[steps.indptr[moved + 1] - 1] - steps.indices[steps.indptr[moved]]
    width = 1 + int(spans.max(initial=0))
    products = _compact(_band_products(steps, width)) if width <= _WIDEST_BAND else None
    return ManyFits(_compact(rows), _compact(steps), products, matrix.sum(axis=1) > 0)


def _band_products(steps: csr_array, width: int) -> csr_array:
    """Column `width * i + j` is the product of the steps at i and at i + j."""
    terms, unknowns = steps.shape
    padded = csr_array(hstack([steps, csr_array((terms, width))], format="csr"))
    diagonals = hstack([steps * padded[:, j : j + unknowns] for j in range(width)], format="csr")
    return csr_array(diagonals[:, np.arange(width * unknowns).reshape(width, -1).T.ravel()])


def _compact(matrix: csr_array) -> Any:
    size = matrix.shape[0] * matrix.shape[1]
    return matrix.toarray() if size <= max(_SMALL, 4 * matrix.nnz) else matrix


def _dense(matrix: Any) -> Floats:
    return np.asarray(matrix.toarray() if isinstance(matrix, csr_array) else matrix)


def _length(positives: Floats, steps: Floats) -> Floats:
    """How much of each row's step keeps it positive."""
    return np.asarray(
        -TO_BOUNDARY / (steps / positives).min(1, keepdims=True, initial=-TO_BOUNDARY)
    )
