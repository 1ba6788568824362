"""Metropolis steps that carry approximate draws of the mix towards its exact posterior.

A proposal adds a multiple of the difference between two of the starting draws (ter Braak, 2006).
That is symmetric, and has the posterior's own scale in every direction.
"""

import numpy as np
from scipy.special import xlogy

from corbandit.arrays import Floats
from corbandit.model.model import Model

_STEPS = 20


def corrected(
    model: Model, counts: Floats, mixes: Floats, generator: np.random.Generator
) -> Floats:
    """`mixes` after steps that keep the posterior under a uniform prior."""
    seen = np.flatnonzero((counts > 0) & (model.matrix.sum(axis=1) > 0))
    rows, weights = model.matrix[seen].toarray(), counts[seen]

    def log_likelihood(mixes: Floats) -> Floats:
        return np.asarray(xlogy(weights, np.maximum(mixes, 0) @ rows.T).sum(axis=1))

    start, mixes, level = mixes, mixes.copy(), log_likelihood(mixes)
    reach = 1 / np.sqrt(mixes.shape[1])
    for _ in range(_STEPS):
        proposed = mixes + reach * (generator.permutation(start) - generator.permutation(start))
        new_level = log_likelihood(proposed)
        is_likely = new_level > level - generator.standard_exponential(len(mixes))
        accepted = is_likely & (proposed > 0).all(axis=1)
        mixes[accepted], level[accepted] = proposed[accepted], new_level[accepted]
    return mixes
