"""`fit.py`'s Newton steps, for many sets of weights at once.

In NumPy these take only two or three times as long as in machine code, and nothing is compiled.
"""

from functools import partial

import numpy as np
from scipy.linalg import solveh_banded
from scipy.sparse import csr_array, vstack

from corbandit.arrays import Floats, Ints
from corbandit.beliefs.table.fit import MOST_ITERATIONS, TO_BOUNDARY, Terms

_JITTER = 1e-14  # relative to the diagonal, so that rounding can't make a Hessian singular
_NARROW = 0.25  # of the unknowns; a wider band is solved sooner as a dense matrix


class ManyFits:
    """Fits to the `kept` terms alone, which include every state's. Arrays have a row for each."""

    def __init__(self, terms: Terms, kept: Ints) -> None:
        unknowns = len(terms.band_starts)
        layout = terms.step_size, terms.step_position.astype(int), terms.first_step.astype(int)
        steps = csr_array(layout, shape=(len(terms.uniform_values), unknowns))[kept]
        width = 1 + int((np.arange(unknowns) - terms.band_starts.astype(int)).max(initial=0))
        self._steps: csr_array | Floats
        if width < _NARROW * unknowns:
            self._steps, self._solve = steps, partial(_solve_banded, _band_products(steps, width))
        else:
            self._steps = steps.toarray()
            self._solve = partial(_solve_dense, self._steps[: -unknowns - 1])
        self.numbers_in_each = len(kept) * width

    def maximise(self, weights: Floats, start: Floats, duals: Floats, tolerance: float) -> Floats:
        """The terms' values at each maximum. All begin at the values `start`, with `duals`."""
        values, duals = np.tile(start, (len(weights), 1)), np.tile(duals, (len(weights), 1))
        found, going = values.copy(), np.arange(len(weights))
        for _ in range(MOST_ITERATIONS):
            gradient = (weights / values) @ self._steps
            direction = self._solve(duals / values, gradient)
            value_steps = direction @ self._steps.T
            dual_steps = (weights - duals * value_steps) / values - duals
            value_length, dual_length = _length(values, value_steps), _length(duals, dual_steps)
            values += value_length[:, None] * value_steps
            duals += dual_length[:, None] * dual_steps
            found[going] = values
            gain = (gradient * direction).sum(axis=1)
            more = (np.minimum(value_length, dual_length) < 1) | (gain >= tolerance)
            if not more.any():
                break
            going, weights, values, duals = going[more], weights[more], values[more], duals[more]
        return found


def _solve_dense(cell_steps: Floats, curvature: Floats, gradient: Floats) -> Floats:
    """The states' terms are added apart, since they reach only three diagonals."""
    cells, states = np.hsplit(curvature, [len(cell_steps)])
    hessians = (cell_steps.T * cells[:, None, :]) @ cell_steps
    at = np.arange(gradient.shape[1])
    hessians[:, at, at] = (hessians[:, at, at] + states[:, :-1] + states[:, 1:]) * (1 + _JITTER)
    hessians[:, at[1:], at[:-1]] -= states[:, 1:-1]
    hessians[:, at[:-1], at[1:]] -= states[:, 1:-1]
    return np.asarray(np.linalg.solve(hessians, gradient[..., None])[..., 0], np.float64)


def _solve_banded(products: csr_array, curvature: Floats, gradient: Floats) -> Floats:
    """Laid end to end, the Hessians are one long banded matrix."""
    fits, unknowns = gradient.shape
    diagonals = (products @ curvature.T).reshape(-1, unknowns, fits)
    band = diagonals.transpose(0, 2, 1).reshape(-1, gradient.size)
    band[0] *= 1 + _JITTER * len(band)
    return np.asarray(solveh_banded(band, gradient.ravel(), lower=True).reshape(fits, unknowns))


def _band_products(steps: csr_array, width: int) -> csr_array:
    """The map from the terms' curvatures to the Hessian's diagonals, the main one first."""
    rows = csr_array(steps.T)
    padded = csr_array(vstack([rows, csr_array((width, rows.shape[1]))]))
    return csr_array(vstack([rows * padded[at : at + rows.shape[0]] for at in range(width)]))


def _length(positives: Floats, steps: Floats) -> Floats:
    """How much of each row's step keeps it positive."""
    return np.asarray(TO_BOUNDARY / (-steps / positives).max(axis=1, initial=TO_BOUNDARY))
