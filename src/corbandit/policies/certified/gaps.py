"""Estimates of the gap between two arms, from one pull of any arm.

An estimate is a number v for each cell. When arms are drawn from `allocation`, its expectation is
the gap, whatever the mix. The data only choose, among such estimates, one of small variance.

With a trusted table, v has the least variance under the fitted mix: it comes from solving
I y = g_a - g_b, where I is the allocation's Fisher information. As in `fit`, the unknowns are the
mix's running totals, in which I is banded for prices, bids and stocks. Otherwise v uses the two
arms' own rewards, and is unbiased whatever the table.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy  # it loads `linalg`, which is slow, only when that is used

from corbandit.arrays import Floats
from corbandit.beliefs.table.fit import MixFit, maximise, start_fit
from corbandit.model.flat import FlatModel
from corbandit.model.model import Model
from corbandit.model.structure import gram
from corbandit.numerics import banded
from corbandit.numerics.compiling import kernel, numeric_kernel

_PRIOR_PULLS = 20.0  # at most one for each state, they keep the fitted mix inside the simplex
_TABLE_PULLS = 30.0  # what a doubted table's prediction is worth to an arm
_RIDGE = 1e-12  # I is singular when the mix can't be learnt, though every gap can
_UNSEEN = 1e-7  # a smaller part of a gap that no feedback shows is taken for rounding


class GapFit(NamedTuple):
    """The pulls seen, and what `refit` last made of them."""

    flat: FlatModel
    trusts_table: bool
    counts: Floats
    laws: Floats  # each cell's probability when its arm is pulled
    means: Floats
    own_errors: Floats  # each mean's squared standard error, if the table is doubted
    fit: MixFit
    information: Floats
    steps: Floats  # scratch: how something changes from each state to the next


def start_gap_fit(model: Model, trusts_table: bool) -> GapFit:
    fit, states = start_fit(model), len(model.states)
    fit.weights[model.n_cells :] = min(1.0, _PRIOR_PULLS / states)
    return GapFit(
        flat=model.flat,
        trusts_table=trusts_table,
        counts=np.zeros(model.n_cells),
        laws=np.zeros(model.n_cells),
        means=np.zeros(len(model.arms)),
        own_errors=np.zeros(len(model.arms)),
        fit=fit,
        information=np.zeros((states - 1, states - 1)),
        steps=np.zeros(states - 1),
    )


def arm_with_hidden_gap(model: Model) -> int | None:
    """An arm whose gap to the first arm can't be learnt, or None if every gap can.

    A gap can be learnt exactly when it is a combination of the rows of the matrix A.
    """
    unseen = scipy.linalg.null_space(gram(model.matrix))
    parts = np.abs((model.flat.means - model.flat.means[0]) @ unseen).max(axis=1, initial=0.0)
    return int(parts.argmax()) if parts.max() > _UNSEEN else None


@numeric_kernel
def refit(gaps: GapFit) -> None:
    flat, fit = gaps.flat, gaps.fit
    for cell in range(len(gaps.counts)):
        fit.weights[cell] = gaps.counts[cell]
    maximise(fit, 1e-2)
    for cell in range(len(gaps.counts)):
        gaps.laws[cell] = max(fit.values[cell], 0.0)
    for arm in range(len(gaps.means)):
        if flat.hides_reward[arm]:
            gaps.means[arm] = _mean_under_fit(gaps, arm)
        else:
            _fit_own_rewards(gaps, arm)


@kernel
def _mean_under_fit(gaps: GapFit, arm: int) -> float:
    mix, mean = gaps.fit.values[len(gaps.counts) :], 0.0
    for x in range(len(mix)):
        mean += mix[x] * gaps.flat.means[arm, x]
    return mean


@kernel
def _fit_own_rewards(gaps: GapFit, arm: int) -> None:
    flat = gaps.flat
    first, last = flat.first_cell[arm], flat.first_cell[arm + 1]
    pulls = 1.0 if gaps.trusts_table else _blend_with_counts(gaps, first, last)
    mean = variance = 0.0
    for cell in range(first, last):
        mean += gaps.laws[cell] * flat.cell_reward[cell]
    for cell in range(first, last):
        variance += gaps.laws[cell] * (flat.cell_reward[cell] - mean) ** 2
    gaps.means[arm], gaps.own_errors[arm] = mean, variance / pulls


@kernel
def _blend_with_counts(gaps: GapFit, first: int, last: int) -> float:
    """Let one arm's own counts overrule the table, and return the pulls that its law rests on."""
    pulls = 0.0
    for cell in range(first, last):
        prior = _TABLE_PULLS * gaps.laws[cell] + 1 / (last - first)
        gaps.laws[cell] = gaps.counts[cell] + prior
        pulls += gaps.laws[cell]
    for cell in range(first, last):
        gaps.laws[cell] /= pulls
    return pulls


@numeric_kernel
def standard_error(gaps: GapFit, better: int, worse: int) -> float:
    """How far the fitted gap may be from the true one."""
    if not gaps.trusts_table:
        return math.sqrt(gaps.own_errors[better] + gaps.own_errors[worse])
    _load_gap(gaps, better, worse)
    fit = gaps.fit
    return math.sqrt(banded.solve(fit.hessian, fit.terms.band_starts, gaps.steps))


@numeric_kernel
def weigh(gaps: GapFit, allocation: Floats) -> None:
    """Factorise the allocation's information, which `estimate_gap` needs."""
    if not gaps.trusts_table:
        return
    terms, information = gaps.fit.terms, gaps.information
    for row in range(np.uint64(len(information))):
        for column in range(terms.band_starts[row], row + np.uint64(1)):
            information[row, column] = 0.0
    for cell in range(len(gaps.laws)):
        if gaps.laws[cell] > 0:
            weight = allocation[gaps.flat.cell_arm[cell]] / gaps.laws[cell]
            first = terms.first_step[cell]
            for step in range(first, terms.first_step[cell + 1]):
                row, size = terms.step_position[step], weight * terms.step_size[step]
                for other in range(first, step + np.uint64(1)):
                    information[row, terms.step_position[other]] += size * terms.step_size[other]
    for x in range(len(information)):
        information[x, x] += _RIDGE * (1 + information[x, x])
    banded.factorise(information, terms.band_starts)


@numeric_kernel
def estimate_gap(
    gaps: GapFit, allocation: Floats, better: int, worse: int, estimate: Floats
) -> None:
    """Fill in v for the mean of `better` minus the mean of `worse`: the fitted gap, corrected."""
    gap = gaps.means[better] - gaps.means[worse]
    for cell in range(len(estimate)):
        estimate[cell] = gap
    if gaps.trusts_table:
        _add_scores(gaps, better, worse, estimate)
    else:
        _add_surprises(gaps, better, 1 / allocation[better], estimate)
        _add_surprises(gaps, worse, -1 / allocation[worse], estimate)


@kernel
def _add_scores(gaps: GapFit, better: int, worse: int, estimate: Floats) -> None:
    terms = gaps.fit.terms
    _load_gap(gaps, better, worse)
    banded.solve(gaps.information, terms.band_starts, gaps.steps)
    for cell in range(len(estimate)):
        if gaps.laws[cell] > 0:
            score = 0.0
            for step in range(terms.first_step[cell], terms.first_step[cell + 1]):
                score += terms.step_size[step] * gaps.steps[terms.step_position[step]]
            estimate[cell] += score / gaps.laws[cell]


@kernel
def _add_surprises(gaps: GapFit, arm: int, weight: float, estimate: Floats) -> None:
    flat = gaps.flat
    for cell in range(flat.first_cell[arm], flat.first_cell[arm + 1]):
        estimate[cell] += weight * (flat.cell_reward[cell] - gaps.means[arm])


@numeric_kernel
def largest_bias(
    gaps: GapFit, allocation: Floats, better: int, worse: int, estimate: Floats
) -> float:
    """The most by which v's expectation exceeds the gap, over the states.

    It is 0 in exact arithmetic. Measuring it keeps an ill-conditioned solve out of the guarantee.
    """
    if not gaps.trusts_table:
        return 0.0
    flat, terms, steps = gaps.flat, gaps.fit.terms, gaps.steps
    _load_gap(gaps, worse, better)
    average = 0.0  # of the bias over the states; `steps` becomes its fall from each to the next
    for cell in range(len(estimate)):
        value = allocation[flat.cell_arm[cell]] * estimate[cell]
        average += value * terms.uniform_values[cell]
        for step in range(terms.first_step[cell], terms.first_step[cell + 1]):
            steps[terms.step_position[step]] += value * terms.step_size[step]
    states = len(steps) + 1
    level = highest = 0.0  # the bias, counted from the first state's
    for x in range(states):
        highest = max(highest, level)
        average -= (flat.means[better, x] - flat.means[worse, x] + level) / states
        level -= steps[x] if x < len(steps) else 0.0
    return average + highest


@kernel
def _load_gap(gaps: GapFit, better: int, worse: int) -> None:
    means = gaps.flat.means
    for x in range(len(gaps.steps)):
        gap, following = (
            means[better, x] - means[worse, x],
            means[better, x + 1] - means[worse, x + 1],
        )
        gaps.steps[x] = gap - following
