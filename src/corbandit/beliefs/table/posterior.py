"""Posterior draws and the best-fitting mix, from the count of each cell."""

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.table import metropolis
from corbandit.beliefs.table.fit import MixFit, maximise, start_fit
from corbandit.beliefs.table.many_fits import ManyFits
from corbandit.beliefs.table.table_belief import (
    LEAST_SHARE,
    TableBelief,
    recentre,
    start_belief,
)
from corbandit.beliefs.varying import Draws
from corbandit.model.model import Model
from corbandit.numerics.compiling import compile_entry
from corbandit.numerics.rng import Rng

_NUMBERS_AT_ONCE = 250_000  # in a batch of draws, which then stays in the processor's cache


def draw_posterior(
    model: Model, counts: Floats, draws: int, rng: Rng, doubt: bool = False
) -> Draws:
    """Draws that allow for error in a counted table, or with `doubt` in any table.

    They have the law of `table_belief.draw`'s, but are made many at a time.
    """
    belief = start_belief(model, doubt, rough=False)
    belief.counts[:] = counts
    belief.pulls[:] = np.add.reduceat(belief.counts, model.flat.first_cell[:-1])
    settle(belief)
    generator = np.random.default_rng(int(rng.random() * 2**53))
    levels = generator.choice(len(belief.level_probability), draws, p=belief.level_probability)
    mixes, means = np.empty((draws, len(model.states))), np.empty((draws, len(model.arms)))
    for level in np.unique(levels).tolist():
        [rows] = np.nonzero(levels == level)
        mixes[rows] = _draw_mixes(belief, level, len(rows), generator)
        means[rows] = _draw_means(model, belief, level, mixes[rows], generator)
    if len(belief.level_probability) > 1:
        return Draws(mixes, model.lowest_reward + model.reward_span * means)
    mixes = metropolis.corrected(model, belief.counts, mixes, generator)
    return Draws(mixes, mixes @ model.means.T)


def fit_mix(model: Model, counts: Floats, prior: float = 1e-6) -> Floats:
    """The mix with the largest log-likelihood + prior x sum(log mix).

    Outcomes that no state gives are left out. Among mixes that fit equally, this is the most even.
    """
    fit, cells = start_fit(model), model.n_cells
    # Newton's method is sure-footed when the prior falls by stages.
    for stage in np.geomspace(max(float(np.sum(counts)), prior), prior, 12):
        fit.weights[:cells], fit.weights[cells:] = counts, stage
        _maximise_compiled(fit, 1e-4 * min(stage, 1.0))
    return np.asarray(fit.values[cells:] / fit.values[cells:].sum())


def _draw_mixes(
    belief: TableBelief, level: int, count: int, generator: np.random.Generator
) -> Floats:
    worth, prior = belief.concentration[level], belief.levels.state_prior[level]
    temper = np.where(belief.doubted, (worth + 1) / (worth + np.maximum(belief.pulls, 1)), 1.0)
    shapes = np.concatenate([temper[belief.model.cell_arm] * belief.counts, prior])
    [kept] = np.nonzero(belief.centre_duals[level])  # the others are unseen, or impossible
    fits, shapes = ManyFits(belief.fit.terms, kept), shapes[kept]
    centre = belief.centre_values[level, kept], belief.centre_duals[level, kept]
    mixes = np.empty((count, len(prior)))
    for batch in _batches(count, fits.numbers_in_each):
        weights = generator.standard_gamma(shapes, (len(mixes[batch]), len(kept)))
        values = fits.maximise(np.maximum(weights, LEAST_SHARE * shapes), *centre, belief.tolerance)
        mixes[batch] = values[:, -len(prior) :]
    return mixes


def _draw_means(
    model: Model, belief: TableBelief, level: int, mixes: Floats, generator: np.random.Generator
) -> Floats:
    """A doubted arm's mean is that of a law drawn around the table's."""
    flat, means = belief.model, mixes @ belief.model.means.T
    [cells] = np.nonzero(belief.doubted[flat.cell_arm])
    arms, firsts = np.unique(flat.cell_arm[cells], return_index=True)
    table, worth = model.matrix[cells].T, belief.concentration[level, flat.cell_arm[cells]]
    own = belief.cell_prior[cells] + belief.counts[cells]
    for batch in _batches(len(mixes), len(cells)) if len(cells) else ():
        laws = generator.standard_gamma(worth * (mixes[batch] @ table) + own)
        payoffs = np.add.reduceat(laws * flat.cell_reward[cells], firsts, axis=1)
        means[batch, arms] = payoffs / np.add.reduceat(laws, firsts, axis=1)
    return means


def _batches(count: int, numbers_in_each: int) -> list[slice]:
    size = max(1, _NUMBERS_AT_ONCE // numbers_in_each)
    return [slice(first, first + size) for first in range(0, count, size)]


def _maximise(fit: MixFit, tolerance: float) -> None:
    maximise(fit, tolerance)


def _settle(belief: TableBelief) -> None:
    # A survey's worth depends on the mix and the mix on it, so the centre takes a few rounds.
    for _ in range(3):
        recentre(belief)


_maximise_compiled = compile_entry(_maximise, "the best-fitting mix")
settle = compile_entry(_settle, "the belief's centre")
