"""The coordinates in which the regression holds a mix, and what an arm's outcomes say of them.

A mix is `centre + basis @ z`. The basis is scaled so that a Dirichlet around the centre with
concentration c gives each coordinate the variance 1 / (c + 1), and no correlation. An arm whose
table may be wrong has further coordinates, on the same scale, for the error in its outcomes' law.
"""

from typing import NamedTuple

import numpy as np
import scipy  # it loads `linalg`, which is slow, only when that is used
from scipy.sparse import csr_array, hstack, lil_array

from corbandit.arrays import Floats
from corbandit.beliefs.segments.simplex import within_simplex
from corbandit.beliefs.table.mix_posterior import TableDraws
from corbandit.beliefs.table.priors import broad_prior, doubted_arms
from corbandit.model.arms import Arm
from corbandit.model.model import Model
from corbandit.model.structure import gram

MOST_DIRECTIONS = 20
_MOST_ERRORS = 128  # coordinates, over all arms
_PAYOFF_WEIGHT = 4.0  # it puts rewards on a scale of 1 on a par with a coin's outcomes
_FLAT = 1e-9
_JITTER = 1e-12


class Gauge(NamedTuple):
    """`dials @ (frequencies - law)` is `slopes @ (z, errors)`, plus noise of variance 1 a pull."""

    law: Floats
    dials: Floats
    slopes: Floats
    sight: Floats  # the readings' slopes along the direction of the mix that they see best


class Directions:
    def __init__(self, model: Model) -> None:
        self._model = model
        self.centre = _centre(model)
        self.basis = _telling_basis(model, self.centre)
        self.size = self.basis.shape[1]
        self.is_complete = self.size == len(self.centre) - 1
        self._errors = self._error_bases()
        self.error_size = sum(basis.shape[1] for _, basis in self._errors.values())
        self._error_rewards = np.zeros((len(model.arms), self.error_size))
        on_cells, first_cell = lil_array((model.n_cells, self.error_size)), model.flat.first_cell
        for arm, (places, basis) in self._errors.items():
            self._error_rewards[arm, places] = model.table[arm].rewards @ basis
            on_cells[first_cell[arm] : first_cell[arm + 1], places] = basis
        self._cell_slopes = csr_array(hstack([model.matrix, on_cells], format="csr"))

    def law(self, arm: int) -> Floats:
        """The chances of an arm's outcomes under the centre."""
        return np.asarray(self._model.table[arm].matrix @ self.centre)

    def gauge(self, arm: int, chances: Floats) -> Gauge:
        """How to read an arm's frequencies, whose noise is taken to be that under `chances`."""
        law = self.law(arm)
        slopes = np.zeros((len(law), self.size + self.error_size))
        slopes[:, : self.size] = self._model.table[arm].matrix @ self.basis
        if arm in self._errors:
            places, basis = self._errors[arm]
            slopes[:, self.size :][:, places] = basis
        weights = _inverse_roots(chances)
        axes, sizes, _ = np.linalg.svd(weights[:, None] * slopes, full_matrices=False)
        dials = axes[:, sizes > _FLAT].T * weights
        slopes = dials @ slopes
        on_mix = slopes[:, : self.size]
        best = np.linalg.svd(on_mix, full_matrices=False)[2][:1].sum(axis=0)
        rising = np.copysign(1.0, self._model.means[arm] @ self.basis @ best)
        return Gauge(law, dials, slopes, rising * on_mix @ best)

    def mixes(self, coordinates: Floats) -> Floats:
        return np.asarray(self.centre + coordinates[..., : self.size] @ self.basis.T)

    def draws(
        self, mean: Floats, covariance: Floats, count: int, rng: np.random.Generator
    ) -> TableDraws:
        """From a Gaussian over z and the errors. Mixes may stray a little off the simplex."""
        if self.is_complete:  # or else those left out could make up for a negative share
            basis = np.hstack([self.basis, np.zeros((len(self.centre), self.error_size))])
            mean, covariance = within_simplex(mean, covariance, self.centre, basis)
        drawn = mean + rng.standard_normal((count, len(mean))) @ _factor(covariance).T
        flat, mixes, errors = self._model.flat, self.mixes(drawn), drawn[:, self.size :]
        laws = (self._cell_slopes @ np.hstack([mixes, errors]).T).T
        means = mixes @ flat.means.T + errors @ self._error_rewards.T / self._model.reward_span
        return TableDraws(mixes, np.maximum(laws, 0.0), means)

    def honest_draws(
        self, mean: Floats, covariance: Floats, count: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Mixes that are possible, and means that are too, in the rewards' units."""
        model, (mixes, _, means) = self._model, self.draws(mean, covariance, count, rng)
        least, most = np.array([arm.reward_range for arm in model.table]).T
        mixes, means = np.maximum(mixes, 0.0), model.lowest_reward + model.reward_span * means
        return mixes / mixes.sum(axis=1, keepdims=True), np.clip(means, least, most)

    def _error_bases(self) -> dict[int, tuple[slice, Floats]]:
        """The most promising arms come first. In a game, only the table can say what arms pay."""
        model = self._model
        doubted = np.flatnonzero(doubted_arms(model, not model.hides_rewards)).tolist()
        doubted = [arm for arm in doubted if np.ptp(model.table[arm].rewards) > 0]
        promise = model.payoff.expected(self.centre)
        doubted = sorted(doubted, key=lambda arm: -promise[arm])[:_MOST_ERRORS]
        bases, used = {}, 0
        for arm in doubted:
            basis = _error_basis(model.table[arm], self.law(arm), _MOST_ERRORS // len(doubted))
            bases[arm] = slice(used, used + basis.shape[1]), basis
            used += basis.shape[1]
        return bases


def _factor(covariance: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.cholesky(covariance + _JITTER * np.eye(len(covariance))))
    except np.linalg.LinAlgError:  # a feature's wild value has cost it its last digits
        sizes, axes = np.linalg.eigh(covariance)
        return np.asarray(axes * np.sqrt(np.abs(sizes)) @ axes.T)


def _centre(model: Model) -> Floats:
    """The mean of the steady belief's broad prior."""
    prior = broad_prior(model)
    return np.asarray(prior / prior.sum())


def _telling_basis(model: Model, centre: Floats) -> Floats:
    """The directions that change outcomes and rewards the most, in that order."""
    states, roots = len(centre), np.sqrt(centre)
    size = min(states - 1, MOST_DIRECTIONS)
    if size == 0:
        return np.zeros((1, 0))
    weights = _inverse_roots(np.asarray(model.matrix @ centre))
    paid = (model.means - model.lowest_reward) / model.reward_span
    telling = gram(csr_array(model.matrix * weights[:, None])) + _PAYOFF_WEIGHT * paid.T @ paid
    # Adding the identity ranks directions that change nothing above the one that leaves the
    # simplex, which is then projected out.
    telling = roots[:, None] * telling * roots + np.eye(states)
    telling -= np.outer(telling @ roots, roots)
    telling -= np.outer(roots, roots @ telling)
    vectors = scipy.linalg.eigh(telling, subset_by_index=(states - size, states - 1))[1]
    return np.ascontiguousarray(roots[:, None] * vectors[:, ::-1])


def _error_basis(arm: Arm, law: Floats, most: int) -> Floats:
    """Changes to a law that keep its total. The first is the one that changes the mean reward."""
    roots, size = np.sqrt(law), min(most, len(law) - 1)
    wanted = np.column_stack([roots, roots * arm.rewards, np.eye(len(law), size)])
    return np.asarray(roots[:, None] * np.linalg.qr(wanted)[0][:, 1 : size + 1])


def _inverse_roots(chances: Floats) -> Floats:
    return np.asarray(np.divide(1, np.sqrt(chances), out=np.zeros(len(chances)), where=chances > 0))
