"""The posterior over the mix and the arms' means, as kernels. docs/algorithms.md derives it.

A draw gives every count and every state's prior a Gamma weight, and fits the mix to those. A
doubted arm's real law is Dirichlet around the table's, with a concentration that its survey's size
and the trust in the whole table set. The data decide between the levels of `priors`.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from corbandit.arrays import Flags, Floats, frozen
from corbandit.beliefs.table.fit import MixFit, extrapolate, maximise, start_fit, step_cost
from corbandit.beliefs.table.priors import (
    LEAST_SHARE,
    Levels,
    cell_prior,
    doubted_arms,
    prior_levels,
    survey_noise,
)
from corbandit.model.flat import FlatModel
from corbandit.model.model import Model
from corbandit.numerics import banded
from corbandit.numerics.compiling import kernel, numeric_kernel
from corbandit.numerics.rng import Rng

NONE = -1

_HOLD = 10.0  # a held arm's law weighs this many times its pulls
_CENTRE_TOLERANCE = 1e-2
_COSTLY = 100_000  # multiplications in a Newton step: about 85 states of a table with no order


class TableBelief(NamedTuple):
    model: FlatModel
    tolerance: float  # of a draw's fit
    levels: Levels
    doubted: Flags
    survey_noise: Floats  # arms x states: 1 / answers, or 0 where the table isn't counted
    cell_prior: Floats  # what a doubted arm's law starts from, besides the table
    counts: Floats
    pulls: Floats
    # One row for each level, as of the last `recentre`.
    level_probability: Floats
    concentration: Floats
    centre_values: Floats
    centre_duals: Floats
    centre_factors: Floats  # no rows unless draws are extrapolated
    centre_means: Floats
    fit: MixFit
    means: Floats  # of the last draw; `fit.values` holds its cells' probabilities, then its mix


def start_belief(
    model: Model, doubt: bool, rough: bool, levels_for: Callable[..., Levels] = prior_levels
) -> TableBelief:
    """The prior. Counted arms are doubted, and with `doubt` all are.

    `rough` draws are for choosing, which needs only the order of the means. They are fitted
    loosely, or where a fit is costly, extrapolated from the centre.
    """
    flat, fit = model.flat, start_fit(model)
    arms = len(model.arms)
    doubted = doubted_arms(model, doubt)
    priors = levels_for(model, doubted)
    levels = len(priors.trust)
    factors = levels if rough and step_cost(fit) > _COSTLY else 0
    return TableBelief(
        model=flat,
        tolerance=0.1 if rough else 1e-4,
        levels=priors,
        doubted=frozen(doubted),
        survey_noise=frozen(survey_noise(model)),
        cell_prior=frozen(cell_prior(model)),
        counts=np.zeros(model.n_cells),
        pulls=np.zeros(arms),
        level_probability=np.ones(levels),
        concentration=np.zeros((levels, arms)),
        centre_values=np.tile(fit.values, (levels, 1)),
        centre_duals=np.tile(fit.duals, (levels, 1)),
        centre_factors=np.zeros((factors, *fit.hessian.shape)),
        centre_means=np.zeros(arms),
        fit=fit,
        means=np.zeros(arms),
    )


@numeric_kernel
def recentre(belief: TableBelief) -> None:
    """Fit each level's centre to the counts, and weigh the levels. Draws start from there."""
    levels = belief.level_probability
    for level in range(len(levels)):
        _fit_centre(belief, level)
        levels[level] = _log_evidence(belief, level) if len(levels) > 1 else 0.0
    _normalise_logs(levels)
    for arm in range(len(belief.means)):
        if belief.doubted[arm]:  # with the least trust, it rests on its own pulls
            belief.centre_means[arm] = _centre_mean(belief, 0, arm)
        else:
            belief.centre_means[arm] = 0.0
            for level in range(len(levels)):
                belief.centre_means[arm] += levels[level] * _centre_mean(belief, level, arm)


@numeric_kernel
def draw(belief: TableBelief, rng: Rng, held: int) -> None:
    """Draw a mix and the arms' means, given that arm `held` (or NONE) follows its centre's law."""
    level, fit = _draw_level(belief.level_probability, rng), belief.fit
    _return_to_centre(belief, level)
    for term, weight in enumerate(fit.weights):
        if weight > 0:
            fit.weights[term] = max(rng.standard_gamma(weight), LEAST_SHARE * weight)
    if len(belief.centre_factors):
        extrapolate(fit, belief.centre_factors[level])
    else:
        if held != NONE:
            _hold(belief, level, held)
        maximise(fit, belief.tolerance)
    for arm in range(len(belief.means)):
        if not belief.doubted[arm]:
            belief.means[arm] = _table_mean(belief.model, fit.values, arm)
        elif arm == held:
            belief.means[arm] = _centre_mean(belief, level, arm)
        else:
            belief.means[arm] = _draw_doubted_mean(belief, level, arm, rng)


@kernel
def _hold(belief: TableBelief, level: int, arm: int) -> None:
    """Weigh the arm's cells in proportion to the centre, heavily enough to keep them there."""
    fit = belief.fit
    worth = _HOLD * belief.pulls[arm]
    if belief.doubted[arm]:
        worth = min(worth, belief.concentration[level, arm])
    for cell in range(belief.model.first_cell[arm], belief.model.first_cell[arm + 1]):
        fit.weights[cell], fit.duals[cell] = worth * fit.values[cell], worth


@kernel
def _fit_centre(belief: TableBelief, level: int) -> None:
    fit, cells = belief.fit, len(belief.counts)
    for arm in range(len(belief.means)):
        if belief.doubted[arm]:
            noise = 1 / belief.levels.trust[level]
            for x in range(belief.survey_noise.shape[1]):
                noise += belief.centre_values[level, cells + x] ** 2 * belief.survey_noise[arm, x]
            belief.concentration[level, arm] = 1 / noise
    _return_to_centre(belief, level)
    maximise(fit, _CENTRE_TOLERANCE)
    for term in range(len(fit.values)):
        belief.centre_values[level, term] = fit.values[term]
        belief.centre_duals[level, term] = fit.duals[term]
    if len(belief.centre_factors):
        banded.copy(fit.hessian, belief.centre_factors[level])


@numeric_kernel
def _return_to_centre(belief: TableBelief, level: int) -> None:
    fit, first_cell = belief.fit, belief.model.first_cell
    for term in range(len(fit.values)):
        fit.values[term] = belief.centre_values[level, term]
        fit.duals[term] = belief.centre_duals[level, term]
    for x, weight in enumerate(belief.levels.state_prior[level]):
        fit.weights[len(belief.counts) + x] = weight
    for arm in range(len(belief.means)):
        # However long a doubted arm is played, it says no more about the mix than its table can.
        worth = belief.concentration[level, arm]
        temper = (worth + 1) / (worth + max(belief.pulls[arm], 1)) if belief.doubted[arm] else 1.0
        for cell in range(first_cell[arm], first_cell[arm + 1]):
            fit.weights[cell] = temper * belief.counts[cell]


@kernel
def _log_evidence(belief: TableBelief, level: int) -> float:
    """The counts' probability at this level, with the mix integrated out by Laplace's method."""
    fit, first_cell = belief.fit, belief.model.first_cell
    evidence = -banded.log_determinant(fit.hessian) / 2 - belief.levels.log_mass[level]
    for x, weight in enumerate(belief.levels.state_prior[level]):
        evidence += (weight - 1) * math.log(fit.values[len(belief.counts) + x])
    for arm in range(len(belief.means)):
        total = 0.0
        for cell in range(first_cell[arm], first_cell[arm + 1]):
            shape, count = _prior_shape(belief, level, fit.values, cell), belief.counts[cell]
            total += shape
            if belief.doubted[arm] and count > 0:
                evidence += math.lgamma(shape + count) - math.lgamma(shape)
            elif fit.weights[cell] > 0:
                evidence += count * math.log(fit.values[cell])
        if belief.doubted[arm]:
            evidence -= math.lgamma(total + belief.pulls[arm]) - math.lgamma(total)
    return float(evidence)


@kernel
def _prior_shape(belief: TableBelief, level: int, values: Floats, cell: int) -> float:
    worth: float = belief.concentration[level, belief.model.cell_arm[cell]]
    return float(worth * max(values[cell], 0.0) + belief.cell_prior[cell])


@kernel
def _centre_mean(belief: TableBelief, level: int, arm: int) -> float:
    model, values = belief.model, belief.centre_values[level]
    if not belief.doubted[arm]:
        return _table_mean(model, values, arm)
    mass = payoff = 0.0
    for cell in range(model.first_cell[arm], model.first_cell[arm + 1]):
        weight = _prior_shape(belief, level, values, cell) + belief.counts[cell]
        mass += weight
        payoff += weight * model.cell_reward[cell]
    return payoff / mass


@kernel
def _draw_doubted_mean(belief: TableBelief, level: int, arm: int, rng: Rng) -> float:
    """Draw the arm's real law, which replaces the table's in `fit.values`."""
    model, laws = belief.model, belief.fit.values
    mass = payoff = 0.0
    for cell in range(model.first_cell[arm], model.first_cell[arm + 1]):
        shape = _prior_shape(belief, level, laws, cell) + belief.counts[cell]
        weight = laws[cell] = rng.standard_gamma(shape)
        mass += weight
        payoff += weight * model.cell_reward[cell]
    for cell in range(model.first_cell[arm], model.first_cell[arm + 1]):
        laws[cell] /= mass
    return payoff / mass


@kernel
def _table_mean(model: FlatModel, values: Floats, arm: int) -> float:
    mean = 0.0
    if model.hides_reward[arm]:
        for x in range(model.means.shape[1]):
            mean += values[len(model.cell_arm) + x] * model.means[arm, x]
        return mean
    for cell in range(model.first_cell[arm], model.first_cell[arm + 1]):
        mean += values[cell] * model.cell_reward[cell]
    return mean


@kernel
def _normalise_logs(logs: Floats) -> None:
    """Overwrite log-weights with probabilities."""
    highest = -np.inf
    for value in logs:
        highest = max(highest, value)
    for index in range(len(logs)):
        logs[index] = math.exp(logs[index] - highest)
    total = logs.sum()
    for index in range(len(logs)):
        logs[index] /= total


@kernel
def _draw_level(probabilities: Floats, rng: Rng) -> int:
    left = rng.random()
    for level in range(len(probabilities) - 1):
        left -= probabilities[level]
        if left < 0:
            return level
    return len(probabilities) - 1
