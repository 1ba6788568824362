"""The posterior over one steady mix and the arms' real laws, in arrays. docs/algorithms.md has it.

It is `table_belief`'s, with all levels and all draws fitted at once. It also allows that an arm is
a stray: one that has nothing to do with its own part of the table, as when labels were swapped.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln, xlogy

from corbandit.arrays import Flags, Floats, Ints
from corbandit.beliefs.table.many_fits import ManyFits
from corbandit.beliefs.table.priors import LEAST_SHARE
from corbandit.beliefs.table.table_prior import TablePrior
from corbandit.model.model import Model

_ROUGH, _TIGHT = 0.1, 1e-4  # what a last Newton step may gain
_CENTRE_TOLERANCE = 1e-2
_EM_STEPS = 8
_SLIP = 1e-3  # the chance of an outcome that no state gives, where the table is trusted
_MOST_EXACT_STATES = 85  # past which, in a table with no order, a rough draw is a single step
_NUMBERS_AT_ONCE = 1_000_000  # in a batch of fits


class TableDraws(NamedTuple):
    """A row for each draw."""

    mixes: Floats
    laws: Floats  # each cell's probability
    means: Floats  # of each arm, on rewards scaled to [0, 1]


class MixPosterior:
    """Each level's centre, which is its fit with no random weights, and each level's probability.

    `rough` draws are for choosing, which needs only the order of the means.
    """

    def __init__(self, model: Model, prior: TablePrior, counts: Floats, rough: bool) -> None:
        self._model, self._prior, self._counts, self._rough = model, prior, counts, rough
        self._firsts, self._cell_arm = model.feedback.first_cell[:-1], model.feedback.cell_arm
        self._pulls = np.add.reduceat(counts, self._firsts)
        cells, self._states = model.n_cells, len(model.states)
        every = ManyFits.of(model.feedback)
        self._table: Any = (
            every.rows[:cells].T if isinstance(every.rows, np.ndarray) else model.matrix.T
        )
        self._seen, self._fits = every.fitting(counts)
        self._impossible = np.add.reduceat(counts * ~every.is_possible, self._firsts)
        self._centre()
        self.probabilities = self._weigh_levels()

    def draws(self, count: int, rng: np.random.Generator) -> TableDraws:
        points = (np.arange(count) + rng.random()) / count
        levels = rng.permutation(np.searchsorted(self.probabilities.cumsum()[:-1], points))
        size = max(_NUMBERS_AT_ONCE // (self._values.shape[1] * min(self._states, 32)), 1)
        batches = [levels[first : first + size] for first in range(0, count, size)]
        mixes = np.concatenate([self._draw_mixes(batch, rng) for batch in batches])
        flat, doubted = self._model.flat, self._prior.doubted[levels]
        laws, means = np.maximum(mixes @ self._table, 0.0), mixes @ flat.means.T
        if doubted.any():
            real = self._draw_laws(levels, laws, rng)
            laws = np.where(doubted[:, self._cell_arm], real, laws)
            means = np.where(doubted, self._by_arm(real * flat.cell_reward), means)
        return TableDraws(mixes, laws, means)

    def _centre(self) -> None:
        """A survey's worth depends on the mix and the mix on it, so they are fitted in turn."""
        state_prior, fits = self._prior.levels.state_prior, self._fits
        mixes = state_prior / state_prior.sum(axis=1, keepdims=True)
        self._set_weights(mixes)
        mixes = fits.approach(self._weights, mixes, _EM_STEPS)
        for _ in range(3 if self._prior.doubted.any() and not self._rough else 1):
            self._set_weights(mixes)
            self._values = mixes @ fits.rows.T
            self._duals = self._weights / self._values
            if self._states > 1:
                self._values, self._duals = fits.maximise(
                    self._weights, self._values, self._duals, _CENTRE_TOLERANCE
                )
            mixes = self._values[:, -self._states :]

    def _set_weights(self, mixes: Floats) -> None:
        """However long it is played, a doubted arm says no more of the mix than its table can."""
        prior = self._prior
        self._worth = 1 / (1 / prior.levels.trust[:, None] + mixes**2 @ prior.survey_noise.T)
        temper = (self._worth + 1) / (self._worth + np.maximum(self._pulls, 1))
        temper = np.where(prior.doubted, temper, 1.0)[:, self._cell_arm[self._seen]]
        self._weights = np.hstack([temper * self._counts[self._seen], prior.levels.state_prior])

    def _weigh_levels(self) -> Floats:
        """By the counts' probability, with the mix integrated out by Laplace's method."""
        prior, seen, logs = self._prior, self._seen, np.log(self._values)
        trusted = np.where(prior.doubted[:, self._cell_arm[seen]], 0.0, self._counts[seen])
        weights = np.hstack([trusted, prior.levels.state_prior - 1])
        evidence = prior.log_chances + (weights * logs).sum(axis=1) - prior.levels.log_mass
        if self._states > 1:
            evidence -= self._fits.log_determinants(self._duals / self._values) / 2
        by_arm = np.where(prior.doubted, self._own_evidence(), math.log(_SLIP) * self._impossible)
        evidence += by_arm.sum(axis=1)
        weights = np.exp(evidence - evidence.max())
        return np.asarray(weights / weights.sum())

    def _own_evidence(self) -> Floats:
        """Levels x arms: the log probability of an arm's counts, where its table is doubted."""
        prior, evidence = self._prior, np.zeros(self._worth.shape)
        self._straying = np.zeros(self._worth.shape)
        [levels] = np.nonzero(prior.doubted.any(axis=1))
        if len(levels):
            laws = self._values[levels, -self._states :] @ self._table
            shapes = self._worth[levels][:, self._cell_arm] * laws + prior.cell_prior
            chances = self._log_chances(np.vstack([shapes, prior.stray_shapes]))
            as_tabled = chances[:-1] + xlogy(1, 1 - prior.strays[levels, None])
            as_stray = chances[-1] + xlogy(1, prior.strays[levels, None])
            evidence[levels] = np.logaddexp(as_tabled, as_stray)
            self._straying[levels] = np.exp(as_stray - evidence[levels])
        return evidence

    def _log_chances(self, shapes: Floats) -> Floats:
        """Of each arm's counts, under each row's Dirichlets."""
        totals = self._by_arm(shapes)
        by_cell = gammaln(shapes + self._counts) - gammaln(shapes)
        return np.asarray(self._by_arm(by_cell) - gammaln(totals + self._pulls) + gammaln(totals))

    def _draw_mixes(self, levels: Ints, rng: np.random.Generator) -> Floats:
        if self._states == 1:
            return np.ones((len(levels), 1))
        fits, shapes = self._fits, self._weights[levels]
        weights = np.maximum(rng.standard_gamma(shapes), LEAST_SHARE * shapes)
        values, duals = self._values[levels], self._duals[levels]
        if self._rough and fits.products is None and self._states > _MOST_EXACT_STATES:
            for level in np.unique(levels).tolist():
                rows, centre = levels == level, (self._values[level], self._duals[level])
                values[rows] = fits.extrapolate(weights[rows], *centre)
        else:
            values, _ = fits.maximise(weights, values, duals, _ROUGH if self._rough else _TIGHT)
        return np.asarray(values[:, -self._states :])

    def _draw_laws(self, levels: Ints, tabled: Floats, rng: np.random.Generator) -> Floats:
        """Each arm's real law, around the table's or, for a stray, around a typical arm's."""
        prior, straying = self._prior, self._straying[levels]
        is_stray: Flags = (rng.random(straying.shape) < straying)[:, self._cell_arm]
        shapes = self._worth[levels][:, self._cell_arm] * tabled + prior.cell_prior
        weights = rng.standard_gamma(np.where(is_stray, prior.stray_shapes, shapes) + self._counts)
        return np.asarray(weights / self._by_arm(weights)[:, self._cell_arm])

    def _by_arm(self, by_cell: Floats) -> Floats:
        return np.add.reduceat(by_cell, self._firsts, axis=1)
