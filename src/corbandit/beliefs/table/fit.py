"""The mix that maximises a weighted log-likelihood, by primal-dual Newton steps.

The objective is a sum of terms, weight x log(value). There is a term for each cell, whose value is
its probability under the mix, and then one for each state, whose value is its share of the mix.
The states' terms are the prior, and keep the mix inside the simplex.

The unknowns are the mix's running totals. In them, a row of A has an entry only where it steps up
or down, so prices, bids and stocks give a tridiagonal Hessian and a fit costs O(states).
"""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from scipy.sparse import csr_array, eye_array, vstack

from corbandit.arrays import Floats, Indices, frozen
from corbandit.model.feedback import Feedback
from corbandit.model.model import Model
from corbandit.numerics import banded
from corbandit.numerics.compiling import kernel, numeric_kernel

MOST_ITERATIONS = 100
TO_BOUNDARY = 0.95  # a step may use this much of what keeps a value positive
_NEGLIGIBLE = 1e-12  # a term with less weight is left out


class Terms(NamedTuple):
    """How each term's value changes with the running totals."""

    first_step: Indices
    step_position: Indices
    step_size: Floats
    band_starts: Indices
    uniform_values: Floats  # under the uniform mix; 0 for a cell that no state gives


class MixFit(NamedTuple):
    terms: Terms
    weights: Floats
    values: Floats
    duals: Floats  # they converge to weight / value
    value_steps: Floats
    dual_steps: Floats
    direction: Floats
    hessian: Floats


_terms: WeakKeyDictionary[Feedback, Terms] = WeakKeyDictionary()


def start_fit(model: Model) -> MixFit:
    """A fit at the uniform mix. Set `weights`, above 0 for every state, and call `maximise`."""
    terms = _terms.get(model.feedback) or _terms.setdefault(model.feedback, _build_terms(model))
    size, unknowns = len(terms.uniform_values), len(terms.band_starts)
    return MixFit(
        terms=terms,
        weights=np.zeros(size),
        values=terms.uniform_values.copy(),
        duals=np.zeros(size),
        value_steps=np.zeros(size),
        dual_steps=np.zeros(size),
        direction=np.zeros(unknowns),
        hessian=np.zeros((unknowns, unknowns)),
    )


def _build_terms(model: Model) -> Terms:
    states = len(model.states)
    rows = csr_array(vstack([model.matrix, eye_array(states)], format="csr"))
    steps = csr_array(rows[:, :-1] - rows[:, 1:]).sorted_indices()
    leftmost = steps.indices[np.repeat(steps.indptr[:-1], np.diff(steps.indptr))]
    band_starts = np.arange(states - 1)
    np.minimum.at(band_starts, steps.indices, leftmost)
    return Terms(
        first_step=frozen(steps.indptr.astype(np.uint64)),
        step_position=frozen(steps.indices.astype(np.uint64)),
        step_size=frozen(steps.data.astype(np.float64)),
        band_starts=frozen(band_starts.astype(np.uint64)),
        uniform_values=frozen(np.asarray(rows.sum(axis=1), dtype=np.float64) / states),
    )


@numeric_kernel
def maximise(fit: MixFit, tolerance: float) -> None:
    """Move `values` to the maximum, until a whole step gains less than about `tolerance`.

    It starts from `values`, and from `duals` where they aren't 0.
    """
    for term in range(len(fit.weights)):
        if fit.weights[term] < _NEGLIGIBLE or not fit.values[term] > 0:
            fit.weights[term] = fit.duals[term] = 0.0
        elif fit.duals[term] == 0:
            fit.duals[term] = fit.weights[term] / fit.values[term]
    for _ in range(MOST_ITERATIONS):
        _assemble(fit)
        banded.factorise(fit.hessian, fit.terms.band_starts)
        gain = banded.solve(fit.hessian, fit.terms.band_starts, fit.direction)
        if _advance(fit) and gain < tolerance:
            return


@numeric_kernel
def extrapolate(fit: MixFit, factor: Floats) -> None:
    """Take one whole Newton step with an old Hessian's factor. Values may leave the simplex."""
    terms = fit.terms
    fit.direction[:] = 0.0
    for term in range(len(fit.weights)):
        if fit.weights[term] > 0 and fit.values[term] > 0:
            slope = fit.weights[term] / fit.values[term]
            for step in range(terms.first_step[term], terms.first_step[term + 1]):
                fit.direction[terms.step_position[step]] += slope * terms.step_size[step]
    banded.solve(factor, terms.band_starts, fit.direction)
    for term in range(len(fit.weights)):
        fit.values[term] += _change(fit, term)


def step_cost(fit: MixFit) -> float:
    """About how many multiplications it takes to factorise the Hessian."""
    widths = np.arange(len(fit.direction)) - fit.terms.band_starts.astype(np.float64)
    return float(widths @ widths / 2)


@kernel
def _change(fit: MixFit, term: int) -> float:
    terms, change = fit.terms, 0.0
    for step in range(terms.first_step[term], terms.first_step[term + 1]):
        change += terms.step_size[step] * fit.direction[terms.step_position[step]]
    return change


@kernel
def _assemble(fit: MixFit) -> None:
    """Fill in the Hessian, and the gradient as `direction`."""
    terms = fit.terms
    for row in range(np.uint64(len(fit.direction))):
        fit.direction[row] = 0.0
        for column in range(terms.band_starts[row], row + np.uint64(1)):
            fit.hessian[row, column] = 0.0
    for term in range(len(fit.weights)):
        if fit.weights[term] == 0:
            continue
        inverse = 1 / fit.values[term]
        slope, curvature = fit.weights[term] * inverse, fit.duals[term] * inverse
        first = terms.first_step[term]
        for step in range(first, terms.first_step[term + 1]):
            row, size = terms.step_position[step], terms.step_size[step]
            fit.direction[row] += slope * size
            size *= curvature
            for other in range(first, step + np.uint64(1)):
                fit.hessian[row, terms.step_position[other]] += size * terms.step_size[other]


@kernel
def _advance(fit: MixFit) -> bool:
    """Go as far along `direction` as keeps values and duals positive; true if that is all of it."""
    value_fall = dual_fall = TO_BOUNDARY
    for term in range(len(fit.weights)):
        change = _change(fit, term)
        fit.value_steps[term], fit.dual_steps[term] = change, 0.0
        if fit.weights[term] > 0:
            inverse, dual = 1 / fit.values[term], fit.duals[term]
            fit.dual_steps[term] = (fit.weights[term] - dual * change) * inverse - dual
            value_fall = max(value_fall, -change * inverse)
            dual_fall = max(dual_fall, -fit.dual_steps[term] / dual)
    value_length, dual_length = TO_BOUNDARY / value_fall, TO_BOUNDARY / dual_fall
    for term in range(len(fit.weights)):
        fit.values[term] += value_length * fit.value_steps[term]
        fit.duals[term] += dual_length * fit.dual_steps[term]
    return max(value_fall, dual_fall) == TO_BOUNDARY
