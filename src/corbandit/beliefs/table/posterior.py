"""Posterior draws and the best-fitting mix, from the count of each cell."""

from typing import NamedTuple

import numpy as np

from corbandit.arrays import Floats
from corbandit.beliefs.table import metropolis
from corbandit.beliefs.table.many_fits import ManyFits
from corbandit.beliefs.table.mix_posterior import MixPosterior
from corbandit.beliefs.table.table_prior import neutral_prior
from corbandit.model.model import Model
from corbandit.numerics.rng import Rng

_NUMBERS_AT_ONCE = 1_000_000  # draws x cells


class Draws(NamedTuple):
    mixes: Floats  # draws x states
    means: Floats  # draws x arms, in the rewards' units


def draw_posterior(
    model: Model, counts: Floats, draws: int, rng: Rng, doubt: bool = False
) -> Draws:
    """Draws that allow for error in a counted table, or with `doubt` in any table."""
    generator = np.random.default_rng(int(rng.random() * 2**53))
    posterior = MixPosterior(model, neutral_prior(model, doubt), counts, rough=False)
    size = max(_NUMBERS_AT_ONCE // model.n_cells, 1)
    sizes = [min(size, draws - first) for first in range(0, draws, size)]
    batches = [posterior.draws(size, generator)[::2] for size in sizes]
    mixes, means = map(np.concatenate, zip(*batches, strict=True))
    if len(posterior.probabilities) > 1:
        return Draws(mixes, model.lowest_reward + model.reward_span * means)
    mixes = metropolis.corrected(model, counts, mixes, generator)
    return Draws(mixes, mixes @ model.means.T)


def fit_mix(model: Model, counts: Floats, prior: float = 1e-6) -> Floats:
    """The mix with the largest log-likelihood + prior x sum(log mix).

    Outcomes that no state gives are left out. Among mixes that fit equally, this is the most even.
    """
    states = len(model.states)
    if states == 1:
        return np.ones(1)
    seen, fits = ManyFits.of(model.feedback).fitting(counts)
    values, duals = np.full((1, states), 1 / states) @ fits.rows.T, None
    # Newton's method is sure-footed when the prior falls by stages.
    for stage in np.geomspace(max(float(np.sum(counts)), prior), prior, 12):
        weights = np.append(counts[seen], np.full(states, stage))[None]
        duals = weights / values if duals is None else duals
        values, duals = fits.maximise(weights, values, duals, 1e-4 * min(stage, 1.0))
    return np.asarray(values[0, -states:] / values[0, -states:].sum())
