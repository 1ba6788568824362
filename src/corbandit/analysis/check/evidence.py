"""The evidence in some counts against every mix at once.

Q_k is the probability of arm k's outcomes under a Dirichlet(1/2) mixture of all laws, and L_k(p)
their probability under the mix p. With w = 1 / (K + 1),

    E(p) = product over arms of (1 - w + w Q_k / L_k(p))

is a nonnegative supermartingale under the true mix, however arms are chosen, so it ever reaches
1 / alpha with probability alpha at most (Ville). The evidence is the least log E(p). It is convex
in p, so the tangent plane at any mix bounds it from below, whether or not a search has converged.

For a counted arm, L_k(p) is the largest likelihood among the laws that the survey's error allows.
"""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit, gammaln, rel_entr, xlogy

from corbandit.arrays import Floats
from corbandit.model.model import Model

_PRIOR = 0.5
_TINY = 1e-200
_MOST_EVALUATIONS = 2_000


class Weighing(NamedTuple):
    """The evidence against one mix, and what that proves about all the others."""

    mix: Floats
    against_mix: float  # log E(p)
    against_all: float  # no mix has less
    gradient: Floats
    misfits: Floats  # log Q_k / L_k(p)


class Evidence:
    """log E(p) for these counts, none of which may be of an outcome that is impossible."""

    def __init__(
        self, model: Model, matrix: "csr_array[np.float64]", allowances: Floats, counts: Floats
    ) -> None:
        self._first_cell, self._cell_arm = model.flat.first_cell[:-1], model.flat.cell_arm
        self._matrix, self._transposed, self._allowances = matrix, matrix.T, allowances
        self._counts, self._pulls = counts, self._by_arm(counts)
        self._is_counted = allowances.any(axis=1) & (self._pulls > 0)
        self._log_odds = -np.log(len(model.arms))
        priors = _PRIOR * np.diff(model.flat.first_cell)
        by_cell = gammaln(counts + _PRIOR) - gammaln(_PRIOR)
        self._log_mixture = self._by_arm(by_cell) - gammaln(self._pulls + priors) + gammaln(priors)

    def search(self, start: Floats, threshold: float) -> Weighing:
        """Look for a mix with evidence under the threshold, or for proof that there is none."""
        # Squares keep the search on the simplex. A root of exactly zero would never move.
        roots = np.sqrt(start + 1e-9 / len(start))
        best = self.weigh(roots**2 / (roots @ roots))

        def objective(roots: Floats) -> tuple[float, Floats]:
            nonlocal best
            if _is_settled(best, threshold):
                raise StopIteration
            norm = roots @ roots
            found = self.weigh(roots**2 / norm)
            proved = max(best.against_all, found.against_all)
            best = min(best, found, key=lambda at: at.against_mix)._replace(against_all=proved)
            return found.against_mix, 2 * roots / norm * found.gradient

        with suppress(StopIteration):
            stop = {"ftol": 0.0, "gtol": 0.0, "maxfun": _MOST_EVALUATIONS, "maxls": 60}
            minimize(objective, roots, jac=True, method="L-BFGS-B", options=stop)  # type: ignore[call-overload]
        return best

    def weigh(self, mix: Floats) -> Weighing:
        log_likelihoods, by_law, by_allowance = self._log_likelihoods(mix)
        misfits = self._log_mixture - log_likelihoods
        terms = np.logaddexp(0, misfits + self._log_odds) - np.logaddexp(0, self._log_odds)
        blame = expit(misfits + self._log_odds)
        gradient = -(self._transposed @ (blame[self._cell_arm] * by_law))
        gradient -= (blame * by_allowance) @ self._allowances
        gradient -= gradient @ mix
        return Weighing(mix, terms.sum(), terms.sum() + gradient.min(), gradient, misfits)

    def _log_likelihoods(self, mix: Floats) -> tuple[Floats, Floats, Floats]:
        """Each arm's log L_k(p), and its slopes in the cells' laws and in the arm's allowance."""
        laws = np.maximum(np.asarray(self._matrix @ mix), _TINY)
        trusting, slopes = self._by_arm(xlogy(self._counts, laws)), self._counts / laws
        if not self._is_counted.any():
            return trusting, slopes, np.zeros(len(trusting))
        # Lagrange's bound on the largest likelihood within the allowance. It holds for any trust.
        allowed = self._allowances @ mix
        trust = self._trust(laws, allowed) * self._is_counted
        blend = self._blend(laws, trust)
        slack = allowed - self._by_arm(rel_entr(laws, blend))
        doubting = self._by_arm(xlogy(self._counts, blend)) + trust * slack
        doubting_slopes = trust[self._cell_arm] * np.log(blend / laws)
        return (
            np.where(self._is_counted, doubting, trusting),
            np.where(self._is_counted[self._cell_arm], doubting_slopes, slopes),
            trust,
        )

    def _trust(self, laws: Floats, allowed: Floats) -> Floats:
        """The least weight on the survey that keeps each arm's blend within its allowance."""
        log_trust = np.zeros(len(allowed))
        for step in 32 * 0.5 ** np.arange(32):
            distance = self._by_arm(rel_entr(laws, self._blend(laws, np.exp(log_trust))))
            log_trust += np.where(distance > allowed, step, -step)
        return np.exp(log_trust)

    def _blend(self, laws: Floats, trust: Floats) -> Floats:
        """The counts' frequencies, with `trust` more pulls that follow the laws."""
        totals = np.maximum(self._pulls + trust, _TINY)[self._cell_arm]
        return np.maximum((self._counts + trust[self._cell_arm] * laws) / totals, _TINY)

    def _by_arm(self, by_cell: ArrayLike) -> Floats:
        return np.add.reduceat(np.asarray(by_cell), self._first_cell)


def _is_settled(best: Weighing, threshold: float) -> bool:
    """Whether the answer is known and, if it is an alarm, the fit good enough to place blame."""
    return best.against_mix < threshold or best.against_all >= max(
        threshold, 0.95 * best.against_mix
    )
